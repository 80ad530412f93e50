package export

import (
	"bytes"
	"embed"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

//go:embed verilog/*.tmpl
var verilogTemplates embed.FS

func init() {
	register(Format{
		Name:    "verilog",
		Endings: []string{".v"},
		Summary: "$readmemh slot tables, a reference network and its testbench (a folder)",
		usage: func(_ *Checked, o Options) string {
			folder, top, name := verilogPaths(o)
			return fmt.Sprintf("In %s, run: iverilog -o sim %s %s_tb.v && vvp sim +quiet\n", folder, top, name) +
				fmt.Sprintf("The layout of the tables and the port numbers are in %s_params.vh.\n", name) +
				"The tables fix each flit's route and slot, so a network that follows them has no contention."
		},
		files: verilogFiles,
	})
}

var notInVerilogName = regexp.MustCompile(`[^A-Za-z0-9_]`)

// verilogPaths reads o.Path as the network's source file if it ends in .v, and
// otherwise as a folder. The name prefixes the other files and every module.
func verilogPaths(o Options) (folder, top, name string) {
	folder, top = o.Path, "noc.v"
	if strings.EqualFold(filepath.Ext(o.Path), ".v") {
		folder, top = filepath.Dir(o.Path), filepath.Base(o.Path)
	} else if o.Symbol != "" {
		top = notInVerilogName.ReplaceAllString(o.Symbol, "_") + ".v"
	}
	if name = o.Symbol; name == "" {
		name = top[:len(top)-len(".v")]
	}
	name = notInVerilogName.ReplaceAllString(name, "_")
	if name == "" || name[0] <= '9' {
		name = "noc" + name
	}
	return folder, top, name
}

func verilogFiles(c *Checked, o Options) ([]file, error) {
	folder, top, name := verilogPaths(o)
	noc, err := newVerilogNoC(c, name)
	if err != nil {
		return nil, err
	}
	templates, err := template.ParseFS(verilogTemplates, "verilog/*.tmpl")
	if err != nil {
		return nil, err
	}
	var outputs []file
	add := func(base string, content []byte) {
		outputs = append(outputs, file{filepath.Join(folder, base), content})
	}
	for _, source := range [][2]string{{top, "network.v"}, {name + "_tb.v", "testbench.v"}, {name + "_params.vh", "params.vh"}} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, source[1]+".tmpl", noc); err != nil {
			return nil, err
		}
		add(source[0], text.Bytes())
	}
	add(name+"_buffers.hex", noc.bufferRows())
	for node, router := range noc.Routers {
		add(fmt.Sprintf("%s_router_%d.hex", name, node), router.table.text)
	}
	for rank, ni := range noc.Interfaces {
		add(fmt.Sprintf("%s_ni_%d.hex", name, rank), ni.table.text)
	}
	return outputs, nil
}

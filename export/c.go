package export

import (
	"bufio"
	"embed"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Format{
		Name:    "c",
		Endings: []string{".h"},
		Summary: "a C99 header with the plan as constant tables",
		usage: func(c *Checked, o Options) string {
			return fmt.Sprintf("Include it and walk %s_transfers, a %s at a time; the header explains each table.\n", cPrefix(o), c.stepUnit()) +
				"It is conflict-free where transfers keep these steps and routes."
		},
		accepts: cAccepts,
		write:   writeCHeader,
	})
}

//go:embed c/*.tmpl
var cTemplates embed.FS

var (
	cName       = regexp.MustCompile(`^[A-Za-z]\w*$`)
	notInCName  = regexp.MustCompile(`\W+`)
	notInCProse = regexp.MustCompile(`[^\w :,.+=-]`)
)

func cAccepts(_ *schedule.Spec, o Options) error {
	if o.Symbol != "" && !cName.MatchString(o.Symbol) {
		return fmt.Errorf("%q cannot prefix C names: use letters, digits and underscores, and begin with a letter", o.Symbol)
	}
	return nil
}

// cPrefix begins every name in the output. By default it is the file's name, so
// that one program can hold several plans.
func cPrefix(o Options) string {
	if o.Symbol != "" {
		return o.Symbol
	}
	base := filepath.Base(o.fileName("plan"))
	prefix := notInCName.ReplaceAllString(strings.TrimSuffix(base, filepath.Ext(base)), "_")
	if upper := strings.ToUpper(prefix); !cName.MatchString(prefix) || upper == "MPI" || strings.HasPrefix(upper, "MPI_") {
		return "plan_" + prefix
	}
	return prefix
}

// A cFile is what both C templates know of a plan.
type cFile struct {
	schedule.Collective
	Model schedule.Model
	// Name prefixes functions, types and tables, and Macro prefixes macros.
	Name, Macro string
	Network     string
	Steps       int
	Tables      map[string]*cTable
}

func newCFile(c *Checked, o Options) cFile {
	return cFile{
		Collective: c.plan.Collective, Model: c.plan.Model, Name: cPrefix(o), Macro: strings.ToUpper(cPrefix(o)),
		Network: notInCProse.ReplaceAllString(c.plan.Network.Name, "_"), Steps: len(c.plan.Steps), Tables: map[string]*cTable{},
	}
}

func (f cFile) table(name string) *cTable {
	f.Tables[name] = &cTable{}
	return f.Tables[name]
}

func renderC(w *bufio.Writer, name string, data any) error {
	templates, err := template.ParseFS(cTemplates, "c/*.tmpl")
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, name, data)
}

// A cTable is the initialiser of an array, of numbers or of structs of numbers.
type cTable struct {
	Rows      int
	text      []byte
	lineStart int
	// least and most are the range of each column.
	least, most [8]int
}

func (t *cTable) add(row ...int) {
	if t.Rows++; len(t.text) == 0 || len(t.text)-t.lineStart > 80 {
		t.text, t.lineStart = append(t.text, "\n   "...), len(t.text)
	}
	t.text = append(t.text, ' ')
	if len(row) > 1 {
		t.text = append(t.text, '{')
	}
	for i, value := range row {
		t.least[i], t.most[i] = min(t.least[i], value), max(t.most[i], value)
		t.text = append(strconv.AppendInt(t.text, int64(value), 10), ',')
	}
	if len(row) > 1 {
		t.text = append(t.text[:len(t.text)-1], "},"...)
	}
}

// Text returns the rows. C has no empty arrays, so an empty table gets the given row.
func (t *cTable) Text(filler string) string {
	if t.Rows == 0 {
		return filler
	}
	return string(t.text) + "\n"
}

// Type returns the narrowest type that holds a column.
func (t *cTable) Type(column int) (string, error) {
	for _, bits := range []int{8, 16, 32} {
		switch most := float64(t.most[column]); {
		case t.least[column] >= 0 && most < math.Ldexp(1, bits):
			return fmt.Sprintf("uint%d_t", bits), nil
		case most < math.Ldexp(1, bits-1):
			return fmt.Sprintf("int%d_t", bits), nil
		}
	}
	return "", fmt.Errorf("the value %d does not fit in 32 bits", t.most[column])
}

func writeCHeader(w *bufio.Writer, c *Checked, o Options) error {
	f := newCFile(c, o)
	nodes, first, transfers, paths := f.table("nodes"), f.table("first"), f.table("transfers"), f.table("paths")
	for _, node := range f.Ranks {
		nodes.add(node)
	}
	for _, step := range c.plan.Steps {
		first.add(transfers.Rows)
		for _, t := range step {
			from, to := c.problem.Machine.RankOf(t.From()), c.problem.Machine.RankOf(t.To())
			transfers.add(paths.Rows, t.Hops(), from, to, int(t.Origin), int(t.Target), int(t.Chunk), int(t.Op))
			for _, node := range t.Path {
				paths.add(int(node))
			}
		}
	}
	first.add(transfers.Rows)
	return renderC(w, "header.h.tmpl", f)
}

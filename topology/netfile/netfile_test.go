package netfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// sketch spells out a network: "a=b*2" is a double link, "a>b" a channel, and "[a]" a switch.
func sketch(net *topology.Network) string {
	var words []string
	for _, c := range net.Channels {
		sign := ">"
		if back, ok := net.Find(c.To, c.From); ok && net.Channels[back].Capacity == c.Capacity {
			if sign = "="; c.From > c.To {
				continue
			}
		}
		words = append(words, strings.TrimSuffix(fmt.Sprint(net.NodeName(c.From), sign, net.NodeName(c.To), "*", c.Capacity), "*1"))
	}
	for _, node := range net.Switches {
		words = append(words, "["+net.NodeName(node)+"]")
	}
	return strings.Join(words, " ")
}

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

var fixtures = []struct{ file, format, want, note string }{
	{"links.csv", "edges", "north=south*2 north=far east*3 south=far east", ""},
	{"rack.dot", "dot", "top a=top b*2 top a=h1 top a=h2 top b=h2 [top a] [top b]", "dropped 1 link"},
	{"campus.gml", "gml", "0=1*2 1=2*3 [1]", "rounded down"},
	{"campus.graphml", "graphml", "x=y*2 y>z*3 [y]", "parallel links"},
	{"pair.anynet", "anynet", "0=r1 1=r0 r0=r1 [r0] [r1]", ""},
	{"box.txt", "nvidia-smi", "GPU0=NVSwitch0*4 GPU1=NVSwitch0*4 GPU2=NVSwitch0*4 [NVSwitch0]", "--nvlink direct"},
	{"fabric.topo", "ibnetdiscover", "edge=H-01*3 edge=H-02 [edge]", "found 3 cables"},
	{"tiles.xml", "poseidon", "0>1 1>2 2>0", "from 1 to 3 phits"},
	{"gpus.json", "msccl", "0>1*2 0>2*3 1>0", ""},
	{"optical.net", "rwa", "0=2", ""},
}

func TestFixturesHoweverSaved(t *testing.T) {
	for _, c := range fixtures {
		text, name := fixture(t, c.file), "unnamed"
		if c.format == "rwa" {
			name = c.file // it has no mark
		}
		utf16 := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
		for _, variant := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), utf16} {
			file, err := Read(saved(t, name, variant), Options{})
			require.NoError(t, err, c.file)
			assert.Equal(t, c.format, file.Format)
			assert.Equal(t, c.want, sketch(file.Net), c.file)
			assert.Contains(t, strings.Join(file.Notes, "\n"), c.note)
		}
	}
}

func TestReadings(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"0 1\n1 0\n1 2\n1 2 # twice", Options{}, "0=1 1=2*2"},
		{"0 1\n1 0\n1 2", Options{Directed: true}, "0=1 1>2"},
		{"2 1\n3 2", Options{}, "2=1 2=3"},
		{"0,0 3,1\n3,1 2,2", Options{}, "0,0=3,1 3,1=2,2"},
		{"0, 1\n1, 2", Options{}, "0=1 1=2"},
		{"0\t1\n1  2", Options{}, "0=1 1=2"},
		{"New York\tLos Angeles", Options{}, "New York=Los Angeles"},
		{"New York,Los Angeles", Options{}, "New York=Los Angeles"},
		{"a b\nb c", Options{}, "a=b b=c"},
		{"a,b\nx,y", Options{}, "x=y"},
		{"0 1 {}\n1 2 {'weight': 7, 'capacity': 2}", Options{}, "0=1 1=2*2"},
		{"sep=;\nOur rack\n;;\nCapacity;Target Node;Source Node\n2,0;1;0\n", Options{Directed: true}, "0>1*2"},
		{"1.0e+00 0.0e+00\n1 2.0", Options{}, "0=1 1=2"},
		{"1.0 1.1\n1.1 2.0", Options{}, "1.0=1.1 1.1=2.0"},
		{"left right\n0 1", Options{}, "0=1"},
		{"src,dst,latency\n0,1,9", Options{}, "0=1"},
		{"src,dst,speed\n0,1,100 Gbps\n1,2,25G\n2,3,10GB/s", Options{}, "0=1*4 1=2 2=3*3"},
		{"src,dst,capacity\n0,1,3\n1,0,2", Options{}, "0=1*2"},
		{"0 1 0.1\n1 2 0.3", Options{Weights: "speed"}, "0=1 1=2*3"},
		{"0 1 4", Options{Weights: "capacity"}, "0=1*4"},
		{"0 1 4", Options{Weights: "ignore"}, "0=1"},
		{"strict graph { a -- b -- a }", Options{}, "a=b"},
		{"digraph { a -> b; b -> c [dir=back]; edge [dir=both]; c -> d }", Options{}, "a>b c>b c=d"},
		{"graph { a -- b [speed=40]; b -- c }", Options{}, "a=b b=c"},
		{"graph { a -- b [capacity=400]; b -- c [capacity=100] }", Options{Weights: "speed"}, "a=b*4 b=c"},
		{"graph [ directed 1 node [id 0] node [id 1] edge [source 1 target 0] ]", Options{}, "1>0"},
		{fixture(t, "box.txt"), Options{NVLink: "direct"}, "GPU0=GPU1*4 GPU0=GPU2*4 GPU1=GPU2*4"},
		{"\x1b[4mGPU0 GPU1 GPU2\x1b[0m\nGPU0 X PIX SYS\nGPU1 PIX X SYS\nGPU2 SYS SYS X", Options{}, "GPU0=PIX0 GPU1=PIX0 GPU2=SYS1 PIX0=SYS1 [PIX0] [SYS1]"},
		{"GPU0 GPU1 GPU2\nGPU0 X NV2 PHB\nGPU1 NV2 X PHB\nGPU2 PHB PHB X", Options{}, "GPU0=GPU1*2 GPU0=PHB0 GPU1=PHB0 GPU2=PHB0 [PHB0]"},
		{fixture(t, "fabric.topo"), Options{Weights: "ignore"}, "edge=H-01 edge=H-02 [edge]"},
		{`<topology width="2" height="2"><graph type="mesh"/></topology>`, Options{}, "0=1 0=2 1=3 2=3"},
		{`{"msccl_type": "algorithm", "topology": {"links": [[0, 1], [1, 0]]}}`, Options{}, "0=1"},
	} {
		file, err := Parse("f", c.text, c.options)
		if assert.NoError(t, err, c.text) {
			assert.Equal(t, c.want, sketch(file.Net), c.text)
		}
	}
}

func TestWhatComesWithANetwork(t *testing.T) {
	tiles, err := Read("testdata/tiles.xml", Options{})
	require.NoError(t, err)
	assert.Equal(t, &schedule.Timing{RouterDelay: 2, LinkDelay: 1, Flits: 3}, tiles.Timing)
	assert.Equal(t, []schedule.Demand{{Src: 0, Dst: 2, Count: 2}, {Src: 2, Dst: 1, Count: 5}}, tiles.Demands)
	assert.Equal(t, &schedule.Grid{Sides: []int{3, 1}, Wraps: true}, tiles.Net.Grid)

	gpus, err := Read("testdata/gpus.json", Options{})
	require.NoError(t, err)
	assert.Equal(t, []schedule.Limit{{Name: "out of 0", Capacity: 2, Channels: [][2]int{{0, 1}, {0, 2}}}}, gpus.Net.Limits)
}

func TestBadFiles(t *testing.T) {
	upTo := func(name, end string) string {
		before, _, _ := strings.Cut(fixture(t, name), end)
		return before
	}
	for _, c := range [][3]string{
		{"f", "# nothing", "f: the file lists no links"},
		{"f", "0 1\n2\n", "f:2: a link needs two nodes"},
		{"f", "target,capacity\nsouth,2\nnorth,3", "f:1: this line seems to be a header"},
		{"f", "0 1\n" + strings.Repeat("0 1 ", maxRowBytes/4+1), "f:2: a line of a table may have at most 4 MiB"},
		{"f", "0 1 5", "f:1: the number 5 after the two nodes could be"},
		{"f", "src,dst,capacity\n0,1,1.5", `f:2: the capacity "1.5"`},
		{"f", "3 3\n0 1\n1 2\n2 0", "f:1: this line seems to count"},
		{"f", "graph {\n a -- \n}", "f:3: not valid DOT"},
		{"f", "graph " + strings.Repeat("{", 99), "nests more than 64"},
		{"f", "graph [" + strings.Repeat(" a [", 99), "nests more than 64"},
		{"f", "<graphml>" + strings.Repeat("<a>", 99), "nests more than 64"},
		{"f", "graph [\nnode [id 1]\nnode [id 1] ]", "f:3: the node id"},
		{"f", "graph [\nnode [id 1]\nedge [source 1 target 2] ]", `f:3: the edge's target "2"`},
		{"f", upTo("campus.gml", "edge"), "f:2: the file ends before"},
		{"f", upTo("campus.graphml", "</graph>"), "f:11: the XML is damaged or cut short"},
		{"f", upTo("tiles.xml", "</communication>"), "cut short"},
		{"f", upTo("gpus.json", `"links"`), "f:3: the JSON is damaged or cut short"},
		{"f", upTo("fabric.topo", "Ca\t1 \"H-02"), `f:5: the cable leads to "H-02"`},
		{"f", upTo("box.txt", "GPU2\tNV4"), "2 rows for 3 GPUs"},
		{"f", "GPU0 GPU1\nGPU0 X NV1\nGPU1 NV2 X", "f:3: GPU1 reaches GPU0 by NV2"},
		{"f", "router 0 node 0\nnode 0 node 1", "f:2: a node can be linked only"},
		{"f", strings.Replace(fixture(t, "tiles.xml"), `sink="(1,0)"`, `sink="(3,0)"`, 1), `f:4: sink="(3,0)" is not a tile`},
		{"f", strings.Replace(fixture(t, "tiles.xml"), `sink="(2,0)"`, `sink="(2,0)" depth="4"`, 1), "f:5: this link has depth 4"},
		{"f", `<platform width="9000" height="9000"><topology type="mesh"/></platform>`, "too large"},
		{"f", `{"links": [[0, 1], [1]]}`, "row 1"},
		{"f.net", "3 2\n0 1\n", "cut short"},
		{"f.dot", "0 1", "f.dot:1: not valid DOT"},
	} {
		_, err := Parse(c[0], c[1], Options{})
		assert.ErrorContains(t, err, c[2], c[1])
	}
}

func TestTooManyLinesAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lines.txt")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("\r", maxLines+1)), 0o644))
	_, err := Read(path, Options{})
	assert.ErrorContains(t, err, "lines.txt: a file may have at most 5000000 lines")
}

func TestWrittenNetworksReadBack(t *testing.T) {
	for _, spec := range []string{"dgx1", "kautz:2,2", "torus:3x3"} {
		net, err := topology.Generate(spec)
		require.NoError(t, err)
		var text strings.Builder
		require.NoError(t, WriteEdges(&text, net))
		file, err := Parse("f", text.String(), Options{Directed: strings.Contains(text.String(), "--directed")})
		require.NoError(t, err)
		assert.Equal(t, net.Channels, file.Net.Channels)
	}

	star, err := topology.Generate("star:7")
	require.NoError(t, err)
	d := star.Network
	d.Names = []string{"hub", `say "hi"`, `back\`, "two\nlines", "a #b; c", "=1,2", "é -- {x}"}
	awkward, err := topology.New(d)
	require.NoError(t, err)
	var dot, edges strings.Builder
	require.NoError(t, WriteDOT(&dot, awkward))
	require.NoError(t, WriteEdges(&edges, awkward))
	for _, text := range []string{dot.String(), edges.String()} {
		file, err := Parse("f", text, Options{})
		require.NoError(t, err, text)
		assert.Equal(t, sketch(awkward), sketch(file.Net))
	}
}

// parsesOrRefuses requires either a valid network or an error that names the file.
func parsesOrRefuses(t *testing.T, format, text string) {
	if !slices.Contains(Formats(), format) {
		format = ""
	}
	file, err := Parse("input", text, Options{Format: format})
	if err != nil {
		require.True(t, strings.HasPrefix(err.Error(), "input:"), err)
		return
	}
	_, err = topology.New(file.Net.Network)
	require.NoError(t, err)
}

func TestDamageAtEveryByte(t *testing.T) {
	for _, c := range fixtures {
		text := fixture(t, c.file)
		for i := range len(text) {
			parsesOrRefuses(t, c.format, text[:i])
			for _, damage := range []string{"", "0", "9", "-", " ", "\n", `"`, "[", "}", "\xff"} {
				parsesOrRefuses(t, c.format, text[:i]+damage+text[i+1:])
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range fixtures {
		f.Add(c.format, fixture(f, c.file))
	}
	f.Fuzz(parsesOrRefuses)
}

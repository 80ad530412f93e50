package export

import (
	"bufio"
	"embed"
	"encoding/binary"
	"fmt"
	"html/template"

	"github.com/wormplan/wormplan/export/layout"
	"github.com/wormplan/wormplan/schedule"
)

// MaxReportHops is the largest number of hops in a report.
const MaxReportHops = 1 << 25

//go:embed reportpage
var reportPage embed.FS

func init() {
	register(Format{
		Name:    "html",
		Endings: []string{".html", ".htm"},
		Summary: "an offline page that plays the plan",
		usage: func(*Checked, Options) string {
			return "Open it in a browser; it needs no network. The arrow keys step through the plan, and space plays it."
		},
		accepts: drawable,
		write:   writeReport,
	})
}

// reportData is what the page's script reads. reportpage/plan.js describes it from the other side.
type reportData struct {
	Unit     string         `json:"unit"`
	Layout   *layout.Layout `json:"layout"`
	Radius   int            `json:"radius"`
	Palette  []string       `json:"palette"`
	Names    []string       `json:"names"`
	Roles    []nodeRole     `json:"roles"`
	Ranks    []int          `json:"ranks"`
	Channels [][3]int       `json:"channels"`
	HopDelay int            `json:"hopDelay"`
	Flits    int            `json:"flits"`
	Cut      []int          `json:"cut"`
	Side     []int          `json:"side"`
	Steps    int            `json:"steps"`
	Count    int            `json:"count"`
	Hops     int            `json:"hops"`
	Packed   []byte         `json:"packed"`
}

func writeReport(w *bufio.Writer, c *Checked, _ Options) error {
	transfers, hops := schedule.Size(c.plan.Steps)
	if hops > MaxReportHops {
		return fmt.Errorf("a page has at most %d hops, and the plan has %d", MaxReportHops, hops)
	}
	text, err := c.caption()
	if err != nil {
		return err
	}
	net, timing := c.problem.Net, c.plan.Model.Timing
	data := reportData{
		Unit: text.Unit, Layout: layout.Of(net), Radius: layout.Radius, Palette: palette,
		Names: net.Names, Roles: c.nodeRoles(), Ranks: c.plan.Collective.Ranks, Channels: [][3]int{},
		HopDelay: timing.HopDelay(), Flits: max(1, timing.Flits),
		Cut: c.bottleneck(), Side: c.plan.Bound.Proof.Nodes,
		Steps: len(c.plan.Steps), Count: transfers, Hops: hops, Packed: c.packTransfers(),
	}
	for _, channel := range net.Channels {
		data.Channels = append(data.Channels, [3]int{channel.From, channel.To, channel.Capacity})
	}
	var script []byte
	for _, name := range []string{"plan.js", "canvas.js", "network.js", "heat.js", "panel.js", "main.js"} {
		source, err := reportPage.ReadFile("reportpage/" + name)
		if err != nil {
			return err
		}
		script = append(script, source...)
	}
	page, err := template.ParseFS(reportPage, "reportpage/page.html", "reportpage/style.css")
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{"Caption": text, "Bound": c.plan.Bound, "Data": data, "Script": template.JS(script)})
}

// packTransfers writes the steps as unsigned varints, in which a hop takes about
// a byte. A step is its number of transfers and then, for each: origin+1,
// target+1, chunk, 2*colour+op, the first node, the number of hops, and each
// hop's place among the channels that leave its node.
func (c *Checked) packTransfers() []byte {
	net, colours, packed := c.problem.Net, c.transferColours(), []byte{}
	put := func(numbers ...int) {
		for _, n := range numbers {
			packed = binary.AppendUvarint(packed, uint64(n))
		}
	}
	for s, step := range c.plan.Steps {
		put(len(step))
		for i, t := range step {
			put(int(t.Origin)+1, int(t.Target)+1, int(t.Chunk), 2*int(colours[s][i])+int(t.Op), t.From(), t.Hops())
			for hop, node := range t.Path[:t.Hops()] {
				channel, _ := net.Find(int(node), int(t.Path[hop+1]))
				put(channel - int(net.Out(int(node))[0].Channel))
			}
		}
	}
	return packed
}

package export

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/wormplan/wormplan/export/layout"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Format{
		Name:    "svg",
		Endings: []string{".svg"},
		Summary: "a picture of one step, or of the first steps side by side",
		usage: func(c *Checked, o Options) string {
			first, count := c.picturedSteps(o)
			if o.Step != nil {
				return fmt.Sprintf("It shows %s %d. Each transfer runs from a dot to an arrowhead.", c.stepUnit(), first)
			}
			if count == len(c.plan.Steps) {
				return "It shows the whole plan. Each transfer runs from a dot to an arrowhead."
			}
			return fmt.Sprintf("It shows %d of %s. To draw any one, use 'wormplan export --step N'.", count, units.Count(len(c.plan.Steps), c.stepUnit()))
		},
		accepts: drawable,
		write:   writeSVG,
	})
}

// The picture brings its own background, so it reads well on any page.
const svgStyle = `text{font-family:system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1f2633}
.page{fill:#fff;stroke:#d9dee7}.note{fill:#5d6879}.labels text{font-size:10px;text-anchor:middle}
.below text{stroke:#fff;stroke-width:3;stroke-linejoin:round;paint-order:stroke}
.idle,.missing,.cut,.busy path{fill:none}.idle{stroke:#d9dee7;stroke-width:1.4}
.missing{stroke:#e5534b;stroke-width:1.4;stroke-dasharray:2 4}.cut{stroke:#fbe08a;stroke-width:10}
.rank,.router,.failed{fill:#fff;stroke:#7b8698;stroke-width:1.3}.router{fill:#eceff4;stroke:#b4bcc9}
.failed{stroke:#e5534b;stroke-dasharray:2 3}.holds{fill:#c9dffd;stroke:#2f81f7}
@media (prefers-color-scheme:dark){text{fill:#e4e9f1}.page{fill:#141922;stroke:#2c3442}.note{fill:#97a2b4}
.below text{stroke:#141922}.idle{stroke:#2f3847}.cut{stroke:#7a6216}.rank,.failed{fill:#141922}.router{fill:#252d3a;stroke:#465163}.holds{fill:#1c4279}}`

// picturedSteps returns the steps that fit one picture.
func (c *Checked) picturedSteps(o Options) (first, count int) {
	if o.Step != nil {
		return *o.Step, 1
	}
	const mostPanels, mostTracks = 12, 1 << 13
	return 0, min(len(c.plan.Steps), mostPanels, max(1, mostTracks/max(1, len(c.plan.Network.Channels))))
}

// A picture draws steps of a plan, a panel for each.
type picture struct {
	*Checked
	*layout.Layout
	w       *bufio.Writer
	held    func(step int) iter.Seq[holding]
	colours [][]uint8
	roles   []nodeRole
	cut     []int
}

func writeSVG(w *bufio.Writer, c *Checked, o Options) error {
	text, err := c.caption()
	if err != nil {
		return err
	}
	if err := c.hasStep(o.Step); err != nil {
		return err
	}
	p := picture{c, layout.Of(c.problem.Net), w, c.holdings(), c.transferColours(), c.nodeRoles(), c.bottleneck()}
	first, count := c.picturedSteps(o)
	const panelHeading = 18
	panel := p.Size.Plus(layout.Point{Y: panelHeading})
	columns := max(1, min(count, 4, int(math.Ceil(math.Sqrt(2.5*float64(count)*panel.Y/panel.X)))))
	rows := max(1, (count+columns-1)/columns)
	columns = max(1, (count+rows-1)/rows)

	// Text grows with the picture, which is usually scaled to the width of a page.
	heading, legend := text.Title+": "+text.Verdict, p.legend(text)
	if count < len(c.plan.Steps) && count > 1 {
		heading += fmt.Sprintf(" (the first %d)", count)
	}
	em := max(12, panel.X*float64(columns)/75)
	width := max(panel.X*float64(columns), em*(4+0.85*float64(len(heading))), em*(4+0.56*float64(len(legend))))
	top, left := 5*em, (width-panel.X*float64(columns))/2
	panel.Y += em
	height := top + panel.Y*float64(rows)
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %.0f" width="%.0f" height="%.0f" role="img">`+"\n", width, height, width, height)
	fmt.Fprintf(w, "<title>%s</title>\n<style>%s</style>\n", svgText(heading), svgStyle)
	fmt.Fprintf(w, `<rect class="page" x="1" y="1" width="%.0f" height="%.0f" rx="%.0f"/>`+"\n", width-2, height-2, em)
	fmt.Fprintf(w, `<text x="%.0f" y="%.0f" font-size="%.1f" font-weight="600">%s</text>`+"\n", 2*em, 2.6*em, 1.4*em, svgText(heading))
	fmt.Fprintf(w, `<text class="note" x="%.0f" y="%.0f" font-size="%.1f">%s</text>`+"\n", 2*em, 4.2*em, em, svgText(legend))
	for i := range max(1, count) {
		corner := layout.Point{X: left + panel.X*float64(i%columns), Y: top + panel.Y*float64(i/columns) + panelHeading + em}
		fmt.Fprintf(w, `<g transform="translate(%v)">`+"\n", corner)
		p.drawChannels()
		if i < count {
			fmt.Fprintf(w, `<text x="%.0f" y="0" font-size="%.1f" font-weight="600" text-anchor="middle">%s %d</text>`+"\n", p.Size.X/2, em, text.Unit, first+i)
			p.drawTransfers(first + i)
		}
		p.drawNodes(p.informed(first + i))
		w.WriteString("</g>\n")
	}
	w.WriteString("</svg>\n")
	return nil
}

func (p *picture) legend(text caption) string {
	legend := text.ruleList() + "."
	if p.informed(0) != nil {
		legend += " Blue nodes hold the message."
	}
	if len(p.cut) > 0 {
		legend += " Yellow channels set the bound."
	}
	if p.Missing != "" {
		legend += " Dotted links have failed."
	}
	if p.Wraps {
		legend += " Stubs wrap round."
	}
	return legend
}

func (p *picture) drawChannels() {
	p.w.WriteString(`<path class="cut" d="`)
	for _, channel := range p.cut {
		p.w.WriteString(p.Tracks[channel].Path)
	}
	p.w.WriteString("\"/>\n" + `<path class="idle" d="`)
	for _, track := range p.Tracks {
		p.w.WriteString(track.Path)
	}
	fmt.Fprintf(p.w, "\"/>\n"+`<path class="missing" d="%s"/>`+"\n", p.Missing)
}

func (p *picture) drawTransfers(step int) {
	p.w.WriteString(`<g class="busy" stroke-width="2.6">` + "\n")
	lanes := map[int]int{}
	for h := range p.held(step) {
		t, track, colour := p.plan.Steps[h.step][h.index], p.Tracks[h.channel], palette[p.colours[h.step][h.index]]
		fmt.Fprintf(p.w, `<g fill="%s"`, colour)
		if lane := lanes[h.channel]; lane > 0 {
			fmt.Fprintf(p.w, ` transform="translate(%v)"`, track.Lane.Times(float64(lane)))
		}
		lanes[h.channel]++
		fmt.Fprintf(p.w, `><title>%v</title><path stroke="%s" d="%s"/>`, t.Message, colour, track.Path)
		if dot := track.Tail; h.hop == 1 {
			fmt.Fprintf(p.w, `<circle cx="%.1f" cy="%.1f" r="3.6"/>`, dot.X, dot.Y)
		}
		if h.hop == t.Hops() || p.plan.Model.Timing.HopDelay() > 0 {
			angle := math.Round(math.Atan2(track.Heading.Y, track.Heading.X) * 180 / math.Pi)
			fmt.Fprintf(p.w, `<polygon points="3,0 -8,4.6 -8,-4.6" transform="translate(%v)rotate(%d)"/>`, track.Head, int(angle))
		}
		p.w.WriteString("</g>\n")
	}
	p.w.WriteString("</g>\n")
}

// informed returns the nodes that hold a broadcast's only message when a step
// begins, or nil for any other plan.
func (p *picture) informed(step int) map[int]bool {
	if c := p.plan.Collective; c.Kind != schedule.Broadcast || c.Chunks > 1 {
		return nil
	}
	nodes := map[int]bool{p.plan.Collective.Ranks[p.plan.Collective.Root]: true}
	for _, earlier := range p.plan.Steps[:step] {
		for _, t := range earlier {
			nodes[t.To()] = true
		}
	}
	return nodes
}

func (p *picture) drawNodes(informed map[int]bool) {
	const r = layout.Radius
	group, baseline := "labels", 3.5
	if p.LabelsBelow {
		group, baseline = "labels below", r+11
	}
	fmt.Fprintf(p.w, `<g class="%s">`+"\n", group)
	for node, at := range p.Nodes {
		class, corner := string(p.roles[node]), r
		if informed[node] {
			class += " holds"
		}
		if p.roles[node] == routerRole {
			corner = r / 3
		}
		fmt.Fprintf(p.w, `<rect class="%s" x="%.1f" y="%.1f" width="%d" height="%[4]d" rx="%d"/>`, class, at.X-r, at.Y-r, 2*r, corner)
		fmt.Fprintf(p.w, `<text x="%.1f" y="%.1f">%s</text>`+"\n", at.X, at.Y+baseline, svgText(p.Labels[node]))
	}
	p.w.WriteString("</g>\n")
}

func svgText(text string) string {
	var escaped strings.Builder
	xml.EscapeText(&escaped, []byte(text))
	return escaped.String()
}

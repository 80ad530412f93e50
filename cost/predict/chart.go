package predict

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"

	"github.com/wormplan/wormplan/cost"
)

// The chart is written by hand: a plotting library would add megabytes to
// the command and lengthen every start of it, for three line plots.
const (
	panelWidth, panelHeight = 330, 330
	plotLeft, plotTop       = 68, 72
	plotWidth, plotHeight   = 240, 210
)

const chartStyle = `text{font:12px sans-serif;fill:#222}.title{font-weight:600;font-size:14px}.paper{fill:#fff}
.grid{stroke:#ddd}.guide{stroke:#888;stroke-dasharray:4 4;fill:none}.curve{stroke:#1565c0;stroke-width:2;fill:none}
.dot{fill:#1565c0}.measured{stroke:#d84315;stroke-width:2;fill:none}
@media(prefers-color-scheme:dark){text{fill:#ddd}.paper{fill:#181818}.grid{stroke:#383838}.curve{stroke:#64b5f6}.dot{fill:#64b5f6}}`

// WriteSVG plots time, speed-up and efficiency against the rank count. Measured
// runs are rings, and the saturation point is a dashed line.
func (r Report) WriteSVG(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>%s</title><style>%s</style><rect class="paper" width="100%%" height="100%%"/>
<text class="title" x="16" y="24">%[3]s</text>
`, 3*panelWidth, panelHeight, html.EscapeString(r.Title()), chartStyle)
	if len(r.Measured) > 0 {
		fmt.Fprintf(out, `<circle class="measured" cx="%d" cy="20" r="5"/><text x="%d" y="24">measured</text>`+"\n", 3*panelWidth-90, 3*panelWidth-78)
	}
	for i, p := range []panel{
		{"Time", func(e Estimate) float64 { return e.Seconds }, cost.FormatSeconds},
		{"Speed-up", func(e Estimate) float64 { return e.Speedup }, func(v float64) string { return fmt.Sprintf("%.4g×", v) }},
		{"Efficiency", func(e Estimate) float64 { return e.Efficiency }, func(v float64) string { return fmt.Sprintf("%.3g%%", 100*v) }},
	} {
		fmt.Fprintf(out, `<g transform="translate(%d %d)">`+"\n", i*panelWidth+plotLeft, plotTop)
		r.draw(out, p)
		fmt.Fprintln(out, "</g>")
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}

type panel struct {
	name  string
	value func(Estimate) float64
	label func(float64) string
}

func (r Report) draw(out io.Writer, p panel) {
	most, highest := 2, 0.0
	for _, series := range [][]Estimate{r.Estimates, r.Measured} {
		for _, e := range series {
			most, highest = max(most, e.Ranks), max(highest, p.value(e))
		}
	}
	tick := roundStep(highest / 5)
	ticks := int(math.Ceil(highest/tick - 0.05))
	x := func(ranks int) float64 { return plotWidth * math.Log(float64(ranks)) / math.Log(float64(most)) }
	y := func(value float64) float64 { return plotHeight * (1 - value/tick/float64(ticks)) }

	fmt.Fprintf(out, `<text class="title" y="-16">%s</text><text x="%d" y="%d" text-anchor="middle">ranks</text>`+"\n", p.name, plotWidth/2, plotHeight+38)
	for i := range ticks + 1 {
		value := float64(i) * tick
		fmt.Fprintf(out, `<path class="grid" d="M0 %.1fh%d"/><text x="-8" y="%.1[1]f" dy="4" text-anchor="end">%[3]s</text>`+"\n", y(value), plotWidth, p.label(value))
	}
	for ranks := 1; ranks <= most; ranks <<= 1 + int(math.Log2(float64(most)))/8 {
		fmt.Fprintf(out, `<text x="%.1f" y="%d" text-anchor="middle">%d</text>`+"\n", x(ranks), plotHeight+18, ranks)
	}
	if r.Saturation.Ranks <= most {
		fmt.Fprintf(out, `<path class="guide" d="M%.1f 0v%d"><title>more than %d ranks do not help</title></path>`+"\n", x(r.Saturation.Ranks), plotHeight, r.Saturation.Ranks)
	}
	fmt.Fprint(out, `<polyline class="curve" points="`)
	for _, e := range r.Estimates {
		fmt.Fprintf(out, "%.1f,%.1f ", x(e.Ranks), y(p.value(e)))
	}
	fmt.Fprintln(out, `"/>`)
	mark := func(series []Estimate, class string, radius int) {
		for _, e := range series {
			fmt.Fprintf(out, `<circle class="%s" cx="%.1f" cy="%.1f" r="%d"><title>%d ranks: %s</title></circle>`+"\n",
				class, x(e.Ranks), y(p.value(e)), radius, e.Ranks, p.label(p.value(e)))
		}
	}
	mark(r.Estimates, "dot", 3)
	mark(r.Measured, "measured", 6)
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= step*0.99 {
			return digit * power
		}
	}
	return 10 * power
}

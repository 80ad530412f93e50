package netfile

// Poseidon's XML gives a platform, its communication, or both. The tile (x,y)
// is the node x + width*y.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A poseidonReader keeps the first error, so that attributes can be read in a row.
type poseidonReader struct {
	width, height int
	err           error
}

func (r *poseidonReader) fail(e *element, format string, args ...any) {
	r.err = cmp.Or(r.err, errorAt(e.line, format, args...))
}

func (r *poseidonReader) number(e *element, name string, otherwise, limit int) int {
	text, given := e.attributes[strings.ToLower(name)]
	if !given {
		return otherwise
	}
	value, err := whole(e.line, name, strings.TrimSpace(text), limit)
	r.err = cmp.Or(r.err, err)
	return value
}

func (r *poseidonReader) tile(e *element, name string) int {
	var x, y int
	_, err := fmt.Sscanf(strings.ReplaceAll(e.attributes[name], " ", ""), "(%d,%d)", &x, &y)
	if err != nil || min(x, y) < 0 || x >= r.width || y >= r.height {
		r.fail(e, "%s=%.40q is not a tile (x,y) of the %dx%d platform", name, e.attributes[name], r.width, r.height)
		return 0
	}
	return x + r.width*y
}

func parsePoseidon(text string) (*element, error) {
	// Poseidon's own examples start with "<?xmlversion=".
	return parseXML(strings.Replace(text, "<?xmlversion", "<?xml version", 1))
}

func readPoseidon(g *graph, text string) error {
	document, err := parsePoseidon(text)
	if err != nil {
		return err
	}
	outer, inner := "platform", "topology"
	if len(document.all(outer)) == 0 && len(document.all(inner)) > 0 {
		outer, inner = "topology", "graph" // the older dialect
	}
	platform, err := document.only(outer)
	if err != nil {
		return err
	}
	layout, err := platform.only(inner)
	if err != nil {
		return err
	}
	var r poseidonReader
	r.width, r.height = r.number(platform, "width", 0, topology.MaxNodes), r.number(platform, "height", 0, topology.MaxNodes)
	g.Timing = &schedule.Timing{RouterDelay: r.number(layout, "routerDepth", 1, maxCount), LinkDelay: r.number(layout, "linkDepth", 0, maxCount)}
	if min(r.width, r.height) == 0 {
		r.fail(platform, "the platform needs a width and a height of at least 1")
	}
	if err := cmp.Or(r.err, g.numbered(r.width*r.height)); err != nil {
		return err
	}
	r.links(g, layout)
	traffic := r.communication(document)
	g.Demands, g.Timing.Flits, g.Notes = traffic.Demands, traffic.Flits, append(g.Notes, traffic.Notes...)
	for _, slots := range platform.all("timeslots") {
		if available := slots.attributes["available"]; available != "" {
			g.note("the platform has %s time slots: pass that as --steps to require a period that fits", available)
		}
	}
	return r.err
}

func (r *poseidonReader) links(g *graph, layout *element) {
	kind := strings.ToLower(cmp.Or(layout.attributes["type"], layout.attributes["topotype"]))
	g.grid = &schedule.Grid{Sides: []int{r.width, r.height}, Wraps: kind == "bitorus"}
	switch kind {
	case "custom", "arbitrary":
		r.customLinks(g, layout.all("link"))
	case "mesh", "bitorus":
		net, err := topology.Generate(fmt.Sprintf("%s:%dx%d", strings.TrimPrefix(kind, "bi"), r.width, r.height))
		if err != nil {
			r.fail(layout, "%w", err)
			return
		}
		for _, c := range net.Channels {
			g.join(c.From, c.To, 1, true)
		}
		if g.grid.Wraps && slices.Contains(g.grid.Sides, 2) {
			g.note("a ring of two tiles counts as one link, not two")
		}
	default:
		r.fail(layout, "unknown topology type %q: expected mesh, bitorus or custom", kind)
	}
}

func (r *poseidonReader) customLinks(g *graph, links []*element) {
	usual := g.Timing.LinkDelay
	for i, link := range links {
		from, to := r.tile(link, "source"), r.tile(link, "sink")
		dx, dy := from%r.width-to%r.width, from/r.width-to/r.width
		dx, dy = max(dx, -dx), max(dy, -dy)
		if !(dy == 0 && (dx == 1 || dx == r.width-1) || dx == 0 && (dy == 1 || dy == r.height-1)) {
			r.fail(link, "the tiles %s and %s are not neighbours", link.attributes["source"], link.attributes["sink"])
		}
		depth := r.number(link, "depth", usual, maxCount)
		if i > 0 && depth != g.Timing.LinkDelay {
			r.fail(link, "this link has depth %d and an earlier one %d, but all links must have the same delay", depth, g.Timing.LinkDelay)
		}
		g.Timing.LinkDelay, g.grid.Wraps = depth, g.grid.Wraps || dx+dy > 1
		if g.capacity[[2]int{from, to}] == 0 { // a port holds one link
			g.join(from, to, 1, true)
		}
	}
}

// communication reads the channels. As in Poseidon, a file without any means all-to-all.
func (r *poseidonReader) communication(document *element) *Traffic {
	list := &element{attributes: attributes{"type": "all2all"}}
	for i, e := range append(document.all("communication"), document.all("channels")...) {
		if list = e; i > 0 {
			r.fail(e, "the file gives its communication twice")
		}
	}
	var t Traffic
	var lengths []int
	bandwidth, phits := r.number(list, "bandwidth", 1, maxCount), r.number(list, "phits", 1, maxCount)
	toAll := func(src, packets int) {
		for dst := range r.width * r.height {
			if dst != src {
				t.Demands = append(t.Demands, schedule.Demand{Src: src, Dst: dst, Count: packets})
			}
		}
	}
	switch kind := strings.ToLower(cmp.Or(list.attributes["type"], list.attributes["comtype"])); kind {
	case "all2all":
		tiles := r.width * r.height
		if tiles > maxCount/tiles {
			r.fail(list, "all-to-all traffic among %d tiles is more than %d messages", tiles, maxCount)
			break
		}
		for src := range tiles {
			toAll(src, bandwidth)
		}
	case "custom", "arbitrary":
		for _, c := range list.all("channel") {
			t.Demands = append(t.Demands, schedule.Demand{Src: r.tile(c, "from"), Dst: r.tile(c, "to"), Count: r.number(c, "bandwidth", bandwidth, maxCount)})
			lengths = append(lengths, r.number(c, "phits", phits, maxCount))
		}
	default:
		r.fail(list, "unknown communication type %q: expected all2all or custom", kind)
	}
	if len(lengths) == 0 {
		lengths = []int{phits}
	}
	if master := strings.ReplaceAll(list.attributes["reconfig"], " ", ""); master != "" && master != "(-1,-1)" {
		const configurationPhits = 2
		toAll(r.tile(list, "reconfig"), 1)
		lengths = append(lengths, configurationPhits)
	}
	if t.Flits = slices.Max(lengths); slices.Min(lengths) < t.Flits {
		t.Notes = append(t.Notes, fmt.Sprintf("packets have from %d to %d phits: each gets the slots of the longest", slices.Min(lengths), t.Flits))
	}
	return &t
}

// parsePoseidonTraffic reads a communication file for ranks that form a grid.
func parsePoseidonTraffic(text string, sides []int) (*Traffic, error) {
	document, err := parsePoseidon(text)
	switch {
	case err != nil:
		return nil, err
	case len(document.all("communication"))+len(document.all("channels")) == 0:
		return nil, fmt.Errorf("the XML has no <communication> element")
	case len(sides) != 2:
		return nil, fmt.Errorf("its tiles (x,y) need ranks that fill a two-dimensional mesh or torus")
	}
	r := poseidonReader{width: sides[0], height: sides[1]}
	traffic := r.communication(document)
	return traffic, r.err
}

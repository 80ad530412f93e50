package netfile

// DOT, GML and GraphML all describe nodes and edges with attributes. This file
// gives the attributes their meaning.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/topology"
)

// maxNesting limits the depth of subgraphs, lists and elements.
const maxNesting = 64

func tooDeep(line int) error {
	return errorAt(line, "the file nests more than %d levels deep", maxNesting)
}

// attributes have lower-case keys.
type attributes map[string]string

// meaningfulKeys are the attributes that matter here. Defaults keep no others, so they are cheap to copy.
var meaningfulKeys = []string{"capacity", "speed", "bandwidth", "linkspeedraw", "dir", "style", "switch", "type", "role"}

type edge struct {
	line     int
	from, to int
	oneWay   bool
	attributes
}

// describe applies a node's attributes.
func (g *graph) describe(node int, a attributes) {
	isSwitch := func(role string) bool { return strings.EqualFold(role, "switch") }
	if slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(a["switch"])) || isSwitch(a["type"]) || isSwitch(a["role"]) {
		g.switches = append(g.switches, node)
	}
}

// declare adds a node that must be new.
func (g *graph) declare(line int, id string, a attributes) error {
	if _, known := g.numbers[id]; known || id == "" {
		return errorAt(line, "the node id %q is empty or used twice", id)
	}
	g.describe(g.node(id), a)
	return nil
}

// declaredEdge returns the edge between the declared nodes that its attributes name.
func (g *graph) declaredEdge(line int, a attributes, oneWay bool) (edge, error) {
	for _, end := range []string{"source", "target"} {
		if _, known := g.numbers[a[end]]; !known {
			return edge{}, errorAt(line, "the edge's %s %q is not a node of the graph", end, a[end])
		}
	}
	return edge{line, g.numbers[a["source"]], g.numbers[a["target"]], oneWay, a}, nil
}

// addEdges joins nodes. An edge's capacity attribute counts parallel links.
// Failing that, speeds count if every edge has one.
func (g *graph) addEdges(edges []edge) error {
	stated := slices.ContainsFunc(edges, func(e edge) bool { return e.attributes["capacity"] != "" })
	capacities := slices.Repeat([]int{1}, len(edges))
	switch {
	case g.options.Weights == "ignore":
	case stated && g.options.Weights != "speed":
		for i, e := range edges {
			var err error
			if capacities[i], err = whole(e.line, "capacity", cmp.Or(e.attributes["capacity"], "1"), topology.MaxCapacity); err != nil {
				return errorAt(e.line, "%w: if it is a speed, pass --weights speed", err)
			}
		}
		g.note("took the attribute \"capacity\" as a number of parallel links: if it is a speed, pass --weights speed")
	default:
		speeds, unknown := make([]float64, len(edges)), 0
		for i, e := range edges {
			a := e.attributes
			if speeds[i], _ = speed(e.line, cmp.Or(a["capacity"], a["linkspeedraw"], a["speed"], a["bandwidth"])); speeds[i] == 0 {
				unknown++
			}
		}
		capacities = g.multiplesIfKnown(speeds, unknown, "")
	}
	for i, e := range edges {
		g.join(e.from, e.to, capacities[i], e.oneWay)
	}
	return nil
}

// multiplesIfKnown counts every link as one if any speed is unknown, since that might be the slowest.
func (g *graph) multiplesIfKnown(speeds []float64, unknown int, unit string) []int {
	if unknown == 0 {
		return g.multiples(speeds, unit)
	}
	if unknown < len(speeds) {
		g.note("ignored the speeds, since they are unknown for %s", units.Count(unknown, "link"))
	}
	return slices.Repeat([]int{1}, len(speeds))
}

var speedUnit = regexp.MustCompile(`^(.*?) ?([kKMGT]?)(?:bit/s|bps|b/s|b|(B/s|Bps))?$`)

// speed reads a rate such as 400, 25G or 50 GB/s. With a unit, it is in bits a second.
func speed(line int, text string) (float64, error) {
	match := speedUnit.FindStringSubmatch(text)
	if match == nil {
		return amount(line, "speed", text)
	}
	value, err := amount(line, "speed", match[1])
	if match[3] != "" {
		value *= 8
	}
	return value * map[string]float64{"": 1, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}[strings.ToUpper(match[2])], err
}

package netfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A graph collects what a reader finds. Nodes are numbered as they first appear.
type graph struct {
	File
	options  Options
	names    []string
	numbers  map[string]int
	switches []int
	capacity map[[2]int]int // by channel
	loops    int
	grid     *schedule.Grid
	limits   []schedule.Limit // only from readers that declare their nodes in order
}

func newGraph(options Options) *graph {
	return &graph{options: options, numbers: map[string]int{}, capacity: map[[2]int]int{}}
}

func (g *graph) note(format string, args ...any) {
	g.Notes = append(g.Notes, fmt.Sprintf(format, args...))
}

// node returns the number of the node with a name, adding it if it is new.
func (g *graph) node(name string) int {
	number, known := g.numbers[name]
	if !known {
		number = len(g.names)
		g.numbers[name], g.names = number, append(g.names, name)
	}
	return number
}

// numbered adds the nodes 0 to count-1.
func (g *graph) numbered(count int) error {
	if err := topology.CheckSize(count, 0); err != nil {
		return err
	}
	for node := range count {
		g.node(strconv.Itoa(node))
	}
	return nil
}

// join adds capacity from one node to another and, unless oneWay, back.
func (g *graph) join(from, to, capacity int, oneWay bool) {
	switch {
	case from == to:
		g.loops++
	case capacity > 0:
		g.capacity[[2]int{from, to}] += capacity
		if !oneWay {
			g.capacity[[2]int{to, from}] += capacity
		}
	}
}

// multiples turns speeds into whole multiples of the slowest, rounded down.
// A speed of 0 stays 0.
func (g *graph) multiples(speeds []float64, unit string) []int {
	slowest, fastest := math.Inf(1), 0.0
	for _, speed := range speeds {
		if speed > 0 {
			slowest, fastest = min(slowest, speed), max(fastest, speed)
		}
	}
	if fastest > slowest {
		g.note("speeds run from %.6g to %.6g%s: each link counts as a whole multiple of the slowest, rounded down", slowest, fastest, unit)
	}
	capacities := make([]int, len(speeds))
	for i, speed := range speeds {
		capacities[i] = int(min(speed/slowest+roundingSlack, topology.MaxCapacity))
	}
	return capacities
}

// roundingSlack keeps a quotient such as 0.3/0.1 whole.
const roundingSlack = 1e-9

// network builds the network. If the names are 0 to n-1, they become the numbers.
func (g *graph) network(name string) (*topology.Network, error) {
	if err := topology.CheckSize(len(g.names), len(g.capacity)); err != nil {
		return nil, err
	}
	if g.loops > 0 {
		g.note("dropped %s from a node to itself", units.Count(g.loops, "link"))
	}
	d := schedule.Network{Name: name, Nodes: len(g.names), Grid: g.grid, Limits: g.limits}
	number, own := make([]int, d.Nodes), true
	for node, name := range g.names {
		number[node], _ = strconv.Atoi(name)
		own = own && 0 <= number[node] && number[node] < d.Nodes && strconv.Itoa(number[node]) == name
	}
	if !own {
		for node, name := range g.names {
			// A plan file is JSON, which holds only valid text.
			number[node], d.Names = node, append(d.Names, strings.ToValidUTF8(name, "\uFFFD"))
		}
	}
	for _, node := range g.switches {
		d.Switches = append(d.Switches, number[node])
	}
	slices.Sort(d.Switches)
	d.Switches = slices.Compact(d.Switches)
	d.Channels = make([]schedule.Channel, 0, len(g.capacity))
	for ends, capacity := range g.capacity {
		d.Channels = append(d.Channels, schedule.Channel{From: number[ends[0]], To: number[ends[1]], Capacity: capacity})
	}
	return topology.New(d)
}

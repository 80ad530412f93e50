package classic

import (
	"slices"

	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// A Router gives the one route that a plain fabric has between two ranks: its
// listed route, else dimension order, else a shortest path.
type Router struct {
	machine *wormhole.Machine
	net     *topology.Network
	rows    [][]int32 // distances by target, on a network small enough to keep them
	row     []int32   // otherwise, those of the last search
	reached []int32
	choices []int
	path    []int32
}

const maxKeptDistances = 1 << 24

// NewRouter returns a router for m. One goroutine uses it at a time.
func NewRouter(m *wormhole.Machine) *Router { return &Router{machine: m, net: m.Net} }

// Between returns the route from one rank's node to another's, or nil.
func (r *Router) Between(from, to int) []int32 {
	if listed := r.machine.ListedRoutes(from, to); len(listed) > 0 {
		return listed[0]
	}
	if len(r.machine.Routes) == 0 && (r.dimensionOrder(from, to) || r.shortest(from, to)) {
		return slices.Clone(r.path)
	}
	return nil
}

// dimensionOrder fails off a grid, and where a fault cuts the route. Halfway
// round a ring, even coordinates go up and odd ones down.
func (r *Router) dimensionOrder(at, to int) bool {
	r.path = append(r.path[:0], int32(at))
	for r.net.Grid != nil && at != to {
		r.choices = r.net.DimensionOrder(r.choices[:0], at, to)
		if len(r.choices) == 0 {
			return false
		}
		next := r.choices[0]
		if len(r.choices) == 2 {
			stride := min(max(next-at, at-next), max(r.choices[1]-at, at-r.choices[1]))
			next = r.choices[at/stride%2]
		}
		if _, ok := r.net.Find(at, next); !ok {
			return false
		}
		at, r.path = next, append(r.path, int32(next))
	}
	return at == to
}

// shortest picks among equal next hops by the digits of the target's rank,
// which on a fat tree is d-mod-k routing.
func (r *Router) shortest(at, to int) bool {
	distance := r.distances(at, to)
	if distance[at] == topology.Unreachable {
		return false
	}
	r.path = append(r.path[:0], int32(at))
	for digits := r.machine.RankOf(to); at != to; {
		r.choices = r.choices[:0]
		for _, arc := range r.net.Out(at) {
			if distance[arc.Node] == distance[at]-1 {
				r.choices = append(r.choices, int(arc.Node))
			}
		}
		at, digits = r.choices[digits%len(r.choices)], digits/len(r.choices)
		r.path = append(r.path, int32(at))
	}
	return true
}

// distances returns the hops to a target, at least for from and every nearer node.
func (r *Router) distances(from, to int) []int32 {
	if nodes := r.net.Nodes; nodes <= maxKeptDistances/nodes {
		if r.rows == nil {
			r.rows = make([][]int32, nodes)
		}
		if r.rows[to] == nil {
			r.rows[to] = r.net.DistancesTo(to)
		}
		return r.rows[to]
	}
	if r.row == nil {
		r.row = slices.Repeat([]int32{topology.Unreachable}, r.net.Nodes)
	}
	for _, node := range r.reached {
		r.row[node] = topology.Unreachable
	}
	r.row[to], r.reached = 0, append(r.reached[:0], int32(to))
	for i := 0; i < len(r.reached) && r.row[from] == topology.Unreachable; i++ {
		for _, arc := range r.net.In(int(r.reached[i])) {
			if r.row[arc.Node] == topology.Unreachable {
				r.row[arc.Node], r.reached = r.row[r.reached[i]]+1, append(r.reached, arc.Node)
			}
		}
	}
	return r.row
}

package bound

import (
	"math"

	"github.com/wormplan/wormplan/bound/internal/proof"
	"github.com/wormplan/wormplan/internal/nodeheap"
	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

const unreached = math.MaxInt / 4

// A router finds the cheapest allowed routes between a hub and the other ends
// of its flows. Its costs agree with those of package proof.
type router struct {
	*proof.Checker
	hub    proof.Hub
	start  int32
	prices []int
	// labels form a tree of routes from the hub; best[node] is the cheapest at a node.
	labels   []label
	best     []int32
	touched  []int32
	queue    nodeheap.Heap
	distance []int32
	visits   int // the arcs looked at so far
}

// A label is a route: an earlier label and one more channel.
type label struct {
	cost          int
	node, channel int32
	parent        int32
}

const noLabel = 0

func newRouter(c *proof.Checker) *router {
	return &router{Checker: c, best: make([]int32, c.Net.Nodes), distance: make([]int32, c.Net.Nodes)}
}

func (r *router) reset(hub proof.Hub, prices []int) {
	for _, node := range r.touched {
		r.best[node] = noLabel
	}
	r.hub, r.prices, r.start = hub, prices, int32(r.Machine.Ranks[hub.Rank])
	r.labels = append(r.labels[:0], label{cost: unreached}, label{node: r.start})
	r.touched = append(r.touched[:0], r.start)
	r.best[r.start] = 1
}

// explore is search for all nodes, and without the routing rules.
func (r *router) explore(hub proof.Hub, prices []int) {
	r.reset(hub, prices)
	r.dijkstra()
}

// search finds the routes of a hub under prices, which are by resource and about 1<<24 at most.
func (r *router) search(hub proof.Hub, prices []int) {
	m := r.Machine
	r.reset(hub, prices)
	switch {
	case m.Switching == schedule.StoreForward:
		r.dijkstra()
	case len(m.Routes) > 0:
		r.listed()
	case m.Routing == schedule.DimensionOrder:
		for _, flow := range hub.Flows {
			r.inOrder(m.Ranks[flow.Origin])
		}
	case m.Routing == schedule.Minimal:
		r.minimal()
	case m.MaxHops > 0:
		r.withinHops()
	default:
		r.dijkstra()
	}
}

func (r *router) arcs(node int32) []topology.Arc {
	arcs := r.Net.Out(int(node))
	if r.hub.Inward {
		arcs = r.Net.In(int(node))
	}
	r.visits += len(arcs)
	return arcs
}

func (r *router) hop(channel int32) int {
	cost := r.prices[channel]
	if len(r.Machine.Limits) > 0 {
		for _, limit := range r.Machine.LimitsOf(int(channel)) {
			cost += r.prices[limit]
		}
	}
	return cost
}

func (r *router) cost(node int32) int { return r.labels[r.best[node]].cost }

// offer records a route if it is the cheapest to its node so far.
func (r *router) offer(l label) bool {
	if l.cost >= r.cost(l.node) {
		return false
	}
	if r.best[l.node] == noLabel {
		r.touched = append(r.touched, l.node)
	}
	r.best[l.node] = int32(len(r.labels))
	r.labels = append(r.labels, l)
	return true
}

// relays reports whether a route that passes node takes both its ports.
func (r *router) relays(node int32) bool {
	m := r.Machine
	return m.Ports > 0 && m.Switching == schedule.StoreForward && node != r.start && m.IsRank(int(node))
}

func (r *router) dijkstra() {
	m := r.Machine
	r.queue.Push(0, r.start)
	for len(r.queue) > 0 {
		cost, node := r.queue.Pop()
		if cost > r.cost(node) {
			continue
		}
		if r.relays(node) {
			cost += r.prices[m.OutPort(m.RankOf(int(node)))] + r.prices[m.InPort(m.RankOf(int(node)))]
		}
		for _, arc := range r.arcs(node) {
			if total := cost + r.hop(arc.Channel); total < r.cost(arc.Node) && r.Usable[arc.Channel] {
				r.offer(label{total, arc.Node, arc.Channel, r.best[node]})
				r.queue.Push(total, arc.Node)
			}
		}
	}
}

// minimal is a breadth-first search, which meets the nodes in order of distance.
func (r *router) minimal() {
	r.distance[r.start] = 0
	for i := 0; i < len(r.touched); i++ {
		node := r.touched[i]
		for _, arc := range r.arcs(node) {
			if r.best[arc.Node] == noLabel {
				r.distance[arc.Node] = r.distance[node] + 1
			}
			if r.distance[arc.Node] == r.distance[node]+1 {
				r.offer(label{r.cost(node) + r.hop(arc.Channel), arc.Node, arc.Channel, r.best[node]})
			}
		}
	}
}

// withinHops extends, in each round, the routes that the last round improved.
func (r *router) withinHops() {
	var improved []int32
	for hops, first := 0, 1; hops < r.Machine.MaxHops && first < len(r.labels); hops++ {
		improved = improved[:0]
		for ; first < len(r.labels); first++ {
			if r.best[r.labels[first].node] == int32(first) {
				improved = append(improved, int32(first))
			}
		}
		for _, parent := range improved {
			from := r.labels[parent]
			for _, arc := range r.arcs(from.node) {
				r.offer(label{from.cost + r.hop(arc.Channel), arc.Node, arc.Channel, parent})
			}
		}
	}
}

// inOrder labels a node from the nodes that follow it on the way to the hub.
func (r *router) inOrder(node int) {
	if r.best[node] != noLabel {
		return
	}
	var buffer [2]int
	r.visits += 4
	for _, next := range r.Net.DimensionOrder(buffer[:0], node, int(r.start)) {
		if channel, ok := r.Net.Find(node, next); ok {
			r.inOrder(next)
			r.offer(label{r.cost(int32(next)) + r.hop(int32(channel)), int32(node), int32(channel), r.best[next]})
		}
	}
}

func (r *router) listed() {
	ranks := r.Machine.Ranks
	for _, flow := range r.hub.Flows {
		for _, channels := range r.Listed(ranks[flow.Origin], ranks[flow.Target]) {
			r.visits += len(channels)
			route, parent := label{node: int32(ranks[r.hub.End(flow)])}, int32(1)
			for _, channel := range channels {
				route.cost, route.channel, route.parent = route.cost+r.hop(channel), channel, parent
				parent = int32(len(r.labels))
				r.labels = append(r.labels, route)
			}
			r.offer(route)
		}
	}
}

// route appends the resources that one of the hub's flows holds on its cheapest route.
func (r *router) route(resources []int32, flow pattern.Flow) []int32 {
	m := r.Machine
	if m.Ports > 0 {
		resources = append(resources, int32(m.OutPort(int(flow.Origin))), int32(m.InPort(int(flow.Target))))
	}
	for at := r.best[m.Ranks[r.hub.End(flow)]]; at > 1; {
		l := &r.labels[at]
		resources = append(resources, l.channel)
		if len(m.Limits) > 0 {
			resources = append(resources, m.LimitsOf(int(l.channel))...)
		}
		if at = l.parent; r.relays(r.labels[at].node) {
			rank := m.RankOf(int(r.labels[at].node))
			resources = append(resources, int32(m.OutPort(rank)), int32(m.InPort(rank)))
		}
	}
	r.visits += len(resources) / 2
	return resources
}

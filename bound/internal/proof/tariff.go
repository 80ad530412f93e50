package proof

import (
	"container/heap"
	"math"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// noRoute is the cost of what cannot be done. Two of them can be added.
const noRoute = math.MaxInt / 4

// A tariff finds the cost of the cheapest allowed routes under fixed prices.
// Minimal and dimension-order routes have one length, so a limit on hops leaves all or none.
type tariff struct {
	*Checker
	prices []int32
	hop    []int // by channel, with the limits over it
}

func (c *Checker) newTariff(prices []int32) *tariff {
	return &tariff{c, prices, c.HopCosts(prices)}
}

// HopCosts returns what a transfer pays for each channel and the limits over it.
func (c *Checker) HopCosts(prices []int32) []int {
	costs := make([]int, len(c.Usable))
	for channel := range costs {
		cost := int(prices[channel])
		for _, limit := range c.Machine.LimitsOf(channel) {
			cost += int(prices[limit])
		}
		costs[channel] = min(cost, 2*MaxPrice)
	}
	return costs
}

// ports returns what a transfer between two ranks pays at its ends.
func (t *tariff) ports(from, to int) int {
	if t.Machine.Ports == 0 {
		return 0
	}
	return int(t.prices[t.Machine.OutPort(from)] + t.prices[t.Machine.InPort(to)])
}

// fares returns the cost between a hub and a node, without the ports at the two ends.
func (t *tariff) fares(hub Hub) func(node int) int {
	m, start := t.Machine, t.Machine.Ranks[hub.Rank]
	arcs, distances := t.Net.Out, t.Net.DistancesFrom
	if hub.Inward {
		arcs, distances = t.Net.In, t.Net.DistancesTo
	}
	var costs []int
	switch {
	case m.Switching == schedule.StoreForward:
		// The routing rules bind each transfer, not a journey of several.
		costs = t.cheapest([]int{start}, arcs, func(node int, arc topology.Arc) int {
			if rank := m.RankOf(node); rank >= 0 && node != start {
				return t.hop[arc.Channel] + t.ports(rank, rank)
			}
			return t.hop[arc.Channel]
		})
	case len(m.Routes) > 0 && hub.Inward:
		return func(node int) int { return t.listed(node, start) }
	case len(m.Routes) > 0:
		return func(node int) int { return t.listed(start, node) }
	case m.Routing == schedule.DimensionOrder:
		known := map[int]int{start: 0}
		return func(node int) int { return t.inOrder(node, start, known) }
	case m.Routing == schedule.Minimal:
		distance := distances(start)
		costs = t.cheapest([]int{start}, arcs, func(node int, arc topology.Arc) int {
			if distance[arc.Node] != distance[node]+1 {
				return noRoute
			}
			return t.hop[arc.Channel]
		})
	case m.MaxHops > 0:
		costs = t.withinHops(start, arcs)
	default:
		costs = t.cheapest([]int{start}, arcs, t.plain)
	}
	return func(node int) int { return costs[node] }
}

func (t *tariff) plain(_ int, arc topology.Arc) int { return t.hop[arc.Channel] }

// cheapest is Dijkstra's algorithm.
func (t *tariff) cheapest(starts []int, arcs func(int) []topology.Arc, cost func(node int, arc topology.Arc) int) []int {
	costs := slices.Repeat([]int{noRoute}, t.Net.Nodes)
	open := &offers{}
	for _, start := range starts {
		costs[start] = 0
		open.add(offer{node: start})
	}
	for open.Len() > 0 {
		at := open.take()
		if at.cost > costs[at.node] {
			continue
		}
		for _, arc := range arcs(at.node) {
			if total := at.cost + cost(at.node, arc); t.Usable[arc.Channel] && total < costs[arc.Node] {
				costs[arc.Node] = total
				open.add(offer{cost: total, node: int(arc.Node)})
			}
		}
	}
	return costs
}

// withinHops is the algorithm of Bellman and Ford, stopped at the limit on hops.
func (t *tariff) withinHops(start int, arcs func(int) []topology.Arc) []int {
	costs := slices.Repeat([]int{noRoute}, t.Net.Nodes)
	costs[start] = 0
	for range t.Machine.MaxHops {
		before := slices.Clone(costs)
		for node, cost := range before {
			for _, arc := range arcs(node) {
				costs[arc.Node] = min(costs[arc.Node], cost+t.hop[arc.Channel])
			}
		}
		if slices.Equal(before, costs) {
			break
		}
	}
	return costs
}

func (t *tariff) listed(from, to int) int {
	best := noRoute
	for _, channels := range t.Listed(from, to) {
		cost := 0
		for _, channel := range channels {
			cost += t.hop[channel]
		}
		best = min(best, cost)
	}
	return best
}

func (t *tariff) inOrder(at, target int, known map[int]int) int {
	best, ok := known[at]
	if !ok {
		best = noRoute
		for _, next := range t.Net.DimensionOrder(nil, at, target) {
			if channel, intact := t.Net.Find(at, next); intact {
				best = min(best, t.hop[channel]+t.inOrder(next, target, known))
			}
		}
		known[at] = best
	}
	return best
}

// An offer is a way to reach a node.
type offer struct{ cost, node int }

// offers is a heap, cheapest first. It grows and shrinks by itself, because
// heap.Push and heap.Pop would allocate for each offer.
type offers []offer

func (o offers) Len() int           { return len(o) }
func (o offers) Less(i, j int) bool { return o[i].cost < o[j].cost }
func (o offers) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }
func (o *offers) Push(any)          {}
func (o *offers) Pop() any          { *o = (*o)[:len(*o)-1]; return nil }

func (o *offers) add(next offer) {
	*o = append(*o, next)
	heap.Push(o, nil)
}

func (o *offers) take() offer {
	first := (*o)[0]
	heap.Pop(o)
	return first
}

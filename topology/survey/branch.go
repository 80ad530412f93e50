package survey

import (
	"slices"

	"github.com/wormplan/wormplan/topology"
)

const (
	maxBranchedNodes = 128
	// branchBudget limits the partial bisections that are tried.
	branchBudget = 1 << 21
)

// A branching tries every bisection that could beat the best one, a node at a time.
type branching struct {
	net    *topology.Network
	isRank []bool
	order  []int
	placed []bool
	// cost is, by node and side, the capacity that placing it there cuts. Side 0 is the sending half.
	cost       [][2]int
	room       [2]int // for ranks
	best, work int
}

// branch returns the narrowest bisection up to best, and whether the search was complete.
func branch(net *topology.Network, isRank []bool, ranks, best int) (int, bool) {
	b := branching{
		net: net, isRank: isRank, placed: make([]bool, net.Nodes), cost: make([][2]int, net.Nodes),
		room: [2]int{(ranks + 1) / 2, (ranks + 1) / 2}, best: best,
	}
	// A node with many placed neighbours shows its cost soonest.
	ties := make([]int, net.Nodes)
	for range net.Nodes {
		node := slices.Index(ties, slices.Max(ties))
		b.order, ties[node] = append(b.order, node), -2*net.Nodes-1
		for _, arc := range slices.Concat(net.Out(node), net.In(node)) {
			ties[arc.Node]++
		}
	}
	b.extend(0, 0)
	return b.best, b.work <= branchBudget
}

// extend places the nodes from depth on. The bound is what is cut already, plus
// the cheaper side of every node that is not yet placed.
func (b *branching) extend(depth, bound int) {
	if b.work++; bound >= b.best || b.work > branchBudget {
		return
	}
	if depth == len(b.order) {
		b.best = bound
		return
	}
	node := b.order[depth]
	cost, weight := b.cost[node], 0
	if b.isRank[node] {
		weight = 1
	}
	b.placed[node] = true
	for side, arcs := range [2][]topology.Arc{b.net.Out(node), b.net.In(node)} {
		if b.room[side] -= weight; b.room[side] >= 0 {
			b.extend(depth+1, bound+cost[side]-min(cost[0], cost[1])+b.charge(arcs, 1-side, 1))
			b.charge(arcs, 1-side, -1)
		}
		b.room[side] += weight
	}
	b.placed[node] = false
}

// charge changes the cost of a side for the far ends of arcs, and returns the change in the bound.
func (b *branching) charge(arcs []topology.Arc, side, sign int) (change int) {
	for _, arc := range arcs {
		if cost := &b.cost[arc.Node]; !b.placed[arc.Node] {
			change -= min(cost[0], cost[1])
			cost[side] += sign * b.net.Channels[arc.Channel].Capacity
			change += min(cost[0], cost[1])
		}
	}
	return change
}

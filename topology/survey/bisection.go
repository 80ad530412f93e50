package survey

// Narrow bisections are found by growing a half in several ways and improving
// each as Fiduccia and Mattheyses do: move the best node that keeps the balance,
// even at a loss, and go back to the best state that was passed.

import (
	"container/heap"
	"iter"
	"math"
	"slices"

	"github.com/wormplan/wormplan/topology"
)

const (
	// bisectionBudget limits the nodes and channels that the heuristic visits.
	bisectionBudget = 1 << 23
	growthSeeds     = 48
	// patience is the number of moves that a pass makes beyond its best state.
	patience = 200
)

// bisect returns the narrowest bisection found, and a lower bound at least as good as the one given.
func bisect(net *topology.Network, ranks []int, lower int) (int, int) {
	c := cut{net: net, isRank: marks(net.Nodes, ranks), ranks: len(ranks)}
	best := math.MaxInt
	for order := range orders(net, ranks) {
		c.grow(order)
		for c.width > lower && c.improve() {
		}
		if best = min(best, c.width); best == lower || c.work > bisectionBudget {
			break
		}
	}
	if best > lower && net.Nodes <= maxBranchedNodes {
		var exhausted bool
		if best, exhausted = branch(net, c.isRank, len(ranks), best); exhausted {
			lower = best
		}
	}
	return best, lower
}

// orders yields orders of the nodes in which a first half is likely to be well cut off.
func orders(net *topology.Network, ranks []int) iter.Seq[[]int] {
	byComponent := slices.Concat(net.Components()...)
	sorted := func(key func(node int) int) []int {
		order := slices.Clone(byComponent)
		slices.SortStableFunc(order, func(a, b int) int { return key(a) - key(b) })
		return order
	}
	return func(yield func([]int) bool) {
		more := true
		if net.Grid != nil {
			longest, stride := slices.Max(net.Grid.Sides), 1
			for _, side := range net.Grid.Sides[:slices.Index(net.Grid.Sides, longest)] {
				stride *= side
			}
			more = yield(sorted(func(node int) int {
				router, _ := net.Router(node)
				return router / stride % longest
			}))
		}
		more = more && yield(byComponent)
		for seed := 0; seed < min(growthSeeds, len(ranks)) && more; seed++ {
			distance := net.DistancesFrom(ranks[seed*len(ranks)/min(growthSeeds, len(ranks))])
			more = yield(sorted(func(node int) int { return (int(distance[node]) + net.Nodes + 1) % (net.Nodes + 1) })) // the unreachable last
		}
	}
}

// A cut is a set of nodes, with the capacity that leaves it.
type cut struct {
	net    *topology.Network
	isRank []bool
	ranks  int

	inside      []bool
	ranksInside int
	width       int
	// cost is, by node, how much wider the cut is with the node inside than outside.
	cost []int
	work int
}

func (c *cut) grow(order []int) {
	c.inside, c.cost, c.ranksInside, c.width = make([]bool, c.net.Nodes), make([]int, c.net.Nodes), 0, 0
	for node := range c.cost {
		c.cost[node] = c.net.Width(c.net.Out(node))
	}
	c.work += 16*c.net.Nodes + len(c.net.Channels) // with the sorting of the order
	for i := 0; c.ranksInside < c.ranks/2; i++ {
		c.flip(order[i], func(int) {})
	}
}

// change returns what flipping a node adds to the width.
func (c *cut) change(node int) int {
	if c.inside[node] {
		return -c.cost[node]
	}
	return c.cost[node]
}

func (c *cut) flip(node int, affected func(neighbour int)) {
	sign := 1
	if c.inside[node] {
		sign = -1
	}
	c.width, c.inside[node] = c.width+c.change(node), !c.inside[node]
	if c.isRank[node] {
		c.ranksInside += sign
	}
	for _, arcs := range [][]topology.Arc{c.net.Out(node), c.net.In(node)} {
		for _, arc := range arcs {
			c.cost[arc.Node] -= sign * c.net.Channels[arc.Channel].Capacity
			affected(int(arc.Node))
		}
		c.work += len(arcs)
	}
}

// The kinds of node, each of which has its queue of moves.
const (
	outsideRank = iota
	insideRank
	nonRank
)

// improve makes one pass, and reports whether it narrowed the cut.
func (c *cut) improve() bool {
	var queues [nonRank + 1]moveQueue
	moved := make([]bool, c.net.Nodes)
	offer := func(node int) {
		kind := outsideRank
		if !c.isRank[node] {
			kind = nonRank
		} else if c.inside[node] {
			kind = insideRank
		}
		c.work += 4
		heap.Push(&queues[kind], move{node, c.change(node), c.work})
	}
	for node := range c.net.Nodes {
		offer(node)
	}
	var history []int
	best, kept := c.width, 0
	for len(history) < kept+patience && c.work <= bisectionBudget {
		node, ok := c.bestMove(queues[:], moved)
		if !ok {
			break
		}
		moved[node], history = true, append(history, node)
		c.flip(node, offer)
		if c.width < best && (c.ranksInside == c.ranks/2 || c.ranksInside == (c.ranks+1)/2) {
			best, kept = c.width, len(history)
		}
	}
	for _, node := range history[kept:] {
		c.flip(node, func(int) {})
	}
	return kept > 0
}

// bestMove picks among the moves that keep the halves within one rank of even.
func (c *cut) bestMove(queues []moveQueue, moved []bool) (node int, ok bool) {
	allowed := [...]bool{outsideRank: c.ranksInside <= c.ranks/2, insideRank: c.ranksInside >= (c.ranks+1)/2, nonRank: true}
	for kind := range queues {
		q := &queues[kind]
		for q.Len() > 0 && (moved[(*q)[0].node] || (*q)[0].change != c.change((*q)[0].node)) {
			heap.Pop(q) // out of date
		}
		if q.Len() > 0 && allowed[kind] && (!ok || (*q)[0].change < c.change(node)) {
			node, ok = (*q)[0].node, true
		}
	}
	return node, ok
}

type move struct{ node, change, time int }

// A moveQueue is a heap that puts the best move first, and the latest among equals.
type moveQueue []move

func (q moveQueue) Len() int      { return len(q) }
func (q moveQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *moveQueue) Push(m any)   { *q = append(*q, m.(move)) }

func (q moveQueue) Less(i, j int) bool {
	return q[i].change < q[j].change || q[i].change == q[j].change && q[i].time > q[j].time
}

func (q *moveQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

package classic

import (
	"math/bits"
	"slices"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// A group is the ranks that send or receive, as the algorithms see them:
// members 0 to size-1, of which the root is member 0.
type group struct {
	*problem.Problem
	size   int
	rank   []int32 // by member
	member []int32 // by rank
	// pieces is what a pipelined algorithm is asked to cut the data into.
	pieces int
}

func newGroup(p *problem.Problem, pieces int) *group {
	c := p.Pattern.Collective
	var ranks []int
	if c.Kind.Rooted() && len(c.Senders)+len(c.Receivers) > 0 {
		ranks = slices.Concat(c.Senders, c.Receivers, []int{c.Root})
	} else if len(c.Senders) > 0 && len(c.Receivers) > 0 {
		ranks = slices.Concat(c.Senders, c.Receivers)
	} else {
		for rank := range c.Ranks {
			ranks = append(ranks, rank)
		}
	}
	slices.Sort(ranks)
	ranks = slices.Compact(ranks)
	g := &group{Problem: p, size: len(ranks), member: make([]int32, len(c.Ranks)), pieces: pieces}
	root := max(0, slices.Index(ranks, c.Root))
	for member := range ranks {
		// An exclusive or keeps a hypercube's neighbours together, where a rotation would not.
		rank := ranks[(member+root)%g.size]
		if isPowerOfTwo(g) {
			rank = ranks[member^root]
		}
		g.rank = append(g.rank, int32(rank))
		g.member[rank] = int32(member)
	}
	return g
}

func (g *group) node(member int) int { return g.Pattern.Ranks[g.rank[member]] }

// levels returns the number of doublings that reach every member.
func (g *group) levels() int { return bits.Len(uint(g.size - 1)) }

// piece names a chunk of the one block of a broadcast, reduce, allreduce, scan or barrier.
func (g *group) piece(chunk int) schedule.Message { return g.Pattern.Flows()[0].Message(chunk) }

// share names the message that belongs to a member. Where the collective has
// only one block, that is a piece of it.
func (g *group) share(member int) schedule.Message {
	switch g.Pattern.Kind {
	case schedule.Allgather:
		return schedule.Message{Origin: g.rank[member], Target: schedule.None}
	case schedule.ReduceScatter:
		return schedule.Message{Origin: schedule.None, Target: g.rank[member]}
	case schedule.Scatter:
		return g.personal(0, member)
	case schedule.Gather:
		return g.personal(member, 0)
	}
	return g.piece(member)
}

func (g *group) personal(from, to int) schedule.Message {
	return schedule.Message{Origin: g.rank[from], Target: g.rank[to]}
}

func isPowerOfTwo(g *group) bool { return g.size&(g.size-1) == 0 }

func isOnGrid(g *group) bool { return g.Net.Grid != nil }

// isComplete reports whether the collective has every message that its kind can have within the group.
func isComplete(g *group) bool {
	c := g.Pattern
	return c.Kind.Rooted() || c.Kind != schedule.Traffic && len(c.Senders)+len(c.Receivers) == 0
}

// fillsHypercube reports whether members are neighbours on a hypercube when their numbers differ in one bit.
func fillsHypercube(g *group) bool {
	if !isOnGrid(g) || g.size != g.Net.GridSize() || g.size != 1<<len(g.Net.Grid.Sides) {
		return false
	}
	for member := range g.size {
		if g.node(member) != g.node(0)^member {
			return false
		}
	}
	return !slices.Contains(g.Net.Grid.Sides, 1)
}

func both(a, b func(*group) bool) func(*group) bool {
	return func(g *group) bool { return a(g) && b(g) }
}

// ahead and behind count round the group, by at most its size.
func (g *group) ahead(member, offset int) int  { return (member + offset) % g.size }
func (g *group) behind(member, offset int) int { return (member - offset + g.size) % g.size }

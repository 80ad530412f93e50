package classic

import (
	"math/bits"

	"github.com/wormplan/wormplan/schedule"
)

// recursiveDoubling has members swap all the shares they hold, at distances 1, 2, 4 and so on.
func recursiveDoubling(g *group) procedure {
	return doubling(g, func(r int) (distance, spacing int) { return 1 << r, 1 })
}

// farFirstDoubling takes the distances in falling order, so that the longest packets go the shortest way.
func farFirstDoubling(g *group) procedure {
	return doubling(g, func(r int) (distance, spacing int) { return g.size >> (r + 1), g.size >> r })
}

// recursiveHalving is a reduce-scatter that starts between neighbours.
var recursiveHalving = backwards(farFirstDoubling, schedule.Combine)

// doubling asks, for each round, how far apart partners are and how far apart the shares that a member holds.
func doubling(g *group, inRound func(r int) (distance, spacing int)) procedure {
	return procedure{1, g.levels(), func(r int, out *outbox) {
		distance, spacing := inRound(r)
		for member := 0; member < g.size && out.err == nil; member++ {
			for i := range 1 << r {
				out.pack(g.share(member ^ i*spacing))
			}
			out.post(member, member^distance)
		}
	}}
}

// bruckAllgather doubles round a ring, so it suits any number of members.
func bruckAllgather(g *group) procedure {
	return procedure{1, g.levels(), func(r int, out *outbox) {
		distance := 1 << r
		for member := 0; member < g.size && out.err == nil; member++ {
			for i := range min(distance, g.size-distance) {
				out.pack(g.share(g.ahead(member, i)))
			}
			out.post(member, g.behind(member, distance))
		}
	}}
}

// doublingAllreduce swaps whole vectors. Members beyond a power of two hand
// theirs to a neighbour first, and get the result from it last.
func doublingAllreduce(g *group) procedure {
	levels := bits.Len(uint(g.size)) - 1
	extra := g.size - 1<<levels
	before := min(1, extra)
	active := func(i int) int { return i + min(i, extra) }
	return procedure{1, levels + 2*before, func(r int, out *outbox) {
		switch level := r - before; level {
		case -1:
			for i := range extra {
				out.combine(2*i+1, 2*i, g.piece(0))
			}
		case levels:
			for i := range extra {
				out.send(2*i, 2*i+1, g.piece(0))
			}
		default:
			for i := range 1 << levels {
				out.combine(active(i), active(i^1<<level), g.piece(0))
			}
		}
	}}
}

// dissemination is the barrier in which member i signals i + 1, i + 2, i + 4 and so on.
func dissemination(g *group) procedure {
	return procedure{1, g.levels(), func(r int, out *outbox) {
		for member := range g.size {
			out.combine(member, g.ahead(member, 1<<r), g.piece(0))
		}
	}}
}

func doublingScan(g *group) procedure {
	return procedure{1, g.levels(), func(r int, out *outbox) {
		for member := 1 << r; member < g.size; member++ {
			out.combine(member-1<<r, member, g.piece(0))
		}
	}}
}

func chainScan(g *group) procedure {
	return pipeline(g.pieces, g.size-1, func(out *outbox, piece, member int) {
		out.combine(member, member+1, g.piece(piece))
	})
}

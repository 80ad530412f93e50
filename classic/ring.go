package classic

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// ring passes every share on to the next member until all have seen it.
func ring(g *group) procedure { return rings(g, g.size-1, 0) }

// bidirectionalRing sends every share halfway round in each direction.
func bidirectionalRing(g *group) procedure { return rings(g, g.size/2, (g.size-1)/2) }

// ringReduceScatter reverses a ring that runs down, so that it also runs up.
var ringReduceScatter = backwards(func(g *group) procedure { return rings(g, 0, g.size-1) }, schedule.Combine)

var bidirectionalReduceScatter = backwards(bidirectionalRing, schedule.Combine)

func rings(g *group, up, down int) procedure {
	return procedure{1, max(up, down), func(r int, out *outbox) {
		for member := range g.size {
			if r < up {
				out.send(member, g.ahead(member, 1), g.share(g.behind(member, r)))
			}
			if r < down {
				out.send(member, g.behind(member, 1), g.share(g.ahead(member, r)))
			}
		}
	}}
}

// shiftAllgather has member i send its own share to i + r in round r.
func shiftAllgather(g *group) procedure {
	return procedure{1, g.size - 1, func(r int, out *outbox) {
		for member := range g.size {
			out.send(member, g.ahead(member, r+1), g.share(member))
		}
	}}
}

// embedded runs an algorithm with the members in the order of a tour of the
// grid, so that neighbours on a ring are neighbours in the network.
func embedded(build builder) builder {
	return func(g *group) procedure {
		toured := *g
		toured.rank, toured.member = slices.Clone(g.rank), slices.Clone(g.member)
		place := make([]int, len(g.member))
		for member, rank := range g.rank {
			router, _ := g.Net.Router(g.node(member))
			place[rank] = placeOnTour(g.Net.Grid.Sides, router)
		}
		slices.SortStableFunc(toured.rank, func(a, b int32) int { return cmp.Compare(place[a], place[b]) })
		root := slices.Index(toured.rank, g.rank[0])
		toured.rank = slices.Concat(toured.rank[root:], toured.rank[:root])
		for member, rank := range toured.rank {
			toured.member[rank] = int32(member)
		}
		proc := build(&toured)
		return procedure{proc.chunks, proc.rounds, func(r int, out *outbox) {
			out.group = &toured
			proc.round(r, out)
		}}
	}
}

// placeOnTour orders the nodes of a grid along a cycle of neighbours, if it has
// one. A snake through all dimensions but the first lays the grid out in rows.
// The tour zigzags up the rows, and comes back down the first column.
func placeOnTour(sides []int, node int) int {
	columns, column, rows, row := sides[0], node%sides[0], 1, 0
	node /= columns
	for _, side := range sides[1:] {
		if node%side%2 == 1 {
			row = rows - 1 - row
		}
		row, rows, node = node%side*rows+row, rows*side, node/side
	}
	if rows%2 == 1 {
		row, rows, column, columns = column, columns, row, rows
	}
	switch {
	case column == 0:
		return -row
	case row%2 == 1:
		column = columns - column
	}
	return row*columns + column
}

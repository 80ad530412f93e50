package classic

import (
	"cmp"
	"slices"
)

// unicast has the root serve one member after another. On a grid the routes are e-cube.
func unicast(g *group) procedure {
	return procedure{1, g.size - 1, func(r int, out *outbox) {
		if g.Pattern.Kind.Personalised() {
			out.send(0, r+1, g.share(r+1))
		} else {
			out.send(0, r+1, g.piece(0))
		}
	}}
}

// binomialTree halves the distance in each round. pack gets the members below a child.
func binomialTree(g *group, pack func(out *outbox, child, end int)) procedure {
	return procedure{1, g.levels(), func(r int, out *outbox) {
		distance := 1 << (g.levels() - 1 - r)
		for child := distance; child < g.size; child += 2 * distance {
			pack(out, child, min(child+distance, g.size))
			out.post(child-distance, child)
		}
	}}
}

func binomialBroadcast(g *group) procedure {
	return binomialTree(g, func(out *outbox, _, _ int) { out.pack(g.piece(0)) })
}

func binomialScatter(g *group) procedure {
	return binomialTree(g, func(out *outbox, child, end int) {
		for member := child; member < end; member++ {
			out.pack(g.share(member))
		}
	})
}

// ecubeMulticast, also called U-mesh, lines the members up in dimension order
// and halves the line in each round. Each holder sends to the nearest member of
// its other half, so on a mesh or hypercube no two e-cube routes meet.
func ecubeMulticast(g *group) procedure {
	place := make([]int, g.size)
	line := make([]int, g.size)
	for member := range line {
		line[member] = member
		router, _ := g.Net.Router(g.node(member))
		for _, side := range g.Net.Grid.Sides {
			place[member], router = place[member]*side+router%side, router/side
		}
	}
	slices.SortStableFunc(line, func(a, b int) int { return cmp.Compare(place[a], place[b]) })
	var halve func(out *outbox, first, end, holder, roundsLeft int)
	halve = func(out *outbox, first, end, holder, roundsLeft int) {
		if end-first < 2 {
			return
		}
		middle := (first + end) / 2
		receiver := middle
		if holder >= middle {
			receiver--
		}
		if roundsLeft == 0 {
			out.send(line[holder], line[receiver], g.piece(0))
			return
		}
		halve(out, first, middle, min(holder, receiver), roundsLeft-1)
		halve(out, middle, end, max(holder, receiver), roundsLeft-1)
	}
	return procedure{1, g.levels(), func(r int, out *outbox) { halve(out, 0, g.size, slices.Index(line, 0), r) }}
}

// pipelinedTree streams pieces down a complete tree, which with one child is a chain.
func pipelinedTree(children int) builder {
	return func(g *group) procedure {
		levelStart := []int{1} // the first member that is 1, 2, ... hops below the root
		for last := 1; last < g.size; {
			last = last*children + 1
			levelStart = append(levelStart, min(last, g.size))
		}
		return pipeline(g.pieces, len(levelStart)-1, func(out *outbox, piece, level int) {
			for member := levelStart[level]; member < levelStart[level+1]; member++ {
				out.send((member-1)/children, member, g.piece(piece))
			}
		})
	}
}

// pipeline starts a piece in each round, and moves each piece on by a stage.
func pipeline(pieces, stages int, move func(out *outbox, piece, stage int)) procedure {
	return procedure{pieces, pieces + stages - 1, func(r int, out *outbox) {
		for piece := max(0, r-stages+1); piece <= min(r, pieces-1); piece++ {
			move(out, piece, r-piece)
		}
	}}
}

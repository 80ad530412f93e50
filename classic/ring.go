package classic

import "github.com/wormplan/wormplan/schedule"

// ring passes every share on to the next member until all have seen it.
func ring(g *group) procedure { return rings(g, g.size-1, 0) }

// bidirectionalRing sends every share halfway round in each direction.
func bidirectionalRing(g *group) procedure { return rings(g, g.size/2, (g.size-1)/2) }

// ringReduceScatter reverses a ring that runs down, so that it also runs up.
var ringReduceScatter = backwards(func(g *group) procedure { return rings(g, 0, g.size-1) }, schedule.Combine)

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

package classic

import (
	"sync"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// allAtOnce sends every message straight from each rank that has it, or a part
// of it, to each rank that needs it.
func allAtOnce(g *group) procedure {
	return procedure{1, 1, func(_ int, out *outbox) {
		if g.Pattern.Kind.Combines() {
			out.op = schedule.Combine
		}
		for _, flow := range g.Pattern.Flows() {
			for _, from := range g.Pattern.Starts(flow.Message(0)) {
				for _, to := range g.Pattern.Needs(flow.Message(0)) {
					if out.err != nil {
						return
					}
					if from < to || from > to && g.Pattern.Kind != schedule.Scan {
						out.sendFlow(flow, from, to)
					}
				}
			}
		}
	}}
}

// sendFlow sends all of a flow's blocks from one rank to another.
func (o *outbox) sendFlow(flow pattern.Flow, from, to int) {
	for block := range int(flow.Count) / o.Pattern.Chunks {
		o.pack(flow.Message(block))
	}
	o.post(int(o.member[from]), int(o.member[to]))
}

// pairwiseExchange has member i swap with i xor r in round r.
func pairwiseExchange(g *group) procedure {
	return directExchange(g, func(from, to int32) int32 { return from ^ to })
}

// shiftExchange has member i send to i + r in round r.
func shiftExchange(g *group) procedure {
	return directExchange(g, func(from, to int32) int32 { return (to - from + int32(g.size)) % int32(g.size) })
}

// directExchange sorts the flows into rounds 1 to size-1, so that sparse traffic costs little.
func directExchange(g *group, roundOf func(from, to int32) int32) procedure {
	flows := g.Pattern.Flows()
	byRound := sync.OnceValue(func() [][]int32 {
		rounds := make([][]int32, g.size)
		for i, flow := range flows {
			r := roundOf(g.member[flow.Origin], g.member[flow.Target])
			rounds[r] = append(rounds[r], int32(i))
		}
		return rounds
	})
	return procedure{1, g.size - 1, func(r int, out *outbox) {
		for _, i := range byRound()[r+1] {
			out.sendFlow(flows[i], int(flows[i].Origin), int(flows[i].Target))
		}
	}}
}

// standardExchange is alltoall by recursive doubling.
func standardExchange(g *group) procedure {
	xor := func(a, b int) int { return a ^ b }
	return indexExchange(g, xor, xor)
}

func bruckAlltoall(g *group) procedure {
	return indexExchange(g, g.ahead, g.behind)
}

// indexExchange relays each message by the bits of its offset from origin to
// target, a bit in each round.
func indexExchange(g *group, plus, minus func(member, offset int) int) procedure {
	return procedure{1, g.levels(), func(r int, out *outbox) {
		bit := 1 << r
		for holder := 0; holder < g.size && out.err == nil; holder++ {
			for offset := bit; offset < g.size; offset = (offset + 1) | bit {
				origin := minus(holder, offset&(bit-1))
				out.pack(g.personal(origin, plus(origin, offset)))
			}
			out.post(holder, plus(holder, bit))
		}
	}}
}

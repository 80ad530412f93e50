package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// Walks are tried for at most so many ranks, and pairs of them that can trade buffers.
const maxWalkers, maxTradingPairs = 1 << 12, 1 << 16

// A floorPlan says which ranks can trade buffers, and how many trades apart they are.
type floorPlan struct {
	pairs    [][2]int
	net      *topology.Network
	distance [][]int32 // rows are filled when first needed
}

// newFloorPlan returns nil unless trades can take any buffer anywhere.
func newFloorPlan(r *relays) *floorPlan {
	f, trades := &floorPlan{}, schedule.Network{Nodes: len(r.senders)}
	for rank := range trades.Nodes {
		if trades.Nodes > maxWalkers || len(f.pairs) > maxTradingPairs {
			return nil
		}
		for _, other := range r.sendersTo(rank) {
			if other < rank && r.canSwap(rank, other) {
				f.pairs = append(f.pairs, [2]int{other, rank})
				trades.Channels = append(trades.Channels, schedule.Channel{From: rank, To: other, Capacity: 1}, schedule.Channel{From: other, To: rank, Capacity: 1})
			}
		}
	}
	net, err := topology.New(trades)
	if err != nil || len(net.Components()) > 1 {
		return nil
	}
	f.net, f.distance = net, make([][]int32, net.Nodes)
	return f
}

func (f *floorPlan) apart(a, b int) int {
	if f.distance[a] == nil {
		f.distance[a] = f.net.DistancesFrom(a)
	}
	return int(f.distance[a][b])
}

// walkGenes are a circuit and the random choices of a walk through it.
type walkGenes struct {
	circuit circuit
	// urgency is by gate, and homing by partial.
	urgency, homing []int
	seed            uint64
	// cost counts rounds, and then how much was left for the last of them.
	cost int
}

// walkScans improves on relays, which bring every partial home after each use.
// In a walk the partials wander from one combination to the next, and go home at
// the end. The choices that steer them evolve, for each circuit on its own.
func (r *run) walkScans(floor *floorPlan) {
	const patience, maxGates = 50, 1 << 13
	ranks := len(r.problem.Pattern.Ranks)
	rng := rand.New(rand.NewPCG(uint64(r.Seed), 0))
	var population []*walkGenes
	for c := range r.circuits {
		if len(c) > maxGates && population != nil {
			break
		}
		population = append(population, &walkGenes{circuit: c, urgency: make([]int, len(c)), homing: make([]int, ranks), cost: math.MaxInt})
	}
	limit := 2 * r.length
	for improvedAt := r.generations; !r.over() && r.generations < 2*improvedAt+patience; r.generations++ {
		before := r.length
		for work := 0; work < fullSlice && !r.over(); {
			// The better a circuit has done, the more often it is drawn.
			slices.SortStableFunc(population, func(a, b *walkGenes) int { return a.cost - b.cost })
			parent := population[rng.IntN(1+rng.IntN(1+rng.IntN(len(population))))]
			child := parent.mutated(rng)
			w := newWalk(floor, child)
			if child.cost = w.run(r.ctx, min(limit, parent.cost/costOfRound)); child.cost <= parent.cost && child.cost < math.MaxInt {
				*parent = *child
				work += r.offerProgram(slices.Values(w.program), r.layoutWork())
			}
			work += w.work
		}
		if r.length < before {
			improvedAt = r.generations
		}
		r.report(0)
	}
}

// mutated redraws a few choices, or all of them if they have never led anywhere.
func (g *walkGenes) mutated(rng *rand.Rand) *walkGenes {
	child := &walkGenes{circuit: g.circuit, urgency: slices.Clone(g.urgency), homing: slices.Clone(g.homing), seed: g.seed}
	odds := 1 + len(g.circuit)/(1+rng.IntN(6))
	if g.cost == math.MaxInt {
		odds, child.seed = 1, rng.Uint64()
	}
	for _, genes := range [][]int{child.urgency, child.homing} {
		for i := range genes {
			if rng.IntN(odds) == 0 {
				genes[i] = rng.IntN(32)
			}
		}
	}
	return child
}

// A walk runs a circuit round by round. A partial is named by the rank that it starts and ends on.
type walk struct {
	*floorPlan
	*walkGenes
	rng *rand.Rand
	// at is the rank that holds each partial, and holding is its inverse.
	at, holding []int
	// ahead lists each partial's gates that are still to come, in order.
	ahead [][]int
	// depth is the length of the longest chain of gates that starts with each.
	depth []int
	// delay counts the rounds for which each partial has been held up since it last got anywhere.
	delay []int
	// busy marks the partials that are written or moved in this round.
	busy    []bool
	program [][]genome.Send
	work    int
}

func newWalk(floor *floorPlan, genes *walkGenes) *walk {
	ranks := len(floor.distance)
	w := &walk{
		floorPlan: floor, walkGenes: genes, rng: rand.New(rand.NewPCG(genes.seed, 0)), at: evenlySpread(ranks, ranks), holding: evenlySpread(ranks, ranks),
		ahead: make([][]int, ranks), depth: make([]int, len(genes.circuit)),
		delay: make([]int, ranks), busy: make([]bool, ranks), work: 2000 + 300*len(genes.circuit),
	}
	waiting := make([]int, ranks)
	for gate, send := range slices.Backward(genes.circuit) {
		w.depth[gate] = 1 + max(waiting[send.To], waiting[send.From]-1)
		waiting[send.From], waiting[send.To] = max(waiting[send.From], w.depth[gate]), w.depth[gate]
	}
	for gate, send := range genes.circuit {
		w.ahead[send.From], w.ahead[send.To] = append(w.ahead[send.From], gate), append(w.ahead[send.To], gate)
	}
	return w
}

const costOfRound = 1 << 24

// run returns the cost of the walk, or math.MaxInt if it takes more than some rounds.
func (w *walk) run(ctx context.Context, rounds int) int {
	late := 0
	for round := 1; round <= rounds && ctx.Err() == nil; round++ {
		before := len(w.program)
		clear(w.busy)
		w.combine()
		w.trade()
		w.noteDelays()
		// Work weighs double with each round, so that a walk gains by emptying its last ones.
		late = late/2 + 16*(len(w.program)-before)
		if slices.IsSorted(w.at) && !slices.ContainsFunc(w.ahead, func(gates []int) bool { return len(gates) > 0 }) {
			return round*costOfRound + late
		}
	}
	return math.MaxInt
}

// noteDelays makes a partial that could go on, and did not, pull harder. That breaks deadlocks.
func (w *walk) noteDelays() {
	for partial, gates := range w.ahead {
		ready := len(gates) == 0 && w.at[partial] != partial
		if len(gates) > 0 {
			send := w.circuit[gates[0]]
			ready = w.waits(send.From, gates[0])+w.waits(send.To, gates[0]) == 0
		}
		if !ready {
			w.delay[partial] = 0
		} else if !w.busy[partial] {
			w.delay[partial]++
		}
	}
}

// waits counts the writes and reads of a partial that must come before a gate.
// Reads that follow each other may go in any order.
func (w *walk) waits(partial, gate int) (count int) {
	const farOff = 8
	for _, earlier := range w.ahead[partial] {
		if earlier == gate || count == farOff {
			break
		}
		if w.circuit[earlier].To == partial || w.circuit[gate].To == partial {
			count++
		}
	}
	return count
}

// combine runs the gates whose turn it is and whose partials are next to each other.
func (w *walk) combine() {
	for gate, send := range w.circuit {
		w.work += 5
		if to := w.ahead[send.To]; len(to) == 0 || to[0] != gate || w.busy[send.From] || w.apart(w.at[send.From], w.at[send.To]) > 1 || w.waits(send.From, gate) > 0 {
			continue
		}
		w.program = append(w.program, []genome.Send{{From: w.at[send.From], To: w.at[send.To], Op: send.Op}})
		w.busy[send.To], w.ahead[send.To] = true, w.ahead[send.To][1:]
		w.ahead[send.From] = slices.DeleteFunc(w.ahead[send.From], func(g int) bool { return g == gate })
	}
}

// strain measures how far a partial is from those that it must meet soon, and from home.
func (w *walk) strain(partial int) int {
	const lookahead = 4
	away, gates := w.apart(partial, w.at[partial]), w.ahead[partial]
	strain := away * (4 + away) * (1 + w.homing[partial]) >> min(2*len(gates), 4)
	for _, gate := range gates[:min(lookahead, len(gates))] {
		send := w.circuit[gate]
		weight := 8 * (4 + w.urgency[gate]) * (2 + w.depth[gate]) >> (2 * (w.waits(send.From, gate) + w.waits(send.To, gate)))
		strain += weight * (w.apart(w.at[send.From+send.To-partial], w.at[partial]) - 1)
		w.work += 20
	}
	return strain * (1 + w.delay[partial])
}

// trade makes the swaps that ease the strain most.
func (w *walk) trade() {
	type offer struct{ pair, gain int }
	var offers []offer
	for pair := range w.pairs {
		if gain := w.gain(pair); gain > 0 {
			offers = append(offers, offer{pair, gain<<8 + w.rng.IntN(1<<8)})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return b.gain - a.gain })
	for _, o := range offers {
		if ends := w.pairs[o.pair]; w.gain(o.pair) > 0 {
			a, b := w.holding[ends[0]], w.holding[ends[1]]
			trade(w.at, w.holding, a, b)
			w.busy[a], w.busy[b] = true, true
			w.program = append(w.program, rotation(ends[:]))
		}
	}
}

func (w *walk) gain(pair int) int {
	a, b := w.holding[w.pairs[pair][0]], w.holding[w.pairs[pair][1]]
	if w.work += 40; w.busy[a] || w.busy[b] {
		return 0
	}
	before := w.strain(a) + w.strain(b)
	trade(w.at, w.holding, a, b)
	after := w.strain(a) + w.strain(b)
	trade(w.at, w.holding, a, b)
	return before - after
}

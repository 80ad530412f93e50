package search

import (
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// A prefix circuit is a list of combinations, each of which adds rank From's
// buffer to the later rank To's. Run in order, they leave every rank its prefix.
type circuit []genome.Send

func (c *circuit) combine(from, to int) {
	*c = append(*c, genome.Send{From: from, To: to, Op: schedule.Combine})
}

// scan adds a circuit for the given ranks: depth levels of Brent and Kung's tree, which
// needs few channels, around Kogge and Stone's doubling, which needs few steps.
func (c *circuit) scan(ranks []int, radix, depth int) {
	if depth == 0 {
		for stride := 1; stride < len(ranks); stride *= radix {
			// Later ranks go first, so that each sends before it receives.
			for to := len(ranks) - 1; to >= stride; to-- {
				for from := to - stride; from >= 0 && from > to-radix*stride; from -= stride {
					c.combine(ranks[from], ranks[to])
				}
			}
		}
		return
	}
	var lasts []int
	for block := range slices.Chunk(ranks, radix) {
		c.scan(block, radix, 0)
		lasts = append(lasts, block[len(block)-1])
	}
	c.scan(lasts, radix, depth-1)
	for i := radix; i < len(ranks); i++ {
		if ranks[i] != lasts[i/radix] {
			c.combine(lasts[i/radix-1], ranks[i])
		}
	}
}

// halve adds Sklansky's circuit, in which few ranks send and each to many.
func (c *circuit) halve(ranks []int) {
	if len(ranks) < 2 {
		return
	}
	half := 1 << (levels(len(ranks), 2) - 1)
	c.halve(ranks[:half])
	c.halve(ranks[half:])
	for _, rank := range slices.Backward(ranks[half:]) {
		c.combine(ranks[half-1], rank)
	}
}

// circuits yields the prefix circuits worth trying. The leanest of each kind
// goes first: it is quick to lay out, and sets the budget for the rest.
func (r *run) circuits(yield func(circuit) bool) {
	const maxSends = 1 << 22
	ranks := r.problem.Pattern.Needs(schedule.Message{Target: schedule.None})
	for i, radix := range r.radices() {
		for depth := levels(len(ranks), radix) - 1; depth >= 0 && len(ranks)*radix < maxSends; depth-- {
			var c circuit
			if c.scan(ranks, radix, depth); !yield(c) {
				return
			}
		}
		if i > 0 {
			continue
		}
		// A chain pipelines many chunks, and needs nothing but a way to the next rank.
		var chain, halves circuit
		for rank := 1; rank < len(ranks); rank++ {
			chain.combine(rank-1, rank)
		}
		if halves.halve(ranks); !yield(chain) || !yield(halves) {
			return
		}
	}
}

func (r *run) solveScan() error {
	defer r.leaveTimeToCheck()()
	relays := newRelays(r.problem.Machine)
	floor := sync.OnceValue(func() *floorPlan { return newFloorPlan(relays) })
	for c := range r.circuits {
		// On a large network that needs relays, the time is better spent on walks.
		const manyRanks = 128
		if r.over() || r.best != nil && relays.needed && len(r.problem.Pattern.Ranks) > manyRanks && floor() != nil {
			break
		}
		r.offerProgram(relays.program(c), r.layoutWork())
	}
	if r.best == nil {
		return errors.New("found no scan: some rank has no route to the next, and the ranks between them cannot trade buffers to pass its data on")
	}
	if r.ctx.Err() == nil {
		r.offerClassics()
	}
	r.prover.Improve(r.ctx, fullSlice)
	if relays.needed && !r.over() && floor() != nil {
		r.walkScans(floor())
	}
	r.proveToTheEnd()
	return nil
}

// offerProgram lays out a program once for each chunk, within about the given
// work, and returns the work that it took. A program yields the sends that must
// share a step, or nil if it cannot go on.
func (r *run) offerProgram(program iter.Seq[[]genome.Send], work int) int {
	const routingWork = 200e6
	s, chunks := r.newSequencer(r.budgetOfSteps()-1, work), r.problem.Pattern.Chunks
	var routed []schedule.Step
	afresh := true
	for chunk := range chunks {
		if afresh {
			routed = routed[:0]
			for sends := range program {
				if sends == nil || !s.Add(int32(chunk), sends...) {
					return s.Work()
				}
				routed = append(routed, s.Latest())
			}
			// Where finding routes for every chunk is too dear, the rest take the same ones.
			afresh = s.Work()/(chunk+1)*chunks < routingWork
		} else if slices.ContainsFunc(routed, func(group schedule.Step) bool { return !s.Advance(int32(chunk), group) }) {
			return s.Work()
		}
		// Out of time, it repeats what it has for the other chunks.
		if done := chunk + 1; r.ctx.Err() != nil && (chunks+done-1)/done*len(s.Steps())*r.problem.Machine.Resources() <= wormhole.MaxCells {
			r.offer(repeated(s.Steps(), done, chunks))
			return s.Work()
		}
	}
	r.offer(s.Steps())
	return s.Work()
}

// repeated stretches a plan for the first few chunks to all of them.
func repeated(steps []schedule.Step, few, all int) (longer []schedule.Step) {
	for first := 0; first < all; first += few {
		for _, step := range steps {
			copied := make(schedule.Step, 0, len(step))
			for _, t := range step {
				if t.Chunk += int32(first); int(t.Chunk) < all {
					copied = append(copied, t)
				}
			}
			if len(copied) > 0 {
				longer = append(longer, copied)
			}
		}
	}
	return longer
}

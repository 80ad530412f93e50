package search

import (
	"errors"
	"slices"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
)

// A prefix circuit is a list of combinations, each of which adds rank From's
// buffer to the later rank To's. Run in order, they leave every rank its prefix.
type circuit []genome.Send

func (c *circuit) combine(from, to int) {
	*c = append(*c, genome.Send{From: from, To: to, Op: schedule.Combine})
}

// scan adds a circuit for the given ranks: levels of Brent and Kung's tree, which
// needs few channels, around Kogge and Stone's doubling, which needs few steps.
func (c *circuit) scan(ranks []int, radix, levels int) {
	if levels == 0 {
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
	c.scan(lasts, radix, levels-1)
	for i := radix; i < len(ranks); i++ {
		if ranks[i] != lasts[i/radix] {
			c.combine(lasts[i/radix-1], ranks[i])
		}
	}
}

func (r *run) solveScan() error {
	ranks := r.problem.Pattern.Needs(schedule.Message{Target: schedule.None})
	for _, radix := range r.radices() {
		depth := 0
		for size := radix; size < len(ranks); size *= radix {
			depth++
		}
		// The leanest circuit goes first: it is quick to lay out, and sets the budget.
		for levels := depth; levels >= 0 && !r.over(); levels-- {
			var c circuit
			c.scan(ranks, radix, levels)
			r.offerCircuit(c)
		}
	}
	// A chain pipelines many chunks, and needs nothing but a way to the next rank.
	var chain circuit
	for rank := 1; rank < len(ranks); rank++ {
		chain.combine(rank-1, rank)
	}
	r.offerCircuit(chain)
	if r.best == nil {
		return errors.New("found no scan: some rank has no route to the next, and a scan can be relayed only over full-duplex links")
	}
	r.offerClassics()
	r.proveToTheEnd()
	return nil
}

func (r *run) offerCircuit(c circuit) {
	s := genome.NewSequencer(r.problem.Machine, r.budgetOfSteps()-1)
	for chunk := range int32(r.problem.Pattern.Chunks) {
		for _, send := range c {
			if r.over() || !s.Relay(chunk, send) {
				return
			}
		}
	}
	r.offer(s.Steps())
}

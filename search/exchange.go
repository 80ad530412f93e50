package search

import (
	"cmp"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
)

// maxRadix is the size of the largest group that exchanges in one step.
const maxRadix = 64

// newSequencer returns a sequencer that gives up after about the given work, or
// when the time is up, unless the search has no plan yet.
func (r *run) newSequencer(budget, work int) *genome.Sequencer {
	s := genome.NewSequencer(r.problem.Machine, budget)
	s.GiveUp = func() bool { return r.best != nil && (s.Work() > work || r.ctx.Err() != nil) }
	return s
}

// layoutWork is the work that one attempt to lay out a whole plan may take.
func (r *run) layoutWork() int {
	return 200e6 + 50e3*len(r.problem.Pattern.Ranks)*r.problem.Pattern.Chunks
}

// exchange returns the shortest nest of exchanges that it finds among some ranks,
// in at most budget steps and about work units. At each level the ranks fall into
// groups, and every member of a group takes in the partials of all the others in one step.
func (r *run) exchange(ranks []int, budget, work int) (best []schedule.Step, found bool) {
	widest := min(maxRadix, r.fanIn()+1)
	var try func(radices []int, left int)
	try = func(radices []int, left int) {
		// Each prefix is laid out afresh, which is cheap next to the nests that it rules out.
		s := r.newSequencer(budget-levels(left, widest), work)
		fits := addExchanges(s, ranks, radices, r.problem.Pattern.Chunks)
		if work -= s.Work(); !fits {
			return
		}
		if left == 1 {
			best, found, budget = s.Steps(), true, len(s.Steps())-1
			return
		}
		for radix := min(left, widest); radix > 1 && work > 0 && r.ctx.Err() == nil; radix-- {
			if left%radix == 0 && len(radices)+1+levels(left/radix, widest) <= budget {
				try(append(radices, radix), left/radix)
			}
		}
	}
	try(nil, len(ranks))
	return best, found
}

// levels returns how often 1 must be multiplied by radix to reach size.
func levels(size, radix int) (count int) {
	for reached := 1; reached < size; reached *= radix {
		count++
	}
	return count
}

func addExchanges(s *genome.Sequencer, ranks, radices []int, chunks int) bool {
	var sends []genome.Send
	stride := 1
	for _, radix := range radices {
		for chunk := range int32(chunks) {
			for first := range ranks {
				if first/stride%radix != 0 {
					continue
				}
				sends = sends[:0]
				for apart := 1; apart < radix; apart++ {
					for i := range radix {
						sends = append(sends, genome.Send{From: ranks[first+i*stride], To: ranks[first+(i+apart)%radix*stride], Op: schedule.Combine})
					}
				}
				if !s.Add(chunk, sends...) {
					return false
				}
			}
		}
		stride *= radix
	}
	return true
}

// fanIn returns the most transfers that any rank can take in a step.
func (r *run) fanIn() int {
	widest, net := 1, r.problem.Net
	for _, node := range r.problem.Pattern.Ranks {
		widest = max(widest, net.Width(net.In(node)))
	}
	return min(widest, cmp.Or(r.problem.Machine.Ports, widest))
}

// radices lists the fan-outs worth trying for a pattern among all ranks.
func (r *run) radices() []int {
	widest := min(r.fanIn(), len(r.problem.Pattern.Ranks)-1)
	var radices []int
	for radix := 2; radix <= widest+1; radix += max(1, (widest+1-radix)*(radix/6)/(radix/6+1)) {
		radices = append(radices, radix)
	}
	return radices
}

// disseminate offers the barriers in which each rank signals those a growing
// distance ahead. A barrier may count a rank twice, so any number of ranks will do.
func (r *run) disseminate() {
	const maxSignals = 1 << 20
	ranks := len(r.problem.Pattern.Ranks)
	for _, radix := range r.radices() {
		if r.over() {
			return
		}
		if levels(ranks, radix) >= r.budgetOfSteps() || radix*ranks > maxSignals {
			continue
		}
		s, fits := r.newSequencer(r.budgetOfSteps()-1, r.layoutWork()/2), true
		for stride := 1; stride < ranks && fits; stride *= radix {
			var sends []genome.Send
			for apart := stride; apart < min(ranks, radix*stride); apart += stride {
				for rank := range ranks {
					sends = append(sends, genome.Send{From: rank, To: (rank + apart) % ranks, Op: schedule.Combine})
				}
			}
			fits = s.AddRound(0, sends)
		}
		if fits {
			r.offer(s.Steps())
		}
	}
}

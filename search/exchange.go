package search

import (
	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
)

// maxRadix is the size of the largest group that exchanges in one step.
const maxRadix = 64

// exchange returns the shortest nest of exchanges that it finds among some ranks,
// in at most budget steps. At each level the ranks fall into groups, and every
// member of a group takes in the partials of all the others in one step.
func (r *run) exchange(ranks []int, budget int) (best []schedule.Step, found bool) {
	const maxWork = 300e6
	chunks, work := r.problem.Pattern.Chunks, 0
	var try func(radices []int, left int)
	try = func(radices []int, left int) {
		// Each prefix is laid out afresh, which is cheap next to the nests that it rules out.
		s := genome.NewSequencer(r.problem.Machine, budget)
		fits := addExchanges(s, ranks, radices, chunks)
		if work += s.Work(); !fits {
			return
		}
		if left == 1 {
			best, found, budget = s.Steps(), true, len(s.Steps())-1
			return
		}
		for radix := min(left, maxRadix); radix > 1 && work < maxWork && r.ctx.Err() == nil; radix-- {
			if left%radix == 0 && len(radices) < budget {
				try(append(radices, radix), left/radix)
			}
		}
	}
	try(nil, len(ranks))
	return best, found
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

// radices lists the fan-outs worth trying for a pattern among all ranks.
func (r *run) radices() []int {
	widest, net := 1, r.problem.Net
	for _, node := range r.problem.Pattern.Ranks {
		widest = max(widest, net.Width(net.In(node)))
	}
	if ports := r.problem.Machine.Ports; ports > 0 {
		widest = min(widest, ports)
	}
	var radices []int
	for radix := 2; radix <= widest+1; radix += max(1, (widest+1-radix)*(radix/6)/(radix/6+1)) {
		radices = append(radices, radix)
	}
	return radices
}

// disseminate offers the barriers in which each rank signals those a growing
// distance ahead. A barrier may count a rank twice, so any number of ranks will do.
func (r *run) disseminate() {
	ranks := len(r.problem.Pattern.Ranks)
	for _, radix := range r.radices() {
		if r.over() {
			return
		}
		s, fits := genome.NewSequencer(r.problem.Machine, r.budgetOfSteps()-1), true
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

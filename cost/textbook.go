package cost

import (
	"math/bits"

	"github.com/wormplan/wormplan/schedule"
)

// Textbook returns the work of the usual algorithm on a network where any two
// ranks are one hop apart and each sends one message at a time: binomial trees
// for the rooted collectives, pairwise exchange for alltoall, and recursive
// doubling or halving for the rest.
func Textbook(kind schedule.Kind, ranks int, block float64) Work {
	all, others, levels := float64(ranks), float64(ranks-1), float64(bits.Len(uint(ranks-1)))
	w := Work{Calls: 1, Steps: levels, Transfers: all * levels}
	if kind.Rooted() {
		w.Transfers = others
	}
	switch kind {
	case schedule.Broadcast, schedule.Reduce, schedule.Allreduce, schedule.Scan:
		w.Bytes, w.AllBytes = levels*block, w.Transfers*block
	case schedule.Scatter, schedule.Gather:
		w.Bytes, w.AllBytes = others*block, levels*all/2*block
	case schedule.Allgather, schedule.ReduceScatter:
		w.Bytes, w.AllBytes = others*block, all*others*block
	case schedule.Alltoall, schedule.Traffic:
		w.Steps, w.Transfers = others, all*others
		w.Bytes, w.AllBytes = others*block, all*others*block
	}
	if kind.Combines() {
		w.Combined, w.AllCombined = w.Bytes, w.AllBytes
	}
	w.Hops, w.Received, w.Copied = w.Steps, w.Bytes, ownBlocks(kind)*block
	return w
}

// ownBlocks returns how many blocks a rank copies from its input to its output.
func ownBlocks(kind schedule.Kind) float64 {
	if kind == schedule.Allgather || kind.Personalised() && kind != schedule.Traffic {
		return 1
	}
	return 0
}

// TextbookForms returns the work of the usual algorithm in each of the
// collective's forms. A tuned MPI library takes the cheapest.
func TextbookForms(kind schedule.Kind, ranks int, block float64) []Work {
	var works []Work
	for _, form := range Forms(kind) {
		var w Work
		for i, part := range form {
			w = w.Then(Textbook(part, ranks, form.Block(i, ranks, block)))
		}
		w.Calls = 1
		works = append(works, w)
	}
	return works
}

// Cheapest returns the index and time of the quickest of several ways to do a job.
func (p *Profile) Cheapest(ways []Work) (index int, time float64) {
	for i, w := range ways {
		if t := p.Time(w); i == 0 || t < time {
			index, time = i, t
		}
	}
	return index, time
}

package predict

import (
	"math"
	"math/bits"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/schedule"
)

// An Estimate splits a run's time along its critical path. Waiting for a busy
// master counts as Compute, and for the data server as Input.
type Estimate struct {
	Ranks         int     `json:"ranks"`
	Seconds       float64 `json:"seconds"`
	Compute       float64 `json:"compute"`
	Communication float64 `json:"communication"`
	Input         float64 `json:"input"`
	Speedup       float64 `json:"speedup"`
	Efficiency    float64 `json:"efficiency"`
}

// Estimate predicts a run of a valid program on a machine whose times are in microseconds.
func (p *Program) Estimate(machine *cost.Profile, ranks int) Estimate {
	// The parts overlap, so each is measured by what taking it away saves.
	noInput, free := *p, &cost.Profile{}
	noInput.Input = 0
	e := Estimate{Ranks: ranks, Seconds: p.seconds(machine, ranks), Compute: noInput.seconds(free, ranks)}
	e.Communication = max(0, e.Seconds-p.seconds(free, ranks))
	e.Input = max(0, e.Seconds-e.Communication-e.Compute)
	e.Speedup = p.seconds(machine, 1) / e.Seconds
	e.Efficiency = e.Speedup / float64(ranks)
	return e
}

func (p *Program) seconds(machine *cost.Profile, ranks int) float64 {
	total := p.Serial + p.Repeated*p.crowding(ranks)
	for _, e := range p.Exchanges {
		if e.Kind != Send {
			_, time := machine.Cheapest(cost.TextbookForms(e.Kind, ranks, e.block(ranks)))
			total += e.Count * time / 1e6
		}
	}
	if p.Data == Duplicated {
		total += p.Input
	}
	switch p.Pattern {
	case MasterWorker:
		return total + p.masterWorker(machine, ranks)
	case DivideAndConquer:
		return total + p.divideAndConquer(machine, ranks)
	}
	return total + p.sends(machine, ranks, 1) + p.shared(p.Compute, ranks)
}

// crowding is the factor by which ranks that share cores slow each other.
func (p *Program) crowding(ranks int) float64 {
	if p.Cores == 0 {
		return 1
	}
	return max(1, float64(ranks)/float64(p.Cores))
}

// sends returns the time of the program's sends, with their sizes scaled.
func (p *Program) sends(machine *cost.Profile, ranks int, scale float64) (seconds float64) {
	for _, e := range p.Exchanges {
		if e.Kind == Send && ranks > 1 {
			seconds += e.Count * machine.Time(cost.Textbook(schedule.Broadcast, 2, scale*e.block(ranks))) / 1e6
		}
	}
	return seconds
}

// shared returns the time in which ranks do fixed shares of some work, and
// read the input that goes with them.
func (p *Program) shared(work float64, ranks int) float64 {
	share := 1 / float64(ranks)
	if p.Tasks > 0 {
		ranks = min(ranks, p.Tasks)
		share = math.Ceil(float64(p.Tasks)/float64(ranks)) / float64(p.Tasks)
	}
	work *= p.crowding(ranks)
	switch {
	case p.Data == Partitioned:
		return (work + p.Input) * share
	case p.Data == Duplicated || p.Input == 0:
		return work * share
	}
	rounds := float64(max(1, p.Rounds))
	turns := max(math.Round((p.Requests+p.RequestsPerRank*float64(ranks))/rounds), float64(ranks))
	server := queue{[]float64{p.Input / rounds / turns}, p.Overlap * work / rounds / turns, p.Variation}
	return rounds*server.drain(ranks, turns) + (1-p.Overlap)*work*share
}

// masterWorker treats the workers as the customers of two stations, the master
// and the data server.
func (p *Program) masterWorker(machine *cost.Profile, ranks int) float64 {
	tasks, workers := float64(p.Tasks), ranks
	if !p.MasterWorks {
		workers = max(1, ranks-1)
	}
	workers = min(workers, p.Tasks)
	q := queue{[]float64{p.Merge + p.sends(machine, ranks, 1)/tasks}, p.Compute / tasks * p.crowding(workers), p.Variation}
	switch p.Data {
	case Centralised:
		q.service = append(q.service, p.Input/tasks)
	case Partitioned:
		q.think += p.Input / tasks
	}
	return q.drain(workers, tasks)
}

// divideAndConquer follows the recursion while it has ranks to split, one
// merge a level, and shares out the rest. Halves are equal, so only a power of
// two of the ranks helps.
func (p *Program) divideAndConquer(machine *cost.Profile, ranks int) (seconds float64) {
	if p.Tasks > 0 {
		ranks = min(ranks, p.Tasks)
	}
	levels, rest := bits.Len(uint(ranks))-1, p.Compute
	for level := range levels {
		scale := math.Pow(p.Shrink, float64(level))
		seconds += p.Merge*scale*p.crowding(1<<level) + p.sends(machine, 2, scale)
		rest -= math.Ldexp(p.Merge*scale, level)
	}
	return seconds + p.shared(max(0, rest), 1<<levels)
}

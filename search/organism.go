package search

import (
	"math"
	"math/rand"

	"github.com/MaxHalford/eaopt"

	"github.com/wormplan/wormplan/genome"
)

// An organism is a chromosome on its way down: each time it becomes valid it
// sheds steps and goes on. It is the eaopt.Genome of the search.
type organism struct {
	// Chromosome is nil while the organism's place is empty.
	*genome.Chromosome
	island *island
	// stride is the number of base steps that it last shed, or 0 at first, and
	// effort is the work that its last success took.
	stride, effort int
	// fewest is the least conflicts at this length. Of the work spent at this
	// length, stale came after that record.
	fewest, spent, stale int
	// score sums its conflicts in the current contest.
	score int
	// slice is its work in this generation. A part has only some of its lineage's steps.
	slice  int
	isPart bool
	// succeeded says that it has found a better plan in the current contest.
	succeeded bool
}

// Evaluate returns a measure of how far the organism is from a shorter valid plan.
func (o *organism) Evaluate() (float64, error) { return float64(o.badness()), nil }

// badness grows with conflicts and with time spent in vain, so that selection
// drops a fold that is nearly valid but cannot become so.
func (o *organism) badness() int {
	if o.Chromosome == nil {
		return math.MaxInt32
	}
	return min((min(o.fewest, 4*o.Conflicts)+1)*(4+o.stale/(o.Len()*patiencePerGene/4)), math.MaxInt32-1)
}

// patiencePerGene is the work after which a lack of progress starts to count.
const patiencePerGene = 400e3

func (o *organism) isStuck() bool { return o.Chromosome == nil || o.stale > o.Len()*patiencePerGene }

// Mutate runs the local search for the organism's share of a generation.
func (o *organism) Mutate(*rand.Rand) {
	if isle := o.island; o.isPart {
		o.Chromosome = isle.worker().Mutate(isle.ctx, o.Chromosome, isle.guide, o.slice)
	} else {
		o.descend(o.slice)
	}
}

// become makes o a copy of another organism, on its own island.
func (o *organism) become(other *organism) {
	isle := o.island
	*o = *other
	o.island, o.score, o.slice, o.isPart, o.succeeded = isle, 0, 0, false, false
}

// Crossover makes o the child of itself and a mate of the same fold and length.
func (o *organism) Crossover(mate eaopt.Genome, _ *rand.Rand) {
	o.restart(o.Cross(mate.(*organism).Chromosome, o.island.worker().Rand()))
}

// Clone is cheap, because chromosomes are immutable.
func (o *organism) Clone() eaopt.Genome {
	clone := *o
	return &clone
}

func (o *organism) restart(c *genome.Chromosome) {
	o.Chromosome, o.fewest, o.spent, o.stale = c, math.MaxInt32, 0, 0
}

// descend mutates for about work units, shedding steps whenever it succeeds.
func (o *organism) descend(work int) {
	isle := o.island
	w := isle.worker()
	for until := w.Work + work; w.Work < until && isle.ctx.Err() == nil && o.aimBelow(isle.shortest().Steps()); {
		before := w.Work
		mutant := w.Mutate(isle.ctx, o.Chromosome, isle.guide, until-before)
		o.note(mutant, w.Work-before)
		if o.Conflicts == 0 {
			isle.found, o.succeeded = o.Chromosome, true
		}
	}
}

// note records the outcome of a mutation.
func (o *organism) note(c *genome.Chromosome, work int) {
	o.Chromosome, o.spent, o.stale = c, o.spent+work, o.stale+work
	if stillPlacing := c.Fewest > c.Conflicts; stillPlacing || c.Fewest < o.fewest {
		o.fewest, o.stale = c.Fewest, 0
	}
}

// maxDisplaced limits the genes that shedding steps displaces at once, so that a
// large plan gets better every few seconds.
const maxDisplaced = 1 << 15

// aimBelow sets the organism's length to one that would beat a plan of best
// steps. It empties the organism and reports false if its fold has no such length.
func (o *organism) aimBelow(best int) bool {
	index := o.Fold.Index()
	highest, lowest := (best-1)/index, (o.island.floor+index-1)/index
	if highest < lowest {
		o.Chromosome = nil
		return false
	}
	length := o.Steps() / index
	// Shedding steps is easy if it takes a few moves for each gene that it
	// displaces, or not much more work than the last time.
	easy := max(o.Overhead()+20e3*o.stride*o.Len()/length, o.effort*3/2)
	switch {
	case length > highest:
		if o.stride == 0 && o.Len() >= largeTask {
			o.stride = (highest + 1 - lowest) / 4
		} else if o.stride == 0 {
			o.stride = highest + 1 - lowest
		} else if o.Conflicts == 0 && o.spent <= easy {
			o.stride *= 2
		} else {
			o.stride /= 2
		}
		o.stride, o.effort = max(1, min(o.stride, (highest+1-lowest)/2, maxDisplaced*length/o.Len())), o.spent
		length = highest + 1 - o.stride
	case length < lowest || length < highest && o.aimedTooLow(easy, (highest+1-length)*o.Len()/length):
		o.stride = max(1, (highest+1-length)/2)
		length = max(lowest, highest+1-o.stride)
	default:
		return true
	}
	o.restart(o.Resize(length*index, o.island.worker().Rand()))
	return true
}

// aimedTooLow reports whether the organism should take back some of the steps that
// it shed. A large one cannot afford to wait and see, so it must soon have
// settled most of the genes that it displaced.
func (o *organism) aimedTooLow(easy, displaced int) bool {
	if o.Len() >= largeTask && o.spent > easy && o.Conflicts > displaced/8 {
		return true
	}
	return o.spent > 4*easy && o.stale > easy || o.spent > 10*easy
}

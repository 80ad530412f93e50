package search

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/genome"
)

// A lineage is the organisms, one on each island, that descend from one champion.
//
// They hold contests. Each starts as a copy of the champion with a variation of
// its traits, or as a child of the last contest's two best, and the one with the
// fewest conflicts in the second half, for its heat, is the next champion. Contests
// grow longer the longer a length resists, so the traits that win are those that pay
// off on the time scale that matters: in effect the population finds its own cooling schedule.
type lineage struct {
	*evolution
	members []*organism // the champion first
	// The contest lasts for length work, of which done is done. None is on if length is 0.
	length, done int
	runnerUp     *genome.Chromosome
	// whole is the champion while its steps are dealt out in parts.
	whole *organism
}

func newLineage(e *evolution) *lineage {
	l := &lineage{evolution: e}
	for i := range max(2, len(e.islands)) {
		isle := e.islands[i%len(e.islands)]
		o := &organism{island: isle}
		l.members, isle.members = append(l.members, o), append(isle.members, o)
	}
	return l
}

func (l *lineage) champion() *organism { return l.members[0] }

// found starts the lineage afresh from one organism.
func (l *lineage) found(champion *organism) {
	for _, o := range l.members[1:] {
		o.become(&organism{})
	}
	l.champion().become(champion)
	l.length, l.runnerUp = 0, nil
}

// deal sets the members to work for one generation.
func (l *lineage) deal() {
	if l.length == 0 {
		if !l.champion().aimBelow(l.best.Steps()) {
			l.found(&organism{})
			return
		}
		if l.split() {
			return
		}
		l.startContest()
	}
	for _, o := range l.members {
		o.slice = l.slice * len(l.islands) / len(l.members)
	}
}

// minPartSteps is the fewest steps that are worth an island of their own. A
// move with fewer to choose from is so much weaker that splitting does not pay.
const minPartSteps = 512

// split deals out the steps of a long plan that is still making headway. The
// islands then work on different parts of it, and crossover joins those again.
func (l *lineage) split() bool {
	champion := l.champion()
	parts := min(len(l.islands), champion.Steps()/champion.Fold.Index()/minPartSteps)
	if parts < 2 || !l.task.StepsAreIndependent() || champion.stale > 2*l.slice {
		return false
	}
	l.whole = champion.Clone().(*organism)
	for i, part := range champion.Split(parts, champion.island.worker().Rand()) {
		l.members[i].Chromosome, l.members[i].slice, l.members[i].isPart = part, l.slice, true
	}
	return true
}

func (l *lineage) startContest() {
	champion := l.champion()
	for _, o := range l.members[1:] {
		o.become(champion)
		rng := o.island.worker().Rand()
		if mate := l.runnerUp; mate != nil && mate.Steps() == o.Steps() && o.isStuck() && rng.IntN(4) == 0 {
			o.Crossover(&organism{Chromosome: mate}, nil)
		}
		traits := o.Traits.Vary(rng)
		// Conflicts well above their record are a sign of too much heat.
		if champion.Conflicts > champion.fewest*5/4+8 && rng.IntN(2) == 0 {
			traits = o.Traits.Cooled()
		}
		o.Chromosome = o.With(traits)
	}
	champion.score = 0
	l.length, l.done = max(2*l.slice, min(4*l.slice, 4*fullSlice), champion.spent/6), 0
}

// collect takes in a generation's work.
func (l *lineage) collect() {
	if l.whole != nil {
		l.join()
		return
	}
	if l.length == 0 {
		return
	}
	l.done += l.slice
	for _, o := range l.members {
		if o.slice = 0; o.Chromosome != nil && 2*l.done > l.length {
			o.score += o.Conflicts + o.Fewest
		}
	}
	for _, o := range l.members {
		// Success ends a contest at once. The finder may already be aiming lower.
		if c := o.island.found; c != nil && o.succeeded && !slices.ContainsFunc(l.islands, func(isle *island) bool { return isle.shortest().Steps() < c.Steps() }) {
			l.found(o.Clone().(*organism))
			return
		}
	}
	ranking := slices.DeleteFunc(slices.Clone(l.members), func(o *organism) bool { return o.Chromosome == nil })
	if len(ranking) < len(l.members) {
		l.found(&organism{})
	} else if l.done >= l.length {
		slices.SortStableFunc(ranking, func(a, b *organism) int {
			return cmp.Or(b.Steps()-a.Steps(), a.Handicap(a.score).Cmp(b.Handicap(b.score)))
		})
		winner, runnerUp := ranking[0].Clone().(*organism), ranking[1].Chromosome
		l.found(winner)
		l.runnerUp = runnerUp
	}
}

func (l *lineage) join() {
	var parts []*genome.Chromosome
	for _, o := range l.members {
		if o.isPart {
			parts = append(parts, o.Chromosome)
		}
	}
	l.whole.note(genome.Join(parts), l.slice*len(parts))
	if l.whole.Conflicts == 0 {
		l.whole.island.found = l.whole.Chromosome
	}
	l.found(l.whole)
	l.whole = nil
}

package search

import (
	"cmp"
	"slices"

	"github.com/MaxHalford/eaopt"

	"github.com/wormplan/wormplan/genome"
)

// populationSize counts an island's trunk and its folded organisms.
const populationSize = 5

// An island is one population with its scratch space. During a generation it
// changes nothing outside itself.
type island struct {
	*evolution
	number int
	// members[0] is the trunk.
	members []*organism
	// part is the island's share of its team's trunk, if that has been split.
	part *genome.Chromosome
	// found is the best valid chromosome of this generation, if it beats evolution.best.
	found *genome.Chromosome

	mutator                  *genome.Worker
	movesTaken               int
	draws, drawWork, attempt int
	rebuildWork              int
}

func (isle *island) worker() *genome.Worker {
	if isle.mutator == nil {
		isle.mutator = genome.NewWorker(isle.task, uint64(isle.Seed)<<16+uint64(isle.number))
	}
	return isle.mutator
}

func (isle *island) member(i int) *organism {
	for len(isle.members) <= i {
		isle.members = append(isle.members, &organism{island: isle})
	}
	return isle.members[i]
}

func (isle *island) takeMoves() int {
	moves := isle.worker().Moves - isle.movesTaken
	isle.movesTaken += moves
	return moves
}

// shortest returns the best valid chromosome that the island knows.
func (isle *island) shortest() *genome.Chromosome { return cmp.Or(isle.found, isle.best) }

// model is the eaopt.Model of the search.
type model struct{}

func (model) Validate() error { return nil }

// Apply runs one generation on one island.
func (model) Apply(population *eaopt.Population) error {
	isle := population.Individuals[0].Genome.(*organism).island
	isle.generation()
	for i := range population.Individuals {
		population.Individuals[i].Evaluated = false
	}
	return nil
}

func (isle *island) generation() {
	if isle.proving && isle.number == 0 {
		isle.prover.Improve(isle.ctx, isle.slice)
		if len(isle.islands) > 1 {
			return
		}
	}
	switch trunk := isle.members[0]; {
	case isle.onFolds:
		isle.raceFolds()
	case isle.part != nil:
		isle.part = isle.worker().Mutate(isle.ctx, isle.part, isle.guide, isle.slice)
	case isle.owesRebuild():
		isle.rebuild(trunk)
	case trunk.Chromosome != nil:
		trunk.Mutate(nil)
	}
}

// owesRebuild reports whether it is the turn of construction, which with fresh
// priorities often beats local search at spreading many messages.
func (isle *island) owesRebuild() bool {
	return isle.task.Spreads() && (isle.attempt < 2 || isle.rebuildWork < isle.trunkWork/6)
}

func (isle *island) rebuild(trunk *organism) {
	w := isle.worker()
	before := w.Work
	for w.Work-before < isle.slice/2 || w.Work == before {
		isle.attempt++
		c, err := w.Construct(isle.ctx, isle.plain, isle.attempt+3*isle.number)
		if err != nil {
			w.Work += isle.constructWork + 1
			continue
		}
		if c.Steps() < isle.shortest().Steps() {
			isle.found = c
		}
		if c.Steps() <= isle.shortest().Steps() && (trunk.Chromosome == nil || trunk.stale > trunk.Len()*patiencePerGene) {
			trunk.restart(c)
		}
	}
	isle.rebuildWork += w.Work - before
}

// raceFolds spends a generation on the folded organisms: a part of it on trying
// out newcomers, which replace the worst, and the rest on the best.
func (isle *island) raceFolds() {
	w, folded := isle.worker(), isle.members[1:]
	byBadness := func(a, b *organism) int { return a.badness() - b.badness() }
	for until := w.Work + isle.slice; w.Work < until && isle.ctx.Err() == nil && isle.shortest().Steps() > isle.floor; {
		if leader := slices.MinFunc(folded, byBadness); leader.Chromosome != nil && isle.drawWork > isle.foldWork/3 {
			leader.descend(max(until-w.Work, 4*leader.Overhead()))
			continue
		}
		before := w.Work
		newcomer := isle.drawFold()
		if worst := slices.MaxFunc(folded, byBadness); newcomer.badness() < worst.badness() {
			*worst = *newcomer
		}
		w.Work += 20e3
		isle.drawWork += w.Work - before
	}
}

// drawFold returns an organism of a random fold, after a short trial.
func (isle *island) drawFold() *organism {
	o, w := &organism{island: isle}, isle.worker()
	best := isle.shortest().Steps()
	fold := isle.symmetry().Fold(w, isle.draws, isle.floor, best-1)
	if isle.draws += len(isle.islands); isle.draws == len(isle.islands) {
		isle.draws += isle.number
	}
	if fold == nil {
		return o
	}
	c := genome.Blank(fold, best-1+fold.Index()) // it sheds its way down from here
	for range min(isle.draws/len(isle.islands)-1, 4) {
		c = c.With(c.Traits.Vary(w.Rand()))
	}
	o.restart(c)
	// A trial lasts for as long as the fold keeps finding better plans, and a few moves a gene more.
	const trialMoves = 12
	for start := w.Moves; o.Chromosome != nil && w.Moves-start < trialMoves*o.Len() && isle.ctx.Err() == nil && (w.Moves == start || o.Len() < 1<<12); {
		o.descend(max(4*o.Overhead(), 4e3*o.Len()))
		if isle.shortest().Steps() < best {
			break
		}
	}
	return o
}

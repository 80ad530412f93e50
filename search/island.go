package search

import (
	"cmp"

	"github.com/MaxHalford/eaopt"

	"github.com/wormplan/wormplan/genome"
)

// An island is one population with its scratch space. During a generation it
// changes nothing outside itself.
type island struct {
	*evolution
	number  int
	members []*organism
	mutator *genome.Worker

	// found is the best valid chromosome of this generation, if it beats evolution.best.
	found *genome.Chromosome
	// recruits are the organisms that this generation has scouted, for scouted work.
	recruits       []*organism
	scouted        int
	draws, attempt int
}

func (isle *island) worker() *genome.Worker {
	if isle.mutator == nil {
		isle.mutator = genome.NewWorker(isle.task, uint64(isle.Seed)*MaxIslands+uint64(isle.number))
	}
	return isle.mutator
}

// shortest returns the best valid chromosome that the island knows.
func (isle *island) shortest() *genome.Chromosome { return cmp.Or(isle.found, isle.best) }

// model is the eaopt.Model of the search.
type model struct{}

func (model) Validate() error { return nil }

// Apply runs one generation on one island.
func (model) Apply(population *eaopt.Population) error {
	isle := population.Individuals[0].Genome.(*organism).island
	if isle.breeding == nil {
		isle.scout()
		return nil
	}
	// eaopt sorts its individuals by a float, which must not steer the search.
	for _, o := range isle.members {
		for i := range population.Individuals {
			if individual := &population.Individuals[i]; individual.Genome == o && o.slice > 0 {
				individual.Mutate(population.RNG)
			}
		}
	}
	return nil
}

// scout spends a generation on new organisms.
func (isle *island) scout() {
	w := isle.worker()
	start := w.Work
	for w.Work-start < isle.slice && isle.ctx.Err() == nil && isle.shortest().Steps() > isle.floor {
		draw := isle.drawFold
		if isle.rebuilding {
			draw = isle.rebuild
		}
		if o := draw(); o.Chromosome != nil {
			isle.recruits = append(isle.recruits, o)
		}
		w.Work += 20e3
	}
	isle.scouted = w.Work - start
}

// rebuild returns an organism that is constructed with fresh priorities.
func (isle *island) rebuild() *organism {
	o := &organism{island: isle}
	isle.attempt++
	// A construction that runs into a dead end is just a lost attempt.
	if c, err := isle.worker().Construct(isle.ctx, isle.plain, isle.attempt+3*isle.number); err == nil {
		if o.restart(c); c.Steps() < isle.shortest().Steps() {
			isle.found = c
		}
	}
	return o
}

// drawFold returns an organism of a random fold, after a short trial.
func (isle *island) drawFold() *organism {
	o, w, best := &organism{island: isle}, isle.worker(), isle.shortest().Steps()
	fold := isle.symmetry().Fold(w, isle.draws*len(isle.islands)+isle.number, isle.floor, best-1)
	if isle.draws++; fold == nil {
		return o
	}
	c := genome.Blank(fold, best-1+fold.Index()) // it sheds its way down from here
	for range min(isle.draws-1, 4) {
		c = c.With(c.Traits.Vary(w.Rand()))
	}
	o.restart(c)
	const trialMoves, trialWork = 12, 100e6
	for moves, work := w.Moves+trialMoves*c.Len(), w.Work+trialWork; w.Moves < moves && w.Work < work; {
		o.descend(max(4*c.Overhead(), 4e3*c.Len()))
		if o.Chromosome == nil || o.succeeded || isle.ctx.Err() != nil {
			break
		}
	}
	return o
}

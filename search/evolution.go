package search

import (
	"context"
	"math"
	"math/rand"
	"sync"
	"time"

	"github.com/MaxHalford/eaopt"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
)

// An evolution shortens the plan of one task.
//
// Every island has a trunk, which is a chromosome without symmetry, and a few
// folded chromosomes if the task has symmetry. All aim below the best valid
// plan. A generation works on the trunks or on the folds, whichever is owed
// more, and then the islands share what they found.
type evolution struct {
	*run
	task  *genome.Task
	plain *genome.Fold
	guide *genome.Guide
	// floor is a number of steps below which there is no point in looking.
	floor int
	// publish, if set, is given each new best chromosome.
	publish func(*genome.Chromosome)
	// prover, if set, proves bounds and prices for this very task.
	prover *bound.Prover

	best       *genome.Chromosome
	islands    []*island
	splitTeams [][]*island
	symmetry   func() *genome.Symmetry
	budget
}

func (r *run) newEvolution(task *genome.Task, floor int) *evolution {
	e := &evolution{run: r, task: task, plain: genome.Plain(task), floor: max(1, floor)}
	e.symmetry = sync.OnceValue(func() *genome.Symmetry { return genome.NewSymmetry(task, uint64(r.Seed)) })
	for i := range r.Islands {
		e.islands = append(e.islands, &island{evolution: e, number: i})
	}
	return e
}

// construct makes the first valid chromosome.
func (e *evolution) construct() error {
	c, err := e.islands[0].worker().Construct(e.ctx, e.plain, 0)
	if err == nil {
		e.constructWork = e.islands[0].worker().Work
		e.improve(c)
	}
	return err
}

// adopt takes a valid plan from elsewhere as the one to beat.
func (e *evolution) adopt(steps []schedule.Step) {
	e.best = genome.Encode(e.plain, steps)
}

func (e *evolution) improve(c *genome.Chromosome) {
	e.best = c
	if e.publish != nil {
		e.publish(c)
	}
}

// evolve runs generations until stop says so. It may be called again to go on.
func (e *evolution) evolve(stop func() bool) error {
	if stop() || e.best.Steps() <= e.floor {
		return nil
	}
	if e.guide == nil {
		e.begin()
	}
	config := eaopt.GAConfig{
		NPops: uint(len(e.islands)), PopSize: populationSize, HofSize: 1, NGenerations: math.MaxUint,
		Model: model{}, RNG: rand.New(rand.NewSource(e.Seed)),
		Callback: e.endGeneration,
		EarlyStop: func(*eaopt.GA) bool {
			if stop() || e.best.Steps() <= e.floor {
				return true
			}
			e.startGeneration()
			return false
		},
	}
	ga, err := config.NewGA()
	if err != nil {
		return err
	}
	born := 0
	return ga.Minimize(func(*rand.Rand) eaopt.Genome {
		born++
		return e.islands[(born-1)/populationSize].member((born - 1) % populationSize)
	})
}

func (e *evolution) endGeneration(ga *eaopt.GA) {
	if ga.Generations == 0 {
		return
	}
	e.migrate()
	e.raiseFloor()
	e.generations++
	conflicts := math.MaxInt
	for _, isle := range e.islands {
		e.moves += isle.takeMoves()
		for _, o := range isle.members {
			if o.Chromosome != nil {
				conflicts = min(conflicts, o.Conflicts*o.Fold.Order())
			}
		}
	}
	e.report(conflicts % math.MaxInt)
}

// polish shortens the detours of the best chromosome, for a small share of the work so far.
func (e *evolution) polish() {
	if e.best.Conflicts > 0 || e.best.Steps() > e.length && e.publish != nil {
		return
	}
	// A search that is out of time still takes a moment for this.
	ctx := context.WithoutCancel(e.ctx)
	if e.ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Since(e.start)/100)
		defer cancel()
	}
	work := min(minPolishWork+e.spent()/16, maxPolishWork)
	e.improve(e.islands[0].worker().Shorten(ctx, e.best, genome.NewGuide(e.task, nil, 0), work))
}

const minPolishWork, maxPolishWork = 10e6, 200e6


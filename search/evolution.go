package search

import (
	"cmp"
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
// The population is a few lineages: the trunk, with little or no symmetry, and others
// under the folds that have done best. Each has a member on every island, and
// all aim below the best valid plan. A generation either breeds one lineage or
// scouts for new ones, and then the islands share what they found.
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
	prover   *bound.Prover
	symmetry func() *genome.Symmetry

	best     *genome.Chromosome
	islands  []*island
	lineages [lineages]*lineage // the trunk first
	budget
}

const lineages = 7

func (r *run) newEvolution(task *genome.Task, floor int) *evolution {
	e := &evolution{run: r, task: task, plain: genome.Plain(task), floor: max(1, floor)}
	e.symmetry = sync.OnceValue(func() *genome.Symmetry { return genome.NewSymmetry(task, uint64(r.Seed)) })
	for i := range r.Islands {
		e.islands = append(e.islands, &island{evolution: e, number: i})
	}
	for i := range e.lineages {
		e.lineages[i] = newLineage(e)
	}
	return e
}

// construct makes the first valid chromosome.
func (e *evolution) construct() error {
	c, err := e.islands[0].worker().Construct(e.ctx, e.plain, 0)
	if err == nil {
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
	done := func() bool { return stop() || e.best.Steps() <= e.floor || e.tooLateToStart() }
	if e.guide == nil && !done() {
		e.begin()
	}
	if done() {
		return nil
	}
	var founders []*organism
	for _, isle := range e.islands {
		founders = append(founders, isle.members...)
	}
	ga, err := eaopt.GAConfig{
		NPops: uint(len(e.islands)), PopSize: uint(len(e.islands[0].members)), HofSize: 1, NGenerations: math.MaxUint,
		Model: model{}, RNG: rand.New(rand.NewSource(e.Seed)),
		EarlyStop: func(*eaopt.GA) bool {
			if done() {
				return true
			}
			e.startGeneration()
			return false
		},
		Callback: func(ga *eaopt.GA) {
			if ga.Generations > 0 {
				e.endGeneration()
			}
		},
	}.NewGA()
	if err != nil {
		return err
	}
	return ga.Minimize(func(*rand.Rand) eaopt.Genome {
		founder := founders[0]
		founders = founders[1:]
		return founder
	})
}

// tooLateToStart reports whether the time left is too short to even load a large
// plan, which cannot be interrupted.
func (e *evolution) tooLateToStart() bool {
	deadline, timed := e.ctx.Deadline()
	load := 4 * time.Duration(e.best.Overhead())
	return timed && load > 200*time.Millisecond && time.Until(deadline) < load
}

func (e *evolution) endGeneration() {
	e.proving.Wait()
	e.raiseFloor()
	if e.breeding != nil {
		e.breeding.collect()
	} else {
		e.chargeScouting()
	}
	for _, isle := range e.islands {
		if c := isle.found; c != nil && c.Steps() < e.best.Steps() {
			e.improve(c)
			if e.foldsLeadUntil = 0; e.breeding != e.lineages[0] && !c.Fold.IsPlain() {
				e.foldsLeadUntil = e.spent()*3/2 + 500e6
			}
		}
		for _, recruit := range isle.recruits {
			e.admit(recruit)
		}
		e.moves += isle.worker().Moves
		isle.found, isle.recruits, isle.worker().Moves = nil, nil, 0
	}
	e.generations++
	conflicts := math.MaxInt
	for _, l := range e.lineages {
		if o := l.champion(); o.Chromosome != nil {
			conflicts = min(conflicts, o.Conflicts*o.Fold.Order())
		}
	}
	e.report(conflicts % math.MaxInt)
}

// admit lets a scouted organism found a lineage in place of the worst. One
// without symmetry takes over the trunk, if that is stuck.
func (e *evolution) admit(recruit *organism) {
	if trunk := e.lineages[0]; recruit.Fold.IsPlain() {
		if trunk.champion().isStuck() && recruit.Steps() <= e.best.Steps() {
			trunk.found(recruit)
		}
		return
	}
	worst := e.lineages[1]
	for _, l := range e.lineages[2:] {
		if l.champion().badness() > worst.champion().badness() {
			worst = l
		}
	}
	if recruit.badness() < worst.champion().badness() {
		worst.found(recruit)
	}
}

// leadingFold returns the most promising lineage with symmetry, or nil.
func (e *evolution) leadingFold() (leader *lineage) {
	for _, l := range e.lineages[1:] {
		if o := l.champion(); o.Chromosome != nil && (leader == nil || o.badness() < leader.champion().badness()) {
			leader = l
		}
	}
	return leader
}

// trunk returns the lineage that can have any number of steps. If that has
// fallen behind, it first starts again from the best plan. It keeps some
// symmetry, which makes it smaller, until that gets it stuck.
func (e *evolution) trunk() *lineage {
	trunk := e.lineages[0]
	switch o := trunk.champion(); {
	case o.Chromosome == nil || o.Steps() > e.best.Steps() || o.Steps() == e.best.Steps() && o.Conflicts > 0:
		trunk.found(e.sapling())
	case !o.Fold.IsPlain() && o.isStuck():
		trunk.found(e.bestUnder(e.plain))
	}
	return trunk
}

// largeTask is the number of deliveries from which a trunk is slow without symmetry.
const largeTask = 1 << 14

func (e *evolution) sapling() *organism {
	if !e.best.Fold.IsPlain() {
		return e.bestUnder(cmp.Or(e.symmetry().Loosen(e.best.Fold), e.plain))
	}
	var smallest *genome.Fold
	for _, l := range e.lineages[1:] {
		if o := l.champion(); o.Chromosome != nil && e.task.Len() >= largeTask && o.badness() <= 4*e.leadingFold().champion().badness() {
			if fold := e.symmetry().Loosen(o.Fold); fold != nil && (smallest == nil || fold.Order() > smallest.Order()) {
				smallest = fold
			}
		}
	}
	if smallest == nil {
		return e.bestUnder(e.plain)
	}
	return &organism{Chromosome: genome.Blank(smallest, e.best.Steps())}
}

func (e *evolution) bestUnder(fold *genome.Fold) *organism {
	if e.best.Fold == fold {
		return &organism{Chromosome: e.best}
	}
	return &organism{Chromosome: genome.Encode(fold, e.best.Decode())}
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

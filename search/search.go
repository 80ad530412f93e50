// Package search finds plans. [Run] is the library's entry point.
//
// It is a memetic algorithm: islands evolve chromosomes whose mutation is a
// local search, while a prover raises the bound, until the two meet. All effort
// is counted in work and not in time, so a run repeats exactly unless the clock
// or the context ends it.
package search

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// DefaultTime is how long a search runs if no option limits it.
const DefaultTime = 10 * time.Second

// MaxIslands is the largest number of islands.
const MaxIslands = 1024

// Options adjust a search. The zero value gives the defaults.
type Options struct {
	// Seed picks the random numbers. Zero stands for 1.
	Seed int64
	// Islands is the number of populations that evolve in parallel.
	// The default is the number of cores.
	Islands int
	// Time limits the search and the bound together. The default is DefaultTime,
	// or no limit if Generations is set.
	Time time.Duration
	// Generations, if set, limits the search by an amount of work.
	Generations int
	// Steps, if set, ends the search once a plan has at most this many.
	Steps int
	// From is an earlier plan for the same problem to go on from.
	From *schedule.Plan
	// WithoutClassics keeps the textbook algorithms out of the population.
	WithoutClassics bool
	// Progress, if set, is called after every generation.
	Progress func(Progress)
}

// Progress describes a search under way.
type Progress struct {
	// Steps is the length of the best valid plan, and Bound the best bound.
	Steps, Bound int
	// Conflicts is how far the nearest shorter plan is from being valid.
	Conflicts   int
	Generations int
	Moves       int
	Elapsed     time.Duration
	// Plan returns the best plan so far. Call it before Progress returns or not at all.
	Plan func() (*schedule.Plan, error)
}

// Run returns the shortest plan that it finds for p, with a bound. The plan has
// passed the checker. When ctx ends or the time is up, Run returns the best plan
// so far and no error.
func Run(ctx context.Context, p *problem.Problem, options Options) (*schedule.Plan, error) {
	r, cancel, err := newRun(ctx, p, options)
	if err != nil {
		return nil, err
	}
	defer cancel()
	if options.From != nil {
		if err := p.Check(options.From.Steps); err != nil {
			return nil, fmt.Errorf("the plan to go on from does not solve this problem: %w", err)
		}
		if bound.Verify(p, options.From.Bound) == nil {
			r.inherited = options.From.Bound
		}
		r.offer(options.From.Steps)
	}
	if err := r.solve(); err != nil {
		return nil, err
	}
	return r.plan()
}

// A run is the state of one search that outlives its evolutions.
type run struct {
	Options
	ctx       context.Context
	problem   *problem.Problem
	start     time.Time
	prover    *bound.Prover
	inherited schedule.Bound

	// best returns the shortest valid plan so far, which has length steps.
	best               func() []schedule.Step
	length             int
	generations, moves int
}

func newRun(ctx context.Context, p *problem.Problem, options Options) (*run, context.CancelFunc, error) {
	if options.Islands < 0 || options.Islands > MaxIslands {
		return nil, nil, fmt.Errorf("the number of islands must be from 1 to %d, not %d", MaxIslands, options.Islands)
	}
	r := &run{Options: options, problem: p, start: time.Now()}
	r.Seed, r.Islands = cmp.Or(r.Seed, 1), cmp.Or(r.Islands, min(runtime.GOMAXPROCS(0), MaxIslands))
	var cancel context.CancelFunc
	if r.Time == 0 && r.Generations > 0 {
		r.ctx, cancel = context.WithCancel(ctx)
	} else {
		r.ctx, cancel = context.WithTimeout(ctx, cmp.Or(r.Time, DefaultTime))
	}
	r.prover = bound.NewProver(p)
	return r, cancel, nil
}

func (r *run) bound() schedule.Bound {
	if b := r.prover.Bound(); b.Steps >= r.inherited.Steps {
		return b
	}
	return r.inherited
}

// offer takes a valid plan if it is the best so far.
func (r *run) offer(steps []schedule.Step) {
	if r.best != nil && len(steps) == r.length {
		_, hops := schedule.Size(steps)
		if _, bestHops := schedule.Size(r.best()); hops >= bestHops {
			return
		}
	}
	r.offerLazily(len(steps), func() []schedule.Step { return steps })
}

// offerLazily is offer for a plan that is decoded only if it is needed.
// It wins a tie.
func (r *run) offerLazily(length int, decode func() []schedule.Step) {
	if r.best == nil || length <= r.length {
		r.best, r.length = decode, length
	}
}

func (r *run) offerClassics() {
	if r.WithoutClassics || r.best != nil && r.length <= r.bound().Steps {
		return
	}
	for _, steps := range classic.Plans(r.problem, r.length) {
		r.offer(steps)
	}
}

// over reports whether the search has a plan and should end.
func (r *run) over() bool {
	return r.best != nil && (r.length <= max(r.bound().Steps, r.Steps) || r.exhausted())
}

func (r *run) exhausted() bool {
	return r.ctx.Err() != nil || r.Generations > 0 && r.generations >= r.Generations
}

func (r *run) report(conflicts int) {
	if r.Progress != nil && r.best != nil {
		r.Progress(Progress{
			Steps: r.length, Bound: r.bound().Steps, Conflicts: conflicts,
			Generations: r.generations, Moves: r.moves, Elapsed: time.Since(r.start), Plan: r.plan,
		})
	}
}

// plan returns the best plan, once it and its bound have passed their checks.
func (r *run) plan() (*schedule.Plan, error) {
	plan := &schedule.Plan{
		Spec: r.problem.Spec(), Steps: r.best(), Bound: r.bound(),
		Search: schedule.Search{Seed: r.Seed, Islands: r.Islands},
	}
	if err := r.problem.Check(plan.Steps); err != nil {
		return nil, fmt.Errorf("internal error: the search made an invalid plan: %w", err)
	}
	if plan.Bound.Steps > len(plan.Steps) {
		return nil, fmt.Errorf("internal error: a plan of %d steps refutes the bound of %d", len(plan.Steps), plan.Bound.Steps)
	}
	return plan, nil
}

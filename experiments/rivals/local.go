// Package rivals holds the simpler searches that evolution is measured against.
// They take personalised wormhole problems.
package rivals

import (
	"context"
	"time"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// LongSearch runs the local search that is evolution's mutation, on one chromosome.
func LongSearch(ctx context.Context, p *problem.Problem, seed int64, limit time.Duration) ([]schedule.Step, error) {
	return localSearches(ctx, p, seed, limit, 1)
}

// Restarts is the best of four local searches that share the time.
func Restarts(ctx context.Context, p *problem.Problem, seed int64, limit time.Duration) ([]schedule.Step, error) {
	return localSearches(ctx, p, seed, limit, 4)
}

// localSearches gets the bound and its prices before its clock starts.
func localSearches(ctx context.Context, p *problem.Problem, seed int64, limit time.Duration, runs int) ([]schedule.Step, error) {
	task, err := genome.NewTask(p)
	if err != nil {
		return nil, err
	}
	prover := bound.NewProver(p)
	prover.Improve(ctx, 500e6)
	floor := prover.Bound().Steps
	w, guide := genome.NewWorker(task, uint64(seed)), genome.NewGuide(task, prover.Prices(), floor)
	var best *genome.Chromosome
	for run := 0; run < runs && (best == nil || best.Steps() > floor); run++ {
		timed, cancel := context.WithTimeout(ctx, limit/time.Duration(runs))
		c, err := w.Construct(timed, genome.Plain(task), run)
		for err == nil && c.Conflicts == 0 {
			if best == nil || c.Steps() < best.Steps() {
				best = c
			}
			if c.Steps() == floor {
				break
			}
			c = w.Mutate(timed, c.Resize(c.Steps()-max(1, (c.Steps()-floor)/8), w.Rand()), guide, 1e15)
		}
		if cancel(); err != nil {
			return nil, err
		}
	}
	return best.Decode(), nil
}

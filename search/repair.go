package search

import (
	"context"
	"slices"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// Repair returns a plan for p that keeps as much as it can of old, which was
// made for the same collective before some links or nodes failed. Nodes must
// have kept their numbers.
//
// It re-places what the faults have cut, adding steps only until that can be
// done by moving a small share of the other transfers. If that fails, and for
// allreduce, scan and barrier, it searches afresh. If time runs out first, it puts
// the personalised messages that are left over wherever there is room.
func Repair(ctx context.Context, p *problem.Problem, old *schedule.Plan, options Options) (*schedule.Plan, error) {
	r, cancel, err := newRun(ctx, p, options)
	if err != nil {
		return nil, err
	}
	defer cancel()
	steps := renumber(old, p)
	if intact := withoutEmpty(steps, p); p.Check(intact) == nil {
		r.offer(intact)
		return r.plan()
	}
	if kind := p.Pattern.Kind; kind == schedule.Allreduce || kind == schedule.Barrier || kind == schedule.Scan {
		r.reroute(steps)
	} else if task, err := genome.NewTask(p); err == nil && task.Len() > 0 && len(steps) > 0 {
		r.mend(task, steps)
	}
	if r.best == nil {
		if err := r.solve(); err != nil {
			return nil, err
		}
	}
	return r.plan()
}

// renumber returns old's steps in p's ranks, without what failed ranks sent or needed.
func renumber(old *schedule.Plan, p *problem.Problem) []schedule.Step {
	steps := make([]schedule.Step, len(old.Steps))
	for s, step := range old.Steps {
		for _, t := range step {
			alive := true
			for _, rank := range [...]*int32{&t.Origin, &t.Target} {
				if *rank != schedule.None {
					now, ok := p.Pattern.RankOf(old.Collective.Ranks[*rank])
					*rank, alive = int32(now), alive && ok
				}
			}
			if alive {
				steps[s] = append(steps[s], t)
			}
		}
	}
	return steps
}

func withoutEmpty(steps []schedule.Step, p *problem.Problem) []schedule.Step {
	if p.Machine.Switching == schedule.TDM {
		return steps
	}
	return schedule.DropEmpty(slices.Clone(steps))
}

func (r *run) mend(task *genome.Task, steps []schedule.Step) {
	r.prover.Improve(r.ctx, min(2e3*len(r.problem.Net.Channels)*r.problem.Net.Nodes, 200e6))
	broken, guide := genome.Encode(genome.Plain(task), steps), genome.NewGuide(task, r.prover.Prices(), r.bound().Steps)
	w := genome.NewWorker(task, uint64(r.Seed))
	// Only a construction shows whether a message can still spread to every rank.
	if task.Spreads() {
		if _, err := w.Construct(r.ctx, broken.Fold, 0); err != nil {
			return
		}
	}
	const tries = 3
	length, nearest := max(len(steps), r.bound().Steps), broken
	// A fault that takes more steps than this to mend calls for a fresh plan.
	longest := 2*length + 8
	for try := 1; length <= longest && r.ctx.Err() == nil; try++ {
		if nearest = w.Mend(r.ctx, broken.Resize(length, w.Rand()), guide); nearest.Conflicts == 0 {
			r.offer(nearest.Decode())
			return
		}
		if try%tries == 0 {
			length += 1 + length*try/(tries*400)
		}
	}
	// With no time left, a fresh plan would keep nothing and be no shorter.
	if r.ctx.Err() != nil && task.Completes() {
		if c, err := w.Complete(nearest); err == nil {
			r.offer(c.Decode())
		}
	}
}

// reroute keeps who sends what to whom, and finds new routes and steps where it must.
func (r *run) reroute(steps []schedule.Step) {
	s := genome.NewSequencer(r.problem.Machine, r.budgetOfSteps())
	for _, step := range steps {
		if !s.Redo(step) {
			return
		}
	}
	if r.problem.Check(s.Steps()) == nil {
		r.offer(s.Steps())
	}
}

package search

import (
	"sync"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
)

func (r *run) solve() error {
	if len(r.problem.Pattern.Ranks) == 1 {
		r.offer(nil)
		return nil
	}
	switch r.problem.Pattern.Kind {
	case schedule.Allreduce, schedule.Barrier:
		return r.solveAllreduce()
	case schedule.Scan:
		return r.solveScan()
	}
	task, err := genome.NewTask(r.problem)
	if err != nil {
		return err
	}
	if task.Len() == 0 {
		r.offer(nil)
		return nil
	}
	e := r.newEvolution(task, r.bound().Steps)
	e.publish = func(c *genome.Chromosome) { r.offerLazily(c.Steps(), sync.OnceValue(c.Decode)) }
	e.prover = r.prover
	if r.best == nil {
		if err := e.construct(); err != nil {
			return err
		}
	}
	r.offerClassics()
	classicLeads := e.best != nil && r.length < e.best.Steps()
	if classicLeads && r.over() {
		return nil // it has no detours to polish away
	}
	if e.best == nil || classicLeads {
		e.adopt(r.best())
	}
	if err := e.evolve(r.over); err != nil {
		return err
	}
	e.polish()
	return nil
}

package genome

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

var taskKinds = []schedule.Kind{
	schedule.Broadcast, schedule.Scatter, schedule.Gather, schedule.Allgather, schedule.Alltoall,
	schedule.Traffic, schedule.Reduce, schedule.ReduceScatter,
}

// A rig is a task with a worker and a valid chromosome.
type rig struct {
	*Worker
	problem *problem.Problem
	task    *Task
	guide   *Guide
	first   *Chromosome
}

// newRig returns nil if the problem has nothing to send, or no plan.
func newRig(t testing.TB, p *problem.Problem, seed uint64) *rig {
	task, err := NewTask(p)
	require.NoError(t, err)
	r := &rig{Worker: NewWorker(task, seed), problem: p, task: task}
	if r.first, err = r.Construct(t.Context(), Plain(task), int(seed)); err != nil || task.Len() == 0 {
		return nil
	}
	r.guide = NewGuide(task, nil, 0)
	return r
}

func rigFor(t testing.TB, request problem.Request) *rig {
	p, err := request.Build()
	require.NoError(t, err)
	return newRig(t, p, 1)
}

func eachRandomRig(t *testing.T, count int, test func(r *rig)) {
	rng := rand.New(rand.NewPCG(1, 0))
	for seed := range uint64(count) {
		if r := newRig(t, randomproblem.New(rng, 8, taskKinds), seed); r != nil {
			test(r)
		}
	}
}

// requireScoreHolds holds the worker's incremental score to the plain checker.
func (r *rig) requireScoreHolds(t *testing.T, c *Chromosome) {
	steps := c.Decode()
	if _, excess := r.problem.Machine.Conflicts(steps); c.Fold.IsPlain() {
		require.Equal(t, excess, r.table.Excess(), "%+v", r.problem.Spec())
	}
	if err := r.problem.Check(steps); c.Conflicts == 0 {
		require.NoError(t, err, "%+v", r.problem.Spec())
	} else if c.Fold.IsPlain() && !r.task.backward {
		require.Error(t, err, "%+v", r.problem.Spec())
	}
}

func TestConstructionsAreValid(t *testing.T) {
	eachRandomRig(t, 1500, func(r *rig) {
		require.NoError(t, r.problem.Check(r.first.Decode()), "%+v", r.problem.Spec())
	})
}

func TestScoreAgreesWithTheChecker(t *testing.T) {
	solved := 0
	eachRandomRig(t, 1500, func(r *rig) {
		c := r.first
		for round := 0; round < 6 && c.Steps() > 1; round++ {
			if c.Conflicts == 0 {
				c = c.Resize(c.Steps()-1, r.rng)
			}
			c = r.Mutate(t.Context(), c.With(c.Traits.Vary(r.rng)), r.guide, 20e3)
			r.requireScoreHolds(t, c)
			if c.Conflicts == 0 {
				solved++
			}
		}
	})
	require.Greater(t, solved, 500)
}

func TestEncodingKeepsAPlan(t *testing.T) {
	eachRandomRig(t, 600, func(r *rig) {
		steps := r.first.Decode()
		again := r.Mutate(t.Context(), Encode(r.first.Fold, steps), r.guide, 0)
		require.Zero(t, again.Conflicts, "%+v", r.problem.Spec())
		require.Equal(t, steps, again.Decode())
	})
}

func TestCrossoversKeepEveryDelivery(t *testing.T) {
	eachRandomRig(t, 400, func(r *rig) {
		mate := r.Mutate(t.Context(), Blank(r.first.Fold, r.first.Steps()), r.guide, 100e3)
		r.requireScoreHolds(t, r.Mutate(t.Context(), r.first.Cross(mate, r.rng), r.guide, 0))
		if r.task.StepsAreIndependent() && r.first.Steps() > 1 {
			require.NoError(t, r.problem.Check(Join(r.first.Split(2, r.rng)).Decode()))
		}
	})
}

func TestFoldsUnfoldToValidPlans(t *testing.T) {
	for _, network := range []string{"torus:4x4", "torus:3x5", "mesh:4x4", "hypercube:3", "petersen", "ring:9"} {
		valid := 0
		for _, request := range []problem.Request{
			{Collective: "alltoall"}, {Collective: "alltoall", HalfDuplex: true}, {Collective: "alltoall", Ports: 1, Chunks: 2},
			{Collective: "alltoall", Routing: schedule.DimensionOrder}, {Collective: "alltoall", Switching: schedule.TDM, Drain: true},
			{Collective: "alltoall", Switching: schedule.StoreForward}, {Collective: "allgather", Ports: 2},
			{Collective: "broadcast"}, {Collective: "gather"}, {Collective: "reduce-scatter", Routing: schedule.Minimal},
		} {
			if request.Network = network; network == "petersen" && request.Routing == schedule.DimensionOrder {
				continue
			}
			r := rigFor(t, request)
			symmetry := NewSymmetry(r.task, 1)
			for draw := 0; draw < 6 && symmetry != nil; draw++ {
				if fold := symmetry.Fold(r.Worker, draw, 1, 2*r.first.Steps()); fold != nil {
					c := r.Mutate(t.Context(), Blank(fold, 2*r.first.Steps()), r.guide, 1e6)
					if r.requireScoreHolds(t, c); c.Conflicts == 0 {
						valid++
					}
				}
			}
		}
		require.Greater(t, valid, 10, network)
	}
}

func TestShortenRemovesDetoursThatSaveNoStep(t *testing.T) {
	r := rigFor(t, problem.Request{Network: "ring:6", Collective: "traffic", Demands: []schedule.Demand{{Src: 0, Dst: 1, Count: 1}}})
	theLongWay := []schedule.Step{{{Message: schedule.Message{Target: 1}, Path: []int32{0, 5, 4, 3, 2, 1}}}}
	short := r.Shorten(t.Context(), Encode(r.first.Fold, theLongWay), r.guide, 1e6)
	require.Equal(t, []int32{0, 1}, short.Decode()[0][0].Path)

	eachRandomRig(t, 400, func(r *rig) {
		_, before := schedule.Size(r.first.Decode())
		steps := r.Shorten(t.Context(), r.first, r.guide, 1e6).Decode()
		require.NoError(t, r.problem.Check(steps), "%+v", r.problem.Spec())
		_, after := schedule.Size(steps)
		require.LessOrEqual(t, after, before)
	})
}

// stuckRig returns a worker that is loaded with a chromosome too short to be valid.
func stuckRig(t testing.TB, network, collective string, steps int) *rig {
	r := rigFor(t, problem.Request{Network: network, Collective: collective})
	require.NotZero(t, r.Mutate(t.Context(), r.first.Resize(steps, r.rng), r.guide, 100e6).Conflicts)
	return r
}

func TestMovesDoNotAllocate(t *testing.T) {
	for _, r := range []*rig{stuckRig(t, "mesh:3x3", "alltoall", 5), stuckRig(t, "mesh:3x3", "allgather", 3)} {
		before := r.Moves
		require.Zero(t, testing.AllocsPerRun(20, func() { r.descend(context.Background(), r.Work+500e3) }))
		require.Greater(t, r.Moves, before+1000)
	}
}

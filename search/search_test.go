package search_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func mustRun(t testing.TB, p *problem.Problem, options search.Options) *schedule.Plan {
	plan, err := search.Run(t.Context(), p, options)
	require.NoError(t, err)
	require.NoError(t, p.Check(plan.Steps))
	require.NoError(t, bound.Verify(p, plan.Bound))
	return plan
}

func TestPublishedOptimaAreFoundAgain(t *testing.T) {
	for _, c := range []struct {
		network, collective string
		routing             schedule.Routing
		steps               int
	}{
		{"ring:8", "alltoall", "", 8}, {"ring:13", "alltoall", "", 21}, {"ring:16", "alltoall", "", 32},
		{"torus:8x8", "alltoall", "", 64}, {"tree:15", "alltoall", "", 56}, {"torus:5x5", "broadcast", "", 2},
		{"hypercube:5", "broadcast", schedule.Minimal, 2}, {"hypercube:7", "broadcast", schedule.DimensionOrder, 3},
		{"hypercube:8", "broadcast", "", 3}, {"hypercube:6", "scatter", "", 11}, {"hypercube:6", "allgather", "", 11},
		{"hypercube:6", "alltoall", "", 32},
	} {
		t.Run(c.network+" "+c.collective, func(t *testing.T) {
			p := problemtest.Build(t, problem.Request{Network: c.network, Collective: c.collective, Routing: c.routing})
			plan := mustRun(t, p, search.Options{Islands: 2, Generations: 500, WithoutClassics: true})
			require.Len(t, plan.Steps, c.steps)
			require.True(t, plan.Optimal())
		})
	}
}

func TestRandomProblemsGetValidPlans(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	const problems = 400
	optimal := 0
	for seed := range int64(problems) {
		p := randomproblem.New(rng, 8, schedule.Kinds)
		plan, err := search.Run(t.Context(), p, search.Options{Seed: seed, Islands: 1 + int(seed%3), Generations: 16})
		if err != nil {
			require.NotContains(t, err.Error(), "internal error", "%+v", p.Spec())
		} else if require.NoError(t, bound.Verify(p, plan.Bound)); plan.Optimal() {
			optimal++
		}
	}
	require.Greater(t, optimal, problems/2)
}

func TestARunRepeatsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, request := range []problem.Request{
		{Network: "torus:6x6", Collective: "alltoall"},
		{Network: "torus:7x7", Collective: "broadcast", Chunks: 3},
		{Network: "mesh:5x5", Collective: "alltoall", Switching: schedule.TDM, Drain: true},
	} {
		write := func(cores int, seed int64) string {
			runtime.GOMAXPROCS(cores)
			plan := mustRun(t, problemtest.Build(t, request), search.Options{Seed: seed, Islands: 3, Generations: 30})
			plan.Search.Seed = 0
			var file bytes.Buffer
			require.NoError(t, plan.Write(&file))
			return file.String()
		}
		first := write(1, 7)
		require.True(t, first == write(4, 7), request.Network)
		require.False(t, first == write(4, 8), request.Network)
	}
}

func TestACancelledRunStillHasAPlan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, kind := range schedule.Kinds {
		request := problem.Request{Network: "mesh:5x4", Collective: string(kind)}
		if kind == schedule.Traffic {
			request.Permutation = "shift"
		}
		p := problemtest.Build(t, request)
		plan, err := search.Run(ctx, p, search.Options{})
		require.NoError(t, err, kind)
		require.NoError(t, p.Check(plan.Steps))
	}
}

func TestGoingOnFromAPlanNeverLosesGround(t *testing.T) {
	p := problemtest.Build(t, problem.Request{Network: "mesh:6x6", Collective: "alltoall"})
	rough := mustRun(t, p, search.Options{Islands: 1, Steps: 1000})
	require.False(t, rough.Optimal())
	best := mustRun(t, p, search.Options{Islands: 1, Generations: 500, From: rough})
	require.Len(t, best.Steps, 54)
	require.Len(t, mustRun(t, p, search.Options{Islands: 1, Generations: 1, From: best}).Steps, 54)

	_, err := search.Run(t.Context(), problemtest.Build(t, problem.Request{Network: "mesh:4x4", Collective: "alltoall"}), search.Options{From: best})
	require.ErrorContains(t, err, "does not solve this problem")
}

// BenchmarkIslands reports how the moves a second grow with the cores. Both
// runs make the same moves, on a problem that has no symmetry and is not solved in the time.
func BenchmarkIslands(b *testing.B) {
	p := problemtest.Build(b, problem.Request{Network: "torus:10x10", Collective: "alltoall", FailLinks: []string{"0:1", "34:44", "57:58"}})
	for _, cores := range []int{1, 2} {
		b.Run(fmt.Sprint("cores=", cores), func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			var last search.Progress
			for b.Loop() {
				mustRun(b, p, search.Options{Islands: 2, Generations: 250, Progress: func(now search.Progress) { last = now }})
			}
			b.ReportMetric(float64(last.Moves)/last.Elapsed.Seconds(), "moves/s")
		})
	}
}

package classic

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// shortestClassical stands in for the search.
func shortestClassical(_ context.Context, p *problem.Problem) (*schedule.Plan, error) {
	steps := slices.MinFunc(Plans(p, math.MaxInt), func(a, b []schedule.Step) int { return len(a) - len(b) })
	return &schedule.Plan{Spec: p.Spec(), Steps: steps}, nil
}

var smallContest = Contest{Sizes: []int64{16, 16 << 10}, Router: flit.Default(), Search: shortestClassical}

func TestCompareMatchesTheTextbookFormulas(t *testing.T) {
	p := problemtest.Build(t, request{Network: "hypercube:3", Collective: "alltoall", Ports: 1})
	c, err := Compare(t.Context(), p, smallContest)
	require.NoError(t, err)
	entry := func(name string) Entry {
		return c.Algorithms[slices.IndexFunc(c.Algorithms, func(e Entry) bool { return e.Name == name })]
	}
	// Seven steps of 20 cycles' start-up and 1024 flits, whose routes add up to 12 hops of 2 cycles.
	require.Equal(t, 7, c.Plan.Steps)
	require.EqualValues(t, 7*(20+1024)+12*2, c.Plan.Times[1].Cycles)
	require.Equal(t, 7, entry("pairwise exchange").Steps)
	// Three steps of one hop and four messages.
	require.Zero(t, entry("recursive doubling").Steps)
	require.EqualValues(t, 3*(20+2+4*1024), entry("recursive doubling").Times[1].Cycles)

	require.Equal(t, Unscheduled, c.Winners[0].Name)
	require.Less(t, c.Speedup(0), 1.0)
}

func TestCompareCutsOnlyLongMessages(t *testing.T) {
	c, err := Compare(t.Context(), problemtest.Build(t, request{Network: "ring:6", Collective: "broadcast"}), smallContest)
	require.NoError(t, err)
	require.Equal(t, 1, c.Plan.Times[0].Chunks)
	require.Greater(t, c.Plan.Times[1].Chunks, 1)
	require.Greater(t, c.Best(1).Times[1].Chunks, 1)
}

func TestCompareLeavesOutWhatHasNoRoute(t *testing.T) {
	star := problemtest.Build(t, request{Network: "star:4", Collective: "scatter"})
	p, err := problem.On(star.Net, schedule.Model{Routes: [][]int32{{0, 1}, {0, 2}, {0, 3}}}, star.Pattern.Collective)
	require.NoError(t, err)
	c, err := Compare(t.Context(), p, smallContest)
	require.NoError(t, err)
	require.Equal(t, []string{"binomial tree: " + ErrNoRoute.Error()}, c.Skipped)
}

func TestCompareRefuses(t *testing.T) {
	for want, r := range map[string]request{
		"TDM":                {Network: "ring:4", Collective: "alltoall", Switching: schedule.TDM},
		"nothing to send":    {Network: "ring:4", Collective: "barrier", Ranks: []string{"0"}},
		"at most 1024 ranks": {Network: "hypercube:11", Collective: "broadcast"},
	} {
		_, err := Compare(t.Context(), problemtest.Build(t, r), smallContest)
		require.ErrorContains(t, err, want)
	}
}

package search_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// placed returns the plan of Place, once it and its bound hold for the placement that it records.
func placed(t *testing.T, ctx context.Context, request problem.Request, options search.Options) *schedule.Plan {
	t.Helper()
	p, err := request.Build()
	require.NoError(t, err)
	plan, err := search.Place(ctx, p, options)
	require.NoError(t, err)
	moved, err := problem.Of(plan)
	require.NoError(t, err)
	require.NoError(t, bound.Verify(moved, plan.Bound))
	return plan
}

func TestPlaceFindsEmbeddings(t *testing.T) {
	for _, permutation := range []string{"shift", "halo:4x4"} {
		for seed := range uint64(8) {
			request := problem.Request{Network: "hypercube:4", Collective: "traffic", Permutation: permutation}
			for _, node := range rand.New(rand.NewPCG(seed, 0)).Perm(16) {
				request.Ranks = append(request.Ranks, fmt.Sprint(node))
			}
			plan := placed(t, t.Context(), request, search.Options{Seed: int64(seed + 1), Islands: 2, Generations: 30})
			transfers, hops := schedule.Size(plan.Steps)
			assert.Len(t, plan.Steps, 1, "%s, seed %d", permutation, seed)
			assert.Equal(t, transfers, hops, "%s, seed %d", permutation, seed)
		}
	}
}

func TestPlaceMovesToFreeTerminals(t *testing.T) {
	request := problem.Request{Network: "mesh:5x5", Collective: "scatter", Ranks: []string{"0-4"}}
	plan := placed(t, t.Context(), request, search.Options{Islands: 1, Generations: 4})
	_, hops := schedule.Size(plan.Steps)
	assert.Len(t, plan.Steps, 1)
	assert.Equal(t, 4, hops)
}

func TestPlaceRepeatsAndIsNeverWorse(t *testing.T) {
	options := search.Options{Islands: 2, Generations: 2}
	for _, kind := range schedule.Kinds {
		for _, request := range []problem.Request{
			{Network: "mesh:4x3", MaxHops: 3, Ranks: []string{"0-2,4,5"}},
			{Network: "fattree:2,3", Switching: schedule.StoreForward, Ranks: []string{"0,2,4,7"}},
		} {
			if request.Collective = string(kind); kind == schedule.Traffic {
				request.Permutation = "shift:2"
			}
			p, err := request.Build()
			require.NoError(t, err)
			fixed, err := search.Run(t.Context(), p, options)
			require.NoError(t, err)
			plan := placed(t, t.Context(), request, options)
			assert.LessOrEqual(t, len(plan.Steps), len(fixed.Steps), "%+v", request)
			assert.Equal(t, plan, placed(t, t.Context(), request, options))
		}
	}
}

func TestPlaceGoesOnFromAnotherPlacement(t *testing.T) {
	request := problem.Request{Network: "mesh:3x3", Collective: "scatter"}
	first := placed(t, t.Context(), request, search.Options{Generations: 3})
	assert.Equal(t, 4, first.Collective.Ranks[0], "the root belongs in the middle")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, first.Collective, placed(t, ended, request, search.Options{From: first}).Collective)
	assert.Equal(t, 0, placed(t, ended, request, search.Options{}).Collective.Ranks[0])
}

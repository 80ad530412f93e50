package search_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func TestAMulticastIsRelayedAlongListedRoutes(t *testing.T) {
	spec := problemtest.Build(t, problem.Request{Network: "ring:4", Collective: "broadcast", Receivers: []string{"2"}, Switching: schedule.StoreForward}).Spec()
	spec.Model.Routes = [][]int32{{0, 3}, {3, 2}}
	p, err := problem.New(spec)
	require.NoError(t, err)
	require.Len(t, mustRun(t, p, search.Options{Generations: 1}).Steps, 2)
}

func TestAMessageTakesALongerJourneyToKeepWithinTheHops(t *testing.T) {
	// The short way from 0 to 3 is three hops with no rank to stop at.
	for _, request := range []problem.Request{{Collective: "scatter"}, {Collective: "broadcast"}} {
		request.Network, request.Ranks, request.Receivers = "ring:9", []string{"0,3,5,7"}, []string{"3"}
		request.Switching, request.MaxHops = schedule.StoreForward, 2
		require.Len(t, mustRun(t, problemtest.Build(t, request), search.Options{Generations: 4}).Steps, 3)
	}
}

func TestStoreAndForwardIsRefusedOnlyIfNoChainOfTransfersWillDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	kinds := slices.DeleteFunc(slices.Clone(schedule.Kinds), func(kind schedule.Kind) bool { return kind == schedule.Scan })
	solved := 0
	for seed := range int64(6000) {
		p := randomproblem.New(rng, 9, kinds)
		m := p.Machine
		if m.Switching != schedule.StoreForward || len(p.Spec().Network.Limits) > 0 || m.MaxHops == 0 && m.Routing == schedule.AnyRoute {
			continue
		}
		if _, err := search.Run(t.Context(), p, search.Options{Seed: seed, Islands: 1, Generations: 4}); err != nil {
			require.ErrorContains(t, err, "no route", "%+v", p.Spec())
			require.False(t, everyRankReachesEveryOther(p), "%v: %+v", err, p.Spec())
		} else {
			solved++
		}
	}
	require.Greater(t, solved, 100)
}

func everyRankReachesEveryOther(p *problem.Problem) bool {
	paths, ranks := randomproblem.AllowedPaths(p), p.Machine.Ranks
	return !slices.ContainsFunc(ranks, func(origin int) bool {
		reached := map[int32]bool{int32(origin): true}
		for range ranks {
			for _, path := range paths {
				if reached[path[0]] {
					reached[path[len(path)-1]] = true
				}
			}
		}
		return len(reached) < len(ranks)
	})
}

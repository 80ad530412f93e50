package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/trial"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/topology"
)

// patterns returns every collective, and the narrowed forms of those that have one.
func patterns() map[string]problem.Request {
	all := map[string]problem.Request{
		"multicast":              {Collective: "broadcast", Root: "1", Receivers: []string{"2-4"}},
		"many-to-many-broadcast": {Collective: "allgather", Senders: []string{"0-2"}, Receivers: []string{"2-5"}},
		"many-to-many-scatter":   {Collective: "alltoall", Senders: []string{"0-2"}, Receivers: []string{"2-5"}},
		"traffic":                {Collective: "traffic", Permutation: "tornado"},
	}
	for _, kind := range schedule.Kinds {
		if kind != schedule.Traffic {
			all[string(kind)] = problem.Request{Collective: string(kind)}
		}
	}
	return all
}

// Every family, pattern, port model and duplex mode goes through the search, the
// checker, the check of the bound's proof, and the runtime with real data.
func TestEveryFamilyPatternAndModel(t *testing.T) {
	for _, family := range topology.Families() {
		t.Run(family.Name, func(t *testing.T) {
			t.Parallel()
			for name, request := range patterns() {
				request.Network = family.Example
				for _, request.Ports = range []int{problem.AllPorts, 1} {
					for _, request.HalfDuplex = range []bool{false, true} {
						t.Run(fmt.Sprintf("%s/ports=%d/half=%t", name, request.Ports, request.HalfDuplex), func(t *testing.T) {
							searchCheckAndRun(t, request)
						})
					}
				}
			}
		})
	}
}

func searchCheckAndRun(t *testing.T, request problem.Request) {
	p, err := request.Build()
	require.NoError(t, err)
	plan, err := search.Run(t.Context(), p, search.Options{Seed: 1, Islands: 1, Generations: 1})
	require.NoError(t, err)
	require.NoError(t, p.Check(plan.Steps))
	require.NoError(t, bound.Verify(p, plan.Bound))
	require.GreaterOrEqual(t, len(plan.Steps), plan.Bound.Steps)
	table, err := collective.FromPlan(plan)
	require.NoError(t, err)
	require.NoError(t, trial.Run(t.Context(), table, 2, collective.Options{}))
}

func TestFamiliesSuiteCoversEveryFamilyUpTo64Ranks(t *testing.T) {
	for _, family := range topology.Families() {
		require.True(t, slices.ContainsFunc(familyNetworks, func(network string) bool {
			found, _ := topology.FamilyOf(network)
			return found.Name == family.Name
		}), family.Name)
	}
	for _, network := range familyNetworks {
		net, err := topology.Generate(network)
		require.NoError(t, err)
		require.LessOrEqual(t, len(net.Terminals()), 64, network)
	}
}

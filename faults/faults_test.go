package faults

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func TestDamageAgreesWithTheFaultFlags(t *testing.T) {
	for _, request := range []problem.Request{
		{Collective: "scatter", Root: "7", Receivers: []string{"1,4,8"}},
		{Collective: "allgather", Ranks: []string{"8,4,2,0"}, Senders: []string{"4,2"}, Chunks: 2},
		{Collective: "allreduce", Ports: 1, HalfDuplex: true},
	} {
		request.Network = "mesh:3x3"
		got, err := Fault{4, 4}.Apply(problemtest.Build(t, request))
		require.NoError(t, err)
		request.FailNodes = []string{"4"}
		require.Equal(t, problemtest.Build(t, request).Spec(), got.Spec())
	}
}

func TestDamageClosesUpDemandsAndDropsCutRoutes(t *testing.T) {
	spec := problemtest.Build(t, problem.Request{Network: "ring:4", Collective: "traffic", Demands: []schedule.Demand{{Src: 0, Dst: 1, Count: 1}, {Src: 0, Dst: 2, Count: 3}}}).Spec()
	spec.Model.Routes = [][]int32{{0, 1}, {0, 1, 2}, {0, 3, 2}}
	p, err := problem.New(spec)
	require.NoError(t, err)
	damaged, err := Fault{1, 1}.Apply(p)
	require.NoError(t, err)
	require.Equal(t, []schedule.Demand{{Src: 0, Dst: 1, Count: 3}}, damaged.Pattern.Demands)
	require.Equal(t, [][]int32{{0, 3, 2}}, damaged.Machine.Routes)
	require.Len(t, p.Machine.Routes, 3)
	_, err = Fault{0, 0}.Apply(p)
	require.ErrorContains(t, err, "cut every listed route")
}

func TestDamageExplainsWhatIsLost(t *testing.T) {
	for want, request := range map[string]problem.Request{
		"the root":       {Collective: "reduce", Root: "1"},
		"every sender":   {Collective: "alltoall", Senders: []string{"1"}},
		"every receiver": {Collective: "broadcast", Receivers: []string{"1"}},
		"every rank":     {Collective: "barrier", Ranks: []string{"1"}},
		"cannot reach":   {Collective: "alltoall"},
	} {
		request.Network = "mesh:3"
		_, err := Fault{1, 1}.Apply(problemtest.Build(t, request))
		require.ErrorContains(t, err, want)
	}
}

func TestCompareCountsEachTransferOnce(t *testing.T) {
	send := func(origin, target int32, path ...int32) schedule.Transfer {
		return schedule.Transfer{Message: schedule.Message{Origin: origin, Target: target}, Path: path}
	}
	var old, mended schedule.Plan
	old.Collective.Ranks, mended.Collective.Ranks = []int{0, 1, 2, 3}, []int{0, 2, 3}
	old.Steps = []schedule.Step{{send(2, 3, 2, 3), send(3, 0, 3, 0), send(0, 2, 0, 1, 2), send(0, 1, 0, 1), send(1, 2, 1, 2)}}
	mended.Steps = []schedule.Step{{send(1, 2, 2, 3), send(0, 1, 0, 3, 2)}, {send(2, 0, 3, 0), send(0, 2, 0, 3)}}
	require.Equal(t, Change{Kept: 1, Moved: 1, Rerouted: 1, Dropped: 2, Added: 1}, Compare(&old, &mended))
	require.Equal(t, Change{Kept: 5}, Compare(&old, &old))
}

// Carrying a plan to every fault of its class, with no search to fall back on,
// shows that the classes are sound. Their number shows that they are not too fine.
func TestClassesAndTheirSparePlans(t *testing.T) {
	for name, c := range map[string]struct {
		request      problem.Request
		links, nodes int
	}{
		"torus":      {problem.Request{Network: "torus:3x3", Collective: "allgather"}, 1, 1},
		"mesh":       {problem.Request{Network: "mesh:4x4", Collective: "alltoall"}, 4, 3},
		"root":       {problem.Request{Network: "ring:6", Collective: "broadcast", Root: "2"}, 3, 4},
		"subset":     {problem.Request{Network: "ring:6", Collective: "alltoall", Ranks: []string{"3,0"}}, 2, 2},
		"senders":    {problem.Request{Network: "ring:4", Collective: "allgather", Senders: []string{"0,1"}}, 3, 2},
		"one demand": {problem.Request{Network: "ring:4", Collective: "traffic", Demands: []schedule.Demand{{Src: 0, Dst: 2, Count: 2}}}, 2, 3},
		"shift":      {problem.Request{Network: "ring:5", Collective: "traffic", Permutation: "shift"}, 1, 1},
		"scan":       {problem.Request{Network: "ring:4", Collective: "scan"}, 4, 4},
		"switches":   {problem.Request{Network: "leafspine:2,2,2", Collective: "alltoall"}, 2, 3},
		"capacities": {problem.Request{Network: "dgx1", Collective: "allgather"}, 6, 2},
		"XY routes":  {problem.Request{Network: "mesh:3x3", Collective: "alltoall", Routing: schedule.DimensionOrder, Ranks: []string{"0,2,6,8"}}, 4, 4},
	} {
		t.Run(name, func(t *testing.T) {
			p := problemtest.Build(t, c.request)
			require.Len(t, Classify(p, Links(p)), c.links)
			require.Len(t, Classify(p, Nodes(p)), c.nodes)
			all := slices.Concat(Links(p), Nodes(p))
			survey, err := NewSurvey(t.Context(), p, all, Options{Search: search.Options{Seed: 1, Generations: 2}})
			require.NoError(t, err)
			require.True(t, slices.IsSortedFunc(survey.Classes, func(a, b Class) int { return b.severity() - a.severity() }))
			spares, err := survey.Spares(t.Context())
			require.NoError(t, err)
			var seen []Fault
			for _, class := range survey.Classes {
				seen = append(seen, class.Faults...)
				if class.Plan == nil {
					continue
				}
				for i, fault := range class.Faults {
					damaged, err := fault.Apply(p)
					require.NoError(t, err)
					require.Equal(t, Spare{fault, spares[i].Plan}, spares[i])
					require.Equal(t, damaged.Spec(), spares[i].Plan.Spec)
					require.NoError(t, bound.Verify(damaged, spares[i].Plan.Bound))
					require.NoError(t, damaged.Check(spares[i].Plan.Steps))
					if from := class.origins[i]; i > 0 {
						require.Equal(t, mapSteps(spares[from.fault].Plan, from.symmetry, damaged), spares[i].Plan.Steps)
					}
				}
				spares = spares[len(class.Faults):]
			}
			require.Empty(t, spares)
			require.ElementsMatch(t, all, seen)
		})
	}
}

func TestListedRoutesBreakSymmetry(t *testing.T) {
	spec := problemtest.Build(t, problem.Request{Network: "ring:4", Collective: "alltoall", Ranks: []string{"0,2"}}).Spec()
	spec.Model.Routes = [][]int32{{0, 1, 2}, {2, 1, 0}}
	p, err := problem.New(spec)
	require.NoError(t, err)
	for _, s := range symmetries(p) {
		require.EqualValues(t, 1, s[1])
	}
}

func TestSparesOfAnAllreduceAreValid(t *testing.T) {
	p := problemtest.Build(t, problem.Request{Network: "torus:3x3", Collective: "allreduce"})
	survey, err := NewSurvey(t.Context(), p, Nodes(p), Options{Search: search.Options{Seed: 1, Generations: 2}})
	require.NoError(t, err)
	spares, err := survey.Spares(t.Context())
	require.NoError(t, err)
	require.Len(t, spares, 9)
	for _, spare := range spares {
		_, err := problem.Of(spare.Plan)
		require.NoError(t, err)
		require.Equal(t, []int{spare.A}, spare.Plan.Network.Failed)
	}
}

func TestRepairKeepsMostOfAPlanAndStaysNearTheBound(t *testing.T) {
	options := search.Options{Seed: 1, Islands: 1, Generations: 200}
	for _, collective := range []string{"allgather", "alltoall"} {
		p := problemtest.Build(t, problem.Request{Network: "mesh:8x8", Collective: collective})
		intact, err := search.Run(t.Context(), p, options)
		require.NoError(t, err)
		for _, fault := range []Fault{{0, 1}, {27, 28}} {
			damaged, err := fault.Apply(p)
			require.NoError(t, err)
			mended, err := search.Repair(t.Context(), damaged, intact, options)
			require.NoError(t, err)
			require.NoError(t, damaged.Check(mended.Steps))
			change := Compare(intact, mended)
			require.GreaterOrEqual(t, 4*change.Kept, 3*change.Before(), "%s without %v", collective, fault)
			require.LessOrEqual(t, 100*len(mended.Steps), 105*mended.Bound.Steps, "%s without %v", collective, fault)
		}
	}
}

func TestARepairWithNoTimeStillKeepsThePlan(t *testing.T) {
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for _, request := range []problem.Request{{}, {Ports: 1, HalfDuplex: true}, {Switching: schedule.StoreForward}} {
		request.Network, request.Collective = "torus:6x5", "alltoall"
		p := problemtest.Build(t, request)
		intact, err := search.Run(t.Context(), p, search.Options{Islands: 1, Generations: 20})
		require.NoError(t, err)
		for _, fault := range []Fault{{0, 1}, Nodes(p)[7]} {
			damaged, err := fault.Apply(p)
			require.NoError(t, err)
			mended, err := search.Repair(over, damaged, intact, search.Options{})
			require.NoError(t, err)
			require.NoError(t, damaged.Check(mended.Steps))
			change := Compare(intact, mended)
			require.GreaterOrEqual(t, 4*change.Kept, 3*change.Before(), "%+v without %v", request, fault)
		}
	}
}

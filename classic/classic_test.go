package classic

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

type request = problem.Request

func named(t *testing.T, p *problem.Problem, name string) Algorithm {
	t.Helper()
	for _, a := range For(p) {
		if a.Name == name {
			return a
		}
	}
	t.Fatalf("no algorithm %q for %s on %s", name, p.Pattern.Kind, p.Net.Name)
	return Algorithm{}
}

func requireAllDeliver(t *testing.T, r request) {
	t.Helper()
	p := problemtest.Build(t, r)
	require.NotEmpty(t, For(p))
	for _, a := range For(p) {
		for _, pieces := range []int{1, 7} {
			s, err := a.Generate(p, pieces)
			require.NoError(t, err, "%s, %+v", a.Name, r)
			require.NoError(t, s.Check(), "%s, %+v", a.Name, r)
			if g := newGroup(p, pieces); isComplete(g) {
				require.Len(t, s.Steps, a.build(g).rounds, "Plans skips by this count: %s, %+v", a.Name, r)
			}
		}
	}
}

func TestEveryAlgorithmDelivers(t *testing.T) {
	networks := []string{"hypercube:1", "hypercube:2", "hypercube:3", "hypercube:5", "mesh:3x4", "torus:4x4", "spidergon:10"}
	for n := 3; n <= 13; n++ {
		networks = append(networks, fmt.Sprint("ring:", n))
	}
	for _, network := range networks {
		for _, kind := range schedule.Kinds {
			r := request{Network: network, Collective: string(kind)}
			if kind == schedule.Traffic {
				r.Demands = []schedule.Demand{{Src: 0, Dst: 1, Count: 3}, {Src: 1, Dst: 0, Count: 1}}
			}
			requireAllDeliver(t, r)
			if kind.Rooted() {
				r.Root = "1"
				requireAllDeliver(t, r)
			}
		}
	}
}

func TestAlgorithmsDeliverOnSubsetsAndFaults(t *testing.T) {
	some, others := []string{"1,6,7,12"}, []string{"0,6,9"}
	for _, r := range []request{
		{Collective: "broadcast", Root: "5", Receivers: some},
		{Collective: "scatter", Root: "6", Receivers: some},
		{Collective: "gather", Root: "15", Senders: some},
		{Collective: "allgather", Senders: some, Receivers: others},
		{Collective: "allgather", Senders: some},
		{Collective: "alltoall", Senders: some, Receivers: others},
		{Collective: "alltoall", Receivers: others, Chunks: 3},
		{Collective: "allreduce", Ranks: []string{"9,3,14,2,0"}},
		{Collective: "alltoall", FailLinks: []string{"5:6"}, FailNodes: []string{"10"}},
		{Collective: "broadcast", Concentration: 2},
	} {
		r.Network = "mesh:4x4"
		requireAllDeliver(t, r)
	}
}

func TestCheckRefusesALostTransfer(t *testing.T) {
	p := problemtest.Build(t, request{Network: "ring:6", Collective: "alltoall"})
	s, err := named(t, p, "Bruck").Generate(p, 1)
	require.NoError(t, err)
	s.Steps[0] = s.Steps[0][1:]
	require.ErrorContains(t, s.Check(), "rank")
}

func TestTextbookStepCounts(t *testing.T) {
	for _, c := range []struct {
		request
		algorithm string
		steps     int // 0 if it is not a valid plan
	}{
		{request{Network: "hypercube:6", Collective: "broadcast", Root: "21", Ports: 1, Routing: "dor"}, "binomial tree", 6},
		{request{Network: "hypercube:6", Collective: "broadcast", Root: "21", Routing: "dor"}, "all-port double tree", 3},
		{request{Network: "hypercube:10", Collective: "broadcast", Routing: "dor"}, "all-port subcubes", 5},
		{request{Network: "hypercube:3", Collective: "reduce"}, "binomial tree", 3},
		{request{Network: "hypercube:4", Collective: "broadcast", Chunks: 12}, "edge-disjoint binomial trees", 3 + 4},
		{request{Network: "mesh:7x5", Collective: "broadcast", Root: "17", Ports: 1, Routing: "dor"}, "e-cube multicast", 6},
		{request{Network: "hypercube:5", Collective: "broadcast", Root: "9", Receivers: []string{"1,2,7,12,20,30,31"}, Routing: "dor"}, "e-cube multicast", 3},
		{request{Network: "mesh:4x4", Collective: "scatter", Ports: 1, Chunks: 2}, "e-cube unicast", 30},
		{request{Network: "mesh:4x4", Collective: "scatter"}, "binomial tree", 0},
		{request{Network: "ring:9", Collective: "allgather", Ports: 1}, "ring", 8},
		{request{Network: "ring:9", Collective: "allgather"}, "bidirectional ring", 4},
		{request{Network: "ring:9", Collective: "allgather", HalfDuplex: true}, "bidirectional ring", 0},
		{request{Network: "mesh:4x4", Collective: "allgather"}, "bidirectional ring", 0},
		{request{Network: "mesh:4x4", Collective: "allgather", MaxHops: 1}, "embedded ring", 8},
		{request{Network: "mesh:4x3x3", Collective: "allgather", MaxHops: 1}, "embedded ring", 18},
		{request{Network: "mesh:3x3x2", Collective: "allreduce", Chunks: 18, MaxHops: 1}, "embedded ring", 18},
		{request{Network: "hypercube:5", Collective: "reduce-scatter", MaxHops: 1}, "embedded ring", 16},
		{request{Network: "ring:5", Collective: "allreduce", Chunks: 10}, "ring", 16},
		{request{Network: "ring:5", Collective: "allreduce"}, "ring", 0},
		{request{Network: "hypercube:4", Collective: "allreduce", Ports: 1}, "recursive doubling", 4},
		{request{Network: "hypercube:5", Collective: "alltoall", Ports: 1, Routing: "dor"}, "pairwise exchange", 31},
		{request{Network: "mesh:4x4", Collective: "alltoall"}, "pairwise exchange", 0},
		{request{Network: "ring:3", Collective: "alltoall"}, Unscheduled, 1},
		{request{Network: "ring:3", Collective: "alltoall", Switching: "tdm"}, "shift exchange", 2},
		{request{Network: "hypercube:3", Collective: "alltoall", Switching: "store-forward"}, "pairwise exchange", 0},
	} {
		p := problemtest.Build(t, c.request)
		steps, ok := newGroup(p, p.Pattern.Chunks).plan(named(t, p, c.algorithm), NewRouter(p.Machine), math.MaxInt)
		require.Equal(t, c.steps > 0, ok, "%+v", c)
		if ok {
			require.Len(t, steps, c.steps, "%+v", c)
		}
	}
}

func TestBalancedTreeKeepsEveryPortBusy(t *testing.T) {
	for d := 1; d <= 12; d++ {
		for _, collective := range []string{"scatter", "gather"} {
			p := problemtest.Build(t, request{Network: fmt.Sprint("hypercube:", d), Collective: collective, Root: "1", Switching: "store-forward"})
			steps, ok := newGroup(p, 1).plan(named(t, p, "balanced tree"), NewRouter(p.Machine), math.MaxInt)
			require.True(t, ok, "dimension %d", d)
			require.Len(t, steps, (1<<d-1+d-1)/d)
		}
	}
}

func TestPlansAreValidAndShortEnough(t *testing.T) {
	for _, r := range []request{
		{Network: "hypercube:4", Collective: "broadcast"},
		{Network: "hypercube:4", Collective: "alltoall", Senders: []string{"0-3"}, Receivers: []string{"0-2"}},
		{Network: "ring:7", Collective: "traffic", Demands: []schedule.Demand{{Src: 0, Dst: 3, Count: 1}, {Src: 1, Dst: 2, Count: 1}}, Chunks: 2},
	} {
		p := problemtest.Build(t, r)
		all := Plans(p, math.MaxInt)
		require.NotEmpty(t, all)
		for limit := range 17 {
			var want [][]schedule.Step
			for _, steps := range all {
				require.NoError(t, p.Check(steps))
				if len(steps) < limit {
					want = append(want, steps)
				}
			}
			require.Equal(t, want, Plans(p, limit), "fewer than %d", limit)
		}
	}
}

func TestPackedTransfersAreLongerPackets(t *testing.T) {
	p := problemtest.Build(t, request{Network: "hypercube:3", Collective: "allgather"})
	s, err := named(t, p, "recursive doubling").Generate(p, 1)
	require.NoError(t, err)
	var flits []int64
	for _, step := range s.Packets(40, flit.Default()) {
		flits = append(flits, step[0].Flits)
	}
	require.Equal(t, []int64{3, 5, 10}, flits)
}

func TestRouter(t *testing.T) {
	route := func(r request, from, to int) []int32 {
		r.Collective = "broadcast"
		return NewRouter(problemtest.Build(t, r).Machine).Between(from, to)
	}
	require.Equal(t, []int32{0, 1, 2, 5, 8}, route(request{Network: "mesh:3x3"}, 0, 8))
	require.Equal(t, []int32{0, 1, 2}, route(request{Network: "ring:4"}, 0, 2))
	require.Equal(t, []int32{1, 0, 3}, route(request{Network: "ring:4"}, 1, 3))
	require.Equal(t, []int32{0, 3, 4, 1}, route(request{Network: "mesh:3x3", FailLinks: []string{"0:1"}}, 0, 1))

	large := problemtest.Build(t, request{Network: "spidergon:5000", Collective: "broadcast"})
	routes, distance := NewRouter(large.Machine), large.Net.DistancesFrom(7)
	for _, to := range []int{2400, 9, 4999, 1300} {
		require.Len(t, routes.Between(7, to), int(distance[to])+1)
	}
}

// The search asks for plans shorter than its first, which is near the bound.
func BenchmarkPlans(b *testing.B) {
	for _, c := range []struct {
		network, collective string
		fewerThan           int
	}{{"mesh:32x32", "alltoall", 9000}, {"hypercube:10", "alltoall", 600}, {"mesh:32x32", "allgather", 520}, {"mesh:256x256", "broadcast", 12}} {
		b.Run(c.network+"/"+c.collective, func(b *testing.B) {
			p := problemtest.Build(b, request{Network: c.network, Collective: c.collective})
			for b.Loop() {
				Plans(p, c.fewerThan)
			}
		})
	}
}

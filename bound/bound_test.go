package bound_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

type request = problem.Request

func ExampleQuick() {
	p, _ := problem.Request{Network: "mesh:8x8", Collective: "alltoall"}.Build()
	b := bound.Quick(p)
	fmt.Println(b.Steps, "steps:", b.Reason)
	fmt.Println(bound.Verify(p, b))
	// Output:
	// 128 steps: 1024 messages must leave the 32 nodes with x from 0 to 3 over 8 channels
	// <nil>
}

func TestKnownBounds(t *testing.T) {
	const minimal, hopByHop, tdm = schedule.Minimal, schedule.StoreForward, schedule.TDM
	flits := 3
	for _, c := range []struct {
		request
		steps    int
		argument schedule.Argument
	}{
		{request{Network: "mesh:8x8", Collective: "broadcast"}, 4, schedule.ByGrowth},
		{request{Network: "complete:16", Collective: "broadcast", Ports: 1, Chunks: 5}, 8, schedule.ByGrowth},
		{request{Network: "torus:5x5", Collective: "reduce"}, 2, schedule.ByGrowth},
		{request{Network: "ring:9", Collective: "barrier", Ports: 1}, 4, schedule.ByGrowth},
		{request{Network: "ring:9", Collective: "scan", Ports: 1}, 4, schedule.ByGrowth},
		{request{Network: "ring:9", Collective: "allreduce", Ports: 1}, 5, schedule.ByParity},
		{request{Network: "hypercube:4", Collective: "allreduce", Chunks: 16}, 8, schedule.ByPartition},
		{request{Network: "ring:8", Collective: "allgather", HalfDuplex: true}, 7, schedule.ByPartition},
		{request{Network: "clos:4,2,4", Collective: "allgather"}, 30, schedule.ByPrices},
		{request{Network: "torus:8x8", Collective: "reduce-scatter"}, 16, schedule.ByCut},
		{request{Network: "ring:16", Collective: "broadcast", MaxHops: 2}, 4, schedule.ByCut},
		{request{Network: "mesh:4x4", Collective: "scatter", Root: "1"}, 5, schedule.ByCut},
		{request{Network: "mesh:4x4", Collective: "scatter", Root: "1", Routing: minimal}, 6, schedule.ByPrices},
		{request{Network: "mesh:4x4", Collective: "scatter", Routing: schedule.DimensionOrder}, 12, schedule.ByPrices},
		{request{Network: "mesh:4x4", Collective: "scatter", Routing: schedule.DimensionOrder, Switching: hopByHop}, 8, schedule.ByCut},
		{request{Network: "kautz:3,3", Collective: "alltoall", Routing: minimal}, 34, schedule.ByPrices},
		{request{Network: "kautz:3,3", Collective: "alltoall"}, 32, schedule.ByPrices},
		{request{Network: "levi", Collective: "alltoall"}, 28, schedule.ByPrices},
		{request{Network: "dgx1", Collective: "allgather", Switching: hopByHop}, 2, schedule.ByCut},
		{request{Network: "dgx1", Collective: "alltoall", Chunks: 3, Switching: hopByHop}, 8, schedule.ByCut},
		{request{Network: "dgx1", Collective: "broadcast", Chunks: 12, Switching: hopByHop}, 4, schedule.ByGrowth},
		{request{Network: "torus:4x4", Collective: "alltoall", Switching: tdm, Flits: &flits}, 45, schedule.ByCut},
		{request{Network: "torus:4x4", Collective: "alltoall", Switching: tdm, Drain: true}, 17, schedule.ByDrain},
		{request{Network: "mesh:6x6", Collective: "alltoall", Switching: tdm, Drain: true}, 55, schedule.ByPrices},
		{request{Network: "ring:4", Collective: "allreduce", Ranks: []string{"2"}}, 0, ""},
	} {
		b := prove(t, problemtest.Build(t, c.request))
		assert.Equal(t, c.steps, b.Steps, "%s %s: %s", c.Network, c.Collective, b.Reason)
		assert.Equal(t, c.argument, b.Proof.Argument, "%s %s: %s", c.Network, c.Collective, b.Reason)
	}
}

func TestThinLinksBetweenBoxesLimitAnAllreduce(t *testing.T) {
	net := schedule.Network{Nodes: 8}
	for node := range net.Nodes {
		// Fat links make four boxes of two ranks, and thin ones join them in a ring.
		next, capacity := (node+1)%net.Nodes, []int{8, 1}[node%2]
		net.Channels = append(net.Channels,
			schedule.Channel{From: node, To: next, Capacity: capacity},
			schedule.Channel{From: next, To: node, Capacity: capacity})
	}
	p, err := problem.New(schedule.Spec{Network: net, Collective: schedule.Collective{Kind: schedule.Allreduce, Chunks: 40}})
	require.NoError(t, err)
	b := prove(t, p)
	assert.Equal(t, 30, b.Steps)
	assert.Equal(t, "240 transfers must pass between 4 groups of nodes, and there is room for 8 a step", b.Reason)
}

func TestDamagedBoundsAreRefused(t *testing.T) {
	cut := request{Network: "mesh:4x4", Collective: "alltoall"}
	prices := request{Network: "petersen", Collective: "alltoall", Chunks: 3}
	groups := request{Network: "ring:8", Collective: "alltoall", HalfDuplex: true}
	for want, c := range map[string]struct {
		request
		damage func(*schedule.Bound)
	}{
		"given as 17, but its proof shows 16": {cut, func(b *schedule.Bound) { b.Steps++ }},
		"given as -1":                         {cut, func(b *schedule.Bound) { b.Steps = -1 }},
		"reason does not match":               {cut, func(b *schedule.Bound) { b.Reason = "it is obvious" }},
		"has no proof":                        {cut, func(b *schedule.Bound) { b.Proof = schedule.Proof{} }},
		`unknown argument "magic"`:            {cut, func(b *schedule.Bound) { b.Proof.Argument = "magic" }},
		"node 99 is not in the network":       {cut, func(b *schedule.Bound) { b.Proof.Nodes[0] = 99 }},
		"out of order":                        {cut, func(b *schedule.Bound) { b.Proof.Nodes[1] = b.Proof.Nodes[0] }},
		"the cut has no nodes":                {cut, func(b *schedule.Bound) { b.Proof.Nodes = nil }},
		"its proof shows 11":                  {cut, func(b *schedule.Bound) { b.Proof.Nodes = b.Proof.Nodes[1:] }},
		"does not apply to alltoall":          {cut, func(b *schedule.Bound) { b.Proof.Argument = schedule.ByGrowth }},
		"needs a TDM period":                  {cut, func(b *schedule.Bound) { b.Proof.Argument = schedule.ByDrain }},
		"odd number of one-port ranks":        {cut, func(b *schedule.Bound) { b.Proof.Argument = schedule.ByParity }},
		"29 prices for 30":                    {prices, func(b *schedule.Bound) { b.Proof.Prices = b.Proof.Prices[1:] }},
		"a price must be from 0":              {prices, func(b *schedule.Bound) { b.Proof.Prices[3] = -1 }},
		"must be from 0 to 524288":            {prices, func(b *schedule.Bound) { b.Proof.Prices[3] = math.MaxInt32 }},
		"has a price":                         {prices, func(b *schedule.Bound) { clear(b.Proof.Prices) }},
		"some rank is in no group":            {groups, func(b *schedule.Bound) { b.Proof.Groups = b.Proof.Groups[1:] }},
		"in a group twice":                    {groups, func(b *schedule.Bound) { b.Proof.Groups[1] = b.Proof.Groups[0] }},
		"group 2 has no rank":                 {groups, func(b *schedule.Bound) { b.Proof.Groups = append(b.Proof.Groups, nil) }},
	} {
		p := problemtest.Build(t, c.request)
		b := prove(t, p)
		c.damage(&b)
		assert.ErrorContains(t, bound.Verify(p, b), want)
		assert.NotPanics(t, func() { bound.Channels(p, b) })
	}
}

func TestChannelsAreTheBottleneck(t *testing.T) {
	names := func(r request) (channels []string) {
		p := problemtest.Build(t, r)
		for _, channel := range bound.Channels(p, prove(t, p)) {
			channels = append(channels, p.Net.ChannelName(channel))
		}
		return channels
	}
	assert.Equal(t, []string{"1->2", "5->6"}, names(request{Network: "mesh:4x2", Collective: "alltoall"}))
	assert.Equal(t, []string{"0->1"}, names(request{Network: "mesh:4x4", Collective: "scatter", Routing: schedule.DimensionOrder}))
	assert.Empty(t, names(request{Network: "ring:8", Collective: "allgather", HalfDuplex: true}))
}

var irregular = request{Network: "debruijn:2,5", Collective: "alltoall", Chunks: 5}

func TestSlicingDoesNotChangeTheOutcome(t *testing.T) {
	p := problemtest.Build(t, irregular)
	whole, sliced := bound.NewProver(p), bound.NewProver(p)
	whole.Improve(t.Context(), 1_000_000)
	for range 1000 {
		sliced.Improve(t.Context(), 1000)
	}
	require.False(t, whole.Done())
	assert.Equal(t, whole.Bound(), sliced.Bound())
	assert.Equal(t, whole.Prices(), sliced.Prices())
	assert.EqualValues(t, bound.FullPrice, slices.Max(whole.Prices()))
}

func TestImproveStopsWithItsContext(t *testing.T) {
	p := problemtest.Build(t, irregular)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	prover := bound.NewProver(p)
	prover.Improve(ctx, math.MaxInt)
	assert.False(t, prover.Done())
	assert.Equal(t, bound.Quick(p), prover.Bound())
	assert.Greater(t, prove(t, p).Steps, prover.Bound().Steps)
}

func BenchmarkQuick(b *testing.B) {
	for _, r := range []request{
		{Network: "mesh:8x8", Collective: "alltoall"},
		{Network: "torus:32x32", Collective: "alltoall"},
		{Network: "mesh:256x256", Collective: "broadcast"},
		{Network: "hypercube:16", Collective: "broadcast"},
	} {
		b.Run(r.Network+"/"+r.Collective, func(b *testing.B) {
			p := problemtest.Build(b, r)
			for b.Loop() {
				bound.Quick(p)
			}
		})
	}
}

func BenchmarkProver(b *testing.B) {
	for _, r := range []request{
		{Network: "mesh:8x8", Collective: "alltoall"},
		{Network: "debruijn:2,7", Collective: "alltoall"},
		{Network: "kautz:3,4", Collective: "alltoall"},
		{Network: "torus:16x16", Collective: "allgather"},
	} {
		b.Run(r.Network+"/"+r.Collective, func(b *testing.B) {
			p := problemtest.Build(b, r)
			for b.Loop() {
				bound.NewProver(p).Improve(b.Context(), math.MaxInt)
			}
		})
	}
}

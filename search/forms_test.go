package search_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/topology"
)

// formFor searches briefly, and checks the plan and its bound.
func formFor(t *testing.T, ctx context.Context, request problem.Request, generations int) (*problem.Problem, *schedule.Plan) {
	t.Helper()
	p, err := request.Build()
	require.NoError(t, err)
	plan, err := search.Run(ctx, p, search.Options{Islands: 1, Generations: generations})
	require.NoError(t, err, "%+v", request)
	require.NoError(t, p.Check(plan.Steps))
	require.NoError(t, bound.Verify(p, plan.Bound))
	return p, plan
}

func TestFormsOnEveryFamilyAndModel(t *testing.T) {
	const relayed = schedule.StoreForward
	models := []problem.Request{
		{}, {Ports: 1, Chunks: 3}, {HalfDuplex: true, Routing: schedule.Minimal, Ports: 2},
		{Switching: relayed, Chunks: 2}, {Switching: relayed, HalfDuplex: true, Ports: 1}, {Routing: schedule.DimensionOrder}, {MaxHops: 1},
	}
	for _, family := range topology.Families() {
		net, err := topology.Generate(family.Example)
		require.NoError(t, err)
		for _, request := range models {
			if request.Routing == schedule.DimensionOrder && net.Grid == nil || request.MaxHops > 0 && len(net.Switches) > 0 {
				continue
			}
			// Without a cycle, ranks on half-duplex links cannot trade buffers.
			stuck := request.Switching == relayed && request.HalfDuplex && len(net.Channels) == 2*net.Nodes-2
			for _, request.Collective = range []string{"allreduce", "scan", "barrier"} {
				if request.Network = family.Example; request.Collective == "barrier" {
					request.Chunks = 1
				}
				if !stuck || request.Collective != "scan" {
					t.Run(fmt.Sprint(family.Example, " ", request.Collective), func(t *testing.T) { formFor(t, t.Context(), request, 1) })
				}
			}
		}
	}
}

func TestFormsReach(t *testing.T) {
	const relayed = schedule.StoreForward
	for _, c := range []struct {
		problem.Request
		steps int
	}{
		{problem.Request{Network: "hypercube:4", Collective: "allreduce", Ports: 1}, 4},
		{problem.Request{Network: "hypercube:4", Collective: "allreduce", Chunks: 16}, 8},
		{problem.Request{Network: "dgx1", Collective: "allreduce", Chunks: 48, Switching: relayed}, 14},
		{problem.Request{Network: "ring:8", Collective: "allreduce", Chunks: 11}, 10},
		// A leaf has one link, so without overlap the two halves would take about 50 steps each.
		{problem.Request{Network: "tree:15", Collective: "allreduce", Chunks: 50}, 65},
		{problem.Request{Network: "complete:7", Collective: "barrier", Ports: 1}, 3},
		{problem.Request{Network: "hypercube:4", Collective: "scan", Switching: relayed}, 10},
	} {
		_, plan := formFor(t, t.Context(), c.Request, 10)
		assert.LessOrEqual(t, len(plan.Steps), c.steps, "%+v", c.Request)
	}
}

func TestFormsNeedEveryCombination(t *testing.T) {
	for _, text := range []string{"mesh:3x3 allreduce", "petersen allreduce", "hypercube:3 scan", "tree:7 scan"} {
		for _, switching := range []schedule.Switching{schedule.Wormhole, schedule.StoreForward} {
			network, collective, _ := strings.Cut(text, " ")
			p, plan := formFor(t, t.Context(), problem.Request{Network: network, Collective: collective, Chunks: 2, Switching: switching}, 2)
			for s, step := range plan.Steps {
				for i, transfer := range step {
					without := slices.Clone(plan.Steps)
					without[s] = slices.Delete(slices.Clone(step), i, i+1)
					_, err := p.Pattern.Check(without, true)
					assert.True(t, err != nil || transfer.Op == schedule.Copy, "%s: %v is of no use", text, transfer)
				}
			}
		}
	}
}

func TestFormsLeaveAPlanWithoutAnyTime(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, request := range []problem.Request{
		{Network: "mesh:12x12", Collective: "allreduce", Chunks: 7},
		{Network: "mesh:12x12", Collective: "barrier"},
		{Network: "mesh:12x12", Collective: "scan", Chunks: 7},
		{Network: "mesh:12x12", Collective: "scan", Chunks: 2, Switching: schedule.StoreForward},
	} {
		formFor(t, ctx, request, 0)
	}
}

func TestScanPipelinesManyChunks(t *testing.T) {
	_, one := formFor(t, t.Context(), problem.Request{Network: "mesh:8x8", Collective: "scan"}, 1)
	_, many := formFor(t, t.Context(), problem.Request{Network: "mesh:8x8", Collective: "scan", Chunks: 200}, 1)
	assert.Less(t, len(many.Steps), 200*len(one.Steps)/2)
}

func TestScanSaysWhenItFindsNoWay(t *testing.T) {
	p, err := problem.Request{Network: "tree:7", Collective: "scan", Switching: schedule.StoreForward, HalfDuplex: true}.Build()
	require.NoError(t, err)
	_, err = search.Run(t.Context(), p, search.Options{Generations: 1})
	assert.ErrorContains(t, err, "cannot trade buffers")
}

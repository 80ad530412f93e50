package tune

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
)

func run(t *testing.T, ctx context.Context, request problem.Request, machine *cost.Profile, chunks ...int) *Result {
	p, err := request.Build()
	require.NoError(t, err)
	result, err := Run(ctx, p, machine, Options{Chunks: chunks, Search: search.Options{Generations: 12, Islands: 1}})
	require.NoError(t, err)
	return result
}

func TestTheWinnerIsNeverFarFromTheBest(t *testing.T) {
	machine := cost.Typical()
	r := run(t, t.Context(), problem.Request{Network: "ring:8", Collective: "broadcast"}, machine, 1, 2, 4, 16)
	require.Equal(t, "broadcast/1", r.Winners[0].String())
	require.Greater(t, len(r.Winners), 2)
	for size := int64(8); size <= 16<<20; size += size/7 + 1 {
		require.LessOrEqual(t, r.Pick(size).Time(machine, size), 1.03*r.Best(machine, size).Time(machine, size))
	}
	for i, w := range r.Winners[1:] {
		require.InEpsilon(t, r.Winners[i].Time(machine, w.From), w.Time(machine, w.From), 0.02, "the winner changes where two break even")
	}
}

func TestAShortMessageCrossesASlowLinkOnce(t *testing.T) {
	const delay = 5000
	machine := cost.Typical()
	machine.Classes = []cost.Class{{Name: "wan", Between: []string{"0-7", "8-15"}, Hop: delay, Byte: 0.01}}
	for _, request := range []problem.Request{
		{Network: "mesh:16", Collective: "broadcast", Root: "2"},
		{Network: "mesh:16", Collective: "reduce", Root: "13", Routing: "dor"},
		{Network: "ring:16", Collective: "allreduce", Ports: 1},
	} {
		r := run(t, t.Context(), request, machine, 1, 2)
		require.InDelta(t, delay, r.Pick(8).Time(machine, 8), 20, request.Collective)
		require.Greater(t, r.Plain().Time(machine, 8), 2.0*delay, "the shortest %s crosses more often", request.Collective)
		_, err := r.Set()
		require.NoError(t, err)
	}
}

func TestTheRuntimeRunsEveryWinner(t *testing.T) {
	// In one chunk, long vectors need the composed form.
	r := run(t, t.Context(), problem.Request{Network: "ring:5", Collective: "allreduce"}, cost.Typical(), 1)
	require.Equal(t, "reduce-scatter/1 + allgather/1", r.Pick(16<<20).String())
	set, err := r.Set()
	require.NoError(t, err)
	require.NoError(t, collective.Run(t.Context(), set, func(c *collective.Comm) error {
		for _, w := range r.Winners {
			meter, vector := collective.NewMeter(c), slices.Repeat([]byte{byte(c.Rank())}, int(w.From))
			if err := collective.Allreduce(c, vector, vector, collective.Sum[byte]()); err != nil {
				return err
			}
			seen, err := meter.Stop()
			if err != nil {
				return err
			}
			if slices.Min(vector) != 10 || slices.Max(vector) != 10 || seen != nil && seen.Ranks[0].Exchanges[0].Kind != w.Form[0] {
				t.Errorf("%v was not run, or not rightly, on %d bytes", w, w.From)
			}
		}
		return nil
	}))
}

func TestAMulticastHasOneForm(t *testing.T) {
	r := run(t, t.Context(), problem.Request{Network: "ring:6", Collective: "broadcast", Receivers: []string{"2,3"}}, cost.Typical(), 1, 2)
	require.Len(t, r.Forms, 1)
}

func TestAnInterruptedRunStillHasAWinner(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := run(t, ctx, problem.Request{Network: "ring:6", Collective: "allgather"}, cost.Typical())
	require.Equal(t, "allgather/1", r.Pick(1<<20).String())
}

package classic_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
)

func TestTheSearchIsNeverWorseThanAValidAlgorithm(t *testing.T) {
	for _, r := range []problem.Request{
		{Network: "hypercube:5", Collective: "alltoall", Ports: 1, Routing: "dor"},
		{Network: "hypercube:6", Collective: "broadcast", Routing: "dor"},
		{Network: "hypercube:5", Collective: "reduce", Chunks: 10},
		{Network: "hypercube:5", Collective: "gather", Switching: "store-forward"},
		{Network: "mesh:6x6", Collective: "allgather", Ports: 1},
		{Network: "mesh:4x4", Collective: "allreduce", Chunks: 16},
		{Network: "mesh:4x4", Collective: "reduce-scatter", Ports: 1},
		{Network: "ring:11", Collective: "scan", Chunks: 8, Ports: 1},
		{Network: "complete:11", Collective: "barrier", Ports: 1},
		{Network: "complete:9", Collective: "alltoall", Switching: "tdm"},
	} {
		p, err := r.Build()
		require.NoError(t, err)
		require.NotEmpty(t, classic.Plans(p, math.MaxInt), "%s on %s", r.Collective, r.Network)
		plan, err := search.Run(t.Context(), p, search.Options{Generations: 1, Islands: 1})
		require.NoError(t, err)
		require.Zero(t, len(classic.Plans(p, len(plan.Steps))), "%s on %s", r.Collective, r.Network)
	}
}

package bound

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
)

// The largest problems keep no routes, and must still come close.
func TestFlowWithoutRoutes(t *testing.T) {
	p, err := problem.Request{Network: "debruijn:2,5", Collective: "alltoall", Chunks: 10}.Build()
	require.NoError(t, err)
	exact, forgetful := NewProver(p), NewProver(p)
	forgetful.flow = newFlow(forgetful.check, forgetful.hubs)
	forgetful.flow.shares = nil
	exact.Improve(t.Context(), math.MaxInt)
	forgetful.Improve(t.Context(), math.MaxInt)
	require.NoError(t, Verify(p, forgetful.Bound()))
	require.Greater(t, forgetful.Bound().Steps, Quick(p).Steps)
	require.InEpsilon(t, exact.Bound().Steps, forgetful.Bound().Steps, 0.02)
}

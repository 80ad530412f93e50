package rivals

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

func TestRivalsReturnValidPlans(t *testing.T) {
	p, err := problem.Request{Network: "mesh:3x3", Collective: "alltoall"}.Build()
	require.NoError(t, err)
	for _, rival := range []func(context.Context, *problem.Problem, int64, time.Duration) ([]schedule.Step, error){LongSearch, Restarts, TextbookGA} {
		steps, err := rival(t.Context(), p, 1, 100*time.Millisecond)
		require.NoError(t, err)
		require.NoError(t, p.Check(steps))
	}
}

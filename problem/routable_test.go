package problem_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

func TestRoutingRulesMustLeaveARoute(t *testing.T) {
	type request = problem.Request
	round := filepath.Join(t.TempDir(), "routes.txt")
	require.NoError(t, os.WriteFile(round, []byte("0 1\n1 2\n2 0\n"), 0o600))
	const dor, relayed = schedule.DimensionOrder, schedule.StoreForward
	for _, c := range []struct {
		request
		refusal string
	}{
		{request{Network: "ring:8", Collective: "alltoall", MaxHops: 2}, `from node "0" to "3": they are 3 hops apart, and the limit is 2`},
		{request{Network: "ring:8", Collective: "gather", MaxHops: 3}, `from node "4" to "0"`},
		{request{Network: "ring:8", Collective: "scatter", MaxHops: 3, Routing: dor}, "4 hops apart"},
		{request{Network: "ring:8", Collective: "alltoall", MaxHops: 4}, ""},
		{request{Network: "ring:8", Collective: "allgather", MaxHops: 1}, ""},
		{request{Network: "ring:8", Collective: "alltoall", MaxHops: 2, Switching: relayed, Ranks: []string{"0,2,4,6"}}, ""},
		{request{Network: "ring:8", Collective: "alltoall", MaxHops: 2, Switching: relayed, Ranks: []string{"0,3,5"}}, "by way of other ranks"},
		{request{Network: "mesh:3x3", Collective: "alltoall", Routing: dor, FailLinks: []string{"0:1"}}, "a fault cuts"},
		{request{Network: "mesh:3x3", Collective: "scatter", Routing: dor, FailLinks: []string{"4:5"}}, ""},
		{request{Network: "ring:4", Collective: "traffic", Permutation: "pair:0,2", Routing: dor, FailLinks: []string{"0:1"}}, ""},
		{request{Network: "mesh:3x3", Collective: "alltoall", Routing: dor, Concentration: 2}, ""},
		{request{Network: "ring:3", Collective: "alltoall", Routes: round}, `from node "0" to "2": no working route is listed`},
		{request{Network: "ring:3", Collective: "alltoall", Routes: round, Switching: relayed}, ""},
	} {
		if _, err := c.Build(); c.refusal == "" {
			assert.NoError(t, err, "%+v", c.request)
		} else {
			assert.ErrorContains(t, err, c.refusal)
		}
	}
}

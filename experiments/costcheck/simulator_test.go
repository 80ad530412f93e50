package costcheck

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/cost/tune"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/wormhole/flit"
)

func TestModelAndTuneAgreeWithTheSimulator(t *testing.T) {
	slowRouters := flit.Config{Startup: 300, RouterDelay: 7, Buffer: 2, VirtualChannels: 1, FlitBytes: 6}
	for _, c := range []struct {
		request problem.Request
		router  flit.Config
	}{
		{problem.Request{Network: "mesh:3x3", Collective: "broadcast", Root: "1"}, flit.Default()},
		{problem.Request{Network: "ring:6", Collective: "allreduce", Ports: 1}, slowRouters},
		{problem.Request{Network: "hypercube:3", Collective: "allgather"}, flit.Default()},
	} {
		options := tune.Options{Chunks: []int{1, 2, 3, 8}, Search: search.Options{Generations: 2, Islands: 1}}
		tuning, err := Tune(t.Context(), c.request, c.router, options)
		require.NoError(t, err)
		assert.LessOrEqual(t, tuning.ModelError, 0.02, c.request.Collective)
		assert.LessOrEqual(t, tuning.Regret, 0.05, c.request.Collective)
		assert.Greater(t, tuning.Gain, 1.2, c.request.Collective)
	}
}

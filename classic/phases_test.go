package classic

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

func TestThePhasedAlltoallMeetsTheBound(t *testing.T) {
	for _, request := range []problem.Request{
		{Network: "torus:4x4"}, {Network: "torus:12x12"}, {Network: "torus:16x16"}, {Network: "torus:8x8", Chunks: 3},
		{Network: "torus:8x8", Ports: 1, Routing: schedule.DimensionOrder}, {Network: "torus:8x8", Ranks: []string{"40-63", "0-39"}},
		{Network: "mesh:4x4"}, {Network: "mesh:12x12", Ports: 1, Routing: schedule.DimensionOrder},
	} {
		request.Collective = "alltoall"
		p := problemtest.Build(t, request)
		steps, ok := phasedAlltoall(p, math.MaxInt)
		require.True(t, ok, "%+v", request)
		require.NoError(t, p.Check(steps))
		require.Len(t, steps, bound.NewProver(p).Bound().Steps, "%+v", request)
		_, ok = phasedAlltoall(p, len(steps))
		require.False(t, ok)
	}
}

func TestThePhasedAlltoallDeclinesWhatItCannotDo(t *testing.T) {
	for _, request := range []problem.Request{
		{Network: "torus:6x6"}, {Network: "mesh:8x4"}, {Network: "ring:8"}, {Network: "petersen"}, {Network: "oneway-torus:4x4"},
		{Network: "torus:4x4", Ports: 1}, {Network: "mesh:4x4", FailLinks: []string{"5:6"}}, {Network: "mesh:4x4", Ranks: []string{"0-7"}},
	} {
		request.Collective = "alltoall"
		_, ok := phasedAlltoall(problemtest.Build(t, request), math.MaxInt)
		require.False(t, ok, "%+v", request)
	}
}

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost/predict"
	"github.com/wormplan/wormplan/experiments/costcheck"
)

// TestMetered also supplies the runs for "go run ./experiments cost".
func TestMetered(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 0)), make([]point, 8*pointsPerRank)
	for i := range points {
		points[i] = point{random.NormFloat64(), random.NormFloat64()}
	}
	runs, err := costcheck.MeterExample(t.Context(), func(c *collective.Comm) error {
		mine, centres := make([]point, len(points)/c.Size()), make([]point, clusters)
		copy(centres, points)
		err := errors.Join(collective.Scatter(c, points, mine, 0), collective.Broadcast(c, centres, 0))
		return errors.Join(err, lloyd(mine, centres, func(tallies []tally) error {
			return collective.Allreduce(c, tallies, tallies, collective.Commutative(merge))
		}))
	})
	require.NoError(t, err)
	program, err := predict.FromRuns(predict.SPMD, predict.Partitioned, predict.Fastest(runs)[:2])
	require.NoError(t, err)
	require.Regexp(t, `1 × scatter of 250 KiB/ranks .* 20 × allreduce of 120 B`, fmt.Sprint(program.Exchanges))
}

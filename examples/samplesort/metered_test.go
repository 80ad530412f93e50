package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost/predict"
	"github.com/wormplan/wormplan/experiments/costcheck"
)

// TestMetered also supplies the runs for "go run ./experiments cost".
func TestMetered(t *testing.T) {
	keys := rand.New(rand.NewPCG(1, 0)).Perm(keyCount)
	runs, err := costcheck.MeterExample(t.Context(), func(c *collective.Comm) error {
		first, end := collective.Span(keyCount, c.Size(), c.Rank())
		_, _, err := sampleSort(c, slices.Clone(keys[first:end]))
		return err
	})
	require.NoError(t, err)
	program, err := predict.FromRuns(predict.SPMD, predict.Partitioned, predict.Fastest(runs)[:2])
	require.NoError(t, err)
	require.Regexp(t, `1 × alltoall of [\d.]+ .iB/ranks\^2`, fmt.Sprint(program.Exchanges))
}

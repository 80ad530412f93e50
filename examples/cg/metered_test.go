package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost/predict"
	"github.com/wormplan/wormplan/experiments/costcheck"
)

// TestMetered also supplies the runs for "go run ./experiments cost".
func TestMetered(t *testing.T) {
	runs, err := costcheck.MeterExample(t.Context(), func(c *collective.Comm) error {
		_, err := bandOf(c).solve()
		return err
	})
	require.NoError(t, err)
	program, err := predict.FromRuns(predict.SPMD, predict.Partitioned, predict.Fastest(runs)[:2])
	require.NoError(t, err)
	require.Regexp(t, `allreduce of 8 B.* send of 400 B`, fmt.Sprint(program.Exchanges))
}

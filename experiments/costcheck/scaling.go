// Package costcheck holds the cost calculus to measurements: the simulator's
// cycles, the runtime's times, and programs whose work is timed waits.
package costcheck

import (
	"context"
	"fmt"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/predict"
	"github.com/wormplan/wormplan/schedule"
)

// ScalingRanks are the rank counts of a [Scaling]. The first two are given to the model.
var ScalingRanks = []int{1, 2, 4, 8, 16, 32}

// A Scaling holds a program's times at each of ScalingRanks, in seconds.
type Scaling struct {
	Measured, Predicted []float64
}

// Error returns the signed error at ScalingRanks[i], as a fraction of the measured time.
func (s Scaling) Error(i int) float64 { return s.Predicted[i]/s.Measured[i] - 1 }

// Scale runs a program of timed waits several times at each rank count, and
// predicts the fastest of each from the runs at 1 and 2 ranks alone.
func Scale(ctx context.Context, pattern predict.Pattern, data predict.Data, machine *cost.Profile, repeats int) (s Scaling, err error) {
	var runs []*collective.Measurement
	for _, ranks := range ScalingRanks {
		var table collective.Set
		if pattern == predict.SPMD {
			if table, err = tablesFor(ctx, fmt.Sprint("complete:", ranks), 1, string(schedule.Allreduce)); err != nil {
				return s, err
			}
		}
		for range repeats {
			run, err := RunWaits(ctx, pattern, data, ranks, table)
			if err != nil {
				return s, err
			}
			runs = append(runs, run)
		}
	}
	program, err := predict.FromRuns(pattern, data, runs[:2*repeats])
	if err != nil {
		return s, err
	}
	for _, run := range predict.Fastest(runs) {
		s.Measured = append(s.Measured, run.Seconds)
		s.Predicted = append(s.Predicted, program.Estimate(machine, len(run.Ranks)).Seconds)
	}
	return s, nil
}

package costcheck

import (
	"context"
	"math"
	"slices"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/calibrate"
	"github.com/wormplan/wormplan/cost/tune"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// A Tuning holds a tuned collective to the simulator.
type Tuning struct {
	*tune.Result
	// Simulations is the number of runs of a plan at a size.
	Simulations int
	// ModelError is the model's largest error in any of them, as a fraction.
	ModelError float64
	// Regret is the largest fraction by which the picked candidate was slower
	// than the best, and Gain the largest factor by which it beat the untuned plan.
	Regret, Gain float64
}

// tuningSizes are the powers of two from 8 B to 16 MiB, a size between each two
// that fills no flit evenly, and both sides of every change of winner.
func tuningSizes(result *tune.Result) (sizes []int64) {
	for size := int64(8); size < 16<<20; size *= 2 {
		sizes = append(sizes, size, size*3/2+1)
	}
	for _, w := range result.Winners[1:] {
		sizes = append(sizes, w.From-1, w.From)
	}
	return append(sizes, 16<<20)
}

// Tune calibrates on the simulator, tunes a collective, and then simulates
// every candidate at every size.
func Tune(ctx context.Context, request problem.Request, router flit.Config, o tune.Options) (t Tuning, err error) {
	p, err := request.Build()
	if err != nil {
		return t, err
	}
	runs, err := calibrate.Simulate(ctx, router)
	if err != nil {
		return t, err
	}
	machine, err := calibrate.Fit(runs)
	if err != nil {
		return t, err
	}
	if t.Result, err = tune.Run(ctx, p, machine, o); err != nil {
		return t, err
	}
	type run struct {
		*tune.Part
		block int64
	}
	known := map[run]float64{}
	simulate := func(part *tune.Part, block int64) float64 {
		if key := (run{part, block}); known[key] == 0 && err == nil {
			var result *flit.Result
			if result, err = flit.RunPlan(ctx, p.Machine, part.Plan, block, router); err == nil {
				known[key] = float64(result.Cycles)
				t.ModelError = max(t.ModelError, math.Abs(machine.Time(part.Shape.Work(float64(block)))/known[key]-1))
			}
		}
		return known[run{part, block}]
	}
	// cycles takes the quickest of the given plans for each part of a form.
	cycles := func(form cost.Form, plans func(part int, kind schedule.Kind) []*tune.Part, size int64) (total float64) {
		for i, kind := range form {
			var times []float64
			for _, part := range plans(i, kind) {
				times = append(times, simulate(part, int64(form.Block(i, len(p.Pattern.Ranks), float64(size)))))
			}
			total += slices.Min(times)
		}
		return total
	}
	of := func(c tune.Candidate, size int64) float64 {
		return cycles(c.Form, func(part int, _ schedule.Kind) []*tune.Part { return c.Parts[part : part+1] }, size)
	}
	for _, size := range tuningSizes(t.Result) {
		picked := of(t.Pick(size).Candidate, size)
		for _, form := range t.Forms {
			best := cycles(form, func(_ int, kind schedule.Kind) []*tune.Part { return t.Parts[kind] }, size)
			t.Regret = max(t.Regret, picked/best-1)
		}
		t.Gain = max(t.Gain, of(t.Plain(), size)/picked)
	}
	t.Simulations = len(known)
	return t, err
}

package calibrate

import (
	"context"
	"fmt"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// Simulate times single messages of five sizes, over one to four hops, in the flit simulator.
func Simulate(ctx context.Context, router flit.Config) (Runs, error) {
	runs := Runs{Unit: cost.Cycles, Grain: int64(router.FlitBytes)}
	path := []int32{0}
	for hops := 1; hops <= 4; hops++ {
		path = append(path, int32(hops))
		p, err := problem.Request{
			Network: fmt.Sprint("mesh:", hops+1), Collective: string(schedule.Traffic),
			Demands: []schedule.Demand{{Src: 0, Dst: hops, Count: 1}},
		}.Build()
		if err != nil {
			return runs, err
		}
		plan := &schedule.Plan{Spec: p.Spec(), Steps: []schedule.Step{{{Message: schedule.Message{Target: int32(hops)}, Path: path}}}}
		shape, err := new(cost.Profile).Shape(plan)
		if err != nil {
			return runs, err
		}
		for _, flits := range []int64{1, 10, 100, 1000, 10_000} {
			bytes := flits * runs.Grain
			result, err := flit.RunPlan(ctx, p.Machine, plan, bytes, router)
			if err != nil {
				return runs, err
			}
			runs.Samples = append(runs.Samples, Sample{
				Name: fmt.Sprintf("a %d-hop message", hops), Bytes: bytes, Time: float64(result.Cycles), Ways: []cost.Work{shape.Work(float64(bytes))},
			})
		}
	}
	return runs, nil
}

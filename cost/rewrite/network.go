package rewrite

import (
	"context"
	"time"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// OnNetwork returns a machine that prices each collective by a plan for the
// network, model and ranks of p. The searches share the time in o.
func OnNetwork(ctx context.Context, p *problem.Problem, profile *cost.Profile, o search.Options) (Machine, error) {
	m := Machine{profile, len(p.Pattern.Ranks), map[schedule.Kind]*cost.Shape{}}
	all := kinds{broadcast, scatter, gather, allgather, alltoall, reduce, reduceScatter, allreduce, scan}
	if o.Time > 0 {
		o.Time = max(1, o.Time/time.Duration(len(all)))
	}
	for _, kind := range all {
		sub, err := problem.On(p.Net, p.Machine.Model, schedule.Collective{Kind: kind, Ranks: p.Pattern.Ranks})
		if err != nil {
			return m, err
		}
		plan, err := search.Run(ctx, sub, o)
		if err != nil {
			return m, err
		}
		if m.Shapes[kind], err = profile.Shape(plan); err != nil {
			return m, err
		}
	}
	return m, nil
}

package faults

import (
	"context"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// MaxSpareTransfers limits the transfers of all spare plans together.
const MaxSpareTransfers = 1 << 23

// A Spare is the plan to switch to after a fault.
type Spare struct {
	Fault
	Plan *schedule.Plan
}

// Spares returns a checked plan for every fault that has one, class by class.
// The plan of a class is carried to each of its faults by a symmetry.
func (s *Survey) Spares(ctx context.Context) ([]Spare, error) {
	total := 0
	for _, class := range s.Classes {
		if class.Plan != nil {
			transfers, _ := schedule.Size(class.Plan.Steps)
			total += transfers * len(class.Faults)
		}
	}
	if total > MaxSpareTransfers {
		return nil, fmt.Errorf("the spare plans have %d transfers together, and the limit is %d", total, MaxSpareTransfers)
	}
	var spares []Spare
	for _, class := range s.Classes {
		if class.Plan == nil {
			continue
		}
		first := len(spares)
		spares = append(spares, Spare{class.Faults[0], class.Plan})
		for i, fault := range class.Faults[1:] {
			from := class.origins[1+i]
			plan, err := s.carry(ctx, spares[first+from.fault].Plan, from.symmetry, fault)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", fault.Name(&s.Intact.Network), err)
			}
			spares = append(spares, Spare{fault, plan})
		}
	}
	return spares, ctx.Err()
}

func (s *Survey) carry(ctx context.Context, plan *schedule.Plan, image symmetry, to Fault) (*schedule.Plan, error) {
	p, err := to.Apply(s.problem)
	if err != nil {
		return nil, err
	}
	steps := mapSteps(plan, image, p)
	if p.Check(steps) != nil {
		// Partials are folded in rank order, which a symmetry may upset.
		return search.Run(ctx, p, s.options)
	}
	return &schedule.Plan{Spec: p.Spec(), Steps: steps, Bound: bound.Quick(p), Search: plan.Search}, nil
}

func mapSteps(plan *schedule.Plan, image symmetry, onto *problem.Problem) []schedule.Step {
	newRank := func(rank int) int { return onto.Machine.RankOf(int(image[plan.Collective.Ranks[rank]])) }
	steps := make([]schedule.Step, len(plan.Steps))
	for s, step := range plan.Steps {
		steps[s] = slices.Clone(step)
		for i, t := range step {
			steps[s][i].Message, steps[s][i].Path = renamed(t.Message, newRank), image.path(t.Path)
		}
	}
	return steps
}

// Package randomplan makes valid but wasteful plans for tests of what runs plans.
// They are on a complete network with room for everything, and they take the
// liberties that the checker allows: relays, repeats, and folds of many partials.
package randomplan

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// A Recipe says which plan to make. Collective.Ranks is filled in from Ranks.
type Recipe struct {
	schedule.Collective
	Ranks     int
	Switching schedule.Switching
	// Shuffled lets reductions combine ranks in any order.
	Shuffled bool
	Seed     uint64
}

// Of returns a plan for a collective with root 0 and one chunk.
func Of(kind schedule.Kind, ranks int) *schedule.Plan {
	return New(Recipe{Collective: schedule.Collective{Kind: kind}, Ranks: ranks})
}

type builder struct {
	Recipe
	*rand.Rand
	steps []schedule.Step
}

// New makes a plan. It panics if the collective is invalid.
func New(r Recipe) *schedule.Plan {
	plan := &schedule.Plan{}
	plan.Network = schedule.Network{Name: fmt.Sprintf("complete:%d", r.Ranks), Nodes: r.Ranks}
	r.Collective.Ranks = nil
	for from := range r.Ranks {
		r.Collective.Ranks = append(r.Collective.Ranks, from)
		for to := range r.Ranks {
			if from != to {
				plan.Network.Channels = append(plan.Network.Channels, schedule.Channel{From: from, To: to, Capacity: 1000})
			}
		}
	}
	p, err := pattern.New(r.Collective)
	if err != nil {
		panic(err)
	}
	b := builder{Recipe: r, Rand: rand.New(rand.NewPCG(r.Seed, 0))}
	for _, flow := range p.Flows() {
		for chunk := range int(flow.Count) {
			b.deliver(p, flow.Message(chunk))
		}
	}
	if r.Switching != schedule.TDM {
		b.steps = slices.DeleteFunc(b.steps, func(s schedule.Step) bool { return len(s) == 0 })
	}
	plan.Model.Switching, plan.Collective, plan.Steps = r.Switching, p.Collective, b.steps
	return plan
}

func (b *builder) add(step int, m schedule.Message, op schedule.Op, from, to int) {
	for len(b.steps) <= step {
		b.steps = append(b.steps, nil)
	}
	b.steps[step] = append(b.steps[step], schedule.Transfer{Message: m, Op: op, Path: []int32{int32(from), int32(to)}})
}

func (b *builder) deliver(p *pattern.Pattern, m schedule.Message) {
	switch {
	case p.Kind == schedule.Scan || p.Kind == schedule.Barrier:
		b.double(m, p.Kind == schedule.Barrier)
	case p.Kind.Combines():
		holders, step := b.combine(m, p.Starts(m), p.Kind == schedule.Allreduce)
		b.spread(m, holders, p.Needs(m), step)
	default:
		needs := p.Needs(m)
		if b.Switching == schedule.StoreForward {
			needs = slices.Concat(b.Perm(b.Ranks)[:b.IntN(b.Ranks)], needs)
		}
		b.spread(m, p.Starts(m), needs, b.IntN(3))
	}
}

// spread copies a message from its holders to the ranks that need it.
func (b *builder) spread(m schedule.Message, holders, needs []int, step int) {
	holders = slices.Clone(holders)
	ready := len(holders)
	for _, rank := range needs {
		repeat := slices.Contains(holders, rank)
		if repeat || b.IntN(2) == 0 {
			step, ready = step+1, len(holders)
		}
		if from := holders[b.IntN(ready)]; from != rank && (!repeat || b.IntN(3) == 0) {
			b.add(step, m, schedule.Copy, from, rank)
			holders = append(holders, rank)
		}
	}
}

// combine merges neighbouring partials until one is left, and returns the ranks
// that hold it. With exchanges, two partials are sometimes swapped, so that both
// ranks hold their combination.
func (b *builder) combine(m schedule.Message, ranks []int, exchanges bool) (holders []int, step int) {
	ranks = slices.Clone(ranks)
	if b.Shuffled {
		b.Shuffle(len(ranks), func(i, j int) { ranks[i], ranks[j] = ranks[j], ranks[i] })
	}
	for holders = ranks; len(ranks) > 1; step++ {
		var next []int
		for group := range slices.Chunk(ranks, 2+b.IntN(3)) {
			holders = []int{group[b.IntN(len(group))]}
			if exchanges && b.IntN(2) == 0 {
				holders = group
			}
			for _, to := range holders {
				for _, from := range group {
					if from != to {
						b.add(step, m, schedule.Combine, from, to)
					}
				}
			}
			next = append(next, holders[b.IntN(len(holders))])
		}
		ranks = next
	}
	return holders, step
}

// double has each rank hear from those 1, 2, 4, ... places before it.
func (b *builder) double(m schedule.Message, wraps bool) {
	for step, distance := b.IntN(2), 1; distance < b.Ranks; step, distance = step+1, 2*distance {
		for from := range b.Ranks {
			if to := from + distance; to < b.Ranks || wraps {
				b.add(step, m, schedule.Combine, from, to%b.Ranks)
			}
		}
	}
}

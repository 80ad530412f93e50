package genome

import (
	"context"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
)

// Mend places a chromosome's unplaced deliveries, and gives up once that has
// disturbed more than a fifth of the plan, or a few times what was unplaced.
// Conflicts cost more than usual, so a long way round is taken before another
// delivery is moved.
func (w *Worker) Mend(ctx context.Context, c *Chromosome, guide *Guide) *Chromosome {
	w.load(c.With(Traits{Thrift: 16, Memory: 256, Wide: 128}), guide, fitness.Weights{Conflict: 200, Bump: 18, Grudge: 850}, nil)
	allowed := max(len(c.genes)/5, 2*w.unplaced, 8)
	for round := 0; round < 400 && w.conflicts() > 0 && ctx.Err() == nil && w.changedFrom(c) <= allowed; round++ {
		w.descend(ctx, w.Work+100*len(c.genes))
	}
	if w.changedFrom(c) > allowed {
		return c
	}
	return w.store()
}

// Completes reports whether Complete serves the task. It cannot move a delivery
// that others depend on, nor lengthen a period that packets wrap round.
func (t *Task) Completes() bool { return !t.Spreads() && t.Switching != schedule.TDM }

// Complete makes a plain chromosome valid in one pass. Deliveries that are
// unplaced or in conflict go into the first steps with room, new ones if need be.
func (w *Worker) Complete(c *Chromosome) (*Chromosome, error) {
	f := newFitter(w.router.surveyor)
	whole := &Chromosome{Fold: c.Fold, Traits: c.Traits, steps: c.steps, genes: slices.Clone(c.genes), uses: slices.Clone(c.uses)}
	var displaced []int32
	for i, g := range c.genes {
		if g.count == 0 || !f.take(whole.usesOf(g), 0) {
			displaced = append(displaced, int32(i))
		}
	}
	for _, i := range displaced {
		if err := f.fit(whole, i); err != nil {
			return nil, err
		}
	}
	return whole, c.Fold.checkCells(whole.steps)
}

func (w *Worker) changedFrom(c *Chromosome) (changed int) {
	for i, g := range c.genes {
		if !slices.Equal(c.usesOf(g), w.usesOf(int32(i))) {
			changed++
		}
	}
	return changed
}

// Redo appends a step of an earlier plan. Transfers whose routes are still whole
// keep them, the others are routed round, and those that then do not fit follow
// in further steps. The caller must check that this has not changed the outcome.
func (s *Sequencer) Redo(step schedule.Step) bool {
	for waiting := step; len(waiting) > 0; {
		s.steps, s.freeIn = append(s.steps, nil), append(s.freeIn, slices.Clone(s.capacity))
		last := len(s.steps) - 1
		s.free = s.freeIn[last]
		waiting = slices.DeleteFunc(slices.Clone(waiting), func(t schedule.Transfer) bool {
			if !s.usable(t.Path) {
				return false
			}
			s.channels = appendChannels(s.channels[:0], s.Net, t.Path)
			kept := s.take()
			if kept {
				s.steps[last] = append(s.steps[last], t)
			}
			return kept
		})
		waiting = slices.DeleteFunc(waiting, func(t schedule.Transfer) bool {
			return s.IsRank(t.From()) && s.IsRank(t.To()) && s.tryStep(last, t.Chunk, []Send{{s.RankOf(t.From()), s.RankOf(t.To()), t.Op}})
		})
		if len(s.steps[last]) == 0 {
			return false
		}
	}
	return true
}

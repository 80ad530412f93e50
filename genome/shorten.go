package genome

import (
	"context"
	"slices"

	"github.com/wormplan/wormplan/fitness"
)

// Shorten returns a valid chromosome with no more steps and as few hops as about
// work units find. It first tries to do without detours altogether. Failing
// that, each delivery in turn takes a shorter route if one is free.
// The guide should be one without prices.
func (w *Worker) Shorten(ctx context.Context, c *Chromosome, guide *Guide, work int) *Chromosome {
	const forbidden = 4000
	until := w.Work + work
	var long []int32
	for i, g := range c.genes {
		if c.Fold.hops(c.usesOf(g)) > c.Fold.fewestHops(c.Fold.deliveries[g.orbit]) {
			long = append(long, int32(i))
		}
	}
	if len(long) == 0 || c.Overhead() > work {
		return c
	}
	if !c.Fold.Spreads() {
		if straight := w.straighten(ctx, c, guide, long, work*2/3); straight.Conflicts == 0 {
			return straight
		}
	}
	w.load(c.With(Traits{Thrift: 16}), guide, fitness.Weights{Conflict: forbidden}, nil)
	w.traits = c.Traits
	for improved := true; improved; {
		improved = false
		for _, g := range long {
			if w.Work > until || ctx.Err() != nil {
				break
			}
			improved = w.tryShorter(g) || improved
		}
	}
	return w.store()
}

// straighten places the long genes anew, by moves that know only the shortest routes.
func (w *Worker) straighten(ctx context.Context, c *Chromosome, guide *Guide, long []int32, work int) *Chromosome {
	c = c.With(c.Fold.firstTraits())
	c.genes, c.history = slices.Clone(c.genes), nil
	for _, g := range long {
		c.genes[g].count = 0
	}
	w.onlyDirect = true
	defer func() { w.onlyDirect = false }()
	return w.Mutate(ctx, c, guide, work)
}

func (t *Task) fewestHops(d delivery) int {
	if t.Spreads() {
		return 1
	}
	anchor, far := t.ends(d)
	return int(t.unit.from(anchor)[far])
}

func (w *Worker) tryShorter(g int32) bool {
	live := &w.genes[g]
	old, hops := live.gene, w.fold.hops(w.usesOf(g))
	spare := hops - w.fold.fewestHops(w.fold.deliveries[live.orbit])
	if spare == 0 {
		return false
	}
	how := narrow
	if spare > 2 && !w.fold.Spreads() {
		how = wide
	}
	w.kept = append(w.kept[:0], w.usesOf(g)...)
	w.lift(g)
	w.reroute(g, how)
	w.place(g, false)
	if w.conflicts() == 0 && w.fold.hops(w.usesOf(g)) <= hops {
		return w.fold.hops(w.usesOf(g)) < hops
	}
	w.lift(g)
	live.step, live.position, live.sender = old.step, old.position, old.sender
	w.setRoute(g, w.kept)
	w.place(g, false)
	return false
}

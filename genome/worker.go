package genome

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/fitness"
)

// A Worker runs the local search that mutates chromosomes. It holds one
// chromosome at a time in a form that changes cheaply, and is for one goroutine.
// All its choices are integer arithmetic on its own random numbers.
type Worker struct {
	// Moves and Work count what it has done. A unit of work is about a nanosecond.
	Moves, Work int

	router *router
	source *rand.PCG
	rng    *rand.Rand
	table  fitness.Table
	pricer fitness.Pricer

	// held is the chromosome that the state below stands for, if Mutate may go on from it.
	held   *Chromosome
	fold   *Fold
	traits Traits
	// onlyDirect keeps moves to the routes with the fewest hops.
	onlyDirect bool
	steps      int
	genes      []liveGene
	uses       []fitness.Use
	// Every conflict has at least one of its genes among the suspects.
	suspects       []int32
	unplaced, late int
	bumps, fewest  int

	route, kept []fitness.Use
	others      []int32
}

type liveGene struct {
	gene
	toll      int32
	room      int32 // the uses reserved for it
	suspected bool
	// When messages spread: whether its sender gets the message too late, what
	// that has come to cost, and the genes that it feeds, as a linked list.
	late                  bool
	lateCost              int32
	firstFed, nextSibling int32
}

// maxToll is in the units of a guide's prices.
const maxToll = 2000

// NewWorker returns a worker for the chromosomes of a task.
func NewWorker(t *Task, seed uint64) *Worker {
	source := rand.NewPCG(seed, 0)
	return &Worker{router: newRouter(t), source: source, rng: rand.New(source)}
}

// Rand returns the worker's random numbers.
func (w *Worker) Rand() *rand.Rand { return w.rng }

// Mutate moves conflicting deliveries to their cheapest places until none is
// left, or about work units are spent, or ctx ends.
func (w *Worker) Mutate(ctx context.Context, c *Chromosome, guide *Guide, work int) *Chromosome {
	if c != w.held || guide != w.router.guide {
		w.load(c, guide, fitness.Weights{Conflict: c.Traits.Clash, Bump: c.Traits.Heat, Grudge: c.Traits.Grudge}, c.history)
	}
	w.fewest = w.record(unknown)
	w.descend(ctx, w.Work+work)
	w.held = w.store()
	return w.held
}

func (w *Worker) conflicts() int { return w.table.Excess() + w.late + w.unplaced }

// unknown stands for the fewest conflicts before every gene has been placed.
const unknown = 1 << 24

// record returns the lesser of fewest and the conflicts now. Until every gene is
// placed those do not count, since placing one can cause several.
func (w *Worker) record(fewest int) int {
	if w.unplaced > 0 {
		return fewest
	}
	return min(fewest, w.conflicts())
}

func (w *Worker) descend(ctx context.Context, until int) {
	const pollEvery = 1 << 18
	for w.conflicts() > 0 && w.Work < until && ctx.Err() == nil {
		for poll := min(until, w.Work+pollEvery); w.conflicts() > 0 && w.Work < poll; {
			i := w.rng.IntN(len(w.suspects))
			g := w.suspects[i]
			w.suspects[i] = w.suspects[len(w.suspects)-1]
			w.suspects = w.suspects[:len(w.suspects)-1]
			w.genes[g].suspected = false
			if w.inConflict(g) {
				w.move(g, w.chooseReach())
				w.fewest = w.record(w.fewest)
			}
		}
	}
}

func (w *Worker) chooseReach() reach {
	switch dice := int32(w.source.Uint64() & 0xfff); {
	case w.onlyDirect:
		return direct
	case dice >= w.traits.Wide<<4:
		return narrow
	case dice >= w.traits.Wide<<3:
		return wide
	case dice >= w.traits.Wide<<1 != w.fold.Spreads(): // the dearer of the last two is the rarer
		return direct
	}
	return widest
}

func (w *Worker) load(c *Chromosome, guide *Guide, weights fitness.Weights, history []uint16) {
	w.router.follow(guide)
	w.fold, w.traits, w.steps = c.Fold, c.Traits, c.steps
	w.table.Weights = weights
	w.table.Reset(c.steps, guide.maxShift, c.Fold.capacity, c.Fold.prices(guide.price, c.Traits.Thrift), history)
	w.uses, w.genes, w.suspects = append(w.uses[:0], c.uses...), slices.Grow(w.genes[:0], len(c.genes)), w.suspects[:0]
	w.unplaced, w.late = len(c.genes), 0
	for _, g := range c.genes {
		w.genes = append(w.genes, liveGene{gene: g, room: g.count, lateCost: weights.Conflict, firstFed: never})
	}
	// In order of steps, the cells that it touches stay in cache.
	for _, g := range c.byStep() {
		w.place(g, false)
	}
	w.Work += c.Overhead() * 3 / 4
	w.held = nil
}

func (w *Worker) store() *Chromosome {
	size := 0
	for i := range w.genes {
		size += int(w.genes[i].count)
	}
	c := &Chromosome{
		Fold: w.fold, Traits: w.traits, Conflicts: w.conflicts(), Fewest: w.fewest, steps: w.steps, history: w.table.History(),
		genes: make([]gene, 0, len(w.genes)), uses: make([]fitness.Use, 0, size),
	}
	for g := range w.genes {
		c.add(w.genes[g].gene, w.usesOf(int32(g)))
	}
	w.Work += c.Overhead() / 4
	return c
}

func (w *Worker) usesOf(g int32) []fitness.Use {
	live := &w.genes[g]
	return w.uses[live.first : live.first+live.count]
}

func (w *Worker) suspect(g int32) {
	if !w.genes[g].suspected {
		w.genes[g].suspected = true
		w.suspects = append(w.suspects, g)
	}
}

func (w *Worker) inConflict(g int32) bool {
	live := &w.genes[g]
	rowOf := w.fold.rowOf[live.position]
	for _, use := range w.usesOf(g) {
		if w.table.Overused(int(rowOf[use.Resource]), int(use.Step)) {
			return true
		}
	}
	return live.late || live.count == 0 || w.holdsUp(g)
}

// lift takes a gene out of the score.
func (w *Worker) lift(g int32) {
	live := &w.genes[g]
	if live.count == 0 {
		return
	}
	w.unplaced++
	rowOf := w.fold.rowOf[live.position]
	for _, use := range w.usesOf(g) {
		row := int(rowOf[use.Resource])
		w.table.Remove(g, w.tollOn(live, row), row, int(use.Step))
	}
	if w.fold.Spreads() {
		w.detach(g)
	}
}

// place puts a gene into the score, and suspects those that it runs into.
// With learn, the conflicts that it causes go into the history.
func (w *Worker) place(g int32, learn bool) {
	live := &w.genes[g]
	if live.count == 0 {
		w.suspect(g)
		return
	}
	w.unplaced--
	rowOf := w.fold.rowOf[live.position]
	// A dear route is hard to replace, so it is better to push a cheap one out.
	live.toll = 0
	for _, use := range w.usesOf(g) {
		live.toll += w.table.Price(int(rowOf[use.Resource]))
	}
	live.toll = min(live.toll/8, maxToll)
	for _, use := range w.usesOf(g) {
		row, step := int(rowOf[use.Resource]), int(use.Step)
		if !w.table.Add(g, w.tollOn(live, row), row, step) {
			continue
		}
		w.others = w.table.Others(w.others[:0], row, step)
		for _, other := range w.others {
			w.suspect(other)
		}
		if learn {
			w.table.Remember(row, step)
			w.bumps++
		}
	}
	if w.fold.Spreads() {
		w.attach(g, learn)
	}
	if learn && w.bumps*64 > w.table.Cells()*int(w.traits.Memory) {
		w.forget()
	}
}

// tollOn shares a gene's toll among the users that a row has room for.
func (w *Worker) tollOn(live *liveGene, row int) int32 {
	if capacity := w.fold.capacity[row]; capacity > 1 {
		return live.toll / capacity
	}
	return live.toll
}

func (w *Worker) forget() {
	w.table.Forget()
	if w.fold.Spreads() {
		for g := range w.genes {
			w.genes[g].lateCost -= (w.genes[g].lateCost - w.table.Conflict) / 8
		}
	}
	w.bumps = 0
	w.Work += 3 * w.table.Cells()
}

// setRoute stores the uses of a lifted gene.
func (w *Worker) setRoute(g int32, uses []fitness.Use) {
	live := &w.genes[g]
	if live.count = int32(len(uses)); live.count > live.room {
		live.first, live.room = int32(len(w.uses)), live.count+live.count/4
		w.uses = slices.Grow(w.uses, int(live.room))[:len(w.uses)+int(live.room)]
	}
	copy(w.usesOf(g), uses)
}

package genome

import (
	"math"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
)

// One move tries at most this many steps, and this many of a fold's positions.
const window, maxPositions = 512, 64

// cachedCells is the size of a table beyond which a move waits for memory.
const cachedCells = 1 << 20

// An offer is a place for a gene and its cost.
type offer struct {
	cost, step int
	position   int32
	end        fitness.End
}

// move lifts a gene and puts it back at its cheapest step, route and sender.
func (w *Worker) move(g int32, how reach) {
	w.lift(g)
	w.reroute(g, how)
	w.place(g, true)
	w.Moves++
}

// reroute gives a lifted gene its cheapest place. It leaves the gene as it was
// if the part of the network and of the steps that it looks at has none as cheap.
func (w *Worker) reroute(g int32, how reach) {
	live := &w.genes[g]
	d := w.fold.deliveries[live.orbit]
	graph := w.router.routes(d, how)
	if len(graph.Ends) == 0 {
		graph = w.router.routes(d, direct)
	}
	// A random window of steps keeps the rows of a long plan in cache.
	count, base := min(w.steps, max(window, 4*int(live.count))), 0
	if count < w.steps {
		centre := w.rng.IntN(w.steps)
		if w.fold.Spreads() {
			centre = int(live.step) // it has to stay between its feeder and those that it feeds
		}
		base = min(max(centre-count/2, 0), w.steps-count)
	}
	w.Work += 250 + 50*int(live.count) + w.router.work
	w.router.work = 0
	if w.table.Cells() > cachedCells {
		w.Work += 60*graph.Size() + 150*int(live.count)
	}
	start := w.pricer.Start(graph, &w.table, base, count)
	if w.fold.Spreads() {
		w.chargeForFed(g, start, base)
	}
	best, index := offer{cost: math.MaxInt}, w.fold.Index()
	position := 0
	if index > 1 {
		position = w.rng.IntN(index)
	}
	for range min(index, maxPositions) {
		if position++; position == index {
			position = 0
		}
		w.Work += w.pricer.Relax(w.fold.rowOf[position])
		if o := w.bestOffer(g, d, graph.Ends); o.cost < best.cost {
			best, best.position = o, int32(position)
		}
	}
	if best.cost == math.MaxInt || !w.fold.Spreads() && live.count > 0 && w.costOfStaying(g) < best.cost {
		return
	}
	if int(best.position) != position {
		w.Work += w.pricer.Relax(w.fold.rowOf[best.position])
	}
	var step int
	if w.route, step = w.pricer.Trace(w.route[:0], best.end.Vertex, best.step, w.source); step < 0 || w.fold.Spreads() && w.loops(w.route) {
		return
	}
	live.step, live.position = int32(step), best.position
	if w.fold.Spreads() {
		live.sender = best.end.Node
	}
	w.setRoute(g, w.route)
}

// costOfStaying prices a lifted gene's own place, which may lie outside the
// corridor or the window. To be forced out of it would cause an avalanche.
func (w *Worker) costOfStaying(g int32) (cost int) {
	rowOf := w.fold.rowOf[w.genes[g].position]
	for _, use := range w.usesOf(g) {
		cost += w.table.Cost(int(rowOf[use.Resource]), int(use.Step))
	}
	return cost
}

func (w *Worker) bestOffer(g int32, d delivery, ends []fitness.End) offer {
	if w.fold.Spreads() {
		return w.bestSender(g, d, ends)
	}
	best := offer{cost: math.MaxInt}
	for _, end := range ends {
		until := w.steps
		if timing := &w.fold.Timing; w.fold.Switching == schedule.TDM && timing.Drain {
			until -= timing.DrainTime(int(end.Hops)) - 1
		}
		if cost, step := w.pricer.Cheapest(end.Vertex, 0, until, uint32(w.source.Uint64())); step >= 0 && cost < best.cost {
			best = offer{cost: cost, step: step, end: end}
		}
	}
	return best
}

// loops reports whether a route visits a node twice, as one with a detour can.
func (w *Worker) loops(uses []fitness.Use) bool {
	s := w.router.surveyor
	if len(uses) < 2 || !s.detours() {
		return false
	}
	s.clearMarks()
	hops := 0
	for _, use := range uses {
		if int(use.Resource) < len(s.Net.Channels) {
			channel := s.Net.Channels[use.Resource]
			s.visit(int32(channel.From), 0)
			s.visit(int32(channel.To), 0)
			hops++
		}
	}
	return len(s.visited) <= hops
}

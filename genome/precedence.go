package genome

import (
	"math"

	"github.com/wormplan/wormplan/fitness"
)

// When messages spread, a rank can pass one on only after the step that brings
// it. A gene whose sender is not ready is late. That is a conflict like any
// other, with a cost that grows each time it happens.

const maxLateCost = 8000

// feeder returns the gene that brings g's message to g's sender, or atStart.
func (w *Worker) feeder(g int32) int32 {
	live := &w.genes[g]
	return w.fold.holderOrbit(w.fold.deliveries[live.orbit].message, live.sender)
}

func (w *Worker) detach(g int32) {
	w.setLate(g, false)
	if feeder := w.feeder(g); feeder >= 0 {
		at := &w.genes[feeder].firstFed
		for *at != g {
			at = &w.genes[*at].nextSibling
		}
		*at = w.genes[g].nextSibling
	}
}

func (w *Worker) attach(g int32, learn bool) {
	live := &w.genes[g]
	if feeder := w.feeder(g); feeder >= 0 {
		live.nextSibling, w.genes[feeder].firstFed = w.genes[feeder].firstFed, g
		if w.genes[feeder].step >= live.step {
			w.makeLate(g, learn)
			w.suspect(feeder)
		}
	}
	for fed := live.firstFed; fed != never; fed = w.genes[fed].nextSibling {
		if live.step >= w.genes[fed].step {
			w.makeLate(fed, learn)
		} else {
			w.setLate(fed, false)
		}
	}
	w.Work += 30
}

func (w *Worker) makeLate(g int32, learn bool) {
	w.setLate(g, true)
	w.suspect(g)
	if learn {
		w.genes[g].lateCost = min(w.genes[g].lateCost+w.table.Bump+w.table.Bump*w.table.Grudge>>8, maxLateCost)
		w.bumps++
	}
}

func (w *Worker) setLate(g int32, late bool) {
	if live := &w.genes[g]; live.late != late {
		if live.late = late; late {
			w.late++
		} else {
			w.late--
		}
	}
}

// holdsUp reports whether some gene that g feeds is late.
func (w *Worker) holdsUp(g int32) bool {
	for fed := w.genes[g].firstFed; fed != never; fed = w.genes[fed].nextSibling {
		if w.genes[fed].late {
			return true
		}
	}
	return false
}

// chargeForFed raises the cost of each step in which g would make a gene late.
func (w *Worker) chargeForFed(g int32, costs []uint16, base int) {
	for fed := w.genes[g].firstFed; fed != never; fed = w.genes[fed].nextSibling {
		for lane := max(0, int(w.genes[fed].step)-base); lane < len(costs); lane++ {
			costs[lane] = uint16(min(int32(costs[lane])+w.genes[fed].lateCost, fitness.Infinite))
		}
	}
}

// bestSender picks among the ranks that a priced graph leads to.
func (w *Worker) bestSender(g int32, d delivery, ends []fitness.End) offer {
	best, noise := offer{cost: math.MaxInt}, w.source.Uint64()
	lateCost := int(w.genes[g].lateCost)
	for _, end := range ends {
		feeder, ready := w.fold.holderOrbit(d.message, end.Node), 0
		if feeder == never || feeder == g {
			continue
		} else if feeder != atStart {
			ready = int(w.genes[feeder].step) + 1
		}
		noise *= 0x9e3779b97f4a7c15
		tie := int(noise >> 56)
		if cost, step := w.pricer.Cheapest(end.Vertex, ready, w.steps, uint32(noise>>24)); step >= 0 && cost<<8|tie < best.cost {
			best = offer{cost: cost<<8 | tie, step: step, end: end}
		}
		if lateCost<<8 >= best.cost {
			continue
		}
		if cost, step := w.pricer.Cheapest(end.Vertex, 0, ready, uint32(noise>>24)); step >= 0 && (cost+lateCost)<<8|tie < best.cost {
			best = offer{cost: (cost+lateCost)<<8 | tie, step: step, end: end}
		}
	}
	w.Work += 14 * len(ends)
	return best
}

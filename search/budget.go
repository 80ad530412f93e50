package search

import (
	"sync"

	"github.com/wormplan/wormplan/genome"
)

// A budget shares out work, which is in about nanoseconds of one core.
type budget struct {
	// slice is the work of each island in this generation.
	slice int
	// breeding is the lineage that this generation works on. If it is nil the
	// islands scout, by construction if rebuilding and else by drawing folds.
	breeding   *lineage
	rebuilding bool
	proving    sync.WaitGroup

	trunkWork, foldWork, scoutWork, rebuildWork, proofWork int
	// foldsLeadUntil is the work up to which folds are favoured, for having found the best plan.
	foldsLeadUntil int
	// guideAt is the proof work at which the guide next takes up fresh prices, or 0.
	guideAt int
}

const firstSlice, fullSlice = 100e3, 20e6

// Small problems are often solved with less work than finding their symmetry takes.
const symmetryPaysFrom = 1e6

func (b *budget) spent() int { return b.trunkWork + b.foldWork + b.scoutWork + b.rebuildWork }

// begin gives the prover a head start, since its prices steer every route.
func (e *evolution) begin() {
	if e.prover != nil {
		e.proofWork = min(16*e.best.Overhead(), 100e6)
		e.prover.Improve(e.ctx, e.proofWork)
	}
	e.raiseFloor()
	e.refreshGuide()
}

func (e *evolution) raiseFloor() {
	if e.prover != nil {
		e.floor = max(e.floor, e.prover.Bound().Steps)
	}
}

func (e *evolution) refreshGuide() {
	var prices []int32
	if e.prover != nil {
		prices = e.prover.Prices()
	}
	if prices != nil && e.proofWork > symmetryPaysFrom && e.symmetry() != nil {
		e.symmetry().Average(prices)
	}
	// A new guide costs every island its route graphs, so it comes ever more rarely.
	e.guide, e.guideAt = genome.NewGuide(e.task, prices, e.floor), 4*e.proofWork+1e6
	if prices == nil || e.prover.Done() {
		e.guideAt = 0
	}
}

// startGeneration gives the next generation to whatever is owed most.
func (e *evolution) startGeneration() {
	if e.guideAt > 0 && (e.proofWork >= e.guideAt || e.prover.Done()) {
		e.refreshGuide()
	}
	e.slice = min(max(firstSlice, e.spent()/8), fullSlice)
	e.breeding, e.rebuilding = nil, false
	// A slice must be long next to the work of loading a chromosome.
	trunkSlice := max(e.slice, 4*e.best.Overhead()*e.best.Fold.Order())
	trunkDue := e.trunkWork + trunkSlice
	foldsDue := trunkDue / 2
	if e.spent() < e.foldsLeadUntil {
		foldsDue = 2 * trunkDue
	} else if e.lineages[0].champion().isStuck() {
		foldsDue = trunkDue
	}
	foldsDue += 8 * (trunkSlice - min(trunkSlice, 10*fullSlice)) // a huge trunk is the last resort
	if e.task.Len() >= largeTask {
		foldsDue += 10 * fullSlice // so that the trunk has folds to choose from
	}
	switch leader := e.leadingFold(); {
	case e.task.Spreads() && e.rebuildWork <= e.trunkWork/6+trunkSlice/2:
		// With fresh priorities, construction often beats local search at spreading.
		e.rebuilding = true
	case trunkDue < symmetryPaysFrom || e.foldWork+e.scoutWork > foldsDue || e.symmetry() == nil:
		e.breeding = e.trunk()
		e.slice = max(e.slice, 4*e.breeding.champion().Overhead())
		e.trunkWork += e.slice
	case leader != nil && 2*e.scoutWork > e.foldWork:
		e.breeding, e.slice = leader, max(e.slice, 4*leader.champion().Overhead())
		e.foldWork += e.slice
	}
	if e.breeding != nil {
		e.breeding.deal()
	}
	// The prover's share starts level with an island's, and falls off.
	const headStart = 300e6
	if e.prover != nil && !e.prover.Done() && e.proofWork <= min(e.spent(), headStart+e.spent()/8) {
		e.proofWork += e.slice
		e.proving.Go(func() { e.prover.Improve(e.ctx, e.slice) })
	}
}

// chargeScouting books a generation of scouting, which cannot be cut to a slice, at what it took.
func (e *evolution) chargeScouting() {
	work, recruits := 0, 0
	for _, isle := range e.islands {
		work, isle.scouted, recruits = max(work, isle.scouted), 0, recruits+len(isle.recruits)
	}
	if recruits == 0 {
		work *= 16 // so that a symmetry of no use costs next to nothing
	}
	if e.rebuilding {
		e.rebuildWork += work
	} else {
		e.scoutWork += work
	}
}

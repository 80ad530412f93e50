package search

import (
	"github.com/wormplan/wormplan/genome"
)

// A budget shares work among the trunks, the folds and the prover. Work is in
// about nanoseconds of one core.
type budget struct {
	// slice is the work of each island in this generation.
	slice int
	// The focus of this generation, and whether island 0 spends it on the bound.
	onFolds, proving bool

	trunkWork, foldWork, proofWork int
	constructWork                  int
	// foldsLead says that the best plan came from a fold.
	foldsLead bool
	// guideAt is the proof work at which the guide next takes up fresh prices.
	guideAt int
	// The contest among trunks is for beating a plan of contestFor steps, over this span of trunk work.
	contestFor, contestStart, contestEnd int
}

const (
	firstSlice = 100e3
	fullSlice  = 20e6
)

func (b *budget) spent() int { return b.trunkWork + b.foldWork }

// begin gives the prover a head start, since its prices steer every route.
func (e *evolution) begin() {
	e.slice = firstSlice
	if e.prover != nil {
		e.proofWork = min(e.constructWork*4, 30e6)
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
	// A new guide costs every island its route graphs, so it comes ever more rarely.
	e.guide, e.guideAt = genome.NewGuide(e.task, prices, e.floor), 4*e.proofWork+1e6
	if e.prover == nil || e.prover.Done() || prices == nil {
		e.guideAt = 0
	}
}

// startGeneration decides what the next generation works on.
func (e *evolution) startGeneration() {
	if e.guideAt > 0 && (e.proofWork >= e.guideAt || e.prover.Done()) {
		e.refreshGuide()
	}
	e.slice = min(max(firstSlice, e.spent()/8), fullSlice)
	trunkSlice := max(e.slice, 4*e.trunkOverhead())
	foldShare := 1
	if e.foldsLead {
		foldShare = 8
	}
	// Small problems are often solved before finding their symmetry would pay.
	e.onFolds = e.trunkWork+trunkSlice > 1e6 && (e.trunkWork+trunkSlice)*foldShare > e.foldWork*2 && e.symmetry() != nil
	if e.onFolds {
		e.foldWork += e.slice
	} else {
		e.slice = trunkSlice
		e.trunkWork += e.slice
	}
	// The prover's share starts at one island and falls off.
	const headStart = 200e6
	e.proving = e.prover != nil && !e.prover.Done() && e.proofWork <= min(e.spent(), headStart+e.spent()/4)
	if e.proving {
		e.proofWork += e.slice
	}
	if !e.onFolds {
		e.dealTrunks()
	}
}

// trunkOverhead estimates the work to load a trunk, also before there is one.
func (e *evolution) trunkOverhead() int { return e.best.Overhead() * e.best.Fold.Order() }

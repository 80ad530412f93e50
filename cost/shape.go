package cost

import (
	"errors"
	"math"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A Shape is a plan boiled down to what its time depends on.
type Shape struct {
	chunks float64
	// unit is the work when a chunk is one byte. Copied counts blocks.
	unit Work
	// routes holds, for each step, what link classes add to its transfers.
	// It keeps only those that are the slowest at some size.
	routes [][]surcharge
}

// A surcharge is a route's time beyond that of the step's longest route on plain links.
type surcharge struct{ fixed, perByte float64 }

// Shape measures a valid plan, in time proportional to its size. It uses the
// profile's link classes, and if there are any, its rates for a hop and a byte.
func (p *Profile) Shape(plan *schedule.Plan) (*Shape, error) {
	if plan.Model.Switching == schedule.TDM {
		return nil, errors.New("a TDM plan has no cost model: its time is its period")
	}
	classOf, err := p.classify(&plan.Network)
	if err != nil {
		return nil, err
	}
	s := &Shape{chunks: float64(max(1, plan.Collective.Chunks)), unit: Work{Calls: 1, Copied: ownBlocks(plan.Collective.Kind)}}
	arrivals, combines := make([]int, plan.Network.Nodes), make([]int, plan.Network.Nodes)
	for _, step := range plan.Steps {
		longest, mostArrivals, mostCombines := 0, 0, 0
		for _, t := range step {
			arrivals[t.To()]++
			longest, mostArrivals = max(longest, t.Hops()), max(mostArrivals, arrivals[t.To()])
			if t.Op == schedule.Combine {
				combines[t.To()]++
				mostCombines = max(mostCombines, combines[t.To()])
				s.unit.AllCombined++
			}
		}
		for _, t := range step {
			arrivals[t.To()], combines[t.To()] = 0, 0
		}
		s.unit.Steps++
		s.unit.Hops += float64(longest)
		s.unit.Combined += float64(mostCombines)
		s.unit.Received += float64(mostArrivals)
		s.unit.Transfers += float64(len(step))
		if len(classOf) > 0 {
			s.routes = append(s.routes, p.slowestRoutes(step, longest, classOf))
		}
	}
	if plan.Collective.Kind == schedule.Barrier {
		s.chunks = math.Inf(1) // it carries no data
	}
	return s, nil
}

// GuessShape returns the likely shape of a plan of which only the steps and
// chunks are known. It takes every route to be one hop, a reduction to be a tree
// with the least fan-in that fits the steps, and an allreduce or a scan to be an
// exchange with that fan-in, unless there are steps enough to go in and out of a tree.
func GuessShape(kind schedule.Kind, ranks, chunks, steps int) *Shape {
	all, pieces := float64(ranks), float64(chunks)
	w := Work{Calls: 1, Steps: float64(steps), Hops: float64(steps), Transfers: (all - 1) * pieces}
	fanIn := max(1, math.Ceil(math.Pow(all, 1/max(1, w.Steps-pieces+1))-1e-9)-1)
	w.Combined, w.AllCombined = w.Steps*fanIn, w.Transfers
	switch levels := math.Ceil(math.Log2(all)); {
	case kind.Rooted():
	case kind == schedule.ReduceScatter || !kind.Combines():
		w.Combined, w.Transfers = w.Transfers, w.Transfers*all
		w.AllCombined = w.Transfers
	case w.Steps >= 2*levels:
		w.Combined, w.Transfers = w.Steps/2, 2*w.Transfers
	default:
		w.Transfers = all * w.Steps * fanIn
		if kind == schedule.Scan {
			w.Transfers -= (all - 1) * (fanIn + 1) / 2 // the lowest ranks have fewer to hear from
		}
		w.AllCombined = w.Transfers
	}
	w.Received, w.Copied = max(w.Steps, w.Combined), ownBlocks(kind)
	switch kind {
	case schedule.Broadcast, schedule.Scatter:
		w.Received = w.Steps
	case schedule.Gather:
		w.Received = w.Transfers
	}
	if !kind.Combines() {
		w.Combined, w.AllCombined = 0, 0
	}
	return &Shape{chunks: pieces, unit: w}
}

// slowestRoutes prices each route as a pipeline: the delays of its channels
// add up, and its slowest channel sets the pace.
func (p *Profile) slowestRoutes(step schedule.Step, longest int, classOf map[[2]int32]*Class) []surcharge {
	var slowest []surcharge
	for _, t := range step {
		delay, pace := 0.0, 0.0
		for i := range t.Hops() {
			hop, perByte := p.link(classOf[[2]int32(t.Path[i:i+2])])
			delay, pace = delay+hop, max(pace, perByte)
		}
		route := surcharge{delay - float64(longest)*p.Rates.Hop, pace - p.Rates.Byte}
		if i := slices.IndexFunc(slowest, func(s surcharge) bool { return s.perByte == route.perByte }); i >= 0 {
			slowest[i].fixed = max(slowest[i].fixed, route.fixed)
		} else {
			slowest = append(slowest, route)
		}
	}
	return slowest
}

// Work returns the plan's work for blocks of so many bytes.
func (s *Shape) Work(block float64) Work {
	w, chunk := s.unit, math.Ceil(block/s.chunks)
	w.Bytes, w.Combined, w.Received, w.Copied = w.Steps*chunk, w.Combined*chunk, w.Received*chunk, w.Copied*block
	w.AllBytes, w.AllCombined = w.Transfers*chunk, w.AllCombined*chunk
	for _, routes := range s.routes {
		slowest := math.Inf(-1)
		for _, route := range routes {
			slowest = max(slowest, route.fixed+route.perByte*chunk)
		}
		w.Surcharge += slowest
	}
	return w
}

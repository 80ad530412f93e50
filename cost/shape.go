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
	// unit is the work when a chunk is one byte.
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
	s := &Shape{chunks: float64(max(1, plan.Collective.Chunks)), unit: Work{Calls: 1}}
	combines := make([]int, plan.Network.Nodes)
	for _, step := range plan.Steps {
		longest, busiest := 0, 0
		for _, t := range step {
			longest = max(longest, t.Hops())
			if t.Op == schedule.Combine {
				combines[t.To()]++
				busiest = max(busiest, combines[t.To()])
				s.unit.AllCombined++
			}
		}
		for _, t := range step {
			combines[t.To()] = 0
		}
		s.unit.Steps++
		s.unit.Hops += float64(longest)
		s.unit.Combined += float64(busiest)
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

// slowestRoutes prices each route as a pipeline: the delays of its channels
// add up, and its slowest channel sets the pace.
func (p *Profile) slowestRoutes(step schedule.Step, longest int, classOf map[[2]int32]*Class) []surcharge {
	var slowest []surcharge
	for _, t := range step {
		delay, pace := 0.0, 0.0
		for i := range t.Hops() {
			hop, perByte := p.Rates.Hop, p.Rates.Byte
			if class := classOf[[2]int32(t.Path[i:i+2])]; class != nil {
				hop, perByte = class.Hop, class.Byte
			}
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
	w.Bytes, w.Combined = w.Steps*chunk, w.Combined*chunk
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

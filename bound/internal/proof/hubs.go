package proof

import (
	"slices"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// A Hub is a rank with the flows that leave it or, if Inward, enter it. One
// search from the hub finds the routes of them all.
type Hub struct {
	Rank   int
	Inward bool
	Flows  []pattern.Flow
}

// End returns the rank at the other end of one of the hub's flows.
func (h Hub) End(flow pattern.Flow) int {
	if h.Inward {
		return int(flow.Origin)
	}
	return int(flow.Target)
}

// Hubs shares out the flows of a personalised pattern among a few hubs.
func Hubs(p *problem.Problem) []Hub {
	flows := p.Pattern.Flows()
	var outward []Hub
	arriving, targets := make([]int, len(p.Pattern.Ranks)), 0
	for first, i := 0, 0; i < len(flows); i++ {
		if arriving[flows[i].Target]++; arriving[flows[i].Target] == 1 {
			targets++
		}
		if i+1 == len(flows) || flows[i+1].Origin != flows[i].Origin {
			outward = append(outward, Hub{Rank: int(flows[i].Origin), Flows: flows[first : i+1]})
			first = i + 1
		}
	}
	// A dimension-order route is fixed by where it is going.
	if len(outward) <= targets && p.Machine.Routing != schedule.DimensionOrder {
		return outward
	}
	inward := make([]Hub, len(arriving))
	for rank, n := range arriving {
		inward[rank] = Hub{Rank: rank, Inward: true, Flows: make([]pattern.Flow, 0, n)}
	}
	for _, flow := range flows {
		inward[flow.Target].Flows = append(inward[flow.Target].Flows, flow)
	}
	return slices.DeleteFunc(inward, func(h Hub) bool { return len(h.Flows) == 0 })
}

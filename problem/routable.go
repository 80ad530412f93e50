package problem

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// maxRelayCells limits ranks times nodes in the check of relayed journeys.
// Beyond it the search is the one to find that a route is missing.
const maxRelayCells = 1 << 20

// checkRoutes refuses a personalised problem whose routing rules leave some
// message no way. Other patterns can go round a missing route through any receiver.
func (p *Problem) checkRoutes() error {
	m, ranks := p.Machine, p.Pattern.Ranks
	if !p.Pattern.Kind.Personalised() || !p.rulesMayCut() {
		return nil
	}
	rules := &routeFinder{RouteChecker: wormhole.NewRouteChecker(m), towardsOne: p.Pattern.Kind == schedule.Gather, anchor: -1}
	joined := func(from, to int32) bool { return rules.joins(ranks[from], ranks[to]) }
	if m.Switching == schedule.StoreForward {
		if len(ranks)*p.Net.Nodes > maxRelayCells {
			return nil
		}
		rules.towardsOne = false
		joined = closure(len(ranks), joined)
	}
	for _, flow := range p.Pattern.Flows() {
		if !joined(flow.Origin, flow.Target) {
			from, to := ranks[flow.Origin], ranks[flow.Target]
			return fmt.Errorf("%s: the routing rules leave no route from node %q to %q: %s",
				p.Net.Name, p.Net.NodeName(from), p.Net.NodeName(to), rules.obstacle(from, to))
		}
	}
	return nil
}

// rulesMayCut is false if it is plain that every path has an allowed one in its place.
func (p *Problem) rulesMayCut() bool {
	m, net := p.Machine, p.Net
	switch {
	case len(m.Routes) > 0:
		return true
	case m.RelaysEverywhere():
		return false
	case m.Routing == schedule.DimensionOrder && !net.IsIntactGrid():
		return true
	}
	return m.MaxHops > 0
}

// closure returns which ranks a chain of transfers joins.
func closure(ranks int, joined func(from, to int32) bool) func(from, to int32) bool {
	reach := make([]big.Int, ranks)
	for from := range ranks {
		for to := range ranks {
			if from != to && joined(int32(from), int32(to)) {
				reach[from].SetBit(&reach[from], to, 1)
			}
		}
	}
	for relay := range ranks {
		for from := range ranks {
			if reach[from].Bit(relay) == 1 {
				reach[from].Or(&reach[from], &reach[relay])
			}
		}
	}
	return func(from, to int32) bool { return reach[from].Bit(int(to)) == 1 }
}

// A routeFinder tells whether one transfer may join two nodes. It is quickest
// when asked in order of the sender, or with towardsOne in order of the receiver.
type routeFinder struct {
	*wormhole.RouteChecker
	towardsOne bool
	anchor     int
	distance   []int32
}

func (r *routeFinder) joins(from, to int) bool {
	limit := r.MaxHops
	if limit == 0 {
		limit = math.MaxInt32
	}
	switch {
	case len(r.Routes) > 0:
		return slices.ContainsFunc(r.ListedRoutes(from, to), func(path []int32) bool { return r.Check(path) == nil })
	case r.Routing == schedule.DimensionOrder:
		return r.leadsInOrder(from, to, limit)
	}
	hops := r.hops(from, to)
	return hops != topology.Unreachable && hops <= limit
}

func (r *routeFinder) hops(from, to int) int {
	distances := r.Net.DistancesFrom
	if r.towardsOne {
		from, to, distances = to, from, r.Net.DistancesTo
	}
	if r.anchor != from {
		r.anchor, r.distance = from, distances(from)
	}
	return int(r.distance[to])
}

// leadsInOrder reports whether a dimension-order route of at most limit hops is whole.
func (r *routeFinder) leadsInOrder(at, to, limit int) bool {
	if at == to || limit == 0 {
		return at == to
	}
	var room [2]int
	for _, next := range r.Net.DimensionOrder(room[:0], at, to) {
		if _, works := r.Net.Find(at, next); works && r.leadsInOrder(next, to, limit-1) {
			return true
		}
	}
	return false
}

// obstacle says why no route joins two nodes.
func (r *routeFinder) obstacle(from, to int) string {
	switch {
	case r.Switching == schedule.StoreForward:
		return "not even by way of other ranks"
	case len(r.Routes) > 0 && len(r.ListedRoutes(from, to)) == 0:
		return "no working route is listed for them"
	case len(r.Routes) > 0:
		return fmt.Sprint("the listed route ", r.Check(r.ListedRoutes(from, to)[0]))
	case r.MaxHops > 0 && r.hops(from, to) > r.MaxHops:
		return fmt.Sprintf("they are %d hops apart, and the limit is %d", r.hops(from, to), r.MaxHops)
	}
	return "a fault cuts the dimension-order route"
}

package problem

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// Limits on the size of a problem, beside those of topology, pattern and wormhole.
const (
	// MaxHops limits the hops of all transfers together.
	MaxHops = 1 << 27
	// MaxDistances limits senders times nodes in a personalised pattern.
	MaxDistances = 1 << 28
)

// checkSize estimates the size of a plan from a few distance rows, before
// anything of that size is allocated.
func (p *Problem) checkSize() error {
	sent, received := make([]int, len(p.Pattern.Ranks)), make([]int, len(p.Pattern.Ranks))
	for _, flow := range p.Pattern.Flows() {
		if flow.Origin != schedule.None {
			sent[flow.Origin] += int(flow.Count)
		}
		if flow.Target != schedule.None {
			received[flow.Target] += int(flow.Count)
		}
	}
	steps := 1
	for rank, node := range p.Pattern.Ranks {
		steps = max(steps, sent[rank]/p.width(p.Net.Out(node)), received[rank]/p.width(p.Net.In(node)))
		if !p.Pattern.Kind.Personalised() && len(p.Pattern.Receivers) == 0 {
			steps = max(steps, (p.Pattern.Len()-sent[rank])/p.width(p.Net.In(node)))
		}
	}
	if p.Pattern.Kind.Personalised() {
		senders := len(slices.DeleteFunc(sent, func(count int) bool { return count == 0 }))
		if p.Pattern.Kind != schedule.Gather && senders*p.Net.Nodes > MaxDistances {
			return fmt.Errorf("the problem is too large: senders times nodes is %d, and the limit is %d", senders*p.Net.Nodes, MaxDistances)
		}
		hops := p.estimateHops()
		if hops > MaxHops {
			return fmt.Errorf("the problem is too large: its transfers take about %d hops, and the limit is %d", hops, MaxHops)
		}
		capacity := 1
		for _, c := range p.Net.Channels {
			capacity += c.Capacity
		}
		steps = max(steps, hops/capacity)
	}
	// Half the limit leaves room for a first plan that is well above the bound.
	if cells := steps * max(1, p.Machine.Timing.Flits) * p.Machine.Resources(); cells > wormhole.MaxCells/2 {
		return fmt.Errorf("the problem is too large: channels and ports times steps is at least %d, and the limit is %d", cells, wormhole.MaxCells/2)
	}
	return nil
}

// width returns how many transfers a rank can move over arcs in one step.
func (p *Problem) width(arcs []topology.Arc) int {
	total := 0
	for _, arc := range arcs {
		total += p.Net.Channels[arc.Channel].Capacity
	}
	if p.Machine.Ports > 0 {
		total = min(total, p.Machine.Ports)
	}
	return max(1, total)
}

func (p *Problem) estimateHops() int {
	const samples = 16
	flows, ranks := p.Pattern.Flows(), p.Pattern.Ranks
	hops, messages := 0, 0
	for i := 0; i < len(flows); {
		origin := flows[i].Origin
		distance := p.Net.DistancesFrom(ranks[origin])
		for ; i < len(flows) && flows[i].Origin == origin; i++ {
			hops += int(flows[i].Count) * int(distance[ranks[flows[i].Target]])
			messages += int(flows[i].Count)
		}
		i += len(flows) / samples
	}
	return int(float64(hops) / float64(max(1, messages)) * float64(p.Pattern.Len()))
}

// checkReach refuses a problem in which a message has no way to a rank that needs it.
func (p *Problem) checkReach() error {
	ranks := p.Pattern.Ranks
	from, to := p.Net.DistancesFrom(ranks[0]), p.Net.DistancesTo(ranks[0])
	if !slices.ContainsFunc(ranks, func(node int) bool { return min(from[node], to[node]) == topology.Unreachable }) {
		return nil
	}
	if p.Pattern.Kind == schedule.Scan {
		for rank := 1; rank < len(ranks); rank++ {
			if p.Net.DistancesFrom(ranks[rank-1])[ranks[rank]] == topology.Unreachable {
				return p.unreachable(ranks[rank-1], ranks[rank])
			}
		}
		return nil
	}
	last := -1
	for _, flow := range p.Pattern.Flows() {
		for _, start := range p.Pattern.Starts(flow.Message(0)) {
			if start != last {
				from, last = p.Net.DistancesFrom(ranks[start]), start
			}
			for _, needy := range p.Pattern.Needs(flow.Message(0)) {
				if from[ranks[needy]] == topology.Unreachable {
					return p.unreachable(ranks[start], ranks[needy])
				}
			}
		}
	}
	return nil
}

func (p *Problem) unreachable(from, to int) error {
	cause := "every way between them has a one-way channel that points back"
	if p.Net.DistancesFrom(to)[from] == topology.Unreachable {
		if components := p.Net.Components(); len(components) > 1 {
			cause = "the network has " + p.Net.DescribeComponents(components)
		}
	}
	return fmt.Errorf("%s: node %q cannot reach %q: %s", p.Net.Name, p.Net.NodeName(from), p.Net.NodeName(to), cause)
}

package bound

import (
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// quickArcs limits the arcs that Quick visits to measure distances.
const quickArcs = 1 << 25

func (pr *Prover) tryQuick() {
	c := pr.check
	for _, rank := range pr.weakRanks() {
		pr.tryRank(rank)
	}
	pr.tryAxes()
	pr.try(schedule.Proof{Argument: schedule.ByPartition})
	if !c.Pattern.Kind.Personalised() {
		pr.tryRouters()
		pr.try(schedule.Proof{Argument: schedule.ByParity})
		return
	}
	measure := []func(){pr.tryHops}
	if c.Machine.Timing.Drain {
		measure = append(measure, func() { pr.try(schedule.Proof{Argument: schedule.ByDrain}) })
	}
	if len(pr.hubs)*len(c.Net.Channels) > quickArcs {
		pr.tasks = append(pr.tasks, each(len(measure), func(i int) { measure[i]() }))
		return
	}
	for _, try := range measure {
		try()
	}
}

// weakRanks picks the ranks with the most to send and to receive for their
// width and, where distance takes time, two that lie far apart.
func (pr *Prover) weakRanks() []int {
	c := pr.check
	ranks := c.Machine.Ranks
	sent, received := make([]int, len(ranks)), make([]int, len(ranks))
	fromAll, toAll := 0, 0
	for _, flow := range c.Pattern.Flows() {
		if flow.Origin == schedule.None {
			fromAll += int(flow.Count)
		} else {
			sent[flow.Origin] += int(flow.Count)
		}
		if flow.Target == schedule.None {
			toAll += int(flow.Count)
		} else {
			received[flow.Target] += int(flow.Count)
		}
	}
	for rank := range ranks {
		if fromAll > 0 {
			sent[rank] = fromAll - received[rank]
		}
	}
	for _, rank := range c.Pattern.Needs(schedule.Message{Target: schedule.None}) {
		if toAll > 0 {
			received[rank] = toAll
		}
		if c.Pattern.Kind.Spreads() {
			received[rank] -= sent[rank]
		}
	}
	weak := []int{busiest(sent, c.Sends), busiest(received, c.Receives)}
	if c.Pattern.Kind.Rooted() {
		weak = slices.Insert(weak, 0, c.Pattern.Root)
	}
	if c.Pattern.Kind == schedule.Scan {
		weak = append(weak, 0, len(ranks)-1)
	}
	if c.Delays() {
		far := pr.farthest(weak[0])
		weak = append(weak, far, pr.farthest(far))
	}
	var distinct []int
	for _, rank := range weak {
		if !slices.Contains(distinct, rank) {
			distinct = append(distinct, rank)
		}
	}
	return distinct
}

func busiest(messages, widths []int) int {
	best := 0
	for rank := range messages {
		if messages[best] == 0 || messages[rank]*widths[best] > messages[best]*widths[rank] {
			best = rank
		}
	}
	return best
}

func (pr *Prover) farthest(from int) int {
	ranks := pr.check.Machine.Ranks
	distance, best := pr.check.Net.DistancesFrom(ranks[from]), from
	for rank, node := range ranks {
		if distance[node] > distance[ranks[best]] {
			best = rank
		}
	}
	return best
}

func (pr *Prover) tryRank(rank int) {
	nodes := []int{pr.check.Machine.Ranks[rank]}
	pr.tryCut(nodes, false)
	pr.tryCut(nodes, true)
}

// tryCut tries every argument about the messages that leave or enter some sorted nodes.
func (pr *Prover) tryCut(nodes []int, inward bool) {
	pr.try(schedule.Proof{Argument: schedule.ByCut, Nodes: nodes, Inward: inward})
	kind := pr.check.Pattern.Kind
	if kind.Personalised() {
		return
	}
	pr.try(schedule.Proof{Argument: schedule.ByGrowth, Nodes: nodes, Inward: inward, Backward: kind.Combines()})
	if kind.Combines() {
		pr.try(schedule.Proof{Argument: schedule.ByGrowth, Nodes: nodes, Inward: inward})
	}
}

// tryAxes tries the cuts across each axis of a grid.
func (pr *Prover) tryAxes() {
	net := pr.check.Net
	if net.Grid == nil || !pr.check.Pattern.Kind.Personalised() {
		return
	}
	stride, level := 1, make([]int32, net.Nodes)
	for _, side := range net.Grid.Sides {
		for node := range level {
			router, _ := net.Router(node)
			level[node] = int32(router / stride % side)
		}
		pr.sweep(level, side)
		stride *= side
	}
}

// tryRouters groups the ranks that hang off the same node.
func (pr *Prover) tryRouters() {
	m := pr.check.Machine
	var groups [][]int
	groupOf := map[int]int{}
	for _, node := range m.Ranks {
		router := node
		if out := m.Net.Out(node); len(out) == 1 && !m.IsRank(int(out[0].Node)) {
			router = int(out[0].Node)
		}
		if _, known := groupOf[router]; !known {
			groupOf[router], groups = len(groups), append(groups, []int{router})
		}
		if router != node {
			groups[groupOf[router]] = append(groups[groupOf[router]], node)
		}
	}
	if len(groups) < len(m.Ranks) {
		pr.try(schedule.Proof{Argument: schedule.ByPartition, Groups: groups})
	}
}

// tryHops tries equal prices.
func (pr *Prover) tryHops() {
	if len(pr.check.Machine.Routes) > 0 || pr.hopsMayWin() {
		pr.try(schedule.Proof{Argument: schedule.ByPrices, Prices: pr.check.HopPrices()})
	}
}

// hopsMayWin spares the checker's slower search when distances alone show too little.
func (pr *Prover) hopsMayWin() bool {
	c := pr.check
	hops := 0
	for _, hub := range pr.hubs {
		distances := c.Net.DistancesFrom
		if hub.Inward {
			distances = c.Net.DistancesTo
		}
		row := distances(c.Machine.Ranks[hub.Rank])
		for _, flow := range hub.Flows {
			hops += int(flow.Count) * int(row[c.Machine.Ranks[hub.End(flow)]])
		}
		pr.spent += 4 * len(c.Net.Channels)
	}
	return hops*c.Flits() > pr.best.Steps*c.Income(c.HopPrices())
}

package bound

import (
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

const (
	// quickArcs limits the arcs that Quick visits to measure distances.
	quickArcs = 1 << 25
	// quickChannels limits the networks on which Quick runs a maximum flow.
	quickChannels = 1 << 12
)

func (pr *Prover) tryQuick() {
	c := pr.check
	for _, rank := range pr.weakRanks() {
		pr.tryRank(rank)
	}
	pr.tryAxes()
	pr.try(schedule.Proof{Argument: schedule.ByPartition})
	if !c.Pattern.Kind.Personalised() {
		pr.tryParties()
		pr.try(schedule.Proof{Argument: schedule.ByParity})
		pr.nowOrLater(len(c.Net.Channels) <= quickChannels, append(pr.clusterTries(), pr.tryFabric))
		return
	}
	measure := []func(){pr.tryHops}
	if c.Machine.Timing.Drain {
		measure = append(measure, pr.tryMiddles, func() { pr.try(schedule.Proof{Argument: schedule.ByDrain}) })
	}
	pr.nowOrLater(len(pr.hubs)*len(c.Net.Channels) <= quickArcs, measure)
}

func (pr *Prover) nowOrLater(now bool, tries []func()) {
	if !now {
		pr.tasks = append(pr.tasks, each(len(tries), func(i int) { tries[i]() }))
		return
	}
	for _, try := range tries {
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

// tryParties tries the cuts round a pattern's senders and round its receivers.
func (pr *Prover) tryParties() {
	pat := pr.check.Pattern
	for i, party := range [][]int{pat.Senders, pat.Receivers} {
		var nodes []int
		for _, rank := range party {
			nodes = append(nodes, pat.Ranks[rank])
		}
		if slices.Sort(nodes); len(nodes) > 0 {
			pr.tryCut(nodes, i == 1)
		}
	}
}

// tryMiddles prices all the middle cuts of a grid's longest axes at once. Where
// they meet, one port cannot feed them all in a period's first slot.
func (pr *Prover) tryMiddles() {
	net := pr.check.Net
	if net.Grid == nil || len(net.Grid.Sides) == 0 {
		return
	}
	prices := make([]int32, pr.check.Machine.Resources())
	stride, longest, size := 1, slices.Max(net.Grid.Sides), net.GridSize()
	for _, side := range net.Grid.Sides {
		for i, channel := range net.Channels {
			from, to := channel.From/stride%side, channel.To/stride%side
			middle := net.Grid.Wraps || max(from, to) == side/2 || max(from, to) == (side+1)/2
			if side == longest && from != to && middle && max(channel.From, channel.To) < size {
				prices[i] = 1
			}
		}
		stride *= side
	}
	pr.try(schedule.Proof{Argument: schedule.ByPrices, Prices: prices})
}

// tryHops tries equal prices.
func (pr *Prover) tryHops() {
	if m := pr.check.Machine; len(m.Routes) > 0 || m.Timing.Drain || pr.hopsMayWin() {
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

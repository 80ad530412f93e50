package bound

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/bound/internal/proof"
	"github.com/wormplan/wormplan/schedule"
)

// workPerVisit converts the flow's count of arcs into units of work.
const workPerVisit = 16

// advanceFlow serves one hub. Rounds that shift load take turns with rounds
// that put the resulting prices on trial as a proof.
func (pr *Prover) advanceFlow() (finished bool) {
	if pr.flow == nil {
		pr.flow = newFlow(pr.check, pr.hubs)
	}
	f := pr.flow
	if f.trial == nil {
		f.balance(f.next)
	} else {
		f.charge(f.hubs[f.next])
	}
	pr.spent, f.visits = pr.spent+100+workPerVisit*f.visits, 0
	if f.next++; f.next < len(f.hubs) {
		return false
	}
	f.next = 0
	if f.trial == nil {
		f.sharpen()
		if f.round%2 == 0 {
			f.beginTrial()
		}
		return false
	}
	pr.endTrial()
	// A flow that just fits the bound is only approached, so allow for rounding.
	const patience, slack, slackPerStep = 200, whole / 1024, whole / 32768
	return f.upper <= pr.best.Steps*(whole+slackPerStep)+slack || f.round > f.lastGain+patience
}

func (f *flow) beginTrial() {
	// Leave room for a channel's limits below the cap on a hop's cost.
	most := 1
	for channel := range f.Usable {
		most = max(most, len(f.Machine.LimitsOf(channel)))
	}
	f.trial, f.paid = scaled(f.average, max(1, proof.MaxPrice/8/most)), 0
	for resource, price := range f.trial {
		f.trialPrices[resource] = int(price)
	}
}

// charge adds what a hub's messages pay under the prices on trial.
func (f *flow) charge(hub proof.Hub) {
	m := f.Machine
	f.search(hub, f.trialPrices)
	for _, flow := range hub.Flows {
		cost := f.cost(int32(m.Ranks[hub.End(flow)]))
		if cost >= unreached {
			continue
		}
		if m.Ports > 0 {
			cost += f.trialPrices[m.OutPort(int(flow.Origin))] + f.trialPrices[m.InPort(int(flow.Target))]
		}
		f.paid += int(flow.Count) * cost
	}
}

func (pr *Prover) endTrial() {
	f := pr.flow
	prices := f.trial
	f.trial = nil
	income := pr.check.Income(prices)
	if income == 0 {
		return
	}
	if value := mulDiv(f.paid, whole*f.Flits(), income); value > f.lower {
		// Progress counts if at this rate the next whole step is within reach.
		if 64*(value-f.lower) > pr.best.Steps*whole-value {
			f.lastGain = f.round
		}
		f.lower = value
		copy(f.guide, f.trialPrices)
	}
	if f.lower >= pr.best.Steps*whole {
		pr.keep(pr.check.Priced(prices, f.paid))
	}
	pr.trySuggestedCuts()
}

// trySuggestedCuts sweeps outward from a few hubs in order of cost. Where the
// prices lie on a cut, the nodes on the hub's side of it come first.
func (pr *Prover) trySuggestedCuts() {
	f := pr.flow
	nodes := f.Net.Nodes
	order, level := make([]int32, nodes), make([]int32, nodes)
	const tries, stride = 3, 7919
	for i := range min(tries, len(f.hubs)) {
		f.explore(f.hubs[(f.round*tries+i)*stride%len(f.hubs)], f.trialPrices)
		for node := range order {
			order[node] = int32(node)
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(f.cost(a)-f.cost(b), int(a-b)) })
		for position, node := range order {
			level[node] = int32(position)
		}
		pr.spent += 100 * nodes
		pr.sweep(level, nodes)
	}
}

// simplifyPrices returns a task that rounds the prices of the best proof to
// the smallest numbers that show as much, for its reader's sake. Near the
// optimum, rounding can even land on it and gain a step.
func (pr *Prover) simplifyPrices() func() bool {
	scales := []int{1, 2, 3, 4, 6, 12, 60, 1000}
	return func() bool {
		best := pr.best.Proof
		if best.Argument != schedule.ByPrices || int(slices.Max(best.Prices)) <= scales[0] {
			return true
		}
		rounded := schedule.Proof{Argument: schedule.ByPrices, Prices: scaled(pr.flow.guide, scales[0])}
		if b, err := pr.weigh(rounded); err == nil && b.Steps >= pr.best.Steps {
			pr.best = b
		}
		scales = scales[1:]
		return len(scales) == 0
	}
}

package bound

import (
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// maxCutArcs limits sinks times channels, so that the search for cuts ends
// within seconds. Beyond it only some of the ranks serve as sinks.
const maxCutArcs = 1 << 22

// A cutFinder finds the tightest cuts for messages that are copied or combined.
// A plan of T steps carries every message to each rank that needs it, so with
// T times the capacities, the whole supply can flow to any one such rank. If
// it cannot, the minimum cut proves more than T. Backward, the flow runs
// against the channels, from the results to a rank that has a share in them.
type cutFinder struct {
	*Prover
	backward bool
	// supply is by rank. A rank that has been the sink lies beyond no cut that
	// is still of interest, so its supply is endless, which shortens later flows.
	supply []int
	graph  *maxFlow
}

// findCuts returns a task that gives each sink its turn.
func (pr *Prover) findCuts(backward bool) func() bool {
	pat := pr.check.Pattern
	f := &cutFinder{Prover: pr, backward: backward, supply: make([]int, len(pat.Ranks))}
	for _, flow := range pat.Flows() {
		rank := int(max(0, flow.Origin, flow.Target))
		if backward && pat.Kind == schedule.Scan {
			rank = len(pat.Ranks) - 1
		}
		f.supply[rank] = int(flow.Count)
	}
	sinks := pat.Needs(schedule.Message{Target: schedule.None})
	turns := min(len(sinks), 1+maxCutArcs/len(pr.check.Net.Channels))
	return each(turns, func(i int) { f.serve(sinks[i*len(sinks)/turns]) })
}

func (f *cutFinder) serve(sink int) {
	if f.graph == nil {
		f.build()
	}
	for steps := -1; steps < f.best.Steps; {
		steps = f.best.Steps
		f.tryBelow(sink, steps, 1)
	}
	// A cut that falls short may still win, by the steps after the last crossing.
	if len(f.check.Pattern.Flows()) > 1 {
		f.tryBelow(sink, max(1, f.best.Steps-1), 1)
	} else {
		f.tryBelow(sink, 1, 1+slices.Max(f.check.Sends))
	}
	f.supply[sink] = unreached
}

// tryBelow tries the minimum cut if scale times the supply cannot reach sink in so many steps.
func (f *cutFinder) tryBelow(sink, steps, scale int) {
	g, net := f.graph, f.check.Net
	clear(g.spare)
	for channel := range net.Channels {
		g.spare[2*channel] = steps * f.check.Capacity(channel)
	}
	for rank, supply := range f.supply {
		g.spare[2*(len(net.Channels)+rank)] = mulDiv(supply, scale, 1)
	}
	enough := g.carries(int32(net.Nodes), int32(f.check.Machine.Ranks[sink]), f.check.Pattern.Len()*scale)
	f.spent, g.visits = f.spent+4*(g.visits+len(g.spare)), 0
	if !enough {
		f.trySide(func(node int) bool { return g.level[node] > 0 }, f.backward)
	}
}

func (f *cutFinder) build() {
	net := f.check.Net
	f.graph = newMaxFlow(net.Nodes + 1)
	for _, channel := range net.Channels {
		if f.backward {
			f.graph.addArc(channel.To, channel.From)
		} else {
			f.graph.addArc(channel.From, channel.To)
		}
	}
	for _, node := range f.check.Machine.Ranks {
		f.graph.addArc(net.Nodes, node)
	}
}

// tryFabric prices the narrowest set of channels that every transfer must
// pass, such as the middle stage of a one-way Clos network. No cut of the
// nodes shows it, because all ranks are on both its sides.
func (pr *Prover) tryFabric() {
	m := pr.check.Machine
	if len(m.Ranks) == m.Net.Nodes {
		return
	}
	source, sink := m.Net.Nodes, m.Net.Nodes+1
	g := newMaxFlow(m.Net.Nodes + 2)
	for i, channel := range m.Net.Channels {
		if m.IsRank(channel.From) {
			channel.From = source
		}
		if m.IsRank(channel.To) {
			channel.To = sink
		}
		g.addArc(channel.From, channel.To)
		g.spare[2*i] = pr.check.Capacity(i)
	}
	g.carries(int32(source), int32(sink), unreached)
	pr.spent += 4 * g.visits
	prices := make([]int32, m.Resources())
	for i := range m.Net.Channels {
		if from, to := g.head[2*i+1], g.head[2*i]; g.level[from] > 0 && g.level[to] == 0 {
			prices[i] = 1
		}
	}
	pr.try(schedule.Proof{Argument: schedule.ByPrices, Prices: prices})
	// With few ranks among many nodes, each transfer takes several hops.
	pr.try(schedule.Proof{Argument: schedule.ByPrices, Prices: pr.check.HopPrices()})
}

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
	sources  []int // nodes, each with a message for every chunk
	graph    *maxFlow
	last     []int32 // the levels at the last cut that was tried
}

// findCuts returns a task that gives each sink its turn.
func (pr *Prover) findCuts(backward bool) func() bool {
	pat := pr.check.Pattern
	f := &cutFinder{Prover: pr, backward: backward}
	for _, flow := range pat.Flows() {
		rank := max(0, flow.Origin, flow.Target)
		if backward && pat.Kind == schedule.Scan {
			rank = int32(len(pat.Ranks) - 1)
		}
		f.sources = append(f.sources, pat.Ranks[rank])
	}
	sinks := pat.Needs(schedule.Message{Target: schedule.None})
	turns := min(len(sinks), 1+maxCutArcs/len(pr.check.Net.Channels))
	return each(turns, func(i int) { f.serve(pat.Ranks[sinks[i*len(sinks)/turns]]) })
}

func (f *cutFinder) serve(sink int) {
	if len(f.sources) == 1 {
		// The narrowest cut is the tightest, and growth may add to what it shows.
		f.tryBelow(sink, 1, unreached)
		return
	}
	for steps := 0; steps < f.best.Steps; {
		steps = f.best.Steps
		f.tryBelow(sink, steps, f.check.Pattern.Chunks)
	}
	if f.best.Steps > 1 {
		// A cut that only ties may still win, by the steps after the last crossing.
		f.tryBelow(sink, f.best.Steps-1, f.check.Pattern.Chunks)
	}
}

// tryBelow tries the minimum cut if each source's supply cannot reach sink in so many steps.
func (f *cutFinder) tryBelow(sink, steps, supply int) {
	net := f.check.Net
	if f.graph == nil {
		f.build()
	}
	g := f.graph
	clear(g.spare)
	for channel := range net.Channels {
		g.spare[2*channel] = steps * f.check.Capacity(channel)
	}
	total := 0
	for i, node := range f.sources {
		if node != sink {
			g.spare[2*(len(net.Channels)+i)] = supply
			total += supply
		}
	}
	short := g.run(int32(net.Nodes), int32(sink)) < total
	f.spent, g.visits = f.spent+5*(g.visits+len(g.spare)), 0
	if short && !slices.EqualFunc(f.last, g.level, func(a, b int32) bool { return a > 0 == (b > 0) }) {
		f.last = append(f.last[:0], g.level...)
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
	for _, node := range f.sources {
		f.graph.addArc(net.Nodes, node)
	}
}

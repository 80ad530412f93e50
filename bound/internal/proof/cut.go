package proof

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A cut splits the nodes into a near side and a far side. Data that starts on
// the near side and is needed on the far side takes some transfer from a near
// rank to a far rank, and that transfer takes one of the cut's channels.
type cut struct {
	far                 []bool // by node
	channels            []int  // from near to far
	nearRanks, farRanks []int  // in rising order
	// By node: the steps that a rank's data spends before it can cross, and
	// those from a crossing to its arrival at a rank.
	before, after []int
}

func (c *Checker) readCut(proof schedule.Proof) (cut, error) {
	k := cut{far: slices.Repeat([]bool{!proof.Inward}, c.Net.Nodes)}
	if len(proof.Nodes) == 0 {
		return k, errors.New("the cut has no nodes")
	}
	for i, node := range proof.Nodes {
		if !c.Net.Has(node) || i > 0 && node <= proof.Nodes[i-1] {
			return k, fmt.Errorf("the cut's node %d is not in the network, or is out of order", node)
		}
		k.far[node] = proof.Inward
	}
	for i, channel := range c.Net.Channels {
		if c.Usable[i] && !k.far[channel.From] && k.far[channel.To] {
			k.channels = append(k.channels, i)
		}
	}
	for rank, node := range c.Machine.Ranks {
		if k.far[node] {
			k.farRanks = append(k.farRanks, rank)
		} else {
			k.nearRanks = append(k.nearRanks, rank)
		}
	}
	if len(k.channels) == 0 || len(k.nearRanks) == 0 || len(k.farRanks) == 0 {
		return k, errors.New("the cut has no channel, or no rank on one side")
	}
	k.before = c.delays(k, func(ch schedule.Channel) int { return ch.From }, c.Net.In)
	k.after = c.delays(k, func(ch schedule.Channel) int { return ch.To }, c.Net.Out)
	return k, nil
}

// CutChannels returns the channels that cross a proof's cut, if it has one.
func (c *Checker) CutChannels(proof schedule.Proof) []int {
	k, _ := c.readCut(proof)
	return k.channels
}

// A window says that a message cannot cross in the first before steps of a
// plan, and must have crossed when only after steps are left.
type window struct{ before, after int }

// crossings counts the messages that must cross, by window. Partial results
// combine, so each counts once however many ranks have a share in it.
func (c *Checker) crossings(k cut, before, after []int) map[window]int {
	ranks, pat := c.Machine.Ranks, c.Pattern
	// latest is the longest delay among some ranks on one side, or -1 if there are none.
	latest := func(some []int, far bool, delay []int) int {
		longest := -1
		for _, rank := range some {
			if node := ranks[rank]; k.far[node] == far {
				longest = max(longest, delay[node])
			}
		}
		return longest
	}
	starts, needs := k.nearRanks, pat.Needs(schedule.Message{Target: schedule.None})
	if pat.Kind == schedule.Scan {
		starts, needs = starts[:1], needs[starts[0]:]
	}
	fromAll, toAll := latest(starts, false, before), latest(needs, true, after)
	counts := map[window]int{}
	last, run := window{}, 0 // neighbouring flows mostly share a window
	for _, flow := range pat.Flows() {
		w := window{fromAll, toAll}
		if flow.Origin != schedule.None {
			w.before = latest([]int{int(flow.Origin)}, false, before)
		}
		if flow.Target != schedule.None {
			w.after = latest([]int{int(flow.Target)}, true, after)
		}
		if min(w.before, w.after) < 0 {
			continue
		}
		if w != last {
			counts[last] += run
			last, run = w, 0
		}
		run += int(flow.Count)
	}
	counts[last] += run
	return counts
}

// Delays reports whether the way to a cut or from it takes steps of its own.
func (c *Checker) Delays() bool {
	return c.Machine.Timing.Drain || c.Machine.Switching == schedule.StoreForward || c.Relays() && c.maxHops > 0
}

// delays returns the steps between each node and one end of the cut's channels, walking away along arcs.
func (c *Checker) delays(k cut, end func(schedule.Channel) int, arcs func(int) []topology.Arc) []int {
	delay := make([]int, c.Net.Nodes)
	if !c.Delays() {
		return delay
	}
	var ends []int
	for _, channel := range k.channels {
		ends = append(ends, end(c.Net.Channels[channel]))
	}
	for node, hops := range c.passes(ends, arcs, func(int) bool { return true }) {
		if c.Machine.Timing.Drain {
			delay[node] = hops * c.Machine.Timing.HopDelay()
		} else if c.maxHops > 0 {
			delay[node] = hops / c.maxHops
		}
	}
	if c.Machine.Switching == schedule.StoreForward {
		for node, stops := range c.passes(ends, arcs, c.Machine.IsRank) {
			delay[node] = max(delay[node], stops)
		}
	}
	return delay
}

// passes returns for each node the fewest counted nodes that a walk from one
// of the starts leaves on its way there, or 0 if there is no such walk.
func (c *Checker) passes(starts []int, arcs func(int) []topology.Arc, counted func(node int) bool) []int {
	fewest, done := make([]int, c.Net.Nodes), make([]bool, c.Net.Nodes)
	for level, now := 0, slices.Clone(starts); len(now) > 0; level++ {
		var later []int
		for len(now) > 0 {
			node := now[len(now)-1]
			now = now[:len(now)-1]
			if done[node] {
				continue
			}
			done[node], fewest[node] = true, level
			for _, arc := range arcs(node) {
				switch {
				case done[arc.Node] || !c.Usable[arc.Channel]:
				case counted(node):
					later = append(later, int(arc.Node))
				default:
					now = append(now, int(arc.Node))
				}
			}
		}
		now = later
	}
	return fewest
}

// A gate is something that every transfer across a cut must pass.
type gate struct {
	width int
	words string
	// Under TDM a port is not held when the cut's channel is, so the way to
	// the cut does not delay a sending port, nor the way from it a receiving one.
	sending, receiving bool
}

func (c *Checker) gates(k cut) []gate {
	width := c.throughput(k.channels)
	words := " over " + units.Count(len(k.channels), "channel")
	if width != len(k.channels) {
		words += fmt.Sprintf(" with room for %d a step", width)
	}
	ends := func(ranks, widths, delay []int, verb string) (int, string) {
		if c.Relays() {
			// A rank that is more than one transfer away has no part in the crossing itself.
			ranks = slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return delay[c.Machine.Ranks[rank]] > 0 })
		}
		total := 0
		for _, rank := range ranks {
			total += widths[rank]
		}
		who := fmt.Sprintf("the %d ranks at the %sing end", len(ranks), strings.TrimSuffix(verb, "e"))
		if len(ranks) == 1 {
			who = c.place([]int{c.Machine.Ranks[ranks[0]]})
		}
		return total, fmt.Sprintf(", and %s can %s only %d a step", who, verb, total)
	}
	sending, receiving := gate{sending: true}, gate{receiving: true}
	sending.width, sending.words = ends(k.nearRanks, c.Sends, k.before, "send")
	receiving.width, receiving.words = ends(k.farRanks, c.Receives, k.after, "receive")
	return slices.DeleteFunc([]gate{{width: width, words: words}, sending, receiving}, func(g gate) bool { return g.width == 0 })
}

func (c *Checker) byCut(proof schedule.Proof) (claim, error) {
	k, err := c.readCut(proof)
	if err != nil {
		return claim{}, err
	}
	counts := c.crossings(k, k.before, k.after)
	var best claim
	for _, g := range c.gates(k) {
		steps, messages, w := c.tightestWindow(counts, g)
		if steps <= best.steps {
			continue
		}
		reason := fmt.Sprintf("%s must %s%s", c.cargo(messages), c.crossing(proof), g.words)
		if w.before > 0 {
			reason += ", starting no sooner than " + units.Count(w.before, "step") + " in"
		}
		if w.after > 0 {
			reason += ", with " + units.Count(w.after, "more step") + " to go after that"
		}
		best = claim{steps, reason}
	}
	return best, nil
}

func (c *Checker) crossing(proof schedule.Proof) string {
	if proof.Inward {
		return "enter " + c.place(proof.Nodes)
	}
	return "leave " + c.place(proof.Nodes)
}

// tightestWindow finds the window whose messages, with those of all narrower
// windows, need the most steps to pass a gate.
func (c *Checker) tightestWindow(counts map[window]int, g gate) (steps, messages int, tightest window) {
	tdm := c.Machine.Switching == schedule.TDM
	windows := slices.SortedFunc(maps.Keys(counts), func(a, b window) int { return cmp.Or(b.before-a.before, b.after-a.after) })
	var afters []int
	for _, w := range windows {
		afters = append(afters, w.after)
	}
	slices.Sort(afters)
	afters = slices.Compact(afters)
	byAfter := make([]int, len(afters))
	for i, w := range windows {
		at, _ := slices.BinarySearch(afters, w.after)
		byAfter[at] += counts[w]
		if i+1 < len(windows) && windows[i+1].before == w.before {
			continue
		}
		inside := 0
		for at, after := range slices.Backward(afters) {
			inside += byAfter[at]
			open := window{w.before, after}
			if tdm && g.sending {
				open.before = 0
			} else if tdm && g.receiving {
				open.after = 0
			}
			if need := open.before + ceilDiv(inside*c.Flits(), g.width) + open.after; inside > 0 && need >= steps {
				steps, messages, tightest = need, inside, open
			}
		}
	}
	return steps, messages, tightest
}

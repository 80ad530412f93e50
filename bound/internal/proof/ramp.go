package proof

import (
	"slices"
	"sort"

	"github.com/wormplan/wormplan/topology"
)

// A period that drains starts and ends with an empty network, and the ports
// fill it only so fast. So its first and last slots earn less than the others.

// maxRamp is the number of hops for which the filling is followed.
const maxRamp = 32

// ramp returns the most that the slots at one end of a period earn, from that
// end inward, as far as that is below income. For the start, widths are the
// ranks' sending widths and arcs is Net.Out.
func (c *Checker) ramp(costs []int, income int, widths []int, arcs func(int) []topology.Arc) []int {
	var slots []int
	earned := 0
	// dearest is the highest cost of a channel within so many hops of each node.
	dearest := make([]int, c.Net.Nodes)
	for range maxRamp {
		nearer := slices.Clone(dearest)
		for node := range dearest {
			for _, arc := range arcs(node) {
				dearest[node] = max(dearest[node], costs[arc.Channel], nearer[arc.Node])
			}
		}
		// Each hop's delay lets one more of a rank's earlier injections be under way.
		for rank, node := range c.Machine.Ranks {
			earned += widths[rank] * dearest[node]
		}
		if earned >= income {
			break
		}
		slots = append(slots, slices.Repeat([]int{earned}, c.Machine.Timing.HopDelay())...)
	}
	return slots
}

// drained returns the shortest period, from steps on, that can earn all but
// spare of steps times income, and what a period one slot shorter loses at its ends.
func (c *Checker) drained(prices []int32, steps, income, spare int) (period, short int) {
	if slices.ContainsFunc(prices[c.Machine.OutPort(0):], func(price int32) bool { return price > 0 }) {
		return steps, 0
	}
	costs := c.HopCosts(prices)
	start, end := c.ramp(costs, income, c.Sends, c.Net.Out), c.ramp(costs, income, c.Receives, c.Net.In)
	shortfall := func(period int) int {
		total := 0
		for slot := 0; slot < period; slot++ {
			earned, left := income, period-1-slot
			if slot < len(start) {
				earned = start[slot]
			} else if left > len(end) {
				slot = period - 1 - len(end) // the middle of the period loses nothing
				continue
			}
			if left < len(end) {
				earned = min(earned, end[left])
			}
			total += income - earned
		}
		return total
	}
	period = steps + sort.Search(len(start)+len(end), func(more int) bool { return shortfall(steps+more) <= spare+more*income })
	return period, shortfall(period - 1)
}

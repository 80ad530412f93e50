package bound

import "github.com/wormplan/wormplan/schedule"

// sweep tries the best of the cuts that part the nodes below some level from
// the rest, for a personalised pattern. It weighs them all in one pass.
func (pr *Prover) sweep(level []int32, levels int) {
	c := pr.check
	ranks := c.Machine.Ranks
	// Entry l holds the change from the cut below level l to the cut above it.
	type tally struct{ messages, width int }
	up, down := make([]tally, levels), make([]tally, levels)
	cross := func(from, to int32, messages, width int) {
		changes := up
		if from > to {
			changes, from, to = down, to, from
		}
		changes[from].messages += messages
		changes[from].width += width
		changes[to].messages -= messages
		changes[to].width -= width
	}
	for _, flow := range c.Pattern.Flows() {
		cross(level[ranks[flow.Origin]], level[ranks[flow.Target]], int(flow.Count), 0)
	}
	for i, channel := range c.Net.Channels {
		cross(level[channel.From], level[channel.To], 0, c.Capacity(i))
	}
	pr.spent += 6 * (len(c.Pattern.Flows()) + len(c.Net.Channels) + levels)

	best, top, inward := tally{0, 1}, 0, false
	for direction, changes := range [][]tally{up, down} {
		var sum tally
		for l, change := range changes {
			sum = tally{sum.messages + change.messages, sum.width + change.width}
			if sum.width > 0 && sum.messages*best.width > best.messages*sum.width {
				best, top, inward = sum, l, direction == 1
			}
		}
	}
	// Delays and shared limits can make a cut show more than its ratio.
	mayShowMore := c.Delays() || len(c.Machine.Limits) > 0
	if !mayShowMore && best.messages*c.Flits() <= (pr.wanted(schedule.ByCut)-1)*best.width {
		return
	}
	pr.trySide(func(node int) bool { return int(level[node]) <= top }, inward)
}

// trySide tries a cut, and names it by its smaller side.
func (pr *Prover) trySide(inside func(node int) bool, inward bool) {
	var in, out []int
	for node := range pr.check.Net.Nodes {
		if inside(node) {
			in = append(in, node)
		} else {
			out = append(out, node)
		}
	}
	if len(out) < len(in) {
		in, out, inward = out, in, !inward
	}
	pr.tryCut(in, inward)
	if len(pr.check.Machine.Limits) > 0 {
		// The two directions may share their room.
		pr.try(schedule.Proof{Argument: schedule.ByPartition, Groups: [][]int{in, out}})
	}
}

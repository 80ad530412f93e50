package genome

import "cmp"

// Floor returns a number of steps that a task that spreads cannot get below, from
// how fast its ranks can receive and its holders can multiply. It only tells the
// search when to stop working on one part of a plan, and proves nothing to users.
func (t *Task) Floor() int {
	limited := func(width int) int { return max(1, min(width, cmp.Or(t.Ports, width))) }
	incoming, copies := make([]int, t.Net.Nodes), make([]int, len(t.messages))
	for _, d := range t.deliveries {
		incoming[d.to]++
		copies[d.message]++
	}
	floor, widest := 0, 1
	for _, node := range t.Ranks {
		width := limited(t.Net.Width(t.outward(int32(node))))
		floor = max(floor, (incoming[node]+width-1)/width)
		widest = max(widest, limited(t.Net.Width(t.inward(int32(node)))))
	}
	sources := 0
	for _, holder := range t.holder[:len(t.Ranks)] {
		if holder == atStart {
			sources++
		}
	}
	steps := 0
	for holders := sources; holders < sources+copies[0]; holders *= 1 + widest {
		steps++
	}
	return max(floor, steps)
}

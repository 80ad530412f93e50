package wormhole

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A Guarantee is what a TDM plan promises the flow from one rank to another,
// whatever the other flows do. Times are in slots.
type Guarantee struct {
	Origin, Target int
	// Packets is how many the flow may inject in each period.
	Packets int
	// Bandwidth is in flits a slot, so 1 is the whole of one link.
	Bandwidth float64
	// Hops is the length of the flow's longest path.
	Hops int
	// Wait is the longest that a packet at the head of its queue waits for a slot.
	Wait int
	// Latency is the longest from then until its last flit has been received.
	Latency int
	// InOrder is false if a packet can overtake an earlier one on a shorter path.
	InOrder bool
}

// Guarantees lists the guarantee of each flow of a valid TDM plan, sorted by
// origin and then target.
func Guarantees(timing schedule.Timing, steps []schedule.Step) []Guarantee {
	type packet struct{ origin, target, slot, hops int32 }
	transfers, _ := schedule.Size(steps)
	packets := make([]packet, 0, transfers)
	for slot, step := range steps {
		for _, t := range step {
			packets = append(packets, packet{t.Origin, t.Target, int32(slot), int32(t.Hops())})
		}
	}
	// Of packets that share a slot the slowest comes first, to bear the wait for it.
	slices.SortFunc(packets, func(a, b packet) int {
		return int(cmp.Or(a.origin-b.origin, a.target-b.target, a.slot-b.slot, b.hops-a.hops))
	})
	var guarantees []Guarantee
	for len(packets) > 0 {
		n := 1
		for n < len(packets) && packets[n].origin == packets[0].origin && packets[n].target == packets[0].target {
			n++
		}
		g := Guarantee{
			Origin: int(packets[0].origin), Target: int(packets[0].target), Packets: n,
			Bandwidth: float64(n*timing.Flits) / float64(len(steps)), InOrder: true,
		}
		previous := packets[n-1]
		previous.slot -= int32(len(steps))
		for _, p := range packets[:n] {
			// The unluckiest packet is ready just after the previous slot.
			gap, transit := int(p.slot-previous.slot), timing.Arrival(int(p.hops))
			g.Hops = max(g.Hops, int(p.hops))
			g.Wait = max(g.Wait, gap-1)
			g.Latency = max(g.Latency, gap-1+transit+timing.Flits)
			g.InOrder = g.InOrder && gap+transit >= timing.Arrival(int(previous.hops))
			previous = p
		}
		guarantees, packets = append(guarantees, g), packets[n:]
	}
	return guarantees
}

// SummariseGuarantees says in one line what every flow of a valid TDM plan is promised.
func SummariseGuarantees(timing schedule.Timing, steps []schedule.Step) string {
	guarantees := Guarantees(timing, steps)
	if len(guarantees) == 0 {
		return "no flows"
	}
	bandwidth, latency := guarantees[0].Bandwidth, 0
	for _, g := range guarantees {
		bandwidth, latency = min(bandwidth, g.Bandwidth), max(latency, g.Latency)
	}
	return fmt.Sprintf("every flow gets at least %.3g%% of a link, and a packet takes at most %d slots", 100*bandwidth, latency)
}

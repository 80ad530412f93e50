package genome

import (
	"math"
	"slices"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/schedule"
)

// A Guide steers routes away from the resources that the bound's prices show to
// be scarce. It is immutable, and shared by all workers.
type Guide struct {
	price    []uint16 // by resource, in the units of a fitness.Table
	metric   *metric
	slack    [direct]int32
	maxShift int
}

// What an average route costs for its hops and for its resources. Prices outweigh
// a conflict: a scarce channel spent on a detour is missed by some other
// delivery, even if there is no conflict now.
const hopsCost, resourcesCost, maxPrice = 200, 1000, 2000

// NewGuide returns the guide for a task whose plans have at least floor steps.
// Prices are those of bound.Prover, or nil.
func NewGuide(t *Task, prices []int32, floor int) *Guide {
	g := &Guide{price: make([]uint16, t.Resources()), maxShift: t.maxShift()}
	// When the bound is tight, the routes together pay for all capacity in all steps.
	worth := 0
	for r, price := range prices {
		worth += int(price) * t.Capacity(r) * floor
	}
	hop := max(1, hopsCost/t.meanUses())
	for r := range g.price {
		if r < len(t.Net.Channels) {
			g.price[r] = uint16(hop)
		}
		if worth > 0 {
			g.price[r] += uint16(min(int(prices[r])*resourcesCost*t.Len()/worth, maxPrice))
		}
	}
	if !t.Spreads() && t.detours() {
		g.measure(t, prices)
	}
	return g
}

// meanUses estimates how many channels a delivery uses, counting each flit.
func (t *Task) meanUses() int {
	const samples = 16
	hops := 0
	for i := range samples {
		hops += t.fewestHops(t.deliveries[(i*t.Len()+i*7919%t.Len())/samples%t.Len()])
	}
	return max(1, hops/samples) * max(1, t.Timing.Flits)
}

// measure sets the metric of corridors, in which a scarce channel is long.
func (g *Guide) measure(t *Task, prices []int32) {
	const freeLength, scarceLength = 8, 128
	length, total := slices.Repeat([]int32{freeLength}, len(t.Net.Channels)), 0
	for c := range length {
		if prices != nil {
			price := prices[c]
			for _, limit := range t.LimitsOf(c) {
				price = min(price+prices[limit], bound.FullPrice)
			}
			length[c] += price * scarceLength / bound.FullPrice
		}
		total += int(length[c])
	}
	g.metric = newMetric(t, length)
	// Slack is in eighths of an average channel, so a narrow corridor has no longer routes
	// but through cheaper channels.
	for how, eighths := range [...]int{narrow: 7, wide: 20, widest: 128} {
		g.slack[how] = int32(total * eighths / 8 / len(length))
	}
}

// maxShift returns how many slots after its injection a TDM packet may still
// hold a resource, leaving room for a short detour.
func (t *Task) maxShift() int {
	if t.Switching != schedule.TDM {
		return 0
	}
	const detour = 4
	hops := 0
	for _, d := range t.deliveries {
		anchor, far := t.ends(d)
		hops = max(hops, int(t.unit.from(anchor)[far])+detour)
	}
	for _, path := range t.Routes {
		hops = max(hops, len(path))
	}
	return min(t.Timing.Arrival(hops)+t.Timing.Flits-1, math.MaxUint16)
}

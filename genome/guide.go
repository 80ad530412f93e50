package genome

import (
	"math"
	"slices"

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

// PriceScale is the price of the scarcest resource.
const PriceScale = 1 << 12

var Tune = map[string]int{"hop": 2, "price": 64, "base": 8, "len": 160, "s0": 10, "s1": 20, "s2": 128, "wide": 16, "widest": 4, "conflict": 48, "bump": 8, "avoid": 77, "memory": 256, "self": 0, "window": 512}

// NewGuide returns the guide for prices by resource, which may be nil.
func NewGuide(t *Task, prices []int32) *Guide {
	g := &Guide{price: make([]uint16, t.Resources()), maxShift: t.maxShift()}
	for r := range g.price {
		if r < len(t.Net.Channels) {
			g.price[r] = uint16(Tune["hop"])
		}
		if prices != nil {
			g.price[r] += uint16(int(prices[r]) * Tune["price"] / PriceScale)
		}
	}
	if t.Spreads() || !t.detours() {
		return g
	}
	length := slices.Repeat([]int32{int32(Tune["base"])}, len(t.Net.Channels))
	total := 0
	for c := range length {
		if prices != nil {
			price := prices[c]
			for _, limit := range t.LimitsOf(c) {
				price = min(price+prices[limit], PriceScale)
			}
			length[c] += price * int32(Tune["len"]) / PriceScale
		}
		total += int(length[c])
	}
	g.metric = newMetric(t, length)
	for how, eighths := range [...]int{narrow: Tune["s0"], wide: Tune["s1"], widest: Tune["s2"]} {
		g.slack[how] = int32(total * eighths / 8 / max(1, len(length)))
	}
	return g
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

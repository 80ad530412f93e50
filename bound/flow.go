package bound

import (
	"math/bits"
	"slices"

	"github.com/wormplan/wormplan/bound/internal/proof"
)

// The multi-commodity flow bound. Messages may split over routes, and a
// resource's price grows exponentially with its load. Each round searches from
// every hub and shifts load from dear routes to the cheapest by a Newton step,
// which minimises the soft maximum of the loads. The prices prove a bound from
// below, and the highest load shows from above how much is left to gain.

const (
	// whole is one message, in the fixed point of loads.
	whole = 1 << 20
	// octave is a doubling of the price, in the fixed point of exponents.
	octave = 1 << 16
	// The octaves between an idle resource and the busiest, at first and at most.
	firstOctaves, lastOctaves = 6, 100
)

// powers[i] is 2^(i/1024), times 1<<30.
var powers = func() (table [1024]int) {
	const ratio = 1074468888 // 2^(1/1024), times 1<<30
	table[0] = 1 << 30
	for i := 1; i < len(table); i++ {
		table[i] = table[i-1] * ratio >> 30
	}
	return table
}()

// A share is the part of a flow that takes one route.
type share struct {
	amount    int
	resources []int32
}

// A difference says how many more times one route holds a resource than another does.
type difference struct {
	resource int32
	times    int
}

type flow struct {
	*router
	hubs []proof.Hub
	// shares is by hub and flow. It is nil if the routes are too many to keep.
	shares [][][]share

	// By resource:
	load    []int
	inverse []int // whole / capacity
	bias    []int // added to the exponent
	price   []int
	average []int // of the prices in recent rounds
	guide   []int // the prices that came closest to a proof
	surplus []int // scratch for shift, always left zero

	sharpness   int // octaves for each step's worth of load, in fixed point
	top         int // the highest exponent when the round began; it costs 1<<22
	differences []difference
	scratch     []int32

	round, next  int     // next is a hub
	trial        []int32 // prices under test, or nil while load is shifted
	trialPrices  []int
	paid         int
	lower, upper int // on the best split flow's steps, in units of 1/whole
	lastGain     int // a round
}

// maxKeptHops limits the memory for routes.
const maxKeptHops = 1 << 23

func newFlow(c *proof.Checker, hubs []proof.Hub) *flow {
	n := c.Machine.Resources()
	f := &flow{router: newRouter(c), hubs: hubs, upper: unreached}
	for _, list := range []*[]int{&f.load, &f.inverse, &f.bias, &f.price, &f.average, &f.guide, &f.surplus, &f.trialPrices} {
		*list = make([]int, n)
	}
	for resource := range n {
		f.inverse[resource] = whole / c.Machine.Capacity(resource)
		f.reprice(int32(resource))
	}
	reach := slices.Max(c.Net.DistancesFrom(c.Machine.Ranks[hubs[0].Rank]))
	if len(c.Pattern.Flows())*int(reach+8) <= maxKeptHops {
		f.shares = make([][][]share, len(hubs))
	}
	return f
}

// mulDiv returns a*b/c for numbers that are not negative, or unreached if that is less.
func mulDiv(a, b, c int) int {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	if hi >= uint64(c) {
		return unreached
	}
	quotient, _ := bits.Div64(hi, lo, uint64(c))
	return int(min(quotient, unreached))
}

// level returns the steps that a resource's load needs, in units of 1/whole.
func (f *flow) level(resource int32) int {
	hi, lo := bits.Mul64(uint64(f.load[resource]), uint64(f.inverse[resource]))
	return int(hi<<44 | lo>>20)
}

func (f *flow) exponent(resource int32) int {
	return f.level(resource)*f.sharpness>>20 + f.bias[resource]
}

func (f *flow) reprice(resource int32) {
	e := min(f.exponent(resource)-f.top, 2*octave)
	f.price[resource] = 1 + powers[e&(octave-1)>>6]*f.inverse[resource]>>min(63, uint(28-e>>16))
}

func (f *flow) add(resources []int32, amount int) {
	for _, resource := range resources {
		f.load[resource] += amount
		f.reprice(resource)
	}
}

// balance moves the load of one hub towards its cheapest routes.
func (f *flow) balance(h int) {
	hub := f.hubs[h]
	f.search(hub, f.price)
	if f.shares == nil {
		f.pour(hub)
		return
	}
	if f.shares[h] == nil {
		f.shares[h] = make([][]share, len(hub.Flows))
	}
	for i, flow := range hub.Flows {
		f.scratch = f.route(f.scratch[:0], flow)
		shares := f.shares[h][i]
		if len(shares) == 0 {
			amount := int(flow.Count) * whole
			f.add(f.scratch, amount)
			f.shares[h][i] = []share{{amount, slices.Clone(f.scratch)}}
			continue
		}
		to := slices.IndexFunc(shares, func(s share) bool { return slices.Equal(s.resources, f.scratch) })
		fresh := to < 0
		if fresh {
			to, shares = len(shares), append(shares, share{0, f.scratch})
		}
		for from := range shares {
			if from != to {
				f.shift(&shares[from], &shares[to])
			}
		}
		if fresh && shares[to].amount > 0 {
			shares[to].resources = slices.Clone(f.scratch)
		}
		f.shares[h][i] = slices.DeleteFunc(shares, func(s share) bool { return s.amount == 0 })
	}
}

// pour stands in for balance when no routes are kept. The load is then the
// mean of all rounds' cheapest routes, which converges far more slowly.
func (f *flow) pour(hub proof.Hub) {
	for _, flow := range hub.Flows {
		f.scratch = f.route(f.scratch[:0], flow)
		f.add(f.scratch, int(flow.Count)*whole/(f.round+1)+1)
	}
}

// shift moves load from the dearer of two routes to the other, until they cost about the same.
func (f *flow) shift(a, b *share) {
	// A route may hold a shared limit several times.
	for _, resource := range a.resources {
		f.surplus[resource]++
	}
	for _, resource := range b.resources {
		f.surplus[resource]--
	}
	gap, slope := 0, 0
	f.differences = f.differences[:0]
	for _, resources := range [...][]int32{a.resources, b.resources} {
		f.visits += len(resources)
		for _, resource := range resources {
			if times := f.surplus[resource]; times != 0 {
				f.differences, f.surplus[resource] = append(f.differences, difference{resource, times}), 0
				gap += times * f.price[resource]
				slope += times * times * f.price[resource] * f.inverse[resource]
			}
		}
	}
	const log2e = octave * 1443 / 1000
	amount := mulDiv(mulDiv(max(gap, -gap), whole*whole, max(1, slope)), log2e, f.sharpness)
	if gap > 0 {
		amount = min(amount, a.amount)
	} else {
		amount = -min(amount, b.amount)
	}
	if amount == 0 {
		return
	}
	a.amount, b.amount = a.amount-amount, b.amount+amount
	for _, d := range f.differences {
		f.load[d.resource] -= d.times * amount
		f.reprice(d.resource)
	}
}

// sharpen ends a round: it notes the highest load and sets the next round's prices.
func (f *flow) sharpen() {
	highest := 1
	for resource, load := range f.load {
		highest = max(highest, (load+f.Machine.Capacity(resource)-1)/f.Machine.Capacity(resource))
		f.average[resource] += (f.price[resource] - f.average[resource]) / 2
	}
	f.upper = min(f.upper, highest*f.Flits())
	f.round++
	steepest := mulDiv(lastOctaves*octave, whole, highest) + 1
	switch {
	case f.shares == nil:
		f.sharpness = min(steepest, steepest*firstOctaves*f.round/lastOctaves+1)
		for resource, load := range f.load {
			f.load[resource] = load - load/(f.round+1)
		}
	case f.sharpness < steepest:
		f.sharpness = min(steepest, max(f.sharpness*13/10+1, steepest*firstOctaves/lastOctaves))
	default:
		f.moveBias(highest)
	}
	f.top = -unreached
	for resource := range f.load {
		f.top = max(f.top, f.exponent(int32(resource)))
	}
	for resource := range f.load {
		f.reprice(int32(resource))
	}
	f.visits += 2 * len(f.load)
}

// moveBias is the method of multipliers: it builds the present differences in
// price into the bias, so that they last even when the loads become level.
// That reaches the true maximum without a sharpness that would stall the shifts.
func (f *flow) moveBias(highest int) {
	const floor, damping = -16 * octave, 5
	for resource := range f.bias {
		f.bias[resource] += (f.level(int32(resource)) - highest) * f.sharpness >> 20 / damping
	}
	most := slices.Max(f.bias)
	for resource, bias := range f.bias {
		f.bias[resource] = max(floor, bias-most)
	}
}

// scaled returns prices in proportion, with the highest at full.
func scaled(prices []int, full int) []int32 {
	highest := 1
	for _, price := range prices {
		highest = max(highest, price)
	}
	result := make([]int32, len(prices))
	for i, price := range prices {
		result[i] = int32((price*full + highest/2) / highest)
	}
	return result
}

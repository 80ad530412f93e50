package genome

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// Construct returns a valid chromosome, quickly, or the reason why the task has
// none. Attempts differ in their priorities. Once ctx has ended it stops looking
// for gaps, and so finishes sooner with more steps.
func (w *Worker) Construct(ctx context.Context, plain *Fold, attempt int) (*Chromosome, error) {
	if plain.Spreads() {
		return w.flood(ctx, plain, attempt)
	}
	f := newFitter(w.router.surveyor)
	c := Blank(plain, 0)
	c.Conflicts = 0
	order, hops, err := f.longestFirst(w.rng)
	if err != nil {
		return nil, err
	}
	c.uses = make([]fitness.Use, 0, hops)
	for n, i := range order {
		f.hurry = f.hurry || n%1024 == 0 && ctx.Err() != nil
		if err := f.fit(c, i); err != nil {
			return nil, err
		}
		if err := plain.checkCells(c.steps); err != nil {
			return nil, err
		}
	}
	w.Work += 40 * len(c.uses)
	return c, nil
}

func (t *Task) checkCells(steps int) error {
	if steps*t.Resources() > wormhole.MaxCells {
		return fmt.Errorf("the problem is too large: channels and ports times steps passes the limit of %d", wormhole.MaxCells)
	}
	return nil
}

// A fitter sends each delivery along a lightly loaded shortest route, in the
// first step that has room for it.
type fitter struct {
	*surveyor
	hurry    bool
	load     []int32 // by channel
	rows     []occupancy
	channels []int32
}

func newFitter(s *surveyor) *fitter {
	return &fitter{surveyor: s, load: make([]int32, len(s.Net.Channels)), rows: make([]occupancy, s.Resources())}
}

func (f *fitter) longestFirst(rng *rand.Rand) (order []int32, hops int, err error) {
	var byLength [][]int32
	for i, d := range f.deliveries {
		anchor, far := f.ends(d)
		length := int(f.unit.from(anchor)[far])
		if length == unreached && f.rulesMayCut() {
			length = len(f.roundabout(d))
		} else if length == unreached {
			return nil, 0, f.noRoute(d.from, d.to)
		}
		for len(byLength) <= length {
			byLength = append(byLength, nil)
		}
		byLength[length] = append(byLength[length], int32(i))
		hops += length
	}
	for _, same := range slices.Backward(byLength) {
		rng.Shuffle(len(same), func(i, j int) { same[i], same[j] = same[j], same[i] })
		order = append(order, same...)
	}
	return order, hops, nil
}

// route finds a lightly loaded journey for a delivery, or none.
func (f *fitter) route(d delivery) []int32 {
	f.channels = f.channels[:0]
	lightest := int64(math.MaxInt64)
	lighter := func(channel int32) bool {
		load := int64(f.load[channel]) << 8 / int64(f.Net.Channels[channel].Capacity)
		if load < lightest {
			lightest = load
			return true
		}
		return false
	}
	if len(f.Routes) > 0 {
		f.listedBetween(d)
		for at := slices.IndexFunc(f.stops, func(s stop) bool { return s.isEnd }); at > 0; lightest = math.MaxInt64 {
			var best passage
			for _, p := range f.into(at) {
				if lighter(p.channel) {
					best = p
				}
			}
			f.channels, at = append(f.channels, best.channel), int(best.from)
		}
		slices.Reverse(f.channels)
		return f.channels
	}
	anchor, at := f.ends(d)
	distance := f.unit.from(anchor)
	for ; at != anchor && distance[at] != unreached; lightest = math.MaxInt64 {
		var best passage
		for _, arc := range f.inward(at) {
			if distance[arc.Node] == distance[at]-1 && f.allows(anchor, arc.Node, at) && lighter(arc.Channel) {
				best = passage{arc.Node, arc.Channel}
			}
		}
		f.channels, at = append(f.channels, best.channel), best.from
	}
	if !f.fromTarget {
		slices.Reverse(f.channels)
	}
	if f.rulesMayCut() && (at != anchor || !f.withinHops(f.channels)) {
		return f.roundabout(d)
	}
	return f.channels
}

// firstLeg returns the hops of a journey's first transfer.
func (t *Task) firstLeg(channels []int32) int {
	if t.Switching != schedule.StoreForward {
		return len(channels)
	}
	return 1 + slices.IndexFunc(channels, func(channel int32) bool { return t.IsRank(t.Net.Channels[channel].To) })
}

// withinHops reports whether each transfer of a journey keeps to the limit on hops.
func (t *Task) withinHops(channels []int32) bool {
	for t.MaxHops > 0 && len(channels) > 0 {
		hops := t.firstLeg(channels)
		if hops > t.MaxHops {
			return false
		}
		channels = channels[hops:]
	}
	return true
}

func (f *fitter) fit(c *Chromosome, i int32) error {
	d, g := f.deliveries[i], &c.genes[i]
	channels := f.route(d)
	if len(channels) == 0 || !f.withinHops(channels) {
		return f.noRoute(d.from, d.to)
	}
	g.first = int32(len(c.uses))
	for earliest := 0; len(channels) > 0; {
		hops := f.firstLeg(channels)
		first := len(c.uses)
		c.uses = f.appendUses(c.uses, channels[:hops], 0)
		step, ok := f.claim(c.uses[first:], earliest)
		if !ok {
			return f.noRoute(d.from, d.to)
		}
		if earliest == 0 {
			g.step = int32(step)
		}
		for _, channel := range channels[:hops] {
			f.load[channel]++
		}
		earliest, channels = step+1, channels[hops:]
		c.steps = max(c.steps, step+f.Timing.Arrival(hops)+max(1, f.Timing.Flits))
	}
	g.count = int32(len(c.uses)) - g.first
	slices.Reverse(c.usesOf(*g))
	return nil
}

// claim delays uses to the first step from earliest on that has room for them all.
// It fails only if a route overuses a shared limit all by itself.
func (f *fitter) claim(uses []fitness.Use, earliest int) (step int, ok bool) {
	horizon := earliest
	for _, use := range uses {
		row := &f.rows[use.Resource]
		earliest, horizon = max(earliest, 64*row.firstOpen-int(use.Step)), max(horizon, 64*len(row.full))
	}
	if f.hurry {
		earliest = max(earliest, horizon-256)
	}
	for step = earliest; step <= horizon+64; {
		var full uint64
		for _, use := range uses {
			if full |= f.rows[use.Resource].fullFrom(step + int(use.Step)); full == math.MaxUint64 {
				break
			}
		}
		if step += bits.TrailingZeros64(^full); full == math.MaxUint64 {
			continue
		}
		if f.take(uses, step) {
			return step, true
		}
		step++
	}
	return 0, false
}

// take occupies uses at a delay of step, unless two of them fill one cell over.
func (f *fitter) take(uses []fitness.Use, step int) bool {
	for i, use := range uses {
		if f.rows[use.Resource].fullFrom(step+int(use.Step))&1 != 0 {
			for _, taken := range uses[:i] {
				f.rows[taken.Resource].release(step + int(taken.Step))
			}
			return false
		}
		f.rows[use.Resource].occupy(step+int(use.Step), f.Capacity(int(use.Resource)))
	}
	for i := range uses {
		uses[i].Step += int32(step)
	}
	return true
}

package genome

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// Decode returns the plan that the chromosome stands for, leaving out unplaced
// deliveries and, except under TDM, empty steps.
func (c *Chromosome) Decode() []schedule.Step {
	f := c.Fold
	base := make([]schedule.Step, c.steps)
	for step, count := range c.counts() {
		base[step] = make(schedule.Step, 0, count)
	}
	nodes := make([]int32, 0, len(c.uses)+len(c.genes))
	var uses []fitness.Use
	for _, g := range c.genes {
		uses = append(uses[:0], c.usesOf(g)...)
		if f.lastUseFirst() {
			slices.Reverse(uses)
		}
		d := f.deliveries[g.orbit]
		f.eachTransfer(uses, g.step, &nodes, func(step int32, path []int32) {
			t := schedule.Transfer{Message: f.messages[d.message], Path: path}
			if f.backward {
				t.Op = schedule.Combine
			}
			base[step] = append(base[step], f.placeAt(t, g.position))
		})
	}
	steps := f.unfold(base)
	if f.backward {
		slices.Reverse(steps)
	}
	if f.Switching == schedule.TDM {
		return steps
	}
	return schedule.DropEmpty(steps)
}

func (c *Chromosome) counts() []int {
	count := make([]int, c.steps)
	for _, g := range c.genes {
		count[g.step]++
	}
	return count
}

// byStep returns the indexes of the genes, sorted by step.
func (c *Chromosome) byStep() []int32 {
	next, total := c.counts(), 0
	for step, count := range next {
		next[step], total = total, total+count
	}
	order := make([]int32, total)
	for i, g := range c.genes {
		order[next[g.step]] = int32(i)
		next[g.step]++
	}
	return order
}

func (t *Task) lastUseFirst() bool { return !t.Spreads() || t.backward }

// eachTransfer cuts a journey into transfers, whose paths it appends to nodes.
func (t *Task) eachTransfer(uses []fitness.Use, start int32, nodes *[]int32, visit func(step int32, path []int32)) {
	first, last := len(*nodes), int32(-1)
	flush := func() {
		if len(*nodes) > first {
			visit(start, (*nodes)[first:len(*nodes):len(*nodes)])
		}
		first = len(*nodes)
	}
	for _, use := range uses {
		if int(use.Resource) >= len(t.Net.Channels) || use.Resource == last {
			continue
		}
		if t.Switching == schedule.StoreForward && use.Step != start {
			flush()
			start = use.Step
		}
		channel := t.Net.Channels[use.Resource]
		if len(*nodes) == first {
			*nodes = append(*nodes, int32(channel.From))
		}
		*nodes, last = append(*nodes, int32(channel.To)), use.Resource
	}
	flush()
}

// appendUses appends what a transfer over channels that starts in step uses, in
// order. Steps are not wrapped round a period.
func (t *Task) appendUses(uses []fitness.Use, channels []int32, step int) []fitness.Use {
	hold := func(resource int32, from int) {
		for flit := range max(1, t.Timing.Flits) {
			uses = append(uses, fitness.Use{Resource: resource, Step: int32(from + flit)})
		}
	}
	if t.Ports > 0 {
		hold(t.port(int32(t.Net.Channels[channels[0]].From), true), step)
	}
	for i, channel := range channels {
		at := step + (i+1)*t.Timing.HopDelay()
		for _, limit := range t.LimitsOf(int(channel)) {
			hold(limit, at)
		}
		hold(channel, at)
	}
	if t.Ports > 0 {
		hold(t.port(int32(t.Net.Channels[channels[len(channels)-1]].To), false), step+t.Timing.Arrival(len(channels)))
	}
	return uses
}

func appendChannels(channels []int32, net *topology.Network, path []int32) []int32 {
	for i := 1; i < len(path); i++ {
		channel, _ := net.Find(int(path[i-1]), int(path[i]))
		channels = append(channels, int32(channel))
	}
	return channels
}

// Encode returns the chromosome of a plan. Whatever in it does not fit the task,
// such as a path over a failed link, is left unplaced. The plan's conflicts are
// not counted until a worker has loaded it. The fold must have one position.
func Encode(f *Fold, steps []schedule.Step) *Chromosome {
	t := f.Task
	c := Blank(f, len(steps))
	_, hops := schedule.Size(steps)
	c.uses = make([]fitness.Use, 0, hops/f.Order())
	journeys := make([][]timedPath, len(f.deliveries))
	for s, step := range steps {
		if t.backward {
			s = len(steps) - 1 - s
		}
		for _, transfer := range step {
			d := t.deliveryOf(transfer)
			if orbit := f.orbit(d); d >= 0 && f.deliveries[orbit] == t.deliveries[d] {
				journeys[orbit] = append(journeys[orbit], timedPath{s, transfer.Path})
			}
		}
	}
	checker := wormhole.NewRouteChecker(t.Machine)
	var channels []int32
	for i, journey := range journeys {
		g, d := &c.genes[i], f.deliveries[i]
		if len(journey) == 0 {
			continue
		}
		g.step = int32(journey[0].step)
		if t.Spreads() {
			journey = journey[:1]
			if g.sender = journey[0].path[0]; t.backward {
				g.sender = journey[0].path[len(journey[0].path)-1]
			}
		}
		if !t.fits(d, g.sender, journey, checker) {
			g.sender = d.from
			continue
		}
		g.first = int32(len(c.uses))
		for _, leg := range journey {
			channels = appendChannels(channels[:0], t.Net, leg.path)
			c.uses = t.appendUses(c.uses, channels, leg.step)
		}
		g.count = int32(len(c.uses)) - g.first
		uses := c.usesOf(*g)
		for i := range uses {
			uses[i].Step %= int32(c.steps)
		}
		if t.lastUseFirst() {
			slices.Reverse(uses)
		}
		c.Conflicts--
	}
	return c
}

type timedPath struct {
	step int
	path []int32
}

// fits reports whether a journey is a legal way to make a delivery.
func (t *Task) fits(d delivery, sender int32, journey []timedPath, checker *wormhole.RouteChecker) bool {
	at, step := d.from, -1
	for _, leg := range journey {
		if checker.Check(leg.path) != nil || !t.Spreads() && (leg.path[0] != at || leg.step <= step) {
			return false
		}
		at, step = leg.path[len(leg.path)-1], leg.step
	}
	if t.Spreads() {
		return t.holderAt(d.message, sender) != never
	}
	return at == d.to
}

// messageNumber returns a message's place in the task, or -1.
func (t *Task) messageNumber(m schedule.Message) int32 {
	i, ok := slices.BinarySearchFunc(t.messages, m, func(a, b schedule.Message) int {
		return cmp.Or(int(a.Origin-b.Origin), int(a.Target-b.Target), int(a.Chunk-b.Chunk))
	})
	if !ok {
		return -1
	}
	return int32(i)
}

// deliveryOf returns the delivery that a transfer serves, or a negative number.
func (t *Task) deliveryOf(transfer schedule.Transfer) int32 {
	message := t.messageNumber(transfer.Message)
	if message < 0 || !t.Spreads() {
		return message
	}
	node := transfer.To()
	if t.backward {
		node = transfer.From()
	}
	if !t.IsRank(node) || t.backward != (transfer.Op == schedule.Combine) {
		return never
	}
	return t.holderAt(message, int32(node))
}

// Package proof works out what a proof shows, exactly and in plain words.
//
// It searches for nothing and trusts nothing, and a bound is sound if this
// package is. It prefers being evidently right to being fast.
package proof

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// A Checker judges proofs about one problem. One goroutine uses it at a time.
type Checker struct {
	*problem.Problem
	// Usable is false for a channel that none of the listed routes takes.
	Usable []bool
	// Sends and Receives hold the most transfers that each rank starts and ends in a step.
	Sends, Receives []int

	routes  map[[2]int][][]int32
	busiest int   // the most transfers that a step can have
	maxHops int   // of one transfer, or 0
	waiting []int // scratch for throughput: by resource, always left zero
}

// NewChecker takes time in proportion to the size of the network.
func NewChecker(p *problem.Problem) *Checker {
	m := p.Machine
	c := &Checker{
		Problem: p,
		Usable:  slices.Repeat([]bool{len(m.Routes) == 0}, len(p.Net.Channels)),
		waiting: make([]int, m.OutPort(0)),
	}
	c.listRoutes()
	c.Sends, c.Receives = c.widths(p.Net.Out), c.widths(p.Net.In)
	alone, _ := c.readPartition(nil)
	c.busiest = c.room(alone)
	return c
}

// listRoutes keeps those of the model's own routes that its other rules allow.
func (c *Checker) listRoutes() {
	c.maxHops = c.Machine.MaxHops
	if len(c.Machine.Routes) == 0 {
		return
	}
	c.maxHops, c.routes = 0, map[[2]int][][]int32{}
	rules := wormhole.NewRouteChecker(c.Machine)
	for _, path := range c.Machine.Routes {
		if rules.Check(path) != nil {
			continue
		}
		channels := make([]int32, len(path)-1)
		for i := range channels {
			channel, _ := c.Net.Find(int(path[i]), int(path[i+1]))
			channels[i], c.Usable[channel] = int32(channel), true
		}
		ends := [2]int{int(path[0]), int(path[len(channels)])}
		c.maxHops, c.routes[ends] = max(c.maxHops, len(channels)), append(c.routes[ends], channels)
	}
}

// Listed returns the allowed routes, as channels, that the model lists from one node to another.
func (c *Checker) Listed(from, to int) [][]int32 { return c.routes[[2]int{from, to}] }

// Check returns the bound that a proof shows, or the reason why it is malformed.
func (c *Checker) Check(proof schedule.Proof) (schedule.Bound, error) {
	argue, known := map[schedule.Argument]func(schedule.Proof) (claim, error){
		schedule.ByCut:       c.byCut,
		schedule.ByGrowth:    c.byGrowth,
		schedule.ByPrices:    c.byPrices,
		schedule.ByPartition: c.byPartition,
		schedule.ByParity:    c.byParity,
		schedule.ByDrain:     c.byDrain,
	}[proof.Argument]
	if !known {
		return schedule.Bound{}, fmt.Errorf("unknown argument %q", proof.Argument)
	}
	shown, err := argue(proof)
	if err != nil {
		return schedule.Bound{}, err
	}
	return shown.bound(proof), nil
}

// A claim is the outcome of an argument.
type claim struct {
	steps  int
	reason string
}

func (c claim) bound(proof schedule.Proof) schedule.Bound {
	return schedule.Bound{Steps: c.steps, Reason: c.reason, Proof: proof}
}

// Flits returns the number of steps for which a transfer holds each of its resources.
func (c *Checker) Flits() int { return max(1, c.Machine.Timing.Flits) }

// Relays reports whether a message may reach a rank in several transfers.
func (c *Checker) Relays() bool {
	return c.Machine.Switching == schedule.StoreForward || !c.Pattern.Kind.Personalised()
}

func (c *Checker) widths(arcs func(node int) []topology.Arc) []int {
	widths := make([]int, len(c.Machine.Ranks))
	var channels []int
	for rank, node := range c.Machine.Ranks {
		channels = channels[:0]
		for _, arc := range arcs(node) {
			channels = append(channels, int(arc.Channel))
		}
		widths[rank] = c.throughput(channels)
		if ports := c.Machine.Ports; ports > 0 {
			widths[rank] = min(widths[rank], ports)
		}
	}
	return widths
}

// throughput returns a limit on the transfers that distinct channels carry in
// a step. Each channel is charged to itself or to one shared limit over it,
// and the channels charged to a limit carry no more than the limit does.
func (c *Checker) throughput(channels []int) int {
	m := c.Machine
	eachLimit := func(channel int, change int) {
		for _, limit := range m.LimitsOf(channel) {
			c.waiting[limit] += change
		}
	}
	for _, channel := range channels {
		eachLimit(channel, c.Capacity(channel))
	}
	total := 0
	var charged map[int32]bool
	for _, channel := range channels {
		// The best limit is the one that is oversubscribed the most.
		best, offered, allowed := int32(-1), 1, 1
		for _, limit := range m.LimitsOf(channel) {
			if capacity := m.Capacity(int(limit)); c.waiting[limit]*allowed > offered*capacity {
				best, offered, allowed = limit, c.waiting[limit], capacity
			}
		}
		switch {
		case best < 0:
			total += c.Capacity(channel)
		case charged == nil:
			charged = map[int32]bool{}
			fallthrough
		case !charged[best]:
			charged[best] = true
			total += allowed
		}
	}
	alone := 0
	for _, channel := range channels {
		eachLimit(channel, -c.Capacity(channel))
		alone += c.Capacity(channel)
	}
	return min(total, alone)
}

// Capacity is the machine's, but zero for a channel that no transfer may take.
func (c *Checker) Capacity(resource int) int {
	if resource < len(c.Usable) && !c.Usable[resource] {
		return 0
	}
	return c.Machine.Capacity(resource)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

package search

import (
	"iter"
	"slices"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// Relays carry a partial to a rank that no single transfer reaches. A rank has no
// spare buffer, so the partial moves along by trading places with others, and
// comes back the same way.
type relays struct {
	// needed says that some send had to be relayed.
	needed bool

	probe   *genome.Sequencer
	senders [][]int // by rank, once asked for
	// direct says that the rules allow a transfer along any path.
	direct   bool
	swaps    map[[2]int]bool
	journeys map[genome.Send][][]genome.Send
}

func newRelays(m *wormhole.Machine) *relays {
	return &relays{
		probe: genome.NewSequencer(m, 0), senders: make([][]int, len(m.Ranks)),
		direct: m.Switching == schedule.Wormhole && m.Routing != schedule.DimensionOrder && m.MaxHops == 0 && len(m.Routes) == 0,
		swaps:  map[[2]int]bool{}, journeys: map[genome.Send][][]genome.Send{},
	}
}

// program turns a circuit into groups of sends that each fit into a step.
func (r *relays) program(c circuit) iter.Seq[[]genome.Send] {
	return func(yield func([]genome.Send) bool) {
		for i, send := range c {
			groups := [][]genome.Send{c[i : i+1]}
			if !r.direct {
				groups = r.journey(send)
			}
			for _, sends := range groups {
				if !yield(sends) {
					return
				}
			}
		}
	}
}

// journey returns the groups of sends that stand for one. If there is no way, it holds a nil.
func (r *relays) journey(send genome.Send) [][]genome.Send {
	if groups, known := r.journeys[send]; known {
		return groups
	}
	groups := [][]genome.Send{{send}}
	if !r.probe.Fits(send) {
		r.needed = true
		groups = r.relayed(send)
	}
	r.journeys[send] = groups
	return groups
}

func (r *relays) relayed(send genome.Send) (groups [][]genome.Send) {
	cycles := r.approach(send)
	if cycles == nil {
		cycles = r.manoeuvre(send)
	}
	if cycles == nil {
		return [][]genome.Send{nil}
	}
	var back [][]genome.Send
	for _, cycle := range cycles {
		send = carried(send, cycle)
		forth := rotation(cycle)
		groups = append(groups, forth)
		cycle = slices.Clone(cycle)
		if slices.Reverse(cycle); len(cycle) == 2 || r.probe.Fits(rotation(cycle)...) {
			back = append(back, rotation(cycle))
		} else {
			back = append(back, slices.Repeat([][]genome.Send{forth}, len(cycle)-1)...)
		}
	}
	slices.Reverse(back)
	return slices.Concat(groups, [][]genome.Send{{send}}, back)
}

// approach returns the cycles whose rotations bring the sender's partial next to the receiver, or nil.
func (r *relays) approach(send genome.Send) (cycles [][]int) {
	way := r.way(send.From, send.To, func(from, to int) bool { return to == send.To || r.cycle(from, to, send.To) != nil })
	for i := range len(way) - 2 {
		cycles = append(cycles, r.cycle(way[i], way[i+1], send.To))
	}
	return cycles
}

// manoeuvre is approach for small networks with so few cycles that the
// receiver's partial must move too. It searches the pairs of places.
func (r *relays) manoeuvre(start genome.Send) [][]int {
	const maxRanks = 128
	moves := map[genome.Send][][]int{start: nil}
	for queue := []genome.Send{start}; len(queue) > 0 && len(r.senders) <= maxRanks; queue = queue[1:] {
		send := queue[0]
		if slices.Contains(r.sendersTo(send.To), send.From) {
			return moves[send]
		}
		for _, rank := range [...]int{send.From, send.To} {
			for _, sender := range r.sendersTo(rank) {
				cycle := r.cycle(sender, rank, schedule.None)
				if _, seen := moves[carried(send, cycle)]; !seen {
					moves[carried(send, cycle)] = append(slices.Clip(moves[send]), cycle)
					queue = append(queue, carried(send, cycle))
				}
			}
		}
	}
	return nil
}

// carried returns the send between the same two partials after a cycle has rotated.
func carried(send genome.Send, cycle []int) genome.Send {
	for _, rank := range [...]*int{&send.From, &send.To} {
		if i := slices.Index(cycle, *rank); i >= 0 {
			*rank = cycle[(i+1)%len(cycle)]
		}
	}
	return send
}

// rotation has each rank of a cycle hand its buffer to the next.
func rotation(cycle []int) []genome.Send {
	sends := make([]genome.Send, len(cycle))
	for i, rank := range cycle {
		sends[i] = genome.Send{From: rank, To: cycle[(i+1)%len(cycle)], Op: schedule.Copy}
	}
	return sends
}

func (r *relays) canSwap(a, b int) bool {
	pair := [2]int{min(a, b), max(a, b)}
	can, known := r.swaps[pair]
	if !known {
		can = r.probe.Fits(rotation(pair[:])...)
		r.swaps[pair] = can
	}
	return can
}

// cycle returns ranks that can rotate their buffers in one step, so that from's
// goes to to and spared's stays. That is the two alone, unless their link is
// one-way or half-duplex. It returns nil if it finds none.
func (r *relays) cycle(from, to, spared int) []int {
	if r.canSwap(from, to) {
		return []int{from, to}
	}
	cycle := r.way(to, from, func(a, b int) bool { return a != spared && (a != to || b != from) })
	if cycle == nil || !r.probe.Fits(rotation(cycle)...) {
		return nil
	}
	return cycle
}

func (r *relays) sendersTo(rank int) []int {
	if r.senders[rank] == nil {
		r.senders[rank] = r.probe.Senders(rank)
	}
	return r.senders[rank]
}

// way lists the ranks on a shortest chain of allowed transfers, with both its ends, or nil.
func (r *relays) way(from, to int, allowed func(from, to int) bool) []int {
	next := map[int]int{to: to}
	for queue := []int{to}; len(queue) > 0; queue = queue[1:] {
		for _, sender := range r.sendersTo(queue[0]) {
			if _, seen := next[sender]; seen || !allowed(sender, queue[0]) {
				continue
			}
			if next[sender], queue = queue[0], append(queue, sender); sender != from {
				continue
			}
			way := []int{from}
			for ; from != to; from = next[from] {
				way = append(way, next[from])
			}
			return way
		}
	}
	return nil
}

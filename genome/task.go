// Package genome holds the chromosome of a plan: its encoding and decoding, the
// constructions that give a first one, the crossover, and the moves that mutate it.
//
// A [Task] is a list of deliveries, and a [Chromosome] has a gene for each that
// says when, by which route and from whom it comes. Patterns and switching modes
// differ only in the route graphs that they hand to the same move.
package genome

import (
	"fmt"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// A Task is the deliveries that a plan must make. It is immutable.
type Task struct {
	*wormhole.Machine
	// deliveries are sorted by their two nodes.
	deliveries []delivery
	messages   []schedule.Message
	// In a task that spreads, any rank that has a message may pass it on.
	// holder[message*len(Ranks)+rank] is then the delivery that brings it there,
	// or atStart, or never.
	holder []int32
	// A backward task is a reduction, planned as a broadcast with every channel
	// and the order of the steps reversed.
	backward bool
	// fromTarget says that routes are measured from the receiver, because there
	// are fewer of those than senders.
	fromTarget bool
	// routing is the rule for a whole journey, which relays may loosen.
	routing schedule.Routing
	unit    *metric
}

// A delivery takes a message to the node to. In a task that spreads, from is
// only where the message starts.
type delivery struct {
	message, from, to int32
}

const (
	never   = -1
	atStart = -2
)

func newTask(m *wormhole.Machine) *Task {
	t := &Task{Machine: m, routing: m.Routing}
	if m.RelaysEverywhere() {
		t.routing = schedule.AnyRoute
	}
	return t
}

// NewTask returns the task for any problem but allreduce, scan and barrier,
// which are put together from several.
func NewTask(p *problem.Problem) (*Task, error) {
	pat := p.Pattern
	if !pat.Kind.Personalised() {
		var sources []Source
		for _, flow := range pat.Flows() {
			for chunk := range int(flow.Count) {
				sources = append(sources, Source{flow.Message(chunk), []int{int(max(flow.Origin, flow.Target))}})
			}
		}
		return NewSpread(p.Machine, sources, pat.Needs(schedule.Message{Target: schedule.None}), pat.Kind.Combines())
	}
	t := newTask(p.Machine)
	t.fromTarget = pat.Kind == schedule.Gather
	t.deliveries, t.messages = make([]delivery, 0, pat.Len()), make([]schedule.Message, 0, pat.Len())
	for _, flow := range pat.Flows() {
		for chunk := range int(flow.Count) {
			t.deliveries = append(t.deliveries, delivery{int32(len(t.messages)), int32(t.Ranks[flow.Origin]), int32(t.Ranks[flow.Target])})
			t.messages = append(t.messages, flow.Message(chunk))
		}
	}
	t.unit = newMetric(t, nil)
	return t, nil
}

// A Source is a message and the ranks that start with it.
type Source struct {
	Message schedule.Message
	Ranks   []int
}

const maxHolders = 1 << 27

// NewSpread returns the task of copying messages to all receivers. Backward, it
// is the task of combining all receivers' parts of each at its source ranks.
// Sources must be sorted by message, with those that share their first rank
// next to each other.
func NewSpread(m *wormhole.Machine, sources []Source, receivers []int, backward bool) (*Task, error) {
	t, ranks := newTask(m), len(m.Ranks)
	if len(sources)*ranks > maxHolders {
		return nil, fmt.Errorf("the problem is too large: messages times ranks is %d, and the limit is %d", len(sources)*ranks, maxHolders)
	}
	t.backward, t.fromTarget = backward, true
	t.holder = make([]int32, len(sources)*ranks)
	for i := range t.holder {
		t.holder[i] = never
	}
	for i, source := range sources {
		t.messages = append(t.messages, source.Message)
		for _, rank := range source.Ranks {
			t.holder[i*ranks+rank] = atStart
		}
	}
	for first, end := 0, 0; first < len(sources); first = end {
		origin := sources[first].Ranks[0]
		for end < len(sources) && sources[end].Ranks[0] == origin {
			end++
		}
		for _, rank := range t.withRelays(origin, receivers) {
			for i := first; i < end; i++ {
				if t.holder[i*ranks+rank] == never {
					t.holder[i*ranks+rank] = int32(len(t.deliveries))
					t.deliveries = append(t.deliveries, delivery{int32(i), int32(m.Ranks[origin]), int32(m.Ranks[rank])})
				}
			}
		}
	}
	return t, nil
}

// Len returns the number of deliveries.
func (t *Task) Len() int { return len(t.deliveries) }

// Spreads reports whether receivers pass messages on to each other.
func (t *Task) Spreads() bool { return t.holder != nil }

// StepsAreIndependent reports whether a plan stays valid when its steps are shuffled.
func (t *Task) StepsAreIndependent() bool { return !t.Spreads() && t.Switching == schedule.Wormhole }

// holderAt returns the delivery that brings a message to a rank's node.
func (t *Task) holderAt(message, node int32) int32 {
	return t.holder[int(message)*len(t.Ranks)+t.RankOf(int(node))]
}

// anchorSends reports whether routes are measured from the node that really sends.
func (t *Task) anchorSends() bool { return t.fromTarget == t.backward }

// outward returns the arcs that lead from node away from a route's anchor.
func (t *Task) outward(node int32) []topology.Arc {
	if t.anchorSends() {
		return t.Net.Out(int(node))
	}
	return t.Net.In(int(node))
}

// inward returns the arcs that lead from node towards a route's anchor.
func (t *Task) inward(node int32) []topology.Arc {
	if t.anchorSends() {
		return t.Net.In(int(node))
	}
	return t.Net.Out(int(node))
}

// ends returns the node from which a delivery's routes are measured, and the other.
func (t *Task) ends(d delivery) (anchor, far int32) {
	if t.fromTarget {
		return d.to, d.from
	}
	return d.from, d.to
}

// port returns the resource that node's rank uses to send, or to receive.
func (t *Task) port(node int32, sends bool) int32 {
	if sends {
		return int32(t.OutPort(t.RankOf(int(node))))
	}
	return int32(t.InPort(t.RankOf(int(node))))
}

// relaysAt reports whether a message that reaches node must wait there.
func (t *Task) relaysAt(node int32) bool {
	return t.Switching == schedule.StoreForward && t.IsRank(int(node))
}

func (t *Task) noRoute(from, to int32) error {
	if t.backward {
		from, to = to, from
	}
	return fmt.Errorf("%s: the routing rules leave no route from node %q to %q", t.Net.Name, t.Net.NodeName(int(from)), t.Net.NodeName(int(to)))
}

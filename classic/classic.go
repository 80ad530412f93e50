// Package classic generates the textbook algorithms for collective operations.
//
// They know ranks, not wires: a transfer takes the route that a plain router
// would give it. Many pack messages together, relay them or contend by design,
// so a [Schedule] is checked for delivery only, and [Compare] judges it in
// simulated cycles. [Plans] picks out those that are also valid plans.
package classic

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// An Algorithm is a textbook way to carry out one kind of collective.
type Algorithm struct {
	Name string
	// Pipelined means that it cuts the data into as many pieces as it is asked to.
	Pipelined bool

	needs func(*group) bool // nil if it suits any group
	build func(*group) procedure
}

// For lists the algorithms that suit a problem's collective, ranks and network.
func For(p *problem.Problem) []Algorithm { return newGroup(p, 1).algorithms() }

func (g *group) algorithms() []Algorithm {
	if g.size < 2 {
		return nil
	}
	all := append(catalogue(g.Pattern.Kind), Algorithm{Name: Unscheduled, build: allAtOnce})
	return slices.DeleteFunc(all, func(a Algorithm) bool { return a.needs != nil && !a.needs(g) })
}

// A Schedule is an algorithm written out for one problem.
type Schedule struct {
	// Collective is the problem's, with the number of chunks that the algorithm chose.
	Collective schedule.Collective
	Steps      [][]Transfer
}

// A Transfer carries a set of messages in one packet, along a path of nodes.
type Transfer struct {
	Messages []schedule.Message
	Op       schedule.Op
	Path     []int32
}

// MaxMessages is the most messages that the transfers of a Schedule may carry together.
const MaxMessages = pattern.MaxTransfers

// Reasons why an algorithm cannot be written out for a problem that it suits.
var (
	ErrTooLarge = fmt.Errorf("it moves more than %d messages", MaxMessages)
	ErrNoRoute  = errors.New("it joins two ranks that have no route")
)

// Generate writes out one of the algorithms that [For] lists. It ignores the
// problem's chunks: a pipelined algorithm cuts the data into about that many pieces.
func (a Algorithm) Generate(p *problem.Problem, pieces int) (*Schedule, error) {
	g := newGroup(p, max(1, pieces))
	proc, routes := a.build(g), NewRouter(p.Machine)
	s := &Schedule{Collective: p.Pattern.Collective}
	s.Collective.Chunks = proc.chunks
	var step []Transfer
	carried := 0
	out := &outbox{group: g, accept: func(from, to int, op schedule.Op, messages []schedule.Message) error {
		if carried += len(messages); carried > MaxMessages {
			return ErrTooLarge
		}
		path := routes.Between(from, to)
		if path == nil {
			return ErrNoRoute
		}
		step = append(step, Transfer{slices.Clone(messages), op, path})
		return nil
	}}
	// Like MPI libraries, each rank starts with the rank after it, so that all do not start on rank 0.
	ahead := func(t Transfer) int { return int(t.Path[len(t.Path)-1]-t.Path[0]+int32(p.Net.Nodes)) % p.Net.Nodes }
	for r := range proc.rounds {
		step = nil
		if proc.round(r, out); out.err != nil {
			return nil, out.err
		}
		if len(step) > 0 {
			slices.SortStableFunc(step, func(a, b Transfer) int { return ahead(a) - ahead(b) })
			s.Steps = append(s.Steps, step)
		}
	}
	return s, nil
}

// Check returns the first reason why the schedule does not deliver its
// collective. Any rank may relay, and contention is no fault.
func (s *Schedule) Check() error {
	p, err := pattern.New(s.Collective)
	if err != nil {
		return err
	}
	steps := make([]schedule.Step, len(s.Steps))
	for i, step := range s.Steps {
		for _, t := range step {
			for _, m := range t.Messages {
				steps[i] = append(steps[i], schedule.Transfer{Message: m, Op: t.Op, Path: t.Path})
			}
		}
	}
	_, err = p.Check(steps, true)
	return err
}

// Packets returns the schedule as the simulator takes it, for blocks of the given size.
func (s *Schedule) Packets(blockBytes int64, c flit.Config) [][]flit.Packet {
	packets := make([][]flit.Packet, len(s.Steps))
	for i, step := range s.Steps {
		packets[i] = make([]flit.Packet, len(step))
		for j, t := range step {
			bytes := flit.ChunkBytes(blockBytes*int64(len(t.Messages)), s.Collective.Chunks)
			packets[i][j] = flit.Packet{Path: t.Path, Flits: c.Flits(bytes)}
		}
	}
	return packets
}

package export

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/mpirun"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// randomPlan builds a valid plan with no search: random trees and shortest
// paths, each transfer in the first step that has room.
func randomPlan(t testing.TB, request problem.Request, seed uint64) *schedule.Plan {
	t.Helper()
	p, err := request.Build()
	require.NoError(t, err)
	period := 0
	for {
		b := &randomBuilder{Problem: p, random: rand.New(rand.NewPCG(seed, 0)), steps: make([]schedule.Step, period)}
		if b.build() {
			require.NoError(t, p.Check(b.steps))
			return &schedule.Plan{Spec: p.Spec(), Steps: b.steps, Bound: bound.Quick(p)}
		}
		period += 1 + period/8
	}
}

type randomBuilder struct {
	*problem.Problem
	random *rand.Rand
	steps  []schedule.Step
	ready  []int // the step from which each rank holds the current message
	full   bool  // a TDM period was too short
}

func (b *randomBuilder) build() bool {
	for _, flow := range b.Pattern.Flows() {
		for chunk := range int(flow.Count) {
			m := flow.Message(chunk)
			b.ready = make([]int, len(b.Pattern.Ranks))
			switch root := int(m.Target); {
			case b.Pattern.Kind == schedule.Scan:
				for rank := 1; rank < len(b.ready); rank++ {
					b.send(m, schedule.Combine, rank-1, rank)
				}
			case m.Origin == schedule.None:
				if root == schedule.None {
					root = b.random.IntN(len(b.ready))
				}
				for _, edge := range slices.Backward(b.tree(root, b.Pattern.Starts(m))) {
					b.send(m, schedule.Combine, edge[1], edge[0])
				}
				b.spread(m, root)
			default:
				b.spread(m, int(m.Origin))
			}
		}
	}
	return !b.full
}

func (b *randomBuilder) spread(m schedule.Message, root int) {
	for _, edge := range b.tree(root, b.Pattern.Needs(m)) {
		b.send(m, schedule.Copy, edge[0], edge[1])
	}
}

// tree returns (parent, child) pairs that join root to ranks, parents first.
func (b *randomBuilder) tree(root int, ranks []int) (edges [][2]int) {
	joined := []int{root}
	join := func(parent, child int) {
		if !slices.Contains(joined, child) {
			joined, edges = append(joined, child), append(edges, [2]int{parent, child})
		}
	}
	for _, i := range b.random.Perm(len(ranks)) {
		parent := joined[b.random.IntN(len(joined))]
		if b.Machine.Switching == schedule.StoreForward {
			for _, node := range b.path(parent, ranks[i]) {
				if rank := b.Machine.RankOf(int(node)); rank >= 0 {
					join(parent, rank)
					parent = rank
				}
			}
		}
		join(parent, ranks[i])
	}
	return edges
}

func (b *randomBuilder) path(from, to int) []int32 {
	distance := b.Net.DistancesTo(b.Pattern.Ranks[to])
	path := []int32{int32(b.Pattern.Ranks[from])}
	for here := path[0]; distance[here] > 0; here = path[len(path)-1] {
		arcs := b.Net.Out(int(here))
		if next := arcs[b.random.IntN(len(arcs))].Node; distance[next] == distance[here]-1 {
			path = append(path, next)
		}
	}
	return path
}

func (b *randomBuilder) send(m schedule.Message, op schedule.Op, from, to int) {
	t := schedule.Transfer{Message: m, Op: op, Path: b.path(from, to)}
	timing := b.Machine.Timing
	for s := b.ready[from]; !b.full; s++ {
		if b.Machine.Switching == schedule.TDM {
			if b.full = s == len(b.steps) || timing.Drain && s+timing.DrainTime(t.Hops()) > len(b.steps); b.full {
				return
			}
		} else if s == len(b.steps) {
			b.steps = append(b.steps, nil)
		}
		b.steps[s] = append(b.steps[s], t)
		window := b.steps
		if b.Machine.Switching != schedule.TDM {
			window = b.steps[s : s+1]
		}
		if _, excess := b.Machine.Conflicts(window); excess == 0 {
			b.ready[to] = max(b.ready[to], s+1)
			return
		}
		b.steps[s] = b.steps[s][:len(b.steps[s])-1]
	}
}

// exchangePlan is the allreduce in which every rank sends to all the others at
// once. Each sends and receives one message in one step, and folds many parts.
func exchangePlan(t testing.TB, network string) *schedule.Plan {
	t.Helper()
	p, err := problem.Request{Network: network, Collective: "allreduce"}.Build()
	require.NoError(t, err)
	var step schedule.Step
	for _, channel := range p.Net.Channels {
		step = append(step, schedule.Transfer{
			Message: p.Pattern.Flows()[0].Message(0), Op: schedule.Combine, Path: []int32{int32(channel.From), int32(channel.To)},
		})
	}
	return &schedule.Plan{Spec: p.Spec(), Steps: []schedule.Step{step}}
}

// everyCollective varies base over each collective, and each way to narrow one.
func everyCollective(base problem.Request) map[string]problem.Request {
	requests := map[string]problem.Request{}
	add := func(name string, kind schedule.Kind, change func(*problem.Request)) {
		r := base
		r.Collective = string(kind)
		change(&r)
		if r.Switching != schedule.TDM || kind.Personalised() {
			requests[name] = r
		}
	}
	for _, kind := range schedule.Kinds {
		add(string(kind), kind, func(r *problem.Request) {
			switch {
			case kind == schedule.Barrier:
				r.Chunks = 1
			case kind == schedule.Traffic:
				r.Demands = []schedule.Demand{{Src: 0, Dst: 3, Count: 2}, {Src: 2, Dst: 1, Count: 1}, {Src: 3, Dst: 1, Count: 3}}
			case kind.Rooted():
				r.Root = "2"
			}
		})
	}
	add("multicast", schedule.Broadcast, func(r *problem.Request) { r.Receivers = []string{"1,3"} })
	for _, kind := range []schedule.Kind{schedule.Allgather, schedule.Alltoall} {
		add("some-"+string(kind), kind, func(r *problem.Request) { r.Senders, r.Receivers = []string{"0,1"}, []string{"1-3"} })
	}
	return requests
}

func exportText(t testing.TB, plan *schedule.Plan, name string, o Options) (string, error) {
	t.Helper()
	format, err := ByName(name)
	require.NoError(t, err)
	var text bytes.Buffer
	err = format.Write(&text, plan, o)
	return text.String(), err
}

var needProgram = mpirun.Require

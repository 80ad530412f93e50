// Package randomproblem draws small problems with any mix of the machine's rules, for property tests.
package randomproblem

import (
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// New draws a problem of one of some kinds, with any of the machine's rules.
func New(rng *rand.Rand, maxNodes int, kinds []schedule.Kind) *problem.Problem {
	for {
		spec := schedule.Spec{Network: randomNetwork(rng, 2+rng.IntN(maxNodes-1))}
		spec.Collective = randomCollective(rng, spec.Network.Nodes, kinds[rng.IntN(len(kinds))])
		spec.Model = randomModel(rng, spec)
		p, err := problem.New(spec)
		if err == nil && rng.IntN(6) == 0 {
			spec.Model.Routes = slices.DeleteFunc(AllowedPaths(p), func([]int32) bool { return rng.IntN(3) == 0 })
			spec.Model.MaxHops = randomModel(rng, spec).MaxHops // it may rule some of them out
			p, err = problem.New(spec)
		}
		if err == nil && p.Pattern.Len() > 0 {
			return p
		}
	}
}

func randomNetwork(rng *rand.Rand, nodes int) schedule.Network {
	net := schedule.Network{Name: "random", Nodes: nodes}
	joined := map[[2]int]bool{}
	join := func(from, to int) {
		if from != to && !joined[[2]int{from, to}] {
			joined[[2]int{from, to}] = true
			net.Channels = append(net.Channels, schedule.Channel{From: from, To: to, Capacity: 1 + rng.IntN(7)/6})
		}
	}
	link := func(a, b int) { join(a, b); join(b, a) }
	switch rng.IntN(4) {
	case 0:
		net.Grid = &schedule.Grid{Sides: []int{nodes}, Wraps: true, OneWay: rng.IntN(3) == 0}
		for node := range nodes {
			if join(node, (node+1)%nodes); !net.Grid.OneWay {
				join((node+1)%nodes, node)
			}
		}
	case 1:
		net.Nodes -= nodes % 2
		net.Grid = &schedule.Grid{Sides: []int{2, nodes / 2}}
		for node := range net.Nodes {
			if link(node, node^1); node >= 2 {
				link(node, node-2)
			}
		}
	default:
		for node := 1; node < nodes; node++ {
			link(node, rng.IntN(node))
		}
		for range rng.IntN(2 * nodes) {
			join(rng.IntN(nodes), rng.IntN(nodes))
		}
	}
	for rng.IntN(4) == 0 {
		limit := schedule.Limit{Name: "bus", Capacity: 1 + rng.IntN(2)}
		for _, c := range net.Channels {
			if rng.IntN(2) == 0 {
				limit.Channels = append(limit.Channels, [2]int{c.From, c.To})
			}
		}
		net.Limits = append(net.Limits, limit)
	}
	return net
}

func randomCollective(rng *rand.Rand, nodes int, kind schedule.Kind) schedule.Collective {
	c := schedule.Collective{Kind: kind, Ranks: rng.Perm(nodes)[:max(2, nodes-rng.IntN(5)/2)]}
	n := len(c.Ranks)
	some := func() []int { return rng.Perm(n)[:min(n, 1+rng.IntN(2*n))] }
	if kind != schedule.Barrier {
		c.Chunks = 1 + rng.IntN(5)/2
	}
	if kind.Rooted() {
		c.Root = rng.IntN(n)
	}
	switch kind {
	case schedule.Broadcast, schedule.Scatter:
		c.Receivers = some()
	case schedule.Gather:
		c.Senders = some()
	case schedule.Allgather, schedule.Alltoall:
		c.Senders, c.Receivers = some(), some()
	case schedule.Traffic:
		for range 1 + rng.IntN(2*n) {
			c.Demands = append(c.Demands, schedule.Demand{Src: rng.IntN(n), Dst: rng.IntN(n), Count: 1 + rng.IntN(2)})
		}
	}
	return c
}

func randomModel(rng *rand.Rand, spec schedule.Spec) schedule.Model {
	m := schedule.Model{Ports: rng.IntN(5) % 3, HalfDuplex: rng.IntN(3) == 0, MaxHops: max(0, rng.IntN(10)-6)}
	m.Routing = []schedule.Routing{schedule.AnyRoute, schedule.AnyRoute, schedule.Minimal, schedule.DimensionOrder}[rng.IntN(4)]
	switch mode := rng.IntN(3); {
	case mode == 0:
		m.Switching = schedule.StoreForward
	case mode == 1 && spec.Collective.Kind.Personalised():
		m.Switching = schedule.TDM
		m.Timing = schedule.Timing{RouterDelay: rng.IntN(3), LinkDelay: rng.IntN(2), Flits: 1 + rng.IntN(3)/2, Drain: rng.IntN(3) > 0}
	}
	return m
}

// AllowedPaths lists every path that a transfer may take.
func AllowedPaths(p *problem.Problem) [][]int32 {
	var paths [][]int32
	routes := wormhole.NewRouteChecker(p.Machine)
	var extend func(path []int32)
	extend = func(path []int32) {
		if routes.Check(path) == nil {
			paths = append(paths, slices.Clone(path))
		}
		for _, arc := range p.Net.Out(int(path[len(path)-1])) {
			if !slices.Contains(path, arc.Node) {
				extend(append(path, arc.Node))
			}
		}
	}
	for _, node := range p.Machine.Ranks {
		extend([]int32{int32(node)})
	}
	return paths
}

package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// MaxPlacementCells limits ranks times nodes in [Place]. Where terminals times
// nodes is more, only the free terminals nearest to rank 0 are candidates.
const MaxPlacementCells = 1 << 24

// A sitePlan is what the estimate of a placement needs to know: the sites that
// ranks may take, routes between them, and who talks to whom. It is immutable.
type sitePlan struct {
	*problem.Problem
	ranks int
	// node is by site. The first sites are those of the given placement.
	node []int
	// next[site][node] holds the first channels of two shortest routes to the site, or -1.
	next [][][2]int32
	hops [][]int32 // by site and node
	near [][]int   // by site, the nearest others
	// talks lists each rank's conversations, so every one appears twice.
	talks           [][]talk
	sent, received  []int // by rank
	outlets, inlets []int // by site, the transfers a step
	meanWeight      int
	// floor is a number of steps that no placement gets below.
	floor int
}

// A talk is the number of messages from one rank to another.
type talk struct{ from, to, weight int }

func newSitePlan(ctx context.Context, p *problem.Problem) *sitePlan {
	s := &sitePlan{Problem: p, ranks: len(p.Pattern.Ranks), node: candidateNodes(p), floor: 1}
	limited := func(arcs []topology.Arc) int {
		width := p.Net.Width(arcs)
		return max(1, min(width, cmp.Or(p.Machine.Ports, width)))
	}
	for site := 0; site < len(s.node) && ctx.Err() == nil; site++ {
		s.survey(site)
		s.outlets, s.inlets = append(s.outlets, limited(p.Net.Out(s.node[site]))), append(s.inlets, limited(p.Net.In(s.node[site])))
	}
	s.listTalks()
	if p.Pattern.Kind.Personalised() && ctx.Err() == nil {
		s.floor = 1 + max((slices.Max(s.sent)-1)/slices.Max(s.outlets), (slices.Max(s.received)-1)/slices.Max(s.inlets))
	}
	return s
}

func candidateNodes(p *problem.Problem) []int {
	ranks := p.Pattern.Ranks
	free := slices.DeleteFunc(slices.Clone(p.Net.Terminals()), p.Machine.IsRank)
	distance := p.Net.DistancesFrom(ranks[0])
	// As unsigned numbers, unreachable nodes come last.
	slices.SortStableFunc(free, func(a, b int) int { return cmp.Compare(uint32(distance[a]), uint32(distance[b])) })
	return slices.Concat(ranks, free[:min(len(free), MaxPlacementCells/p.Net.Nodes-len(ranks))])
}

// survey finds the routes to a site and its neighbours. The two routes take the
// first and the last channel that leads nearer, which on a grid spans the rectangle.
func (s *sitePlan) survey(site int) {
	distance := s.Net.DistancesTo(s.node[site])
	next := slices.Repeat([][2]int32{{-1, -1}}, s.Net.Nodes)
	for node := range next {
		for _, arc := range s.Net.Out(node) {
			if distance[node] <= 0 || distance[arc.Node] != distance[node]-1 {
				continue
			}
			if next[node][1] = arc.Channel; next[node][0] < 0 {
				next[node][0] = arc.Channel
			}
		}
	}
	var near []int
	least := int32(s.Net.Nodes)
	for other, node := range s.node {
		if d := distance[node]; d > 0 && d < least {
			least, near = d, append(near[:0], other)
		} else if d == least {
			near = append(near, other)
		}
	}
	s.next, s.hops, s.near = append(s.next, next), append(s.hops, distance), append(s.near, near)
}

func (s *sitePlan) listTalks() {
	pat := s.Pattern
	s.talks, s.sent, s.received = make([][]talk, s.ranks), make([]int, s.ranks), make([]int, s.ranks)
	total, count := 0, 0
	add := func(from, to, weight int) {
		if from != to {
			t := talk{from, to, weight}
			s.talks[from], s.talks[to] = append(s.talks[from], t), append(s.talks[to], t)
			s.sent[from], s.received[to] = s.sent[from]+weight, s.received[to]+weight
			total, count = total+weight, count+1
		}
	}
	for _, flow := range pat.Flows() {
		starts, needs := pat.Starts(flow.Message(0)), pat.Needs(flow.Message(0))
		if len(starts) == 1 || len(needs) == 1 {
			for _, from := range starts {
				for _, to := range needs {
					add(from, to, int(flow.Count))
				}
			}
			continue
		}
		// Where all ranks give and take, doubling stands for the plan.
		for apart := 1; apart < s.ranks; apart *= 2 {
			for from := range s.ranks {
				if from+apart < s.ranks || pat.Kind != schedule.Scan {
					add(from, (from+apart)%s.ranks, 1)
				}
			}
		}
	}
	s.meanWeight = max(1, total/max(1, count))
}

func (s *sitePlan) given() []int {
	sites := make([]int, len(s.node))
	for i := range sites {
		sites[i] = i
	}
	return sites
}

// nodes returns the placement that a permutation of the sites stands for.
func (s *sitePlan) nodes(sites []int) []int {
	nodes := make([]int, s.ranks)
	for rank := range nodes {
		nodes[rank] = s.node[sites[rank]]
	}
	return nodes
}

// enoughWork is the length of annealing beyond which a problem of this size gains little.
func (s *sitePlan) enoughWork() int { return firstAnnealing + 100e3*s.ranks*len(s.node) }

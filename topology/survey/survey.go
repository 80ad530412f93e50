// Package survey measures a network: its degrees, distances and bisection width.
// The work is limited, so each hard figure says whether it is exact.
package survey

import (
	"slices"

	"github.com/wormplan/wormplan/topology"
)

// Properties describe a network. Distances and bisections are those of its
// terminals, which are its ranks by default.
type Properties struct {
	topology.Census
	// MinDegree and MaxDegree count the channels that leave a working node, parallel ones too.
	MinDegree  int `json:"min_degree"`
	MaxDegree  int `json:"max_degree"`
	Components int `json:"components"`
	// Connected says whether every rank reaches every other.
	Connected bool `json:"connected"`
	// Diameter and MeanDistance are over the ordered pairs of ranks that have a
	// path. Unless DistancesExact, they come from a sample of the sources.
	Diameter       int     `json:"diameter"`
	MeanDistance   float64 `json:"mean_distance"`
	DistancesExact bool    `json:"distances_exact"`
	// Bisection is the least capacity found from one half of the ranks to the other.
	// The true width is at least BisectionLower. Shared limits are not counted.
	Bisection      int  `json:"bisection"`
	BisectionLower int  `json:"bisection_lower"`
	BisectionExact bool `json:"bisection_exact"`
}

// Of measures a network.
func Of(net *topology.Network) Properties {
	p := Properties{Census: net.Census(), Components: len(net.Components()), Connected: true, DistancesExact: true}
	var degrees []int
	for node := range net.Nodes {
		if !slices.Contains(net.Failed, node) {
			degrees = append(degrees, net.Width(net.Out(node)))
		}
	}
	if len(degrees) > 0 {
		p.MinDegree, p.MaxDegree = slices.Min(degrees), slices.Max(degrees)
	}
	ranks := net.Terminals()
	if len(ranks) > 1 {
		from, to := net.DistancesFrom(ranks[0]), net.DistancesTo(ranks[0])
		p.Connected = !slices.ContainsFunc(ranks, func(node int) bool { return min(from[node], to[node]) == topology.Unreachable })
		t := exchange(net, ranks)
		p.Diameter, p.MeanDistance, p.DistancesExact = t.longest, t.hops/max(1, t.pairs), t.exact
		if p.Connected {
			p.BisectionLower = t.bisectionBound(len(ranks))
		}
		p.Bisection, p.BisectionLower = bisect(net, ranks, p.BisectionLower)
	}
	p.BisectionExact = p.Bisection == p.BisectionLower
	return p
}

package topology

import (
	"fmt"
	"maps"
	"slices"
)

// A Permutation maps each node to its image.
type Permutation []int32

// Translations returns generators of the network's natural group that moves
// every node: a unit shift along each axis of a torus, ring or hypercube, or
// the rotation of a circulant. The generators commute. Each is verified against
// the channels, so there are none after a fault.
func (n *Network) Translations() []Permutation {
	var shifts []Permutation
	switch {
	case n.Grid != nil:
		for axis, side := range n.Grid.Sides {
			if side > 1 {
				shifts = append(shifts, n.alongAxis(axis, func(at int) int { return (at + 1) % side }))
			}
		}
	case n.Nodes > 1:
		// If a circulant is concentrated, its routers are the switches.
		size := n.Nodes
		if len(n.Switches) > 1 {
			size = len(n.Switches)
		}
		shifts = append(shifts, n.extend(size, func(node int) int { return (node + 1) % size }))
	}
	judge := n.newJudge(nil)
	if slices.ContainsFunc(shifts, func(p Permutation) bool { return !judge.accepts(p) }) {
		return nil
	}
	return shifts
}

// Automorphisms returns generators of the group of permutations that keep the
// channels, capacities, shared limits, switches and failed nodes, and each
// node's colour unless colours is nil. The result is the same on every run.
//
// The work is limited, so on a very large network they may generate only a
// subgroup. Every one of them is verified.
func (n *Network) Automorphisms(colours []int) []Permutation {
	judge := n.newJudge(colours)
	generators, complete := searchAutomorphisms(judge)
	if !complete && n.Grid != nil {
		return append(n.gridSymmetries(judge), generators...)
	}
	if !complete {
		return append(slices.DeleteFunc(n.Translations(), func(p Permutation) bool { return !judge.accepts(p) }), generators...)
	}
	return generators
}

// IsAutomorphism reports whether p belongs to the group of [Network.Automorphisms].
func (n *Network) IsAutomorphism(p Permutation, colours []int) bool {
	return n.newJudge(colours).accepts(p)
}

// Orbits returns, for each of a number of points, the lowest point that the
// group of the generators takes it to.
func Orbits(points int, generators []Permutation) []int32 {
	sets := newDisjointSets(points)
	for _, p := range generators {
		sets.joinAll(p)
	}
	for point := range sets {
		sets[point] = sets.find(int32(point))
	}
	return sets
}

// disjointSets is a union-find forest in which a set's root is its lowest member.
type disjointSets []int32

func newDisjointSets(size int) disjointSets {
	sets := make(disjointSets, size)
	for i := range sets {
		sets[i] = int32(i)
	}
	return sets
}

func (s disjointSets) find(x int32) int32 {
	for s[x] != x {
		s[x] = s[s[x]]
		x = s[x]
	}
	return x
}

func (s disjointSets) join(a, b int32) {
	a, b = s.find(a), s.find(b)
	s[max(a, b)] = min(a, b)
}

func (s disjointSets) joinAll(p Permutation) {
	for point, image := range p {
		s.join(int32(point), image)
	}
}

// gridSymmetries returns those swaps of axes, mirrors and shifts that the judge accepts.
func (n *Network) gridSymmetries(judge *judge) []Permutation {
	var found []Permutation
	try := func(p Permutation) bool {
		ok := judge.accepts(p)
		if ok {
			found = append(found, p)
		}
		return ok
	}
	sides := n.Grid.Sides
	for axis, side := range sides {
		// An axis that swaps with an earlier one inherits its symmetries.
		if twin := slices.Index(sides, side); side == 1 || twin < axis && try(n.swapAxes(twin, axis)) {
			continue
		}
		try(n.alongAxis(axis, func(at int) int { return side - 1 - at }))
		if n.Grid.Wraps && side > 2 {
			try(n.alongAxis(axis, func(at int) int { return (side - at) % side }))
			try(n.alongAxis(axis, func(at int) int { return (at + 1) % side }))
		}
	}
	return found
}

func (n *Network) alongAxis(axis int, move func(at int) int) Permutation {
	side, stride := n.Grid.Sides[axis], product(n.Grid.Sides[:axis]...)
	return n.extend(n.GridSize(), func(node int) int { return withDigit(node, stride, side, move(node/stride%side)) })
}

func (n *Network) swapAxes(a, b int) Permutation {
	side, strideA, strideB := n.Grid.Sides[a], product(n.Grid.Sides[:a]...), product(n.Grid.Sides[:b]...)
	return n.extend(n.GridSize(), func(node int) int {
		return node + (node/strideB%side-node/strideA%side)*(strideA-strideB)
	})
}

// extend makes a candidate from a map of the first nodes. Any later nodes move
// with the routers that [Network.Concentrated] would have attached them to.
func (n *Network) extend(routers int, image func(router int) int) Permutation {
	p, each := make(Permutation, n.Nodes), n.Nodes/routers-1
	for router := range routers {
		to := image(router)
		p[router] = int32(to)
		for i := range each {
			p[routers+router*each+i] = int32(routers + to*each + i)
		}
	}
	return p
}

// A judge verifies automorphisms against the network itself.
type judge struct {
	net     *Network
	colours []int
	role    []uint8
	limits  map[string]int
	// capacityTo is scratch space, all zero between uses.
	capacityTo []int32
}

func (n *Network) newJudge(colours []int) *judge {
	j := &judge{net: n, colours: colours, role: make([]uint8, n.Nodes), capacityTo: make([]int32, n.Nodes)}
	for role, nodes := range [][]int{n.Switches, n.Failed} {
		for _, node := range nodes {
			j.role[node] |= 1 << role
		}
	}
	if len(n.Limits) > 0 {
		j.limits = j.limitsUnder(Permutation(newDisjointSets(n.Nodes)))
	}
	return j
}

func (j *judge) accepts(p Permutation) bool {
	return j.keepsNodes(p) && j.keepsChannels(p) && (j.limits == nil || maps.Equal(j.limits, j.limitsUnder(p)))
}

func (j *judge) keepsNodes(p Permutation) bool {
	if len(p) != j.net.Nodes {
		return false
	}
	hit := make([]bool, len(p))
	for node, image := range p {
		if !j.net.Has(int(image)) || hit[image] || j.role[node] != j.role[image] || j.colours != nil && j.colours[node] != j.colours[image] {
			return false
		}
		hit[image] = true
	}
	return true
}

func (j *judge) keepsChannels(p Permutation) bool {
	n, kept := j.net, true
	for node := 0; node < n.Nodes && kept; node++ {
		for _, arc := range n.out[p[node]] {
			j.capacityTo[arc.Node] = int32(n.Channels[arc.Channel].Capacity)
		}
		for _, arc := range n.out[node] {
			kept = kept && int(j.capacityTo[p[arc.Node]]) == n.Channels[arc.Channel].Capacity
		}
		for _, arc := range n.out[p[node]] {
			j.capacityTo[arc.Node] = 0
		}
	}
	return kept
}

// limitsUnder counts the images of the shared limits, by capacity and channels.
func (j *judge) limitsUnder(p Permutation) map[string]int {
	images := map[string]int{}
	for _, limit := range j.net.Limits {
		channels := make([]int, len(limit.Channels))
		for i, ends := range limit.Channels {
			channels[i], _ = j.net.Find(int(p[ends[0]]), int(p[ends[1]]))
		}
		slices.Sort(channels)
		images[fmt.Sprint(limit.Capacity, channels)]++
	}
	return images
}

package genome

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/wormplan/wormplan/topology"
)

// A group is a set of symmetries of a task, closed under composition, in which
// nothing but the identity fixes two ranks. So no delivery is its own image, and
// an element is known by what it does to one delivery's ends.
type group struct {
	*Task
	generators []topology.Permutation
	elements   []topology.Permutation // the identity first
	byKey      map[[2]int32]int32

	deliveries []delivery // one of each orbit
	orbitOf    []int32
	resources  []resourceMap // by element
}

type resourceMap struct {
	once  sync.Once
	image []int32
}

// maxGroupCells limits elements times resources, which a group keeps.
const maxGroupCells = 1 << 24

func identity(nodes int) topology.Permutation {
	p := make(topology.Permutation, nodes)
	for i := range p {
		p[i] = int32(i)
	}
	return p
}

// compose returns the permutation that applies inner and then outer.
func compose(outer, inner topology.Permutation) topology.Permutation {
	p := make(topology.Permutation, len(inner))
	for i, node := range inner {
		p[i] = outer[node]
	}
	return p
}

// generate returns the group of some symmetries, or nil if it is too large or
// some element fixes two ranks.
func generate(t *Task, generators []topology.Permutation) *group {
	g := &group{Task: t, generators: generators, byKey: map[[2]int32]int32{}}
	g.elements = append(g.elements, identity(t.Net.Nodes))
	g.byKey[g.key(g.elements[0], g.elements[0])] = 0
	for i := 0; i < len(g.elements); i++ {
		for _, generator := range generators {
			element := g.elements[i]
			if known, ok := g.byKey[g.key(generator, element)]; ok {
				for node, image := range g.elements[known] {
					if generator[element[node]] != image {
						return nil
					}
				}
				continue
			}
			next := compose(generator, element)
			if t.fixesTwoRanks(next) || (len(g.elements)+1)*max(t.Resources(), t.Net.Nodes) > maxGroupCells {
				return nil
			}
			g.byKey[g.key(generator, element)] = int32(len(g.elements))
			g.elements = append(g.elements, next)
		}
	}
	return g
}

func (t *Task) fixesTwoRanks(p topology.Permutation) bool {
	fixed := 0
	for _, node := range t.Ranks {
		if int(p[node]) == node {
			fixed++
		}
	}
	return fixed >= 2
}

func (g *group) key(outer, inner topology.Permutation) [2]int32 {
	d := g.Task.deliveries[0]
	return [2]int32{outer[inner[d.from]], outer[inner[d.to]]}
}

// mayGrowBy is false if p is in the group already, or clashes with an element that is.
func (g *group) mayGrowBy(p topology.Permutation) bool {
	_, known := g.byKey[g.key(p, g.elements[0])]
	return !known
}

func (g *group) product(outer, inner int32) int32 {
	return g.byKey[g.key(g.elements[outer], g.elements[inner])]
}

// subgroup returns the elements that some elements generate.
func (g *group) subgroup(generators []int32) []int32 {
	members, isMember := []int32{0}, make([]bool, len(g.elements))
	isMember[0] = true
	for i := 0; i < len(members); i++ {
		for _, generator := range generators {
			if next := g.product(generator, members[i]); !isMember[next] {
				members, isMember[next] = append(members, next), true
			}
		}
	}
	return members
}

// randomSubgroup returns the subgroup of a few random elements, mostly of low order.
func (g *group) randomSubgroup(rng *rand.Rand) []int32 {
	generators := make([]int32, [...]int{1, 1, 2, 2, 2, 2, 3, 4}[rng.IntN(8)])
	for i := range generators {
		powers := g.subgroup([]int32{int32(rng.IntN(len(g.elements)))})
		order := min(2, len(powers))
		for len(powers)%order != 0 || order < len(powers) && rng.IntN(2) == 0 {
			order++
		}
		generators[i] = powers[len(powers)/order%len(powers)]
	}
	return g.subgroup(generators)
}

// findOrbits picks one delivery of each orbit.
func (g *group) findOrbits(pairs *pairIndex) {
	g.resources = make([]resourceMap, len(g.elements))
	g.orbitOf = slices.Repeat([]int32{-1}, len(g.Task.deliveries))
	for i, d := range g.Task.deliveries {
		if g.orbitOf[i] >= 0 {
			continue
		}
		copyNumber := int32(i) - pairs.of(d.from, d.to).first
		for _, p := range g.elements {
			g.orbitOf[pairs.of(p[d.from], p[d.to]).first+copyNumber] = int32(len(g.deliveries))
		}
		g.deliveries = append(g.deliveries, d)
	}
}

// onResources returns the image of each resource under an element.
func (g *group) onResources(element int32) []int32 {
	m := &g.resources[element]
	m.once.Do(func() { m.image = g.resourceImages(g.elements[element]) })
	return m.image
}

func (t *Task) resourceImages(p topology.Permutation) []int32 {
	image := make([]int32, 0, t.Resources())
	for _, c := range t.Net.Channels {
		channel, _ := t.Net.Find(int(p[c.From]), int(p[c.To]))
		image = append(image, int32(channel))
	}
	for _, limit := range t.Limits {
		image = append(image, t.limitImage(limit.Channels, limit.Capacity, image))
	}
	for rank := 0; t.Ports > 0 && rank < len(t.Ranks); rank++ {
		image = append(image, t.port(p[t.Ranks[rank]], true), t.port(p[t.Ranks[rank]], false))
	}
	return image
}

// limitImage finds the shared limit over the images of some channels.
func (t *Task) limitImage(channels []int, capacity int, image []int32) int32 {
	for _, candidate := range t.LimitsOf(int(image[channels[0]])) {
		limit := t.Limits[int(candidate)-len(t.Net.Channels)]
		if limit.Capacity == capacity && len(limit.Channels) == len(channels) &&
			!slices.ContainsFunc(channels, func(c int) bool { return !slices.Contains(t.LimitsOf(int(image[c])), candidate) }) {
			return candidate
		}
	}
	panic("genome: an automorphism does not keep the shared limits")
}

// A pairIndex finds the deliveries between two nodes.
type pairIndex struct {
	rows [][]run // by the node that they come from
}

type run struct{ first, count int32 }

func newPairIndex(t *Task) *pairIndex {
	index := &pairIndex{make([][]run, t.Net.Nodes)}
	for i, d := range t.deliveries {
		if index.rows[d.from] == nil {
			index.rows[d.from] = make([]run, t.Net.Nodes)
		}
		r := &index.rows[d.from][d.to]
		if r.count++; r.count == 1 {
			r.first = int32(i)
		}
	}
	return index
}

func (index *pairIndex) of(from, to int32) run {
	if index.rows[from] == nil {
		return run{}
	}
	return index.rows[from][to]
}

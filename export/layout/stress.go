package layout

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A spring wants two nodes to be as far apart as they are hops from each other.
type spring struct {
	a, b int32
	hops float32
}

// byStress places any network, so that distances in the picture follow
// distances in hops. It minimises the stress by stochastic gradient descent
// from a few seeded starts, and keeps the best.
func (s *sketch) byStress() {
	const work = 1 << 22 // the spring moves that further starts may use
	const epochs = 40
	nodes := s.connected()
	s.clear()
	if len(nodes) == 0 {
		return
	}
	springs, diameter := s.springs(nodes)
	random, at, least := rand.New(rand.NewPCG(1, 1)), slices.Clone(s.at), math.Inf(1)
	for range min(8, 1+work/epochs/len(springs)) {
		for _, node := range nodes {
			at[node] = Point{random.Float64(), random.Float64()}
		}
		stress := 0.0
		for epoch := range epochs {
			random.Shuffle(len(springs), func(i, j int) { springs[i], springs[j] = springs[j], springs[i] })
			// The rate falls from where every spring gets its way to where none does.
			rate := diameter * diameter * math.Pow(0.01/(diameter*diameter), float64(epoch)/(epochs-1))
			stress = relax(at, springs, rate)
		}
		if stress < least {
			least = stress
			copy(s.at, at)
		}
	}
	s.fit(nodes)
	s.separate(nodes)
}

// springs ties every pair of nodes or, in a large network, each node to its
// neighbours and to evenly chosen pivots. It also returns the longest length.
func (s *sketch) springs(nodes []int) (springs []spring, longest float64) {
	const wanted = 1 << 17
	stride := (len(nodes)-1)/max(16, wanted/len(nodes)) + 1
	longest = 1
	for i, node := range nodes {
		if i%stride != 0 {
			for _, other := range s.neighbours[node] {
				springs = append(springs, spring{int32(node), int32(other), 1})
			}
			continue
		}
		order, hops := walk(s.neighbours, node)
		beyond := hops[order[len(order)-1]] + 1 // for other components
		longest = max(longest, float64(beyond))
		for j, other := range nodes {
			if hops[other] < 0 {
				hops[other] = beyond
			}
			if j > i || j%stride != 0 {
				springs = append(springs, spring{int32(node), int32(other), float32(hops[other])})
			}
		}
	}
	return springs, longest
}

// relax moves the ends of each spring towards its length, and returns the stress that it met.
func relax(at []Point, springs []spring, rate float64) (stress float64) {
	for _, spring := range springs {
		apart, want := at[spring.a].minus(at[spring.b]), float64(spring.hops)
		excess := apart.length() - want
		move := apart.unit().Times(min(1, rate/(want*want)) * excess / 2)
		at[spring.a], at[spring.b] = at[spring.a].minus(move), at[spring.b].Plus(move)
		stress += excess * excess / (want * want)
	}
	return stress
}

// fit turns the picture to lie along its longer axis, and scales it to leave room for every node.
func (s *sketch) fit(nodes []int) {
	var centre Point
	for _, node := range nodes {
		centre = centre.Plus(s.at[node].Times(1 / float64(len(nodes))))
	}
	var xx, xy, yy float64
	for _, node := range nodes {
		p := s.at[node].minus(centre)
		xx, xy, yy = xx+p.X*p.X, xy+p.X*p.Y, yy+p.Y*p.Y
	}
	// A disc of n nodes, each with a square of the side to itself, has a mean squared radius of n side²/2π.
	n := float64(len(nodes))
	side := max(linkLength*min(2.2, 1+float64(len(s.net.Channels))/n/5), s.pitch+2*Radius)
	scale := max(side, side*n/math.Sqrt(2*math.Pi*(xx+yy)))
	axis := polar(scale, math.Atan2(2*xy, xx-yy)/2)
	for _, node := range nodes {
		p := s.at[node].minus(centre)
		s.at[node] = Point{p.X*axis.X + p.Y*axis.Y, p.Y*axis.X - p.X*axis.Y}
	}
}

// separate pushes apart the nodes that stress leaves too close to tell apart.
func (s *sketch) separate(nodes []int) {
	gap := max(4*Radius, s.pitch)
	for pass, crowded := 0, true; crowded && pass < 60; pass++ {
		crowded = false
		cells := make(map[[2]int][]int, len(nodes))
		for _, node := range nodes {
			cell := s.at[node].cell(gap)
			for around := range 9 {
				for _, other := range cells[[2]int{cell[0] + around%3 - 1, cell[1] + around/3 - 1}] {
					apart := s.at[node].minus(s.at[other])
					if lack := gap - apart.length(); lack > 1 {
						push := apart.unit().Times(0.6 * lack)
						s.at[node], s.at[other], crowded = s.at[node].Plus(push), s.at[other].minus(push), true
					}
				}
			}
			cells[cell] = append(cells[cell], node)
		}
	}
}

package topology

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
)

func generate(t testing.TB, spec string) *Network {
	t.Helper()
	n, err := Generate(spec)
	require.NoError(t, err)
	return n
}

// elements lists a group by multiplying out its generators.
func elements(points int, generators []Permutation) []Permutation {
	group := []Permutation{Permutation(newDisjointSets(points))}
	seen := map[string]bool{string(group[0]): true}
	for i := 0; i < len(group); i++ {
		for _, g := range generators {
			product := make(Permutation, points)
			for point := range product {
				product[point] = g[group[i][point]]
			}
			if !seen[string(product)] {
				seen[string(product)], group = true, append(group, product)
			}
		}
	}
	return group
}

func orbitCount(points int, generators []Permutation) int {
	return len(slices.Compact(slices.Sorted(slices.Values(Orbits(points, generators)))))
}

func relabelled(t testing.TB, n *Network, random *rand.Rand) *Network {
	number := random.Perm(n.Nodes)
	d := schedule.Network{Nodes: n.Nodes, Channels: n.Channels}
	for _, node := range n.Switches {
		d.Switches = append(d.Switches, number[node])
	}
	shuffled, err := n.renumbered(d, func(node int) int { return number[node] })
	require.NoError(t, err)
	return shuffled
}

func TestGroupOrders(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for spec, order := range map[string]int{
		"petersen": 120, "heawood": 336, "levi": 1440, "hypercube:5": 32 * 120, "torus:4x4": 384, "torus:8x8": 512,
		"torus:3x5": 60, "mesh:4x4": 8, "mesh:3x4x5": 8, "ring:9": 18, "oneway-ring:9": 9, "oneway-torus:3x3": 18,
		"octagon": 16, "kautz:3,3": 24, "debruijn:2,4": 2, "complete:6": 720, "star:7": 720, "tree:15": 128, "mesh:1": 1,
	} {
		n := relabelled(t, generate(t, spec), random)
		assert.Len(t, elements(n.Nodes, n.Automorphisms(nil)), order, spec)
	}
}

func eachPermutation(p Permutation, fixed int, visit func()) {
	if fixed == len(p) {
		visit()
	}
	for i := fixed; i < len(p); i++ {
		p[fixed], p[i] = p[i], p[fixed]
		eachPermutation(p, fixed+1, visit)
		p[fixed], p[i] = p[i], p[fixed]
	}
}

func TestAutomorphismsAgreeWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 600 {
		w := wiring{schedule.Network{Nodes: 2 + random.IntN(5)}}
		density, oneWay, capacities := random.IntN(11), random.IntN(3) == 0, 1+random.IntN(2)
		for i := range w.Nodes * w.Nodes {
			if a, b := i/w.Nodes, i%w.Nodes; (a < b || oneWay) && random.IntN(10) < density {
				capacity := 1 + random.IntN(capacities)
				if w.channel(a, b, capacity); !oneWay {
					w.channel(b, a, capacity)
				}
			}
		}
		for node := range random.IntN(3) {
			limit := schedule.Limit{Capacity: 1 + random.IntN(2)}
			for _, c := range w.Channels {
				if c.From == node {
					limit.Channels = append(limit.Channels, [2]int{c.From, c.To})
				}
			}
			w.Limits = append(w.Limits, limit)
		}
		colours := make([]int, w.Nodes)
		colours[random.IntN(w.Nodes)] = random.IntN(2)
		n, err := New(w.Network)
		require.NoError(t, err)
		order, p, judge := 0, Permutation(newDisjointSets(n.Nodes)), n.newJudge(colours)
		eachPermutation(p, 0, func() {
			if judge.accepts(p) {
				order++
			}
		})
		require.Len(t, elements(n.Nodes, n.Automorphisms(colours)), order, "%+v %v", w.Network, colours)
	}
}

// The rook's graph and the Shrikhande graph look alike to colour refinement.
func TestAutomorphismsTellLookalikesApart(t *testing.T) {
	w := wiring{schedule.Network{Nodes: 32}}
	for part, moves := range [][][2]int{{{1, 0}, {2, 0}, {3, 0}, {0, 1}, {0, 2}, {0, 3}}, {{1, 0}, {3, 0}, {0, 1}, {0, 3}, {1, 1}, {3, 3}}} {
		for node := range 16 {
			for _, move := range moves {
				w.channel(16*part+node, 16*part+(node+move[0])%4+(node/4+move[1])%4*4, 1)
			}
		}
	}
	n, err := New(w.Network)
	require.NoError(t, err)
	assert.Equal(t, 2, orbitCount(32, n.Automorphisms(nil)))
}

func TestIsAutomorphism(t *testing.T) {
	ring, turn := generate(t, "ring:4"), Permutation{1, 2, 3, 0}
	assert.True(t, ring.IsAutomorphism(turn, nil))
	assert.False(t, ring.IsAutomorphism(turn, []int{1, 0, 0, 0}))
	for _, p := range []Permutation{{1, 0, 2, 3}, {0, 1, 0, 1}, {0, 1, 2}, {1, 2, 3, 4}} {
		assert.False(t, ring.IsAutomorphism(p, nil), p)
	}
	for name, change := range map[string]func(*schedule.Network){
		"switch":   func(d *schedule.Network) { d.Switches = []int{0} },
		"capacity": func(d *schedule.Network) { d.Channels[0].Capacity = 2 },
		"limit":    func(d *schedule.Network) { d.Limits = []schedule.Limit{{Capacity: 1, Channels: [][2]int{{0, 1}}}} },
	} {
		d := generate(t, "ring:4").Network
		change(&d)
		n, err := New(d)
		require.NoError(t, err)
		assert.False(t, n.IsAutomorphism(turn, nil), name)
	}
}

func TestTranslationsActRegularly(t *testing.T) {
	for _, spec := range []string{"torus:3x4", "torus:2x1x5", "ring:7", "hypercube:4", "circulant:13,1,5", "spidergon:10", "oneway-torus:3x3", "complete:5"} {
		n := generate(t, spec)
		assert.Len(t, elements(n.Nodes, n.Translations()), n.Nodes, spec)
		assert.Equal(t, 1, orbitCount(n.Nodes, n.Translations()), spec)
		fat, err := n.Concentrated(3)
		require.NoError(t, err)
		assert.Equal(t, 4, orbitCount(fat.Nodes, fat.Translations()), spec)
		broken, err := n.WithFaults([][2]int{{0, 1}}, nil)
		require.NoError(t, err)
		assert.Empty(t, broken.Translations(), spec)
	}
	for _, spec := range []string{"mesh:4x4", "mesh:2x3", "petersen", "fattree:2,2", "ring:1"} {
		assert.Empty(t, generate(t, spec).Translations(), spec)
	}
}

func TestLargeNetworksKeepTheirMainSymmetries(t *testing.T) {
	for spec, orbits := range map[string]int{"torus:256x256": 1, "mesh:256x256": 128 * 129 / 2, "spidergon:65536": 1, "star:3000": 2} {
		n := generate(t, spec)
		assert.Equal(t, orbits, orbitCount(n.Nodes, n.Automorphisms(nil)), spec)
	}
}

func BenchmarkAutomorphisms(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 3))
	w := wiring{schedule.Network{Name: "asymmetric", Nodes: 100}}
	for i, partners := 0, random.Perm(50); i < 50; i++ {
		w.link(i, (i+1)%50)
		w.link(50+i, 50+(i+1)%50)
		w.link(i, 50+partners[i])
	}
	asymmetric, err := New(w.Network)
	require.NoError(b, err)
	networks := []*Network{asymmetric}
	for _, spec := range []string{"torus:16x16", "hypercube:10", "fattree:4,4", "dragonfly:4,8,4", "omega:64", "torus:256x256", "hypercube:16", "fattree:4,6"} {
		networks = append(networks, generate(b, spec))
	}
	for _, n := range networks {
		b.Run(n.Name, func(b *testing.B) {
			var generators []Permutation
			for b.Loop() {
				generators = n.Automorphisms(nil)
			}
			b.ReportMetric(float64(len(generators)), "generators")
			b.ReportMetric(float64(orbitCount(n.Nodes, generators)), "orbits")
		})
	}
}

package survey

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

func generate(t testing.TB, spec string) *topology.Network {
	net, err := topology.Generate(spec)
	require.NoError(t, err)
	return net
}

func TestTextbookFigures(t *testing.T) {
	for spec, want := range map[string][2]int{ // diameter, bisection
		"hypercube:6": {6, 32}, "mesh:8x8": {14, 8}, "mesh:5x5": {8, 6}, "torus:8x4": {6, 8}, "torus:5x5": {4, 12}, "ring:9": {4, 2},
		"petersen": {2, 5}, "heawood": {3, 7}, "complete:9": {1, 20}, "tree:31": {8, 1}, "fattree:4,2": {4, 8}, "dgx1": {2, 6},
		"oneway-ring:7": {6, 1}, "mesh:256x256": {510, 256}, "torus:256x256": {256, 512}, "spidergon:4096": {1024, 4},
	} {
		p := Of(generate(t, spec))
		assert.Equal(t, want, [2]int{p.Diameter, p.Bisection}, spec)
		assert.True(t, p.DistancesExact && p.Connected, spec)
		assert.True(t, p.BisectionExact || spec == "spidergon:4096", spec)
	}
}

func agreesWithBruteForce(t *testing.T, net *topology.Network) {
	ranks := net.Terminals()
	longest, hops, pairs := 0, 0, 0
	for _, a := range ranks {
		distance := net.DistancesFrom(a)
		for _, b := range ranks {
			if d := int(distance[b]); d > 0 {
				longest, hops, pairs = max(longest, d), hops+d, pairs+1
			}
		}
	}
	narrowest := math.MaxInt
	for set := range 1 << net.Nodes {
		inside, width := 0, 0
		for _, node := range ranks {
			inside += set >> node & 1
		}
		if inside == len(ranks)/2 || inside == (len(ranks)+1)/2 {
			for _, c := range net.Channels {
				width += c.Capacity * (set >> c.From & 1 &^ (set >> c.To))
			}
			narrowest = min(narrowest, width)
		}
	}
	p := Of(net)
	require.Equal(t, [3]int{longest, narrowest, narrowest}, [3]int{p.Diameter, p.Bisection, p.BisectionLower}, "%+v", net.Network)
	require.InDelta(t, float64(hops)/float64(max(1, pairs)), p.MeanDistance, 1e-9)
	require.Equal(t, pairs == len(ranks)*(len(ranks)-1), p.Connected)
	width, complete := branch(net, marks(net.Nodes, ranks), len(ranks), math.MaxInt)
	require.True(t, complete)
	require.Equal(t, narrowest, width)
}

func TestSmallNetworksAgreeWithBruteForce(t *testing.T) {
	for _, spec := range []string{"mesh:3x4", "mesh:1x5", "torus:2x5", "torus:3x4", "oneway-torus:2x5", "oneway-torus:3x3", "kautz:3,2", "omega:4", "fattree:2,2", "star:8"} {
		wide, err := generate(t, spec).Widened(3)
		require.NoError(t, err)
		agreesWithBruteForce(t, wide)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		d := schedule.Network{Nodes: 3 + random.IntN(8), Switches: []int{0}[:random.IntN(2)]}
		for i, density := 0, 1+random.IntN(8); i < d.Nodes*d.Nodes; i++ {
			if from, to := i/d.Nodes, i%d.Nodes; from != to && random.IntN(10) < density {
				d.Channels = append(d.Channels, schedule.Channel{From: from, To: to, Capacity: 1 + random.IntN(3)})
			}
		}
		net, err := topology.New(d)
		require.NoError(t, err)
		agreesWithBruteForce(t, net)
	}
}

func TestLargeIrregularNetworkIsSampled(t *testing.T) {
	net, err := generate(t, "mesh:100x100").WithFaults([][2]int{{249, 250}}, nil)
	require.NoError(t, err)
	p := Of(net)
	assert.False(t, p.DistancesExact || p.BisectionExact)
	assert.Equal(t, [2]int{198, 99}, [2]int{p.Diameter, p.Bisection})
	assert.InEpsilon(t, 200.0/3, p.MeanDistance, 0.02)
}

func BenchmarkOf(b *testing.B) {
	for _, spec := range []string{"mesh:256x256", "hypercube:16", "debruijn:2,16", "fattree:16,4"} {
		net := generate(b, spec)
		b.Run(spec, func(b *testing.B) {
			for b.Loop() {
				Of(net)
			}
		})
	}
}

package layout_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/export/layout"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

func build(t testing.TB, r problem.Request) *topology.Network {
	net, err := r.BuildNetwork()
	require.NoError(t, err)
	return net
}

func apart(a, b layout.Point) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// checkLegible holds for every layout: it repeats, nodes lie inside it and
// clear of each other, and each track runs between its channel's nodes.
func checkLegible(t *testing.T, net *topology.Network) *layout.Layout {
	l := layout.Of(net)
	require.Equal(t, l, layout.Of(net))
	_, err := json.Marshal(l)
	require.NoError(t, err)
	for node, at := range l.Nodes {
		if !(min(at.X, at.Y, l.Size.X-at.X, l.Size.Y-at.Y) > layout.Radius) {
			t.Fatalf("node %d at %v is outside %v", node, at, l.Size)
		}
		for other := range node {
			if apart(at, l.Nodes[other]) < 2*layout.Radius {
				t.Fatalf("nodes %d and %d overlap", other, node)
			}
		}
	}
	for i, c := range net.Channels {
		require.InDelta(t, layout.Radius+1, apart(l.Tracks[i].Tail, l.Nodes[c.From]), 1)
		require.InDelta(t, layout.Radius+1, apart(l.Tracks[i].Head, l.Nodes[c.To]), 1)
	}
	return l
}

func TestEachFamilyGetsItsNaturalStyle(t *testing.T) {
	for style, names := range map[layout.Style]string{
		layout.Grid:   "mesh:5 mesh:4x3 mesh:1x3x1 torus:4x4 torus:3x3x3 mesh:3x2x3x2 torus:3x3x3x3 hypercube:1 hypercube:6 oneway-torus:3x3",
		layout.Circle: "ring:3 ring:40 oneway-ring:5 spidergon:12 circulant:13,1,5 complete:9 levi",
		layout.Tree:   "tree:15 tree:20,3 star:9",
		layout.Layers: "fattree:2,4 fattree:4,2 leafspine:3,2,4 clos:3,3,4 omega:16 butterfly:8",
		layout.Stress: "petersen kautz:3,2 dragonfly:2,4,1",
	} {
		for name := range strings.FieldsSeq(names) {
			t.Run(name, func(t *testing.T) {
				assert.Equal(t, style, checkLegible(t, build(t, problem.Request{Network: name})).Style)
				for _, ranks := range []int{1, 3, 9} {
					checkLegible(t, build(t, problem.Request{Network: name, Concentration: ranks, FailNodes: []string{"1"}}))
				}
			})
		}
	}
}

func TestArbitraryNetworks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, nodes := range []int{1, 2, 2, 3, 3, 4, 5, 6, 8, 12, 20, 50, 400} {
		for density := range 4 {
			description := schedule.Network{Nodes: nodes, Switches: random.Perm(nodes)[:random.IntN(nodes)*random.IntN(2)]}
			for pair := range nodes * nodes {
				if from, to := pair/nodes, pair%nodes; from != to && random.IntN(nodes) < density {
					description.Channels = append(description.Channels, schedule.Channel{From: from, To: to, Capacity: 1 + density})
				}
			}
			net, err := topology.New(description)
			require.NoError(t, err)
			checkLegible(t, net)
		}
	}
}

func TestGridKeepsCoordinatesAndShowsFaults(t *testing.T) {
	l := layout.Of(build(t, problem.Request{Network: "torus:4x3", FailLinks: []string{"5:6"}}))
	for node, at := range l.Nodes {
		assert.Equal(t, layout.Point{X: l.Nodes[node%4].X, Y: l.Nodes[node/4*4].Y}, at)
	}
	assert.True(t, l.Wraps)
	assert.Equal(t, 1, strings.Count(l.Missing, "M"))
	assert.Empty(t, layout.Of(build(t, problem.Request{Network: "mesh:4x3"})).Missing)
}

// A mesh that a file gives in shuffled order has no coordinates, and comes out flat all the same.
func TestStressUnfoldsAMesh(t *testing.T) {
	for _, name := range []string{"mesh:6x6", "mesh:24x24"} {
		mesh := build(t, problem.Request{Network: name})
		number := rand.New(rand.NewPCG(5, 6)).Perm(mesh.Nodes)
		description := schedule.Network{Nodes: mesh.Nodes}
		for _, c := range mesh.Channels {
			description.Channels = append(description.Channels, schedule.Channel{From: number[c.From], To: number[c.To], Capacity: 1})
		}
		net, err := topology.New(description)
		require.NoError(t, err)
		l := layout.Of(net)
		link := apart(l.Nodes[number[0]], l.Nodes[number[mesh.Nodes-1]]) / math.Sqrt2 / (math.Sqrt(float64(mesh.Nodes)) - 1)
		for _, c := range net.Channels {
			require.InEpsilon(t, link, apart(l.Nodes[c.From], l.Nodes[c.To]), 0.5, name)
		}
	}
}

func TestLongNamesAreCutAndGoBelow(t *testing.T) {
	net, err := topology.New(schedule.Network{Nodes: 2, Names: []string{"žluťoučký-rack-7-host-12", "b"}})
	require.NoError(t, err)
	l := layout.Of(net)
	assert.Equal(t, []string{"žluťou…host-12", "b"}, l.Labels)
	assert.True(t, l.LabelsBelow)
}

func BenchmarkOf(b *testing.B) {
	for _, name := range []string{"mesh:128x128", "fattree:16,3", "kautz:4,5", "debruijn:2,15"} {
		net := build(b, problem.Request{Network: name})
		b.Run(name+"/"+strconv.Itoa(net.Nodes), func(b *testing.B) {
			for b.Loop() {
				layout.Of(net)
			}
		})
	}
}

package topology

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
)

// named is a path whose first link is double and under a shared limit.
func named(t *testing.T) *Network {
	w := wiring{schedule.Network{Name: "path", Nodes: 4, Names: []string{"0,0", "a:b", "leaf1", "leaf2"}}}
	w.channel(0, 1, 2)
	w.channel(1, 0, 2)
	w.link(1, 2)
	w.link(2, 3)
	w.Limits = []schedule.Limit{{Name: "bus", Capacity: 1, Channels: [][2]int{{0, 1}, {1, 2}}}}
	n, err := New(w.Network)
	require.NoError(t, err)
	return n
}

func TestFaults(t *testing.T) {
	n := named(t)
	once, err := n.WithFaults([][2]int{{1, 0}}, nil)
	require.NoError(t, err)
	assert.Equal(t, "4 ranks, 3 links, 1 shared limit", once.Census().String())
	assert.Equal(t, 4, n.Census().Links, "the original is unchanged")

	twice, err := once.WithFaults([][2]int{{0, 1}}, []int{3})
	require.NoError(t, err)
	assert.Equal(t, "3 ranks, 1 failed node, 1 link, 1 shared limit", twice.Census().String())
	assert.Equal(t, [][2]int{{1, 2}}, twice.Limits[0].Channels)
	assert.Equal(t, `2 components: {"a:b", "leaf1"}, {"0,0"}`, twice.DescribeComponents(twice.Components()))

	_, err = n.WithFaults([][2]int{{1, 2}, {2, 1}}, nil)
	assert.ErrorContains(t, err, `no working link between "leaf1" and "a:b"`)
}

func TestWithoutClosesUp(t *testing.T) {
	n, err := named(t).WithSwitches(0, 2)
	require.NoError(t, err)
	n, err = n.Without(0)
	require.NoError(t, err)
	assert.Equal(t, []string{"a:b", "leaf1", "leaf2"}, n.Names)
	assert.Equal(t, []int{1}, n.Switches)
	assert.Equal(t, [][2]int{{0, 1}}, n.Limits[0].Channels)
}

func TestConcentrationAndWidening(t *testing.T) {
	n, err := generate(t, "mesh:3x3").Concentrated(2)
	require.NoError(t, err)
	n, err = n.Widened(5)
	require.NoError(t, err)
	assert.Len(t, n.Switches, 9)
	assert.False(t, n.IsIntactGrid())
	for rank, node := range n.Terminals() {
		router, _ := n.Router(node)
		assert.Equal(t, rank/2, router)
		assert.Equal(t, 5*[]int{2, 3, 2, 3, 4, 3, 2, 3, 2}[router], n.Width(n.Out(node)))
	}
	wide, err := named(t).Widened(3)
	require.NoError(t, err)
	assert.Equal(t, 3, wide.Limits[0].Capacity)
}

func TestLists(t *testing.T) {
	nodes, err := generate(t, "ring:16").Directory().Nodes("12, 0-2", "15")
	require.NoError(t, err)
	assert.Equal(t, []int{12, 0, 1, 2, 15}, nodes)
	for list, want := range map[string]string{"3-1": "backwards", "14-99": `no node "16"`, "1,,2": `no node ""`, "1-2-3": `no node "1-2-3"`} {
		_, err := generate(t, "ring:16").Directory().Nodes(list)
		assert.ErrorContains(t, err, want)
	}

	directory := named(t).Directory()
	nodes, err = directory.Nodes("leaf*,a:b", "0,0")
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3, 1, 0}, nodes)
	a, b, err := directory.Link("a:b:leaf1")
	require.NoError(t, err)
	assert.Equal(t, [2]int{1, 2}, [2]int{a, b})
	_, _, err = directory.Link("leaf1")
	assert.ErrorContains(t, err, "A:B")
}

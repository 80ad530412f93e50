package topology_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// oneWayChain is a -> b -> c, beside a node d with no channels.
func oneWayChain() schedule.Network {
	return schedule.Network{
		Nodes: 4, Names: []string{"a", "b", "c", "d"}, Switches: []int{1}, Failed: []int{3},
		Channels: []schedule.Channel{{From: 1, To: 2, Capacity: 1}, {From: 0, To: 1, Capacity: 2}},
	}
}

func TestNewIndexesADescription(t *testing.T) {
	description := oneWayChain()
	net, err := topology.New(description)
	require.NoError(t, err)
	assert.Equal(t, oneWayChain(), description, "the caller's description")
	assert.Equal(t, "a->b", net.ChannelName(0))
	assert.Equal(t, []topology.Arc{{Node: 2, Channel: 1}}, net.Out(1))
	assert.Equal(t, []topology.Arc{{Node: 0, Channel: 0}}, net.In(1))
	assert.Equal(t, []int{0, 2}, net.Terminals())
	assert.Equal(t, []int32{topology.Unreachable, 0, 1, topology.Unreachable}, net.DistancesFrom(1))
	assert.Equal(t, []int32{2, 1, 0, topology.Unreachable}, net.DistancesTo(2))
}

func TestNewRefusesABrokenDescription(t *testing.T) {
	type network = schedule.Network
	limit := func(capacity int, channels ...[2]int) func(*network) {
		return func(n *network) { n.Limits = []schedule.Limit{{Name: "bus", Capacity: capacity, Channels: channels}} }
	}
	for want, damage := range map[string]func(*network){
		"has no nodes":                       func(n *network) { n.Nodes = -1 },
		"the limit is 262144 nodes":          func(n *network) { n.Nodes = topology.MaxNodes + 1 },
		"5 nodes but 4 names":                func(n *network) { n.Nodes = 5 },
		"has no node 4":                      func(n *network) { n.Switches = []int{4} },
		"has no node -1":                     func(n *network) { n.Failed = []int{-1} },
		`node "b" has failed`:                func(n *network) { n.Failed = []int{1} },
		"channel 1->9 does not join":         func(n *network) { n.Channels[0].To = 9 },
		"channel 1->1 does not join":         func(n *network) { n.Channels[0].To = 1 },
		"channel b->c has capacity 0":        func(n *network) { n.Channels[0].Capacity = 0 },
		"channel b->c has capacity 16385":    func(n *network) { n.Channels[0].Capacity = topology.MaxCapacity + 1 },
		"channel a->b is listed twice":       func(n *network) { n.Channels[0] = n.Channels[1] },
		`limit "bus" has capacity 0`:         limit(0),
		"channel 1->0, which is absent":      limit(1, [2]int{1, 0}),
		"0->1, which is absent or repeated":  limit(1, [2]int{0, 1}, [2]int{0, 1}),
		"sides [2 3] does not fit":           func(n *network) { n.Grid = &schedule.Grid{Sides: []int{2, 3}} },
		"sides [0] does not fit":             func(n *network) { n.Grid = &schedule.Grid{Sides: []int{0}} },
		"sides [4 1073741824] does not fit ": func(n *network) { n.Grid = &schedule.Grid{Sides: []int{4, 1 << 30}} },
	} {
		description := oneWayChain()
		damage(&description)
		_, err := topology.New(description)
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, topology.CheckSize(2, topology.MaxChannels+1), "channels")
}

func TestFindAtEveryDegree(t *testing.T) {
	star := schedule.Network{Nodes: 90}
	for leaf := 2; leaf < star.Nodes; leaf += 2 {
		star.Channels = append(star.Channels, schedule.Channel{To: leaf, Capacity: 1})
		net, err := topology.New(star)
		require.NoError(t, err)
		for to := -1; to <= star.Nodes; to++ {
			want := slices.Index(star.Channels, schedule.Channel{To: to, Capacity: 1})
			channel, ok := net.Find(0, to)
			require.True(t, ok == (want >= 0) && (!ok || channel == want), "node %d of a star up to %d", to, leaf)
		}
	}
}

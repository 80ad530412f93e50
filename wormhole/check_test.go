package wormhole_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

type (
	model  = schedule.Model
	timing = schedule.Timing
	paths  = [][]int32
)

// ladder is this mesh, in which b:e is a double link and the limit "bus" covers a->d and c->f:
//
//	a b c    0 1 2
//	d e f    3 4 5
func ladder(t *testing.T) *topology.Network {
	description := schedule.Network{
		Name: "ladder", Nodes: 6, Names: []string{"a", "b", "c", "d", "e", "f"}, Grid: &schedule.Grid{Sides: []int{3, 2}},
		Limits: []schedule.Limit{{Name: "bus", Capacity: 1, Channels: [][2]int{{0, 3}, {2, 5}}}},
	}
	for _, link := range [][3]int{{0, 1, 1}, {1, 2, 1}, {3, 4, 1}, {4, 5, 1}, {0, 3, 1}, {1, 4, 2}, {2, 5, 1}} {
		description.Channels = append(description.Channels,
			schedule.Channel{From: link[0], To: link[1], Capacity: link[2]},
			schedule.Channel{From: link[1], To: link[0], Capacity: link[2]})
	}
	net, err := topology.New(description)
	require.NoError(t, err)
	return net
}

// ladderMachine leaves node e without a rank.
func ladderMachine(t *testing.T, m model) *wormhole.Machine {
	machine, err := wormhole.NewMachine(ladder(t), m, []int{0, 1, 2, 3, 5})
	require.NoError(t, err)
	return machine
}

// along makes a transfer of each path, whose chunk is its place in the step.
func along(steps []paths) []schedule.Step {
	plan := make([]schedule.Step, len(steps))
	for s, step := range steps {
		for i, path := range step {
			plan[s] = append(plan[s], schedule.Transfer{Message: schedule.Message{Origin: schedule.None, Target: schedule.None, Chunk: int32(i)}, Path: path})
		}
	}
	return plan
}

func TestCheck(t *testing.T) {
	relay := model{Switching: schedule.StoreForward}
	tdm := func(t timing) model { return model{Switching: schedule.TDM, Ports: 1, Timing: t} }
	plain, draining := tdm(timing{RouterDelay: 1, Flits: 1}), tdm(timing{RouterDelay: 1, Flits: 2, Drain: true})
	for name, c := range map[string]struct {
		model
		steps []paths
		want  string
	}{
		"opposite directions": {model{}, []paths{{{0, 1, 2}, {2, 1, 0}}}, ""},
		"one channel twice": {model{}, []paths{{{0, 1}}, {{0, 1, 2}, {3, 0}, {1, 2}}},
			"step 1: channel b->c has capacity 1 but carries 2 transfers: chunk 0 on path [0 1 2]; chunk 2 on path [1 2]"},
		"a double link":        {model{}, []paths{{{1, 4, 3}, {1, 4, 5}}}, ""},
		"a double link thrice": {model{}, []paths{{{1, 4, 3}, {1, 4, 5}, {0, 1, 4, 5}}}, "step 0: channel b->e has capacity 2 but carries 3"},
		"a crowd":              {model{}, []paths{{{0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}}}, "chunk 3 on path [0 1]; and more"},
		"a shared limit":       {model{}, []paths{{{0, 3}, {2, 5}}}, `step 0: shared limit "bus" has capacity 1 but carries 2`},
		"half duplex":          {model{HalfDuplex: true}, []paths{{{0, 1}, {1, 0}}}, "step 0: half-duplex link a:b has capacity 1 but carries 2"},
		"half of a double":     {model{HalfDuplex: true}, []paths{{{1, 4, 3}, {5, 4, 1}}}, ""},
		"send and receive":     {model{Ports: 1}, []paths{{{0, 1}, {1, 0}}}, ""},
		"passing uses no port": {model{Ports: 1}, []paths{{{0, 1, 2}, {1, 0}}}, ""},
		"two sends":            {model{Ports: 1}, []paths{{{1, 0}, {1, 2}}}, "step 0: the sending port of node b has capacity 1 but carries 2"},
		"two receipts":         {model{Ports: 1}, []paths{{{2, 5}, {3, 4, 5}}}, "step 0: the receiving port of node f has capacity 1"},
		"an empty step":        {model{}, []paths{{{0, 1}}, {}}, "step 1 is empty"},

		"no hop":         {model{}, []paths{{{0}}}, "step 0: the path [0] of chunk 0 has no hop"},
		"no such node":   {model{}, []paths{{{0, -1}}}, "names node -1, which the network does not have"},
		"no channel":     {model{}, []paths{{{0, 2}}}, "step 0: the path [0 2] of chunk 0 uses a->c, which is not a channel"},
		"a loop":         {model{}, []paths{{{0, 1, 4, 3, 0}}}, "visits node a twice"},
		"ends at router": {model{}, []paths{{{1, 4}}}, "does not join two ranks"},
		"a detour":       {model{}, []paths{{{0, 3, 4, 1}}}, ""},
		"minimal":        {model{Routing: schedule.Minimal}, []paths{{{0, 3, 4, 5}}}, ""},
		"not minimal":    {model{Routing: schedule.Minimal}, []paths{{{0, 3, 4, 1}}}, "is not a shortest path"},
		"x then y":       {model{Routing: schedule.DimensionOrder}, []paths{{{0, 1, 2, 5}}}, ""},
		"y then x":       {model{Routing: schedule.DimensionOrder}, []paths{{{0, 3, 4, 5}}}, "is not the dimension-order route"},
		"too many hops":  {model{MaxHops: 2}, []paths{{{0, 1, 2}}, {{0, 1, 2, 5}}}, "step 1: the path [0 1 2 5] of chunk 0 has more than 2 hops"},
		"listed routes":  {model{Routes: paths{{0, 1}, {0, 3, 4, 1}}}, []paths{{{0, 1}, {0, 3, 4, 1}}}, ""},
		"unlisted route": {model{Routes: paths{{0, 1}}}, []paths{{{1, 0}}}, "is not among the listed routes"},

		"relay past a router": {relay, []paths{{{3, 4, 5}}}, ""},
		"relay past a rank":   {relay, []paths{{{0, 1, 2}}}, "passes through the rank on node b"},
		"relay conflict":      {relay, []paths{{{3, 4, 5}, {1, 4, 5}}}, "step 0: channel e->f has capacity 1"},

		"slots stagger":         {plain, []paths{{{0, 1, 2}, {1, 2, 5, 4, 3}}, {}, {}, {}}, ""},
		"slots meet downstream": {plain, []paths{{{0, 1, 2}}, {{1, 2}}, {}, {}}, "step 2: channel b->c has capacity 1"},
		"slots wrap round":      {plain, []paths{{{1, 2}}, {}, {{0, 1, 2}}}, "step 1: channel b->c has capacity 1"},
		"arrivals meet":         {plain, []paths{{{0, 1, 2}}, {{5, 2}}, {}, {}}, "step 3: the receiving port of node c"},
		"link delay":            {tdm(timing{RouterDelay: 1, LinkDelay: 1, Flits: 1}), []paths{{{0, 1, 2}}, {}, {{1, 2}}, {}, {}}, "step 4: channel b->c"},
		"flits hold a port":     {tdm(timing{Flits: 2}), []paths{{{1, 0}}, {{1, 2}}, {}, {}}, "step 1: the sending port of node b"},
		"longer than a period":  {tdm(timing{Flits: 2}), []paths{{{1, 0}}}, "step 0: channel b->a has capacity 1 but carries 2"},
		"drains just in time":   {draining, []paths{{}, {{0, 1, 2}}, {}, {}}, ""},
		"does not drain":        {draining, []paths{{}, {}, {{0, 1, 2}}, {}}, "slot 2: chunk 0 is still in the network when the period of 4 ends"},
	} {
		if err := ladderMachine(t, c.model).Check(along(c.steps)); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

func TestConflictsCountsEveryExcessUse(t *testing.T) {
	first, excess := ladderMachine(t, model{Ports: 2}).Conflicts(along([]paths{{{0, 1, 2}, {0, 1, 2}, {0, 1}}, {{3, 0}, {3, 0}}}))
	assert.Equal(t, 2+1+1+1, excess, "a->b twice, b->c, a's sending port, and d->a")
	assert.Equal(t, "channel a->b", first.Resource)
	assert.Len(t, first.Users, 3)
}

// A network this large keeps no table of distances.
func TestMinimalRoutesOnALargeRing(t *testing.T) {
	ring := schedule.Network{Nodes: 5000}
	for node := range ring.Nodes {
		ring.Channels = append(ring.Channels, schedule.Channel{From: node, To: (node + 1) % ring.Nodes, Capacity: 1})
	}
	ring.Channels = append(ring.Channels, schedule.Channel{From: 1, To: 3, Capacity: 1})
	net, err := topology.New(ring)
	require.NoError(t, err)
	machine, err := wormhole.NewMachine(net, model{Routing: schedule.Minimal}, net.Terminals())
	require.NoError(t, err)
	routes := wormhole.NewRouteChecker(machine)
	assert.NoError(t, routes.Check([]int32{0, 1, 3, 4}))
	assert.EqualError(t, routes.Check([]int32{0, 1, 2, 3, 4}), "is not a shortest path")
	assert.NoError(t, routes.Check([]int32{2, 3, 4}))
	assert.ErrorContains(t, machine.Check(make([]schedule.Step, wormhole.MaxCells/ring.Nodes)), "the plan is too large")
}

func TestNewMachineRefuses(t *testing.T) {
	for want, m := range map[string]model{
		`unknown switching "circuit"`: {Switching: "circuit"},
		`unknown routing "xy"`:        {Routing: "xy"},
		"number of ports":             {Ports: -1},
		"limit on hops":               {MaxHops: -1},
		"apply to TDM only":           {Timing: timing{Flits: 1}},
		"from 1 to 256 flits":         {Switching: schedule.TDM},
		"delays from 0 to 256":        {Switching: schedule.TDM, Timing: timing{LinkDelay: 257, Flits: 1}},
		"route [0 6] is not a path":   {Routes: paths{{0, 6}}},
	} {
		_, err := wormhole.NewMachine(ladder(t), m, []int{0, 1})
		assert.ErrorContains(t, err, want)
	}
	net, err := topology.New(schedule.Network{Name: "dust", Nodes: 3, Switches: []int{1}, Failed: []int{2}})
	require.NoError(t, err)
	for node, want := range map[int]string{1: "is a switch", 2: "has failed", 3: "which the network does not have"} {
		_, err := wormhole.NewMachine(net, model{}, []int{0, node})
		assert.ErrorContains(t, err, want)
	}
	_, err = wormhole.NewMachine(net, model{Routing: schedule.DimensionOrder}, []int{0})
	assert.ErrorContains(t, err, "needs a mesh, torus, ring or hypercube, not dust")
}

package topology_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

func TestDimensionOrderNextHop(t *testing.T) {
	mesh, torus := schedule.Grid{Sides: []int{4, 5}}, schedule.Grid{Sides: []int{4, 5}, Wraps: true}
	for name, c := range map[string]struct {
		grid       schedule.Grid
		at, target int
		want       []int
	}{
		"x before y":                 {mesh, 0, 19, []int{1}},
		"then y":                     {mesh, 19, 3, []int{15}},
		"already there":              {mesh, 5, 5, nil},
		"the short way round":        {torus, 0, 3, []int{3}},
		"the short way round in y":   {torus, 0, 12, []int{16}},
		"either way on a tie":        {torus, 0, 2, []int{1, 3}},
		"a side of two has one link": {schedule.Grid{Sides: []int{2, 2, 5}, Wraps: true}, 1, 7, []int{3}},
		"a one-way ring":             {schedule.Grid{Sides: []int{20}, Wraps: true, OneWay: true}, 1, 0, []int{2}},
		"up to the router":           {mesh, 20, 0, []int{6}},
		"towards the router":         {mesh, 4, 20, []int{5}},
		"down from the router":       {mesh, 6, 20, []int{20}},
		"to a node that is cut off":  {mesh, 6, 21, nil},
	} {
		// Routes follow the coordinates, so only node 20's own link matters.
		net, err := topology.New(schedule.Network{Nodes: 22, Grid: &c.grid, Channels: []schedule.Channel{{From: 20, To: 6, Capacity: 1}}})
		require.NoError(t, err)
		assert.Equal(t, c.want, net.DimensionOrder(nil, c.at, c.target), name)
	}
}

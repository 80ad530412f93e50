package netfile

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/topology"
)

var trafficCases = []struct {
	text    string
	quantum float64
	want    string
}{
	{"src,dst,count\n0,1,2\n3,0,1", 0, "[{0 1 2} {3 0 1}]"},
	{"Flows\n\nCount;To;From\n2;1;0", 0, "[{0 1 2}]"},
	{"3\n0 1\n0 1\n2 2", 0, "[{0 1 1} {0 1 1}]"},
	{"# tasks\n4\n\n0 1 70\n1 3 100", 50, "[{0 1 2} {1 3 2}]"},
	{"source;target;weight\n0;1;0,5\n1;2;0,3", 0.1, "[{0 1 5} {1 2 3}]"},
	{`<communication type="custom"><channel from="(1,0)" to="(0,1)" bandwidth="4"/></communication>`, 0, "[{1 2 4}]"},
	{`<communication type="custom" reconfig="(1,1)"/>`, 0, "[{3 0 1} {3 1 1} {3 2 1}]"},
}

func TestTraffic(t *testing.T) {
	for _, c := range trafficCases {
		traffic, err := ReadTraffic(saved(t, "f", c.text), 4, c.quantum, 2, 2)
		if assert.NoError(t, err, c.text) {
			assert.Equal(t, c.want, fmt.Sprint(traffic.Demands))
		}
	}
}

func TestRoundingIsReported(t *testing.T) {
	traffic, err := ReadTraffic(saved(t, "f", "0 1 60\n1 2 100"), 4, 50)
	require.NoError(t, err)
	assert.Equal(t, []string{"at a quantum of 50, a total bandwidth of 160 becomes 4 messages; rounding up 1 flow reserves 25.0% more"}, traffic.Notes)
}

func TestBadTraffic(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "lists no traffic",
		"0,1\n0,4":                    `f:2: the destination rank "4" is not a whole number from 0 to 3`,
		"0,1,-1":                      "f:1: the count",
		"0,1,0.5":                     "--quantum",
		"0;1;1,200":                   "ambiguous",
		"src,dst,count\n0,1,":         "f:2: the count",
		"0 1 2 3":                     "f:1: expected source, destination and count",
		"3\n0 1\n0 2":                 "f:1: the file announces 3 requests but lists 2",
		"9\n0 1 5":                    "9 tasks, but there are only 4 ranks",
		`<communication type="all"/>`: "two-dimensional",
	} {
		_, err := ReadTraffic(saved(t, "f", text), 4, 0)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRoutes(t *testing.T) {
	ring, err := topology.Generate("ring:4")
	require.NoError(t, err)
	for _, text := range []string{"0 1 2\n# the other way\n0 3", "0,1,2\n0,3,", "0 -> 1 -> 2\n0->3", "Routes\npath\n0 1 2\n0 3"} {
		routes, err := ReadRoutes(saved(t, "f", text), ring)
		require.NoError(t, err)
		assert.Equal(t, [][]int32{{0, 1, 2}, {0, 3}}, routes)
	}
	for text, want := range map[string]string{"0 1\n0 2": "f:2: no channel", "0 1 0": "twice", "0 9": `no node "9"`, "0": "two nodes", "": "no routes"} {
		_, err := ReadRoutes(saved(t, "f", text), ring)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzTrafficAndRoutes(f *testing.F) {
	for _, c := range trafficCases {
		f.Add(c.text, c.quantum)
	}
	ring, err := topology.Generate("ring:4")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string, quantum float64) {
		if traffic, err := parseTraffic(text, 4, quantum, []int{2, 2}); err == nil {
			for _, d := range traffic.Demands {
				require.True(t, ring.Has(d.Src) && ring.Has(d.Dst) && 0 <= d.Count && d.Count <= maxCount, d)
			}
		}
		routes, _ := parseRoutes(text, ring)
		for _, route := range routes {
			require.True(t, 2 <= len(route) && len(route) <= ring.Nodes, route)
		}
	})
}

package problem_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

func ExampleRequest() {
	p, err := problem.Request{Network: "mesh:4x4", Collective: "scatter", Root: "6", FailNodes: []string{"2"}}.Build()
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Net.Census())
	fmt.Println("the root is rank", p.Pattern.Root)
	// Output:
	// 15 ranks, 1 failed node, 21 links
	// the root is rank 5
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestRequestSpeaksOfNodesByName(t *testing.T) {
	inFolderWith(t, map[string]string{"rack": "mgmt a\nmgmt b\nhub a\nhub b\nhub c\nhub d"})
	var notes []string
	p, err := problem.Request{
		Network: "rack", Collective: "aab", Drop: []string{"mgmt"}, Switches: []string{"hub"}, FailNodes: []string{"c"},
		Ranks: []string{"d,c,b", "a"}, Senders: []string{"a,c"}, Receivers: []string{"d,b"},
		Note: func(note string) { notes = append(notes, note) },
	}.Build()
	require.NoError(t, err)
	assert.Equal(t, schedule.Collective{Kind: schedule.Allgather, Ranks: []int{4, 1, 0}, Senders: []int{2}, Receivers: []int{0, 1}, Chunks: 1}, p.Pattern.Collective)
	assert.Equal(t, []string{"rack: read as edges: 6 ranks, 6 links"}, notes)
}

func TestRequestTiming(t *testing.T) {
	inFolderWith(t, map[string]string{
		"platform.xml": `<platform width="2" height="2"><topology type="mesh" routerDepth="3"/></platform><communication type="all2all" phits="2"/>`,
		"flows.xml":    `<communication type="custom" phits="4"><channel from="(0,0)" to="(1,1)"/></communication>`,
	})
	for _, c := range []struct {
		request         problem.Request
		timing          schedule.Timing
		ports, messages int
	}{
		{problem.Request{Network: "ring:4", Permutation: "shift"}, schedule.Timing{RouterDelay: 1, Flits: 1}, 1, 4},
		{problem.Request{Network: "platform.xml", Ports: problem.AllPorts}, schedule.Timing{RouterDelay: 3, Flits: 2}, 0, 12},
		{problem.Request{Network: "platform.xml", RouterDelay: new(0), FailNodes: []string{"3"}}, schedule.Timing{Flits: 2}, 1, 6},
		{problem.Request{Network: "mesh:2x2", Traffic: "flows.xml", Drain: true}, schedule.Timing{RouterDelay: 1, Flits: 4, Drain: true}, 1, 1},
	} {
		c.request.Collective, c.request.Switching = "traffic", schedule.TDM
		p, err := c.request.Build()
		require.NoError(t, err)
		assert.Equal(t, c.timing, p.Machine.Timing)
		assert.Equal(t, [2]int{c.ports, c.messages}, [2]int{p.Machine.Ports, p.Pattern.Len()})
	}
}

func TestRequestDropsRoutesThatAFaultCuts(t *testing.T) {
	inFolderWith(t, map[string]string{"routes": "0 1 2\n0 3 2"})
	p, err := problem.Request{Network: "ring:4", Collective: "traffic", Permutation: "pair:0,2", Routes: "routes", FailLinks: []string{"2:1"}}.Build()
	require.NoError(t, err)
	assert.Equal(t, [][]int32{{0, 3, 2}}, p.Machine.Routes)
}

func TestBadRequests(t *testing.T) {
	for want, r := range map[string]problem.Request{
		"unknown network family":           {Network: "mash:4x4", Collective: "aas"},
		"absent.dot":                       {Network: "absent.dot", Collective: "aas"},
		`--root: node "3" is not a rank`:   {Network: "ring:4", Collective: "oab", Ranks: []string{"0-2"}, Root: "3"},
		"--root: every node":               {Network: "ring:4", Collective: "oab", FailNodes: []string{"3"}, Root: "3"},
		"alltoall has no root":             {Network: "ring:4", Collective: "aas", Root: "0"},
		"listed twice":                     {Network: "ring:4", Collective: "aas", Ranks: []string{"0-2,1"}},
		"has no ranks":                     {Network: "ring:4", Collective: "aas", Switches: []string{"*"}},
		"pass --traffic":                   {Network: "ring:4", Collective: "traffic"},
		"not to alltoall":                  {Network: "ring:4", Collective: "aas", Permutation: "shift"},
		`2 components: {"0", "1"}, {"3"}`:  {Network: "mesh:4", Collective: "aas", FailNodes: []string{"2"}},
		"one-way channel that points back": {Network: "oneway-ring:4", Collective: "aas", FailLinks: []string{"0:1"}},
	} {
		_, err := r.Build()
		assert.ErrorContains(t, err, want)
	}
}

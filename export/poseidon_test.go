package export

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

type poseidonXML struct {
	Length int `xml:"length,attr"`
	Width  int `xml:"width,attr"`
	Height int `xml:"height,attr"`
	Tiles  []struct {
		ID    string `xml:"id,attr"`
		Slots []struct {
			NA struct {
				RX    string `xml:"rx,attr"`
				TX    string `xml:"tx,attr"`
				Route string `xml:"route,attr"`
			} `xml:"na"`
			Outputs []struct {
				ID    string `xml:"id,attr"`
				Input string `xml:"input,attr"`
			} `xml:"router>output"`
		} `xml:"timeslot"`
		Flows []struct {
			ID   string  `xml:"id,attr"`
			Rate float64 `xml:"rate,attr"`
		} `xml:"latency>destination"`
	} `xml:"tile"`
}

// requirePoseidonDelivers follows each flit through the routers' tables alone,
// and holds the way that it takes to the interface's route.
func requirePoseidonDelivers(t *testing.T, plan *schedule.Plan) {
	text, err := exportText(t, plan, "poseidon", Options{})
	require.NoError(t, err)
	var s poseidonXML
	require.NoError(t, xml.Unmarshal([]byte(text), &s))
	require.Len(t, plan.Steps, s.Length)
	tileAt := map[string]int{}
	for i, tile := range s.Tiles {
		tileAt[tile.ID] = i
		require.Len(t, tile.Slots, s.Length)
	}
	moves := map[string]struct {
		dx, dy int
		enters string
	}{"N": {0, -1, "S"}, "S": {0, 1, "N"}, "E": {1, 0, "W"}, "W": {-1, 0, "E"}}
	timing, flits, unused := plan.Model.Timing, map[[2]int]int{}, 0
	for source, tile := range s.Tiles {
		for slot, row := range tile.Slots {
			for _, output := range row.Outputs {
				if output.Input != "D" {
					unused++
				}
			}
			if row.NA.TX == tile.ID {
				continue
			}
			here, input, route := tile.ID, "L", ""
			for {
				taken := ""
				for _, output := range s.Tiles[tileAt[here]].Slots[slot%s.Length].Outputs {
					if output.Input == input {
						taken += output.ID
					}
				}
				require.Len(t, taken, 1)
				if route += taken; taken == "L" {
					break
				}
				var x, y int
				_, err := fmt.Sscanf(here, "(%d,%d)", &x, &y)
				require.NoError(t, err)
				move := moves[taken]
				here = fmt.Sprintf("(%d,%d)", (x+move.dx+s.Width)%s.Width, (y+move.dy+s.Height)%s.Height)
				input, slot = move.enters, slot+timing.RouterDelay+timing.LinkDelay
			}
			require.Equal(t, [2]string{row.NA.TX, row.NA.Route}, [2]string{here, route})
			require.Equal(t, tile.ID, s.Tiles[tileAt[here]].Slots[(slot+timing.RouterDelay)%s.Length].NA.RX)
			flits[[2]int{source, tileAt[here]}]++
			unused -= len(route)
		}
		for _, flow := range tile.Flows {
			require.InDelta(t, float64(flits[[2]int{source, tileAt[flow.ID]}])/float64(s.Length), flow.Rate, 1e-9)
		}
	}
	require.Zero(t, unused, "a router is set for a flit that never comes")
	want := map[[2]int]int{}
	for _, step := range plan.Steps {
		for _, transfer := range step {
			want[[2]int{transfer.From(), transfer.To()}] += timing.Flits
		}
	}
	require.Equal(t, want, flits)
}

func TestPoseidonTablesDeliver(t *testing.T) {
	tiles := filepath.Join(t.TempDir(), "tiles.edges")
	require.NoError(t, os.WriteFile(tiles, []byte("1,0 0,0\n1,0 2,0\n2,0 0,0\n2,0 2,1\n"), 0o644))
	requests := everyCollective(problem.Request{Network: "mesh:3x2", Chunks: 2, Switching: schedule.TDM})
	for name, request := range map[string]problem.Request{
		"torus":       {Network: "torus:4x3", Drain: true},
		"ring":        {Network: "ring:5", Ranks: []string{"4,0,2"}},
		"pipeline":    {Network: "mesh:2x3", RouterDelay: new(2), LinkDelay: new(1), Flits: new(3)},
		"side of two": {Network: "torus:2x2", LinkCapacity: 2, Chunks: 3},
		"named tiles": {Network: tiles},
	} {
		request.Collective, request.Switching = "alltoall", schedule.TDM
		requests[name] = request
	}
	for name, request := range requests {
		t.Run(name, func(t *testing.T) { requirePoseidonDelivers(t, randomPlan(t, request, 1)) })
	}
}

func TestPoseidonRefusesWhatATileCannotDo(t *testing.T) {
	for want, request := range map[string]problem.Request{
		"flat grid":    {Network: "mesh:2x2x2"},
		"--ports 1":    {Network: "mesh:2x2", Ports: 2},
		"none is left": {Network: "mesh:6", LinkCapacity: 4},
	} {
		request.Collective, request.Switching = "alltoall", schedule.TDM
		_, err := exportText(t, randomPlan(t, request, 1), "poseidon", Options{})
		require.ErrorContains(t, err, want)
	}
}

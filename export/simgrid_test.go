package export

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// SimGrid judges the plan by its own model. If no step has contention, each
// takes the time of one message on one link, which SMPI runs at 94% of 1 GB/s.
func TestSimGridRunsTheMPIProgramWithoutContention(t *testing.T) {
	needProgram(t, "smpirun")
	for name, request := range map[string]problem.Request{
		"mesh":        {Network: "mesh:4x3"},
		"half duplex": {Network: "torus:3x3", HalfDuplex: true, Ports: 2},
		"faults":      {Network: "mesh:3x3", FailLinks: []string{"1:4"}, FailNodes: []string{"6"}, Ranks: []string{"8,0-5"}},
		"wide links":  {Network: "ring:6", LinkCapacity: 2},
	} {
		t.Run(name, func(t *testing.T) {
			const bytes = 1 << 18
			request.Collective = "alltoall"
			plan := randomPlan(t, request, 1)
			source := map[string]string{"plan.c": mustExport(t, plan, "mpi", Options{})}
			folder := filepath.Dir(compileC(t, "smpicc", source, "-Wno-pedantic", "-std=gnu11", "-DWORMPLAN_SELF_TEST", "plan.c"))
			require.NoError(t, os.WriteFile(filepath.Join(folder, "net.xml"), []byte(mustExport(t, plan, "simgrid", Options{})), 0o644))
			output, err := runIn(t, folder, "smpirun", "-np", fmt.Sprint(len(plan.Collective.Ranks)), "-platform", "net.xml",
				"--log=root.thresh:critical", "./program", fmt.Sprint(bytes))
			require.NoError(t, err, output)
			var size int
			var microseconds float64
			_, err = fmt.Sscanf(output, "PASS: alltoall agrees with MPI's own\n%d bytes %f us", &size, &microseconds)
			require.NoError(t, err, output)
			ideal := float64(len(plan.Steps)) * bytes / 940
			require.GreaterOrEqual(t, microseconds, 0.99*ideal)
			require.Less(t, microseconds, 1.05*ideal)
		})
	}
}

func TestSimGridGivesOtherPairsAPlainRoute(t *testing.T) {
	platform := mustExport(t, randomPlan(t, problem.Request{Network: "mesh:2x2", Collective: "scatter"}, 1), "simgrid", Options{})
	require.Equal(t, 4*3, strings.Count(platform, "<route "))
	require.Contains(t, platform, `src="rank002" dst="rank001" symmetrical="NO"><link_ctn id="2-3"/><link_ctn id="3-1"/></route>`)
}

func TestSimGridSaysWhenItMovesATransfer(t *testing.T) {
	p, err := problem.Request{Network: "ring:3", Collective: "scatter", Receivers: []string{"1"}, Chunks: 2}.Build()
	require.NoError(t, err)
	checked, err := Check(&schedule.Plan{Spec: p.Spec(), Steps: []schedule.Step{{
		{Message: schedule.Message{Target: 1}, Path: []int32{0, 1}},
		{Message: schedule.Message{Target: 1, Chunk: 1}, Path: []int32{0, 2, 1}},
	}}})
	require.NoError(t, err)
	require.Contains(t, checked.Usage(formats["simgrid"], Options{}), "1 of the transfers leave their planned route")
}

func TestSimGridNamesItsLimit(t *testing.T) {
	p, err := problem.Request{Network: "ring:513", Collective: "broadcast"}.Build()
	require.NoError(t, err)
	require.ErrorContains(t, formats["simgrid"].Accepts(new(p.Spec()), Options{}), "512 ranks")
}

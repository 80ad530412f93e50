package export

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// compileVerilog exports a plan and builds its testbench, which must give no warning.
func compileVerilog(t *testing.T, plan *schedule.Plan) (folder string) {
	t.Helper()
	needProgram(t, "iverilog")
	checked, err := Check(plan)
	require.NoError(t, err)
	folder = t.TempDir()
	_, err = checked.Save(formats["verilog"], Options{Path: folder})
	require.NoError(t, err)
	output, err := runIn(t, folder, "iverilog", "-g2005", "-Wall", "-o", "sim", "noc.v", "noc_tb.v")
	require.NoError(t, err, output)
	require.Empty(t, output)
	return folder
}

func runIn(t *testing.T, folder, program string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	return string(output), err
}

// requireVerilogDelivers runs the testbench, and holds each delivery to the
// cycle that the plan's timing gives it.
func requireVerilogDelivers(t *testing.T, plan *schedule.Plan) {
	t.Helper()
	output, err := runIn(t, compileVerilog(t, plan), "vvp", "sim")
	require.NoError(t, err, output)
	p, err := problem.Of(plan)
	require.NoError(t, err)
	longest := 0
	for _, step := range plan.Steps {
		for _, transfer := range step {
			longest = max(longest, transfer.Hops())
		}
	}
	var want []string
	for s, step := range plan.Steps {
		for _, transfer := range step {
			const flits = 4
			cycle, slot := s*(flits+longest+1)+transfer.Hops()+flits, s
			if timing := plan.Model.Timing; plan.Model.Switching == schedule.TDM {
				cycle = s + timing.Arrival(transfer.Hops()) + timing.Flits - 1
				slot = cycle % len(plan.Steps)
			}
			want = append(want, fmt.Sprintf("deliver cycle %d slot %d rank %d origin %d target %d chunk %d",
				cycle, slot, p.Machine.RankOf(transfer.To()), transfer.Origin, transfer.Target, transfer.Chunk))
		}
	}
	want = append(want, fmt.Sprintf("PASS: %d transfers in %d slots, no collision", len(want), len(plan.Steps)))
	require.ElementsMatch(t, want, strings.Split(strings.TrimSpace(output), "\n"))
}

func TestVerilogCarriesEveryCollective(t *testing.T) {
	for _, base := range []problem.Request{
		{Network: "mesh:3x2", Chunks: 2},
		{Network: "ring:5", Switching: schedule.TDM, Flits: new(2)},
	} {
		for name, request := range everyCollective(base) {
			t.Run(base.Network+"/"+name, func(t *testing.T) { requireVerilogDelivers(t, randomPlan(t, request, 1)) })
		}
	}
}

func TestVerilogCarriesEveryMachine(t *testing.T) {
	for name, request := range map[string]problem.Request{
		"relays":         {Network: "ring:5", Switching: schedule.StoreForward},
		"parallel links": {Network: "ring:4", LinkCapacity: 9, Chunks: 7},
		"one port":       {Network: "mesh:2x2", Ports: 1, HalfDuplex: true},
		"switches":       {Network: "mesh:2x2", Concentration: 2},
		"failed node":    {Network: "mesh:3x3", FailNodes: []string{"4"}, Ranks: []string{"8,0,5"}},
		"drain":          {Network: "torus:3x3", Switching: schedule.TDM, Drain: true},
		"deep pipeline":  {Network: "mesh:3x2", Switching: schedule.TDM, RouterDelay: new(3), LinkDelay: new(2), Flits: new(3)},
		"no pipeline":    {Network: "ring:4", Switching: schedule.TDM, RouterDelay: new(0)},
		"wide TDM":       {Network: "ring:4", Switching: schedule.TDM, Ports: problem.AllPorts, LinkCapacity: 3, Flits: new(3)},
	} {
		request.Collective = "alltoall"
		t.Run(name, func(t *testing.T) { requireVerilogDelivers(t, randomPlan(t, request, 2)) })
	}
	t.Run("exchange", func(t *testing.T) { requireVerilogDelivers(t, exchangePlan(t, "complete:5")) })
}

func TestVerilogFailsOnADamagedTable(t *testing.T) {
	for _, request := range []problem.Request{
		{Network: "mesh:2x2", Collective: "allreduce", Chunks: 3},
		{Network: "mesh:2x2", Collective: "alltoall", Switching: schedule.TDM},
	} {
		folder := compileVerilog(t, randomPlan(t, request, 3))
		tables, err := filepath.Glob(filepath.Join(folder, "noc_[rn]*.hex"))
		require.NoError(t, err)
		random := rand.New(rand.NewPCG(4, 0))
		for _, table := range tables {
			whole, err := os.ReadFile(table)
			require.NoError(t, err)
			// Idle an entry, wake one, and point one elsewhere.
			for _, swap := range []string{"0f", "f0", "10"} {
				var places []int
				for i, digit := range whole {
					// An interface's entry has four digits here: the op leads it and the buffer ends it.
					column := i % (strings.IndexByte(string(whole), '\n') + 1) % 4
					if digit == swap[0] && (strings.Contains(filepath.Base(table), "router") || column == 0 || column == 3 && swap == "10") {
						places = append(places, i)
					}
				}
				if len(places) == 0 {
					continue
				}
				damaged, place := []byte(string(whole)), places[random.IntN(len(places))]
				damaged[place] = swap[1]
				require.NoError(t, os.WriteFile(table, damaged, 0o644))
				output, err := runIn(t, folder, "vvp", "sim", "+quiet")
				require.Error(t, err, "%s with %q at %d", filepath.Base(table), swap, place)
				require.Contains(t, output, "FAIL")
			}
			require.NoError(t, os.WriteFile(table, whole, 0o644))
		}
	}
}

func TestVerilogPaths(t *testing.T) {
	for _, c := range []struct {
		options Options
		want    [3]string
	}{
		{Options{Path: "out"}, [3]string{"out", "noc.v", "noc"}},
		{Options{Path: "out", Symbol: "../fabric"}, [3]string{"out", "___fabric.v", "___fabric"}},
		{Options{Path: "rtl/4x4 mesh.v"}, [3]string{"rtl", "4x4 mesh.v", "noc4x4_mesh"}},
	} {
		folder, top, name := verilogPaths(c.options)
		require.Equal(t, c.want, [3]string{folder, top, name})
	}
}

package export

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// A deliveryOrder lists what arrives together, cycle after cycle, without the idle cycles.
type deliveryOrder struct {
	groups [][]string
	cycle  int64
}

func (o *deliveryOrder) add(cycle int64, rank int, m schedule.Message) {
	if len(o.groups) == 0 || cycle != o.cycle {
		o.groups, o.cycle = append(o.groups, nil), cycle
	}
	group := &o.groups[len(o.groups)-1]
	*group = append(*group, fmt.Sprintf("rank %d gets %v", rank, m))
	slices.Sort(*group)
}

func TestTheSimulatorAgreesWithVerilogOnDeliveryOrder(t *testing.T) {
	for name, request := range map[string]problem.Request{
		"mesh":       {Network: "mesh:3x3", Collective: "alltoall"},
		"one port":   {Network: "ring:7", Collective: "allgather", Ports: 1},
		"switches":   {Network: "fattree:2,3", Collective: "allreduce", Chunks: 2},
		"slot table": {Network: "torus:3x3", Collective: "alltoall", Switching: schedule.TDM, RouterDelay: new(2), LinkDelay: new(1), Flits: new(3)},
	} {
		t.Run(name, func(t *testing.T) {
			plan := randomPlan(t, request, 1)
			output, err := runIn(t, compileVerilog(t, plan), "vvp", "sim")
			require.NoError(t, err, output)
			var hardware, simulated deliveryOrder
			for line := range strings.Lines(output) {
				var cycle int64
				var slot, rank int
				var m schedule.Message
				if _, err := fmt.Sscanf(line, "deliver cycle %d slot %d rank %d origin %d target %d chunk %d", &cycle, &slot, &rank, &m.Origin, &m.Target, &m.Chunk); err == nil {
					hardware.add(cycle, rank, m)
				}
			}

			p, err := problem.Of(plan)
			require.NoError(t, err)
			router := flit.Default()
			router.Record = true
			result, err := flit.RunPlan(t.Context(), p.Machine, plan, 64, router)
			require.NoError(t, err)
			for _, d := range result.Deliveries {
				transfer := plan.Steps[d.Step][d.Index]
				simulated.add(d.Arrived, p.Machine.RankOf(transfer.To()), transfer.Message)
			}
			require.Greater(t, len(hardware.groups), 1)
			require.Equal(t, hardware.groups, simulated.groups)
			if request.Switching == schedule.TDM {
				require.Equal(t, hardware.cycle+1, result.Cycles, "a slot table fixes the very cycle")
			}
		})
	}
}

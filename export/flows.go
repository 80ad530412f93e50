package export

import (
	"bufio"
	"fmt"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

func init() {
	register(Format{
		Name:    "flows",
		Endings: []string{".flows.csv"},
		Summary: "each TDM flow's guaranteed bandwidth and worst-case latency",
		usage: func(c *Checked, _ Options) string {
			return "A row is a flow between two ranks. Bandwidth is in flits a slot; wait and latency are worst cases, in slots.\n" +
				"Whatever the others send, " + wormhole.SummariseGuarantees(c.plan.Model.Timing, c.plan.Steps) + "."
		},
		accepts: func(spec *schedule.Spec, _ Options) error { return requireTDM(spec) },
		write:   writeFlows,
	})
}

func requireTDM(spec *schedule.Spec) error {
	if spec.Model.Switching != schedule.TDM {
		return fmt.Errorf("it describes a periodic slot table, so the plan needs --switching %s", schedule.TDM)
	}
	return nil
}

func writeFlows(w *bufio.Writer, c *Checked, _ Options) error {
	w.WriteString("origin,target,packets,bandwidth,hops,wait,latency,in_order\n")
	for _, g := range wormhole.Guarantees(c.plan.Model.Timing, c.plan.Steps) {
		fmt.Fprintf(w, "%d,%d,%d,%.6g,%d,%d,%d,%t\n", g.Origin, g.Target, g.Packets, g.Bandwidth, g.Hops, g.Wait, g.Latency, g.InOrder)
	}
	return nil
}

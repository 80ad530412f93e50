package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// MaxTraceSlices is the largest number of hops in a trace, each of which is a slice.
const MaxTraceSlices = 1 << 22

// traceTick is the length of a step in a trace's microseconds.
const traceTick = 1000

func init() {
	register(Format{
		Name:    "trace",
		Endings: []string{".trace.json", ".trace"},
		Summary: "a Perfetto timeline with a track for each channel",
		usage: func(c *Checked, _ Options) string {
			return fmt.Sprintf("Open it at https://ui.perfetto.dev. One millisecond stands for one %s; the times are not measured.", c.stepUnit())
		},
		write: writeTrace,
	})
}

// A traceLane is one of a channel's parallel links. Slices on a track must not
// overlap, so each lane is a track: a thread, in the process of the node it leaves.
type traceLane struct{ thread, freeAt int }

// writeTrace writes Chrome's JSON trace format.
func writeTrace(w *bufio.Writer, c *Checked, _ Options) error {
	net, steps := c.problem.Net, c.plan.Steps
	if _, hops := schedule.Size(steps); hops > MaxTraceSlices {
		return fmt.Errorf("a trace has at most %d hops, and the plan has %d", MaxTraceSlices, hops)
	}
	name := func(kind string, process, thread int, text string) {
		quoted, _ := json.Marshal(text)
		fmt.Fprintf(w, `{"ph":"M","name":"%s_name","pid":%d,"tid":%d,"args":{"name":%s}}`, kind, process, thread, quoted)
	}
	// Perfetto finds a thread by its number alone, so no two share one, nor one with a process.
	const planProcess, firstNodeProcess = 1, 2
	nextThread := firstNodeProcess + net.Nodes
	w.WriteString(`{"displayTimeUnit":"ms","traceEvents":[` + "\n")
	name("process", planProcess, planProcess, fmt.Sprintf("%s on %s", c.plan.Collective.Kind, net.Name))
	w.WriteString(",\n")
	name("thread", planProcess, planProcess, c.stepUnit()+"s")
	for node := range net.Nodes {
		w.WriteString(",\n")
		name("process", firstNodeProcess+node, firstNodeProcess+node, "from node "+net.NodeName(node))
	}
	held, lanes := c.holdings(), make([][]traceLane, len(net.Channels))
	for now := range steps {
		fmt.Fprintf(w, ",\n"+`{"ph":"X","name":"%s %d","pid":%d,"tid":%[3]d,"ts":%d,"dur":%d}`, c.stepUnit(), now, planProcess, now*traceTick, traceTick)
		for h := range held(now) {
			if h.age > 0 && now > 0 {
				continue // its slice is written, unless the end of the period cut it in two
			}
			process := firstNodeProcess + net.Channels[h.channel].From
			lane := slices.IndexFunc(lanes[h.channel], func(l traceLane) bool { return l.freeAt <= now })
			if lane < 0 {
				lane = len(lanes[h.channel])
				lanes[h.channel] = append(lanes[h.channel], traceLane{thread: nextThread})
				track := net.ChannelName(h.channel)
				if net.Channels[h.channel].Capacity > 1 {
					track += fmt.Sprintf(" link %d", lane)
				}
				w.WriteString(",\n")
				name("thread", process, nextThread, track)
				nextThread++
			}
			t, length := steps[h.step][h.index], min(max(1, c.plan.Model.Timing.Flits)-h.age, len(steps)-now)
			lanes[h.channel][lane].freeAt = now + length
			fmt.Fprintf(w, ",\n"+`{"ph":"X","name":"%v","cat":"%v","pid":%d,"tid":%d,"ts":%d,"dur":%d,"args":{"step":%d,"from":%d,"to":%d,"hop":%d}}`,
				t.Message, t.Op, process, lanes[h.channel][lane].thread, now*traceTick, length*traceTick, h.step, t.From(), t.To(), h.hop)
		}
	}
	w.WriteString("\n]}\n")
	return nil
}

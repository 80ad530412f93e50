package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
	"github.com/wormplan/wormplan/wormhole/flit"
)

func init() { register(newSimulateCommand) }

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate PLAN.json",
		Short: "Run a plan on a cycle-level model of a wormhole network",
		Long: `Run a plan flit by flit on routers with finite buffers, back-pressure and virtual channels.
In lock step a plan never blocks; --free-running shows what losing the barriers costs.
A deadlock, or a plan with a conflict, is simulated and reported, and ends with exit code 1.`,
		Example: `  wormplan simulate plan.json --size 4KiB
  wormplan simulate plan.json --free-running --datelines --buffer 2`,
		GroupID: groupInspect,
		Args:    exactArgs("PLAN.json"),
	}
	router, size, periods := addRouterFlags(cmd), int64(1024), 1
	flags := cmd.Flags()
	flags.Var(byteSize(&size), "size", "the `bytes` in a message, before it is cut into chunks")
	flags.BoolVar(&router.FreeRunning, "free-running", false, "drop the barriers: a rank waits only for its own transfers")
	flags.BoolVar(&router.Datelines, "datelines", false, "add the virtual channels that rule out deadlock")
	flags.Var(number(1, 100, func(n int) { periods = n }), "periods", "repeat the plan `N` times (default 1)")
	flags.BoolVar(&router.Record, "deliveries", false, "also list every transfer, in order of arrival")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, p, conflict, err := loadPlanWithConflicts(args[0])
		if err != nil {
			return err
		}
		for _, name := range []string{"size", "free-running", "datelines", "startup", "router-delay", "buffer", "vcs", "flit-size"} {
			if flags.Changed(name) && plan.Model.Switching == schedule.TDM {
				return usageErrorf("--%s does not apply: a TDM plan fixes its own timing", name)
			}
		}
		if transfers, _ := schedule.Size(plan.Steps); periods > 1 && transfers*periods > pattern.MaxTransfers {
			return fmt.Errorf("%d periods have %d transfers, and the limit is %d", periods, transfers*periods, pattern.MaxTransfers)
		}
		plan.Steps = slices.Repeat(plan.Steps, periods)
		result, err := flit.RunPlan(cmd.Context(), p.Machine, plan, size, *router)
		if err != nil {
			return err
		}
		s := newSimulation(p, plan, size, *router, result)
		if *asJSON {
			err = printJSON(cmd, s)
		} else {
			s.print(cmd.OutOrStdout(), plan)
		}
		if s.Deadlock != nil {
			err = fmt.Errorf("deadlock at cycle %d: keep the barriers, or add --datelines", s.Cycles)
		}
		return cmp.Or(conflict, err)
	}
	return cmd
}

// addRouterFlags adds the flags that describe the simulated routers.
func addRouterFlags(cmd *cobra.Command) *flit.Config {
	c := flit.Default()
	add := func(value *int, name, usage string, least, most int) {
		checked := number(least, most, func(n int) { *value = n })
		checked.text = fmt.Sprint(*value)
		if cmd.Flags().Lookup(name) == nil {
			cmd.Flags().Var(checked, name, usage)
		}
		// The flags of a problem have a --router-delay for TDM, which this one replaces.
		flag := cmd.Flags().Lookup(name)
		flag.Value, flag.DefValue, flag.Usage = checked, checked.text, usage
	}
	add(&c.Startup, "startup", "the `cycles` from the start of a step to its first flits", 0, flit.MaxSetting)
	add(&c.RouterDelay, "router-delay", "the `cycles` that a flit takes for each hop", 0, flit.MaxHopDelay)
	add(&c.Buffer, "buffer", "the `flits` that a virtual channel stores", 1, flit.MaxSetting)
	add(&c.VirtualChannels, "vcs", "the `number` of virtual channels on each link", 1, flit.MaxSetting)
	add(&c.FlitBytes, "flit-size", "the `bytes` in a flit; a link carries one flit a cycle", 1, flit.MaxSetting)
	return &c
}

// loadPlanWithConflicts is loadPlan, but for a conflict it returns the plan too, so that its cost can be seen.
func loadPlanWithConflicts(path string) (plan *schedule.Plan, p *problem.Problem, conflict, err error) {
	if plan, err = readPlan(path); err != nil {
		return nil, nil, nil, err
	}
	checked, err := checkPlan(path, plan)
	if err == nil {
		return plan, checked.Problem(), nil, nil
	}
	if _, ok := errors.AsType[*wormhole.Conflict](err); ok {
		conflict = err
		p, err = problem.New(plan.Spec)
	}
	return plan, p, conflict, err
}

// A simulation is a result as users see it.
type simulation struct {
	Steps         int          `json:"steps"`
	Flits         int64        `json:"flits"`
	Router        *flit.Config `json:"router,omitempty"`
	Cycles        int64        `json:"cycles"`
	ClosedForm    int64        `json:"closed_form,omitempty"`
	BlockedCycles int64        `json:"blocked_cycles"`
	Transfers     int          `json:"transfers"`
	Delivered     int          `json:"delivered"`
	FlitHops      int64        `json:"flit_hops"`
	LinkUse       float64      `json:"link_use"`
	Deadlock      []string     `json:"deadlock,omitempty"`
	// Channels come busiest first.
	Channels   []channelUse      `json:"channels"`
	Deliveries []simulatedPacket `json:"deliveries,omitempty"`
}

type channelUse struct {
	Channel string  `json:"channel"`
	Flits   int64   `json:"flits"`
	Use     float64 `json:"use"`
}

type simulatedPacket struct {
	Step     int     `json:"step"`
	Message  string  `json:"message"`
	Path     []int32 `json:"path"`
	Released int64   `json:"released"`
	Arrived  int64   `json:"arrived"`
}

func newSimulation(p *problem.Problem, plan *schedule.Plan, size int64, router flit.Config, r *flit.Result) *simulation {
	s := &simulation{
		Steps: len(plan.Steps), Flits: router.PlanFlits(plan, size), Cycles: r.Cycles, BlockedCycles: r.Blocked,
		Transfers: r.Packets, Delivered: r.Delivered, FlitHops: r.FlitHops,
	}
	if plan.Model.Switching != schedule.TDM {
		s.Router, s.ClosedForm = &router, router.ClosedForm(flit.Packets(plan.Steps, s.Flits))
	}
	use := func(flits int64, links int) float64 { return float64(flits) / max(1, float64(links)*float64(r.Cycles)) }
	s.LinkUse = use(r.FlitHops, p.Net.Census().Channels)
	for channel, flits := range r.ChannelFlits {
		s.Channels = append(s.Channels, channelUse{p.Net.ChannelName(channel), flits, use(flits, p.Net.Channels[channel].Capacity)})
	}
	slices.SortStableFunc(s.Channels, func(a, b channelUse) int { return cmp.Compare(b.Use, a.Use) })
	for _, channel := range r.Deadlock {
		s.Deadlock = append(s.Deadlock, p.Net.ChannelName(channel))
	}
	for _, d := range r.Deliveries {
		t := plan.Steps[d.Step][d.Index]
		s.Deliveries = append(s.Deliveries, simulatedPacket{d.Step, t.Message.String(), t.Path, d.Released, d.Arrived})
	}
	return s
}

func (s *simulation) print(out io.Writer, plan *schedule.Plan) {
	for _, d := range s.Deliveries {
		fmt.Fprintf(out, "cycle %d: %s arrives by %v (step %d, released in cycle %d)\n", d.Arrived, d.Message, d.Path, d.Step, d.Released)
	}
	mode := "as a slot table"
	if s.Router != nil {
		mode = map[bool]string{false: "in lock step", true: "free-running"}[s.Router.FreeRunning]
	}
	fmt.Fprintf(out, "%s on %s, %s: %s, %d-flit packets\n", plan.Collective.Kind, plan.Network.Name, mode, stepCount(s.Steps), s.Flits)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%-15s %s\n", label, fmt.Sprintf(format, args...))
	}
	switch {
	case s.Router == nil || s.Deadlock != nil:
		line("cycles", "%d", s.Cycles)
	case s.Cycles == s.ClosedForm:
		line("cycles", "%d, exactly the closed form", s.Cycles)
	default:
		line("cycles", "%d, %+.1f%% against the closed form of %d", s.Cycles, 100*float64(s.Cycles-s.ClosedForm)/float64(s.ClosedForm), s.ClosedForm)
	}
	line("blocked cycles", "%d", s.BlockedCycles)
	line("delivered", "%d of %d transfers, %d flit-hops", s.Delivered, s.Transfers, s.FlitHops)
	if len(s.Channels) > 0 {
		line("link use", "%.1f%% on average, %.1f%% on the busiest channel, %s", 100*s.LinkUse, 100*s.Channels[0].Use, s.Channels[0].Channel)
	}
	if s.Deadlock != nil {
		line("deadlock", "each of these channels waits for the next: %s", strings.Join(s.Deadlock, ", "))
	}
}

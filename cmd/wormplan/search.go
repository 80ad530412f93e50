package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/wormhole"
)

func init() { register(newSearchCommand) }

// A searchCommand holds the flags of one call of "wormplan search".
type searchCommand struct {
	*cobra.Command
	problem *problemFlags
	outputs *outputFlags
	options search.Options
	from    string
	place   bool
	asJSON  bool
	start   time.Time
}

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search NETWORK COLLECTIVE",
		Short: "Find the shortest conflict-free plan, with a proved bound",
		Long: `Evolve a plan until it meets the bound, or a limit ends the search. There is always a valid
plan, also after Ctrl-C, and a long run saves its best plan as it goes.

NETWORK is a family such as mesh:8x8 ('wormplan topo' lists them) or a file. COLLECTIVE is broadcast,
scatter, gather, allgather, alltoall, traffic, reduce, reduce-scatter, allreduce, scan or barrier.`,
		Example: `  wormplan search mesh:8x8 alltoall -o plan.json -o tables/mesh.go
  wormplan search torus:4x4 allreduce --ports 1 --time 2s
  wormplan search dgx1 allgather --switching store-forward --chunks 1-6 -o dgx1.json`,
		GroupID: groupPlan,
		Args:    exactArgs("NETWORK", "COLLECTIVE"),
	}
	s := &searchCommand{Command: cmd, problem: addProblemFlags(cmd), outputs: addOutputFlags(cmd)}
	addSearchFlags(cmd, &s.options, search.DefaultTime, "the search and the bound")
	flags := cmd.Flags()
	flags.Var(number(1, math.MaxInt32, func(n int) { s.options.Steps = n }), "steps", "stop at a plan of at most `N` steps, and exit with 3 if there is none")
	flags.StringVar(&s.from, "from", "", "go on from an earlier `PLAN.json` for the same problem")
	flags.BoolVar(&s.place, "optimize-placement", false, "also choose which node each rank sits on")
	flags.BoolVar(&s.asJSON, "json", false, "print the result as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return s.run(args[0], args[1]) }
	return cmd
}

func (s *searchCommand) run(network, collective string) error {
	s.start = time.Now()
	if s.asJSON && s.outputs.takesStdout() {
		return errJSONAndPlan
	}
	if s.problem.chunks.first != s.problem.chunks.last {
		return s.runRange(network, collective)
	}
	p, err := s.problem.build(network, collective)
	if err != nil {
		return err
	}
	if err := s.outputs.validate(p.Spec()); err != nil {
		return err
	}
	if s.from != "" {
		if s.options.From, _, err = loadPlan(s.from); err != nil {
			return err
		}
	}
	plan, err := s.search(s.Context(), p)
	if err != nil {
		return err
	}
	outcome := newOutcome(plan, time.Since(s.start))
	if s.place {
		outcome.Placement, outcome.BoundFor = placementOf(plan, p), "this placement"
	}
	var written strings.Builder
	if len(s.outputs.paths) > 0 {
		err = s.outputs.write(s.Command, plan, &written)
	}
	if !s.asJSON {
		s.describe(plan, outcome)
		fmt.Fprint(s.notes(), written.String())
	}
	if err != nil {
		return err
	}
	if s.asJSON {
		if err := printJSON(s.Command, outcome); err != nil {
			return err
		}
	} else if len(s.outputs.paths) == 0 {
		fmt.Fprintln(s.notes(), "Next: add -o plan.json to keep the plan, or -o table.go for a Go table.")
	}
	return s.checkGoal(plan)
}

func (s *searchCommand) search(ctx context.Context, p *problem.Problem) (*schedule.Plan, error) {
	options := lessTimeSince(s.start, s.options)
	if transfers := p.Pattern.Len(); transfers > 1<<18 || transfers*len(p.Pattern.Ranks) > 1<<18 && !p.Pattern.Kind.Personalised() {
		// The heap is then a few huge arrays, which are cheap to collect and dear to double.
		debug.SetGCPercent(30)
	}
	watch := newWatcher(s.Command, s.outputs)
	defer watch.clear()
	watch.limit, options.Progress = options.Time, watch.update
	if s.place {
		return search.Place(ctx, p, options)
	}
	return search.Run(ctx, p, options)
}

// notes returns where text for people goes, which must not mix with data.
func (s *searchCommand) notes() io.Writer {
	switch {
	case s.asJSON:
		return io.Discard
	case s.outputs.takesStdout():
		return s.ErrOrStderr()
	}
	return s.OutOrStdout()
}

// An outcome is what --json prints.
type outcome struct {
	Steps     int     `json:"steps"`
	Bound     int     `json:"bound"`
	Optimal   bool    `json:"optimal"`
	Seconds   float64 `json:"seconds"`
	Reason    string  `json:"reason"`
	Chunks    int     `json:"chunks"`
	Transfers int     `json:"transfers"`
	Hops      int     `json:"hops"`
	Seed      int64   `json:"seed"`
	Islands   int     `json:"islands"`
	// Placement names each rank's node, if the search chose them.
	Placement []string `json:"placement,omitempty"`
	BoundFor  string   `json:"bound_for,omitempty"`
}

func newOutcome(plan *schedule.Plan, took time.Duration) outcome {
	transfers, hops := schedule.Size(plan.Steps)
	return outcome{
		Steps: len(plan.Steps), Bound: plan.Bound.Steps, Optimal: plan.Optimal(), Reason: plan.Bound.Reason,
		Seconds: took.Round(time.Microsecond).Seconds(), Chunks: plan.Collective.Chunks, Transfers: transfers, Hops: hops,
		Seed: plan.Search.Seed, Islands: plan.Search.Islands,
	}
}

func placementOf(plan *schedule.Plan, p *problem.Problem) (names []string) {
	for _, node := range plan.Collective.Ranks {
		names = append(names, p.Net.NodeName(node))
	}
	return names
}

func (s *searchCommand) describe(plan *schedule.Plan, o outcome) {
	out := s.notes()
	fmt.Fprintf(out, "%s on %s: %s (%d transfers, %d hops), found in %.2f s.\n",
		plan.Collective.Kind, plan.Network.Name, stepCount(o.Steps), o.Transfers, o.Hops, o.Seconds)
	scope := ""
	if s.place {
		scope = " for this placement"
		fmt.Fprintf(out, "Placement, as the nodes of ranks 0 to %d: %s\n", len(o.Placement)-1, strings.Join(o.Placement, ","))
	}
	switch {
	case o.Steps == 0:
		fmt.Fprintln(out, "This is optimal: there is nothing to send.")
	case o.Optimal:
		fmt.Fprintf(out, "This is optimal%s: %s.\n", scope, o.Reason)
	default:
		fmt.Fprintf(out, "It may not be optimal. No plan%s has fewer than %s: %s.\n", scope, stepCount(o.Bound), o.Reason)
	}
	if plan.Model.Switching == schedule.TDM && o.Steps > 0 {
		fmt.Fprintln(out, wormhole.SummariseGuarantees(plan.Model.Timing, plan.Steps))
	}
}

func (s *searchCommand) checkGoal(plan *schedule.Plan) error {
	switch goal := s.options.Steps; {
	case goal == 0 || len(plan.Steps) <= goal:
		return nil
	case plan.Bound.Steps > goal && s.place:
		return exitError{fmt.Errorf("a plan of %s was not found, and is proved impossible for the best placement found: %s", stepCount(goal), plan.Bound.Reason), exitNotReached}
	case plan.Bound.Steps > goal:
		return exitError{fmt.Errorf("a plan of %s is proved impossible: %s", stepCount(goal), plan.Bound.Reason), exitNotReached}
	default:
		return exitError{fmt.Errorf("a plan of %s was not found in time: the best has %d, and the bound is %d", stepCount(goal), len(plan.Steps), plan.Bound.Steps), exitNotReached}
	}
}

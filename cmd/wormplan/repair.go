package main

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/faults"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
)

func init() { register(newRepairCommand) }

type repairFlags struct {
	faults  problem.Request
	options search.Options
	outputs *outputFlags
	json    bool
}

func newRepairCommand() *cobra.Command {
	var f repairFlags
	cmd := &cobra.Command{
		Use:     "repair PLAN.json --fail-link A:B | --fail-node N [-o FILE]...",
		Short:   "Mend a plan after a fault, keeping as much of it as possible",
		GroupID: groupPlan,
		Example: "  wormplan repair plan.json --fail-link 27:28 -o mended.json\n  wormplan repair plan.json --fail-node 9 -o mended.go",
		Args:    exactArgs("PLAN.json"),
		RunE:    f.run,
	}
	addFaultFlags(cmd, &f.faults)
	cmd.MarkFlagsOneRequired("fail-link", "fail-node")
	f.outputs = addOutputFlags(cmd)
	addSearchFlags(cmd, &f.options, search.DefaultTime, "the search")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as JSON")
	return cmd
}

type repairSummary struct {
	outcome
	OldSteps int `json:"old_steps"`
	faults.Change
}

func (f *repairFlags) run(cmd *cobra.Command, args []string) error {
	start := time.Now()
	if f.json && f.outputs.takesStdout() {
		return errJSONAndPlan
	}
	old, intact, err := loadPlan(args[0])
	if err != nil {
		return err
	}
	net, err := f.faults.Break(intact.Net)
	if err != nil {
		return err
	}
	damaged, err := faults.Damage(intact, net)
	if err != nil {
		return fmt.Errorf("no plan can survive this: %w", err)
	}
	if err := f.outputs.validate(damaged.Spec()); err != nil {
		return err
	}
	mended, err := search.Repair(cmd.Context(), damaged, old, lessTimeSince(start, f.options))
	if err != nil {
		return err
	}
	summary := repairSummary{newOutcome(mended, time.Since(start)), len(old.Steps), faults.Compare(old, mended)}
	var notes bytes.Buffer
	summary.print(&notes)
	if err := f.outputs.write(cmd, mended, &notes); err != nil {
		return err
	}
	switch {
	case f.json:
		return printJSON(cmd, summary)
	case f.outputs.takesStdout():
		_, err = notes.WriteTo(cmd.ErrOrStderr())
	default:
		_, err = notes.WriteTo(cmd.OutOrStdout())
	}
	return err
}

func (s repairSummary) print(w io.Writer) {
	verdict := fmt.Sprintf("the bound is %d", s.Bound)
	if s.Optimal {
		verdict = "optimal"
	}
	fmt.Fprintf(w, "Steps: %d, from %d; %s\n", s.Steps, s.OldSteps, verdict)
	fmt.Fprintf(w, "Kept: %d of %d transfers (%d%%)\n", s.Kept, s.Before(), 100*s.Kept/max(1, s.Before()))
	fmt.Fprintf(w, "Changed: %d moved to another step, %d rerouted, %d dropped, %d added\n", s.Moved, s.Rerouted, s.Dropped, s.Added)
}

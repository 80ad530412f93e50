package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/schedule"
)

func init() { register(newVerifyCommand) }

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify PLAN.json",
		Short: "Check a plan and its bound's proof, without the search",
		Long: `Check that every route of a plan is allowed, that no step has a conflict, that every
message is delivered, and that the proof shows the bound. The first fault ends it with exit code 1.`,
		Example:     "  wormplan verify plan.json",
		GroupID:     groupInspect,
		Args:        exactArgs("PLAN.json"),
		Annotations: endsAtOnce,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the verdict on a valid plan as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, p, err := loadPlan(args[0])
		if err != nil {
			return err
		}
		b := plan.Bound
		transfers, hops := schedule.Size(plan.Steps)
		if *asJSON {
			return printJSON(cmd, struct {
				Steps     int    `json:"steps"`
				Bound     int    `json:"bound"`
				Optimal   bool   `json:"optimal"`
				Reason    string `json:"reason"`
				Transfers int    `json:"transfers"`
				Hops      int    `json:"hops"`
			}{len(plan.Steps), b.Steps, plan.Optimal(), b.Reason, transfers, hops})
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "The plan is valid: %s on %s in %s, conflict-free and complete (transfers: %d, hops: %d).\n",
			p.Pattern.Kind, p.Net.Name, stepCount(len(plan.Steps)), transfers, hops)
		switch {
		case b.Steps == 0 && plan.Optimal():
			fmt.Fprintln(out, "It is optimal: there is nothing to send.")
		case b.Steps == 0:
			fmt.Fprintln(out, "It carries no bound.")
		case plan.Optimal():
			fmt.Fprintf(out, "It is optimal, and the proof holds: %s.\n", b.Reason)
		default:
			fmt.Fprintf(out, "It may not be optimal. The proof holds for a bound of %s: %s.\n", stepCount(b.Steps), b.Reason)
		}
		return nil
	}
	return cmd
}

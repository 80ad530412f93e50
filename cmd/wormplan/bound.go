package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

func init() { register(newBoundCommand) }

func newBoundCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bound NETWORK COLLECTIVE",
		Short: "Prove how few steps a plan can have, and say why",
		Long: `Prove that no plan has fewer than some number of steps, and name the bottleneck.
The bound holds for the flags given. It needs no plan, so it is a quick way to compare networks.`,
		Example: `  wormplan bound mesh:8x8 alltoall
  wormplan bound torus:8x8 broadcast --ports 1 --json`,
		GroupID: groupInspect,
		Args:    exactArgs("NETWORK", "COLLECTIVE"),
	}
	flags := addProblemFlags(cmd)
	limit := 10 * time.Second
	cmd.Flags().Var(duration(&limit, 0), "time", "stop improving the bound after this `duration`; 0 gives the cheap bounds only")
	asJSON := cmd.Flags().Bool("json", false, "print the bound and its proof as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := flags.build(args[0], args[1])
		if err != nil {
			return err
		}
		start := time.Now()
		ctx, cancel := context.WithTimeout(cmd.Context(), limit)
		defer cancel()
		prover := bound.NewProver(p)
		prover.Improve(ctx, math.MaxInt)
		b := prover.Bound()
		if err := bound.Verify(p, b); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, struct {
				Bound    int            `json:"bound"`
				Reason   string         `json:"reason"`
				Finished bool           `json:"finished"`
				Seconds  float64        `json:"seconds"`
				Proof    schedule.Proof `json:"proof,omitzero"`
			}{b.Steps, b.Reason, prover.Done(), time.Since(start).Seconds(), b.Proof})
		}
		out := cmd.OutOrStdout()
		if p.Pattern.Len() == 0 || len(p.Pattern.Ranks) == 1 {
			fmt.Fprintf(out, "%s on %s has nothing to send.\n", p.Pattern.Kind, p.Net.Name)
			return nil
		}
		fmt.Fprintf(out, "%s on %s needs at least %s.\n", p.Pattern.Kind, p.Net.Name, stepCount(b.Steps))
		if b.Reason != "" {
			fmt.Fprintf(out, "Why: %s.\n", b.Reason)
		}
		if !prover.Done() {
			fmt.Fprintln(out, "The work was cut short, so a longer --time may prove more.")
		}
		return nil
	}
	return cmd
}

func stepCount(n int) string { return units.Count(n, "step") }

package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/trial"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

func init() { register(newRunCommand) }

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run PLAN.json",
		GroupID: groupUse,
		Short:   "Run a plan on the runtime library with real data, and check the result",
		Long: "Run checks a plan, carries it out with a goroutine or an MPI process for each rank,\n" +
			"and compares every element of every rank's result with a serial computation.",
		Example: `  wormplan run plan.json
  wormplan run plan.json --size 16KiB --free-running
  mpirun -n 16 wormplan run plan.json --transport mpi`,
		Args: exactArgs("PLAN.json"),
	}
	how := addRuntimeFlags(cmd)
	size := int64(1 << 10)
	cmd.Flags().Var(byteSize(&size), "size", "the `size` of a block of data, rounded up to 8 bytes; a very large plan defaults to less")
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, _, err := loadPlan(args[0])
		if err != nil {
			return err
		}
		table, err := collective.FromPlan(plan)
		if err != nil {
			return inFile(args[0], err)
		}
		length := (int(size) + trial.ElementSize - 1) / trial.ElementSize
		if !cmd.Flags().Changed("size") {
			length = trial.DefaultLength(table)
		}
		return how.with(func(job runtimeJob) error {
			began := time.Now()
			if err := trial.Run(cmd.Context(), table, length, job.Options); err != nil || !job.prints {
				return err
			}
			seconds := time.Since(began).Seconds()
			transfers, _ := schedule.Size(plan.Steps)
			if *asJSON {
				return printJSON(cmd, map[string]any{
					"collective": plan.Collective.Kind, "ranks": table.Ranks(), "steps": len(plan.Steps), "transfers": transfers,
					"block_bytes": length * trial.ElementSize, "transport": how.transport, "free_running": how.freeRunning,
					"correct": true, "seconds": seconds,
				})
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Ran %v with %d ranks (%s): %d steps, %d transfers, blocks of %v.\nEvery rank's result is correct.\n",
				table, table.Ranks(), how.transport, len(plan.Steps), transfers, units.FormatBytes(int64(length*trial.ElementSize)))
			return err
		})
	}
	return cmd
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/export"
)

func init() { register(newShowCommand) }

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show PLAN.json",
		GroupID: groupInspect,
		Short:   "Print a plan, one step or one rank's part",
		Long:    "Show lists the transfers of a plan. For a large plan it prints a line for each step, unless a flag selects transfers.",
		Example: `  wormplan show plan.json
  wormplan show plan.json --step 3
  wormplan show plan.json --rank 0`,
		Args:        exactArgs("PLAN.json"),
		Annotations: endsAtOnce,
	}
	var selected export.Selection
	step := cmd.Flags().Int("step", 0, "list step `N` alone, counted from 0")
	rank := cmd.Flags().Int("rank", 0, "list what rank `R` sends and receives")
	cmd.Flags().BoolVar(&selected.All, "all", false, "list every transfer, also of a large plan")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("step") {
			selected.Step = step
		}
		if cmd.Flags().Changed("rank") {
			selected.Rank = rank
		}
		plan, err := loadChecked(args[0])
		if err != nil {
			return err
		}
		return inFile(args[0], plan.Show(cmd.OutOrStdout(), selected))
	}
	return cmd
}

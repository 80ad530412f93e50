package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/export"
)

func init() { register(newExportCommand) }

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export PLAN.json",
		GroupID: groupUse,
		Short:   "Write a plan as source code, hardware tables or another tool's input",
		Long: "Export checks a plan, writes it in another format, and says how to use the result.\n" +
			"Without --to, each file's ending picks its format. Without -o, it writes to standard output.\n\n" +
			"Formats:\n" + formatTable(),
		Example: `  wormplan export plan.json -o plan.csv -o tables/plan.go
  wormplan export plan.json --to msccl -o allgather.xml
  wormplan export plan.json --to verilog -o noc`,
		Args:        exactArgs("PLAN.json"),
		Annotations: endsAtOnce,
	}
	out := addOutputFlags(cmd)
	step := cmd.Flags().Int("step", 0, "draw step `N` alone, in a picture")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("step") {
			out.options.Step = step
		}
		outputs, err := out.outputs()
		if err != nil {
			return err
		}
		if len(outputs) == 0 {
			return usageErrorf("say what to write, with --to FORMAT or -o FILE")
		}
		checked, err := loadChecked(args[0])
		if err != nil {
			return err
		}
		if out.takesStdout() {
			return out.writeChecked(cmd, checked, cmd.ErrOrStderr())
		}
		return out.writeChecked(cmd, checked, cmd.OutOrStdout())
	}
	return cmd
}

func formatTable() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, f := range export.Formats() {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Name, strings.Join(f.Endings, " "), f.Summary)
	}
	table.Flush()
	return text.String()
}

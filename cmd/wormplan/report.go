package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func init() { register(newReportCommand) }

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report PLAN.json",
		GroupID: groupInspect,
		Short:   "Write one offline HTML page that plays a plan",
		Long: "Report checks a plan and its bound, and writes a page that needs no network: it plays the steps,\n" +
			"follows a message, maps the use of each channel, and marks the bottleneck.",
		Example: `  wormplan report plan.json
  wormplan report plan.json -o site/alltoall.html`,
		Args:        exactArgs("PLAN.json"),
		Annotations: endsAtOnce,
	}
	path := cmd.Flags().StringP("output", "o", "", "write to this `file` (default: the plan's name, ending in .html)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" && args[0] == "-" {
			*path = "-"
		} else if *path == "" {
			*path = strings.TrimSuffix(args[0], ".json") + ".html"
		}
		if *path != "-" && filepath.Clean(*path) == filepath.Clean(args[0]) {
			return usageErrorf("the page would replace the plan %s: choose another name for -o", args[0])
		}
		plan, err := loadChecked(args[0])
		if err != nil {
			return err
		}
		out, notes := &outputFlags{paths: []string{*path}, to: "html"}, cmd.OutOrStdout()
		if out.takesStdout() {
			notes = cmd.ErrOrStderr()
		}
		return out.writeChecked(cmd, plan, notes)
	}
	return cmd
}

package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/schedule"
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
		Args: exactArgs("PLAN.json"),
	}
	path := cmd.Flags().StringP("output", "o", "", "write to `FILE` (default: the plan's name, ending in .html)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" {
			*path = strings.TrimSuffix(args[0], ".json") + ".html"
		}
		if filepath.Clean(*path) == filepath.Clean(args[0]) {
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

// loadChecked reads a plan file and checks it for export.
func loadChecked(path string) (*export.Checked, error) {
	plan, err := schedule.ReadFile(path)
	if err != nil {
		return nil, err
	}
	checked, err := export.Check(plan)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return checked, nil
}

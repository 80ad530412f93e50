package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// loadPlan reads a plan file and refuses it unless it passes the checker.
func loadPlan(path string) (*schedule.Plan, *problem.Problem, error) {
	plan, err := schedule.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	p, err := problem.Of(plan)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: invalid plan: %w", path, err)
	}
	plan.Spec = p.Spec()
	return plan, p, nil
}

// writeOutput writes to the file at path, or to standard output if path is empty or "-".
func writeOutput(cmd *cobra.Command, path string, produce func(io.Writer) error) error {
	if path == "" || path == "-" {
		return produce(cmd.OutOrStdout())
	}
	return files.Write(path, produce)
}

func printJSON(cmd *cobra.Command, value any) error {
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// exactArgs requires the named arguments, and says which they are.
func exactArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return usageErrorf("%s is missing: %s", names[len(args)], cmd.UseLine())
		}
		if len(args) > len(names) {
			return usageErrorf("unexpected argument %q: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// loadChecked reads a plan file, or standard input for "-", and refuses it
// unless the plan and its bound's proof pass their checks.
func loadChecked(path string) (*export.Checked, error) {
	plan, err := readPlan(path)
	if err != nil {
		return nil, err
	}
	return checkPlan(path, plan)
}

// loadPlan is loadChecked for a command that exports nothing.
func loadPlan(path string) (*schedule.Plan, *problem.Problem, error) {
	checked, err := loadChecked(path)
	if err != nil {
		return nil, nil, err
	}
	return checked.Plan(), checked.Problem(), nil
}

func readPlan(path string) (*schedule.Plan, error) {
	if path != "-" {
		return schedule.ReadFile(path)
	}
	plan, err := schedule.Read(os.Stdin)
	return plan, inFile(path, err)
}

func checkPlan(path string, plan *schedule.Plan) (*export.Checked, error) {
	checked, err := export.Check(plan)
	if err == nil {
		err = bound.Verify(checked.Problem(), plan.Bound)
	}
	return checked, inFile(path, err)
}

// inFile puts the file's name before an error, if there is one.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if path == "-" {
		path = "stdin"
	}
	return fmt.Errorf("%s: %w", path, err)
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

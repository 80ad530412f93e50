package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/schedule"
)

// outputFlags are the files that a command writes a plan to.
type outputFlags struct {
	paths   []string
	to      string
	options export.Options
}

// An output is one destination with its format. The path "-" is standard output.
type output struct {
	format *export.Format
	export.Options
}

var errJSONAndPlan = usageErrorf("--json and a plan cannot both go to standard output: give the plan a file with -o")

func addOutputFlags(cmd *cobra.Command) *outputFlags {
	f := &outputFlags{}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths, "output", "o", nil, "write the plan to this `file`, whose ending picks the format (repeatable)")
	flags.StringVar(&f.to, "to", "", "write in this `format`, whatever the ending; 'wormplan export --help' lists the formats")
	flags.StringVar(&f.options.Package, "package", "", "the package `name` of generated Go")
	flags.StringVar(&f.options.Symbol, "name", "", "the `name` of the table in generated source")
	flags.BoolVar(&f.options.InPlace, "in-place", false, "write msccl or rccl XML for calls whose input and output share a buffer")
	var formats []string
	for _, format := range export.Formats() {
		formats = append(formats, cobra.CompletionWithDesc(format.Name, format.Summary))
	}
	completeFlag(cmd, "to", formats...)
	return f
}

// outputs pairs each path with its format.
func (f *outputFlags) outputs() ([]output, error) {
	if f.to != "" && len(f.paths) == 0 {
		f.paths = []string{"-"}
	}
	var outputs []output
	for _, path := range f.paths {
		format, err := export.ForPath(path)
		switch {
		case path == "":
			return nil, usageErrorf("-o needs a file name")
		case f.to != "":
			format, err = export.ByName(f.to)
		case path == "-":
			format, err = export.ByName("json")
		}
		if err != nil {
			return nil, exitError{err, exitUsage}
		}
		if path == "-" && !format.Streams() {
			return nil, usageErrorf("%s is several files: name a folder for them with -o", format.Name)
		}
		options := f.options
		options.Path = path
		outputs = append(outputs, output{format, options})
	}
	return outputs, nil
}

// validate refuses, before any time is spent on a search, an unknown ending or
// a format that cannot express the problem.
func (f *outputFlags) validate(spec schedule.Spec) error {
	outputs, err := f.outputs()
	if err != nil {
		return err
	}
	for _, o := range outputs {
		if err := o.format.Accepts(&spec, o.Options); err != nil {
			return err
		}
	}
	return nil
}

// takesStdout reports whether an output goes to standard output, so that
// whatever else the command prints must go elsewhere.
func (f *outputFlags) takesStdout() bool {
	return slices.Contains(f.paths, "-") || f.to != "" && len(f.paths) == 0
}

// write checks the plan, once, even if there are no outputs, and writes each of
// them: one that fails does not hold back the others. It tells notes what it
// wrote and how to use it.
func (f *outputFlags) write(cmd *cobra.Command, plan *schedule.Plan, notes io.Writer) error {
	checked, err := export.Check(plan)
	if err != nil {
		return err
	}
	return f.writeChecked(cmd, checked, notes)
}

func (f *outputFlags) writeChecked(cmd *cobra.Command, plan *export.Checked, notes io.Writer) error {
	outputs, err := f.outputs()
	if err != nil {
		return err
	}
	var failures []error
	for _, o := range outputs {
		if o.Path == "-" {
			if err = plan.Write(cmd.OutOrStdout(), o.format, o.Options); err == nil {
				fmt.Fprintln(notes, plan.Usage(o.format, o.Options))
			}
		} else {
			var paths []string
			if paths, err = plan.Save(o.format, o.Options); err == nil {
				if len(paths) > 2 {
					paths = []string{fmt.Sprintf("%s and %d files beside it", paths[0], len(paths)-1)}
				}
				usage := strings.ReplaceAll(plan.Usage(o.format, o.Options), "\n", "\n  ")
				fmt.Fprintf(notes, "Wrote %s\n  %s\n", strings.Join(paths, ", "), usage)
			}
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

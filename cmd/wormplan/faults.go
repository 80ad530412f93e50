package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/faults"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/schedule"
)

func init() { register(newFaultsCommand) }

type faultsFlags struct {
	problem *problemFlags
	options faults.Options
	only    string
	set     export.Options
	json    bool
}

func newFaultsCommand() *cobra.Command {
	var f faultsFlags
	cmd := &cobra.Command{
		Use:     "faults NETWORK COLLECTIVE [-o FILE.go]",
		Short:   "Rank every single link and node fault by the steps that it costs",
		GroupID: groupPlan,
		Long: `Search a plan for every single link and node fault, once for each class of faults
that symmetry makes alike, and rank the classes by the steps that they cost.
With -o, write a spare plan for every fault as one Go table set.`,
		Example: "  wormplan faults mesh:4x4 alltoall\n  wormplan faults torus:4x4 allgather --only links -o tables/spares.go",
		Args:    exactArgs("NETWORK", "COLLECTIVE"),
		RunE:    f.run,
	}
	f.problem = addProblemFlags(cmd)
	addBatchFlags(cmd, &f.options.Search, &f.options.Jobs, 2*time.Second)
	addChoice(cmd, &f.only, "only", "try one `kind` of fault", "links", "nodes")
	flags := cmd.Flags()
	addSeedFlag(cmd, &f.options.Search)
	flags.StringVarP(&f.set.Path, "output", "o", "", "write the spare plans as a Go table set to this `file`")
	flags.StringVar(&f.set.Package, "package", "", "the package `name` of the table set")
	flags.StringVar(&f.set.Symbol, "name", "", "the `name` of the table set's variable")
	flags.BoolVar(&f.json, "json", false, "print the survey as JSON")
	return cmd
}

func (f *faultsFlags) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("output") && !strings.EqualFold(filepath.Ext(f.set.Path), ".go") {
		return usageErrorf("the spare plans are a Go table set, so -o takes a file ending in .go, not %q", f.set.Path)
	}
	p, err := f.problem.build(args[0], args[1])
	if err != nil {
		return err
	}
	if format, err := export.ForPath(f.set.Path); err == nil {
		if err := format.Accepts(new(p.Spec()), f.set); err != nil {
			return err
		}
	}
	var candidates []faults.Fault
	if f.only != "nodes" {
		candidates = faults.Links(p)
	}
	if f.only != "links" {
		candidates = append(candidates, faults.Nodes(p)...)
	}
	watch := newWatcher(cmd, &outputFlags{})
	if watch.terminal {
		f.options.Progress = func(done, total int) {
			fmt.Fprintf(cmd.ErrOrStderr(), "\r\033[K%d of %d searches done", done, total)
			watch.shown = true
		}
	}
	survey, err := faults.NewSurvey(cmd.Context(), p, candidates, f.options)
	watch.clear()
	if err != nil {
		return err
	}
	note, err := f.writeSpares(cmd.Context(), survey)
	summary := summariseSurvey(survey)
	if f.json {
		return errors.Join(err, printJSON(cmd, summary))
	}
	err = errors.Join(err, summary.print(cmd.OutOrStdout(), survey.Intact))
	fmt.Fprint(cmd.OutOrStdout(), note)
	return err
}

func (f *faultsFlags) writeSpares(ctx context.Context, survey *faults.Survey) (note string, err error) {
	if f.set.Path == "" {
		return "", nil
	}
	spares, err := survey.Spares(ctx)
	if err != nil {
		return "", err
	}
	choices := []export.Choice{{Name: "intact", Plan: survey.Intact}}
	for _, spare := range spares {
		choices = append(choices, export.Choice{Name: spare.Name(&survey.Intact.Network), Plan: spare.Plan})
	}
	if err := files.Write(f.set.Path, func(w io.Writer) error { return export.WriteGoSet(w, choices, f.set) }); err != nil {
		return "", err
	}
	return fmt.Sprintf("\nWrote %s: the intact plan and %d spares. Pick one with Named(%q).\n", f.set.Path, len(spares), choices[len(choices)-1].Name), nil
}

type surveySummary struct {
	stepsAndBound
	Classes []classSummary `json:"classes"`
}

type stepsAndBound struct {
	Steps   int  `json:"steps"`
	Bound   int  `json:"bound"`
	Optimal bool `json:"optimal"`
}

func stepsAndBoundOf(plan *schedule.Plan) stepsAndBound {
	return stepsAndBound{len(plan.Steps), plan.Bound.Steps, plan.Optimal()}
}

type classSummary struct {
	Faults []string `json:"faults"`
	*stepsAndBound
	Cost  *int   `json:"cost,omitempty"`
	Error string `json:"error,omitempty"`
}

func summariseSurvey(survey *faults.Survey) surveySummary {
	summary := surveySummary{stepsAndBoundOf(survey.Intact), []classSummary{}}
	for _, class := range survey.Classes {
		var row classSummary
		for _, fault := range slices.SortedFunc(slices.Values(class.Faults), faults.Fault.Compare) {
			row.Faults = append(row.Faults, fault.Name(&survey.Intact.Network))
		}
		if class.Plan == nil {
			row.Error = class.Err.Error()
		} else {
			row.stepsAndBound, row.Cost = new(stepsAndBoundOf(class.Plan)), new(len(class.Plan.Steps)-summary.Steps)
		}
		summary.Classes = append(summary.Classes, row)
	}
	return summary
}

func (s surveySummary) print(w io.Writer, intact *schedule.Plan) error {
	fmt.Fprintf(w, "%s on %s, intact: %d steps, bound %d\n\n", intact.Collective.Kind, intact.Network.Name, s.Steps, s.Bound)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FAULT\tIN CLASS\tCOST\tSTEPS\tBOUND\tNOTE")
	for _, class := range s.Classes {
		fmt.Fprintf(table, "%s\t%d\t", strings.Join(strings.Fields(class.Faults[0]), " "), len(class.Faults))
		switch {
		case class.Error != "":
			fmt.Fprintf(table, "-\t-\t-\tno plan: %s\n", class.Error)
		case class.Optimal:
			fmt.Fprintf(table, "%+d\t%d\t%d\toptimal\n", *class.Cost, class.Steps, class.Bound)
		default:
			fmt.Fprintf(table, "%+d\t%d\t%d\tnot proved optimal\n", *class.Cost, class.Steps, class.Bound)
		}
	}
	return table.Flush()
}

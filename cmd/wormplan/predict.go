package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/predict"
	"github.com/wormplan/wormplan/internal/files"
)

func init() { register(newPredictCommand) }

func newPredictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict [RUN.json...]",
		Short: "Estimate a program's time, speed-up and efficiency against its rank count",
		Long: `Estimate how a program scales, and the rank count past which more does not help.
Give runs at 1 and 2 ranks that collective.Meter saved, or state the quantities with flags.
A flag overrides what the runs say, so it also answers "what if".`,
		Example: `  wormplan predict run1.json run2.json --pattern spmd --data partitioned --machine machine.json -o scaling.svg
  wormplan predict --pattern master-worker --data centralised --compute 10m --tasks 5000 --input 20s`,
		GroupID:     groupCost,
		Annotations: endsAtOnce,
	}
	pattern, data, counts := predict.SPMD, predict.Partitioned, []int{1, 2, 4, 8, 16, 32, 64, 128, 256}
	profile, flags := addMachineFlag(cmd, "the machine `profile` (default: "+typicalMachine+")"), cmd.Flags()
	flags.Var(&checkedValue{string(pattern), func(text string) (err error) {
		pattern, err = predict.ParsePattern(text)
		return err
	}}, "pattern", "the program's `pattern`: "+strings.Join(texts(predict.Patterns), ", "))
	flags.Var(&checkedValue{string(data), func(text string) (err error) {
		data, err = predict.ParseData(text)
		return err
	}}, "data", "the data `strategy`: "+strings.Join(texts(predict.Strategies), ", "))
	completeFlag(cmd, "pattern", texts(predict.Patterns)...)
	completeFlag(cmd, "data", texts(predict.Strategies)...)
	flags.IntSliceVar(&counts, "ranks", counts, "the rank `counts` to show")
	overrides := addQuantityFlags(flags)
	chart := flags.StringP("output", "o", "", "write a chart to `FILE.svg`")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch counts = slices.Compact(slices.Sorted(slices.Values(counts))); {
		case len(counts) == 0 || counts[0] < 1 || counts[len(counts)-1] > predict.MaxRanks:
			return usageErrorf("--ranks takes counts from 1 to %d", predict.MaxRanks)
		case len(paths) == 0 && !flags.Changed("compute"):
			return usageErrorf("give the runs at 1 and 2 ranks, or --compute")
		case *chart != "" && !strings.HasSuffix(strings.ToLower(*chart), ".svg"):
			return usageErrorf("the chart is SVG, so %q must end in .svg", *chart)
		}
		machine, err := profile.load()
		if err != nil {
			return err
		}
		if machine.Unit != cost.Microseconds {
			return fmt.Errorf("%s counts in %s, and a prediction needs a profile in real time", profile, machine.Unit)
		}
		runs, err := readRuns(paths)
		if err != nil {
			return err
		}
		program := &predict.Program{Pattern: pattern, Data: data, Shrink: predict.DefaultShrink, Rounds: 1}
		if len(runs) > 0 {
			if program, err = predict.FromRuns(pattern, data, runs); err != nil {
				return err
			}
		}
		for _, override := range *overrides {
			override(program)
		}
		if err := program.Validate(); err != nil {
			return err
		}
		report := program.Report(machine, counts, runs)
		if *chart != "" {
			if err := files.Write(*chart, report.WriteSVG); err != nil {
				return err
			}
		}
		if *asJSON {
			return printJSON(cmd, report)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s, on %s.\n", report.Title(), profile)
		printPrediction(cmd.OutOrStdout(), report)
		if *chart != "" {
			fmt.Fprintln(cmd.OutOrStdout(), "Wrote", *chart)
		}
		return nil
	}
	return cmd
}

func readRuns(paths []string) (runs []*collective.Measurement, err error) {
	for _, path := range paths {
		text, err := files.ReadText(path)
		if err != nil {
			return nil, err
		}
		run, err := predict.ParseRun(path, text)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// addQuantityFlags adds a flag for each quantity of a program, and returns the
// changes that those given make.
func addQuantityFlags(flags *pflag.FlagSet) *[]func(*predict.Program) {
	type program = predict.Program
	var changes []func(*program)
	add := func(name, usage string, parse func(string) (float64, error), set func(*program, float64)) {
		flags.Var(&checkedValue{store: func(text string) error {
			value, err := parse(text)
			changes = append(changes, func(p *program) { set(p, value) })
			return err
		}}, name, usage)
	}
	seconds := func(text string) (float64, error) {
		var d time.Duration
		err := duration(&d, 0).Set(text)
		return d.Seconds(), err
	}
	count := func(text string) (value float64, err error) {
		err = number(1, math.MaxInt32, func(n int) { value = float64(n) }).Set(text)
		return value, err
	}
	share := func(text string) (float64, error) {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !(0 <= value && value <= 1) {
			return 0, fmt.Errorf("it must be a number from 0 to 1")
		}
		return value, nil
	}
	add("compute", "the `time` of the work that ranks share, on one rank", seconds, func(p *program, v float64) { p.Compute = v })
	add("repeated", "the `time` of the work that every rank does", seconds, func(p *program, v float64) { p.Repeated = v })
	add("serial", "the `time` for which one rank works and the others wait", seconds, func(p *program, v float64) { p.Serial = v })
	add("merge", "the master's `time` for a task, or that of the last merge", seconds, func(p *program, v float64) { p.Merge = v })
	add("input", "the `time` in which one rank reads all the input", seconds, func(p *program, v float64) { p.Input = v })
	add("tasks", "the `number` of tasks, or of leaves of the recursion", count, func(p *program, v float64) { p.Tasks = int(v) })
	add("requests", "the `number` of requests to a central server, with computation between them", count,
		func(p *program, v float64) { p.Requests, p.RequestsPerRank, p.Overlap = v, 0, 1 })
	add("cores", "the `number` of ranks that can compute at once (default: all)", count, func(p *program, v float64) { p.Cores = int(v) })
	add("shrink", "a merge's time as a `share` of its parent's (default 0.5)", share, func(p *program, v float64) { p.Shrink = v })
	add("variation", "the `spread` of requests and tasks, from 0 (all alike) to 1 (exponential)", share, func(p *program, v float64) { p.Variation = v })
	flags.Var(&checkedValue{store: func(text string) error {
		exchange, err := predict.ParseExchange(text)
		changes = append(changes, func(p *program) { p.Exchanges = append(p.Exchanges, exchange) })
		return err
	}}, "calls", "add calls of a collective or of send, as `COUNT:KIND:SIZE`; SIZE/ranks shrinks with the ranks (repeatable)")
	return &changes
}

func printPrediction(out io.Writer, r predict.Report) {
	p := r.Program
	var known []string
	for _, quantity := range []struct {
		name    string
		seconds float64
	}{{"compute", p.Compute}, {"repeated", p.Repeated}, {"serial", p.Serial}, {"merge", p.Merge}, {"input", p.Input}} {
		if quantity.seconds > 0 {
			known = append(known, quantity.name+" "+cost.FormatSeconds(quantity.seconds))
		}
	}
	if p.Tasks > 0 {
		known = append(known, fmt.Sprint(p.Tasks, " tasks"))
	}
	for _, exchange := range p.Exchanges {
		known = append(known, exchange.String())
	}
	fmt.Fprintf(out, "From: %s.\n\n", strings.Join(known, ", "))

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "ranks\ttime\tspeed-up\tefficiency\tcompute\tcommunication\tinput\t")
	if len(r.Measured) > 0 {
		fmt.Fprint(table, "  measured")
	}
	for _, e := range r.Estimates {
		fmt.Fprintf(table, "\n%d\t%s\t%.2f\t%.0f%%\t", e.Ranks, cost.FormatSeconds(e.Seconds), e.Speedup, 100*e.Efficiency)
		for _, part := range []float64{e.Compute, e.Communication, e.Input} {
			fmt.Fprintf(table, "%.0f%%\t", 100*part/e.Seconds)
		}
		if i := slices.IndexFunc(r.Measured, func(m predict.Estimate) bool { return m.Ranks == e.Ranks }); i >= 0 {
			fmt.Fprintf(table, "  %s", cost.FormatSeconds(r.Measured[i].Seconds))
		}
	}
	fmt.Fprintln(table)
	table.Flush()
	if s := r.Saturation; s.Ranks > predict.MaxRanks/2 {
		fmt.Fprintf(out, "\nMore ranks still help at %d, where the speed-up is %.0f.\n", s.Ranks, s.Speedup)
	} else {
		fmt.Fprintf(out, "\nPast %d ranks (%s, speed-up %.2f), further ranks save less than %.0f%%.\n", s.Ranks, cost.FormatSeconds(s.Seconds), s.Speedup, 100*predict.Slack)
	}
}

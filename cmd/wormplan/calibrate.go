package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/calibrate"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/topology"
)

func init() { register(newCalibrateCommand) }

func newCalibrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate FILE...",
		Short: "Fit a machine profile to benchmark results",
		Long: `Fit the cost model to the output of "wormplan bench --json" or "--csv", or to the text of the OSU
micro-benchmarks, and show the fit's error. Give at least three message sizes, short and long.
With --simulator it measures the flit simulator instead, and the profile counts cycles.
With --class it fits the runs of two ranks on a slower or faster link, and adds that class of links to a profile.`,
		Example: `  wormplan calibrate bench.json -o machine.json
  wormplan calibrate osu_latency.txt osu_allreduce.txt --ranks 64 -o cluster.json
  wormplan calibrate wan.txt --machine cluster.json --class wan --between 0-31 --between 32-63 -o grid.json
  wormplan calibrate --simulator --flit-size 8 -o noc.json`,
		GroupID: groupCost,
	}
	var class cost.Class
	ranks, flags := 0, cmd.Flags()
	output := flags.StringP("output", "o", "", "write the profile to this `file`")
	flags.Var(number(2, topology.MaxNodes, func(n int) { ranks = n }), "ranks", "the `number` of ranks that ran OSU's collectives")
	checks := flags.StringArray("check", nil, "also show the error on the runs in this `file`, which stay out of the fit (repeatable)")
	base := addMachineFlag(cmd, "the `profile` that --class adds to")
	flags.StringVar(&class.Name, "class", "", "fit a class of links with this `name`")
	flags.StringArrayVar(&class.Between, "between", nil, "the class joins these `nodes` to those of another --between")
	flags.StringArrayVar(&class.Within, "within", nil, "the class holds the links among these `nodes` (repeatable)")
	flags.StringArrayVar(&class.Links, "link", nil, "the class holds the link `A:B` (repeatable)")
	simulator := flags.Bool("simulator", false, "measure the flit simulator, with the flags of its routers")
	router := addRouterFlags(cmd)
	asJSON := flags.Bool("json", false, "print the profile as JSON")
	cmd.MarkFlagsRequiredTogether("class", "machine")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch {
		case *simulator == (len(paths) > 0):
			return usageErrorf("give either files of benchmark results or --simulator")
		case *simulator && len(*checks) > 0:
			return usageErrorf("--check takes real times, and --simulator gives cycles")
		case !flags.Changed("class") && slices.ContainsFunc([]string{"between", "within", "link"}, flags.Changed):
			return usageErrorf("--between, --within and --link need --class")
		case !*simulator && slices.ContainsFunc([]string{"startup", "router-delay", "buffer", "vcs", "flit-size"}, flags.Changed):
			return usageErrorf("the flags of the routers need --simulator")
		}
		runs, err := readBenchmarks(cmd, paths, ranks)
		if *simulator {
			runs, err = calibrate.Simulate(cmd.Context(), *router)
		}
		if err != nil {
			return err
		}
		unseen, err := readBenchmarks(cmd, *checks, ranks)
		if err != nil {
			return err
		}
		machine, err := base.load()
		if err != nil {
			return err
		}
		var fitted *cost.Profile
		if flags.Changed("class") {
			fitted, err = calibrate.AddClass(machine, class, runs)
		} else {
			fitted, err = calibrate.Fit(runs)
			machine = fitted
		}
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(strings.Join(paths, ", "), "the simulator"), err)
		}
		if *output != "" && *output != "-" {
			if err := files.Write(*output, machine.Write); err != nil {
				return err
			}
		}
		out := cmd.OutOrStdout()
		if *asJSON || *output == "-" {
			return machine.Write(out)
		}
		printFitErrors(out, "The fit", fitted, runs.Samples)
		printFitErrors(out, "The check", fitted, unseen.Samples)
		printRates(out, machine)
		if machine == fitted && !*simulator && !slices.ContainsFunc(runs.Samples, func(s calibrate.Sample) bool { return s.Ways[0].Combined > 0 }) {
			fmt.Fprintln(out, "No run combines data, so combining counts as free. Add a reduce or an allreduce.")
		}
		if *output != "" {
			fmt.Fprintf(out, "\nWrote %s\n  Next: wormplan tune NETWORK COLLECTIVE --machine %[1]s\n", *output)
		}
		return nil
	}
	return cmd
}

func readBenchmarks(cmd *cobra.Command, paths []string, ranks int) (all calibrate.Runs, err error) {
	for _, path := range paths {
		text, err := files.ReadText(path)
		if err != nil {
			return all, err
		}
		runs, err := calibrate.Read(cmd.Context(), path, text, ranks)
		if err != nil {
			return all, err
		}
		for _, note := range runs.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		all.Add(runs)
	}
	return all, nil
}

// printFitErrors shows the errors for each thing that was run, and over all.
func printFitErrors(out io.Writer, title string, machine *cost.Profile, samples []calibrate.Sample) {
	if len(samples) == 0 {
		return
	}
	var names []string
	groups := map[string][]calibrate.Sample{}
	for _, s := range samples {
		if groups[s.Name] == nil {
			names = append(names, s.Name)
		}
		groups[s.Name] = append(groups[s.Name], s)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "run\ttimes\tmedian error\tworst error\tat\tmeasured\tmodel")
	for _, name := range names {
		median, worst := calibrate.Errors(machine, groups[name])
		fmt.Fprintf(table, "%s\t%d\t%.1f%%\t%+.1f%%\t%s\t%s\t%s\n", name, len(groups[name]), 100*median, 100*worst.Error(machine),
			units.FormatBytes(worst.Bytes), machine.FormatTime(worst.Time), machine.FormatTime(worst.Predict(machine)))
	}
	table.Flush()
	median, _ := calibrate.Errors(machine, samples)
	fmt.Fprintf(out, "%s has a median error of %.1f%% over %d times at %d sizes.\n\n", title, 100*median, len(samples), len(calibrate.Sizes(samples)))
}

func printRates(out io.Writer, machine *cost.Profile) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, term := range machine.Terms(cost.Work{}) {
		if *term.Rate > 0 {
			fmt.Fprintf(table, "%s\t%.4g %s\t%s\n", term.Name, *term.Rate, machine.Unit, term.Meaning)
		}
	}
	if machine.Eager > 0 {
		fmt.Fprintf(table, "eager\t%s\tthe longest message with no handshake\n", units.FormatBytes(machine.Eager))
	}
	if machine.Cache > 0 {
		fmt.Fprintf(table, "cache\t%s\tmoved by one call before it spills\n", units.FormatBytes(machine.Cache))
	}
	for _, class := range machine.Classes {
		fmt.Fprintf(table, "class %q\t%.4g %s\tfor each hop, and %.4g %[3]s for each byte\n", class.Name, class.Hop, machine.Unit, class.Byte)
	}
	table.Flush()
}

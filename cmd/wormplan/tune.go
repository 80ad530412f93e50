package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/tune"
	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/search"
)

func init() { register(newTuneCommand) }

func newTuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune NETWORK COLLECTIVE --machine PROFILE",
		Short: "Pick the quickest form and chunk count of a collective for each message size",
		Long: `Search for plans in several chunk counts and in each equal form of the collective, price them on a
machine profile, and show the sizes at which the winner changes. The Go file is one table set, from
which the runtime picks by message size. "allgather/4" is an allgather in 4 chunks.`,
		Example: `  wormplan tune mesh:4x4 allreduce --machine machine.json -o tables/allreduce.go
  wormplan tune ring:8 broadcast --machine machine.json --chunks 1-12 --max-size 1GiB`,
		GroupID: groupCost,
		Args:    exactArgs("NETWORK", "COLLECTIVE"),
	}
	o := tune.Options{Smallest: 8, Largest: 16 << 20}
	var names export.Options
	stated, flags := addProblemFlags(cmd), cmd.Flags()
	chunks := flags.Lookup("chunks")
	chunks.Usage, chunks.DefValue = "try each chunk count in a `range` such as 1-6 (default: 1, 2, 3, 4, 6, 8, ... 64)", ""
	profile := addMachineFlag(cmd, "the machine `profile`, from wormplan calibrate")
	cobra.CheckErr(cmd.MarkFlagRequired("machine"))
	flags.Var(byteSize(&o.Smallest), "min-size", "the least `bytes` in a block")
	flags.Var(byteSize(&o.Largest), "max-size", "the most `bytes` in a block")
	addSearchFlags(cmd, &o.Search, search.DefaultTime, "all the searches")
	flags.StringVarP(&names.Path, "output", "o", "", "write the table set to `FILE.go`")
	flags.StringVar(&names.Package, "package", "", "the package `name` of generated Go")
	flags.StringVar(&names.Symbol, "name", "", "the `name` of the table set")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case names.Path != "" && !strings.HasSuffix(strings.ToLower(names.Path), ".go"):
			return usageErrorf("a table set is Go source, so %q must end in .go", names.Path)
		case o.Smallest < 1 || o.Largest < o.Smallest:
			return usageErrorf("--min-size must be from 1 byte to --max-size")
		case stated.chunks.last-stated.chunks.first >= 256:
			return usageErrorf("--chunks may span at most 256 counts")
		}
		for count := stated.chunks.first; chunks.Changed && count <= stated.chunks.last; count++ {
			o.Chunks = append(o.Chunks, count)
		}
		machine, err := profile.load()
		if err != nil {
			return err
		}
		request, err := stated.request(args[0], args[1])
		if err != nil {
			return err
		}
		p, err := request.Build()
		if err != nil {
			return err
		}
		if format, err := export.ByName("go"); err == nil && names.Path != "" {
			spec := p.Spec()
			if err := format.Accepts(&spec, names); err != nil {
				return err
			}
		}
		result, err := tune.Run(cmd.Context(), p, machine, o)
		if err != nil {
			return err
		}
		if names.Path != "" {
			if err := files.Write(names.Path, func(w io.Writer) error { return result.WriteGo(w, names) }); err != nil {
				return err
			}
		}
		rows := tunedRanges(result, machine, o.Largest)
		if *asJSON {
			return printJSON(cmd, struct {
				Unit    string       `json:"unit"`
				Winners []tunedRange `json:"winners"`
			}{machine.Unit, rows})
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "%s on %s, priced by %s: the best of %d plans.\n\n", p.Pattern.Kind, p.Net.Name, profile, result.Plans())
		printTunedRanges(out, rows, machine)
		if names.Path != "" {
			fmt.Fprintf(out, "\nWrote %s\n  Hand its set to collective.Run. Each call then picks its table by size.\n", names.Path)
		}
		return nil
	}
	return cmd
}

// A tunedRange is a winner over its sizes. Gain is how many times as fast it is,
// at the end of them, as the collective itself in the fewest chunks.
type tunedRange struct {
	From     int64   `json:"from"`
	To       int64   `json:"to"`
	Form     string  `json:"form"`
	Steps    int     `json:"steps"`
	TimeFrom float64 `json:"time_from"`
	TimeTo   float64 `json:"time_to"`
	Gain     float64 `json:"gain"`
}

func tunedRanges(result *tune.Result, machine *cost.Profile, largest int64) []tunedRange {
	rows := make([]tunedRange, len(result.Winners))
	for i, w := range result.Winners {
		to := largest
		if i+1 < len(rows) {
			to = result.Winners[i+1].From - 1
		}
		rows[i] = tunedRange{w.From, to, w.String(), w.Steps(), w.Time(machine, w.From), w.Time(machine, to), 1}
		if rows[i].TimeTo > 0 {
			rows[i].Gain = result.Plain().Time(machine, to) / rows[i].TimeTo
		}
	}
	return rows
}

func printTunedRanges(out io.Writer, rows []tunedRange, machine *cost.Profile) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "from\twinner/chunks\tsteps\ttime\tgain over untuned")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s to %s\tup to %.2fx\n",
			units.FormatBytes(row.From), row.Form, row.Steps, machine.FormatTime(row.TimeFrom), machine.FormatTime(row.TimeTo), row.Gain)
	}
	table.Flush()
}

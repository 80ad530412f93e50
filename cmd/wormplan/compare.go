package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func init() { register(newCompareCommand) }

const maxComparedChunks = 64

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare NETWORK COLLECTIVE",
		Short: "Put a plan beside the classical algorithms, in simulated cycles",
		Long: `Search for a plan, and simulate it beside each classical algorithm that suits the problem.
The plan runs in lock step. Each algorithm runs in its best form, on a plain router's routes.
Without --chunks, a broadcast, reduce, allreduce or scan is planned for several chunk counts.`,
		Example: `  wormplan compare mesh:8x8 alltoall --size 16,1KiB,64KiB
  wormplan compare torus:8x8 broadcast --ports 1 --startup 100`,
		GroupID: groupInspect,
		Args:    exactArgs("NETWORK", "COLLECTIVE"),
	}
	stated, flags := addProblemFlags(cmd), cmd.Flags()
	router := addRouterFlags(cmd)
	for _, onlyForTDM := range []string{"link-delay", "flits", "drain"} {
		flags.Lookup(onlyForTDM).Hidden = true
	}
	flags.Lookup("chunks").Usage = "cut each message of the plan into `C` messages, or the best of a range such as 1-6"
	sizes := flags.StringSlice("size", []string{"16B", "1KiB", "64KiB"}, "the `bytes` in a message, before it is cut into chunks; a list")
	var options search.Options
	addSearchFlags(cmd, &options, 2*time.Second, "each search")
	asJSON := flags.Bool("json", false, "print the comparison as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		contest := classic.Contest{Router: *router, Search: func(ctx context.Context, p *problem.Problem) (*schedule.Plan, error) {
			return search.Run(ctx, p, options)
		}}
		for _, text := range *sizes {
			size, err := units.ParseBytes(text)
			if err != nil {
				return usageErrorf("--size: %w", err)
			}
			contest.Sizes = append(contest.Sizes, size)
		}
		if len(contest.Sizes) == 0 {
			return usageErrorf("--size needs at least one size")
		}
		if stated.chunks.last-stated.chunks.first >= maxComparedChunks {
			return usageErrorf("a range of --chunks may hold at most %d counts here, since each is a search", maxComparedChunks)
		}
		for chunks := stated.chunks.first; flags.Changed("chunks") && chunks <= stated.chunks.last; chunks++ {
			contest.Chunks = append(contest.Chunks, chunks)
		}
		request, err := stated.request(args[0], args[1])
		if err != nil {
			return err
		}
		p, err := request.Build()
		if err != nil {
			return err
		}
		comparison, err := classic.Compare(cmd.Context(), p, contest)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, comparison)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s on %s, in simulated cycles (* is the fastest)\n\n", p.Pattern.Kind, p.Net.Name)
		return printComparison(cmd.OutOrStdout(), comparison)
	}
	return cmd
}

func printComparison(out io.Writer, c *classic.Comparison) error {
	entries := append([]classic.Entry{c.Plan}, c.Algorithms...)
	width := 0
	for _, entry := range entries {
		width = max(width, len(entry.Name))
	}
	table := tabwriter.NewWriter(out, 0, 0, 0, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%*s\t  steps\t", width, "")
	for _, size := range c.Sizes {
		fmt.Fprintf(table, "  %s \t", units.FormatBytes(size))
	}
	for _, entry := range entries {
		steps := "-"
		if entry.Steps > 0 {
			steps = fmt.Sprint(entry.Steps)
		}
		fmt.Fprintf(table, "\n%-*s\t%s\t", width, entry.Name, steps)
		for i, t := range entry.Times {
			mark := " "
			if t.Cycles == c.Winners[i].Cycles {
				mark = "*"
			}
			fmt.Fprintf(table, "  %d%s\t", t.Cycles, mark)
		}
	}
	fmt.Fprint(table, "\n\nA dash means that the algorithm is not a valid plan under these flags.\n")
	for _, reason := range c.Skipped {
		fmt.Fprintf(table, "Left out is %s.\n", reason)
	}
	for i, size := range c.Sizes {
		fmt.Fprintf(table, "At %s, %s.\n", units.FormatBytes(size), comparisonVerdict(c, i))
	}
	return table.Flush()
}

func comparisonVerdict(c *classic.Comparison, size int) string {
	describe := func(name string, t classic.Time) string {
		var form []string
		if name == classic.Unscheduled {
			form = append(form, "the unscheduled network")
		}
		if t.Chunks > 1 {
			form = append(form, fmt.Sprint(t.Chunks, " chunks"))
		}
		if t.FreeRunning {
			form = append(form, "free-running")
		}
		if len(form) == 0 {
			return name
		}
		return fmt.Sprintf("%s (%s)", name, strings.Join(form, ", "))
	}
	best := c.Best(size)
	ours, theirs := describe("the plan", c.Plan.Times[size]), describe(best.Name, best.Times[size])
	switch speedup := c.Speedup(size); {
	case speedup > 1:
		return fmt.Sprintf("%s wins: %.2f times as fast as %s", ours, speedup, theirs)
	case speedup < 1:
		return fmt.Sprintf("%s wins: %.2f times as fast as %s", theirs, 1/speedup, ours)
	}
	return fmt.Sprintf("%s ties with %s", ours, theirs)
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/rewrite"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/topology"
)

func init() { register(newRewriteCommand) }

func newRewriteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rewrite PROGRAM",
		Short: "Find the cheapest program of collectives that equals a given one",
		Long: `Apply the equalities between collectives to a short program, and print the cheapest equal one
with its derivation. A rule fires only if its side condition holds.

Stages, between semicolons:  broadcast  scatter  gather  allgather  alltoall
                             reduce(OP)  reduce-scatter(OP)  allreduce(OP)  scan(OP)
                             map(F), on each element    local(F), any other local work
Operators:                   +  *  min  max  and  or  xor
Declarations:                operator NAME [associative] [commutative] [distributes over OP] [cost N]
                             function NAME cost N`,
		Example: `  wormplan rewrite 'scan(+) ; reduce(+) ; broadcast'
  wormplan rewrite 'broadcast ; scan(*) ; reduce(+)' --ranks 256 --size 1MiB --machine machine.json
  wormplan rewrite 'operator matmul associative distributes over + ; scan(matmul) ; allreduce(+)'
  wormplan rewrite --rules`,
		GroupID: groupCost,
	}
	m, size := rewrite.Machine{Ranks: 64}, int64(1024)
	profile, flags := addMachineFlag(cmd, "the machine `profile` (default: "+typicalMachine+")"), cmd.Flags()
	flags.Var(number(2, topology.MaxNodes, func(n int) { m.Ranks = n }), "ranks", "the `number` of ranks (default 64)")
	flags.Var(byteSize(&size), "size", "the `bytes` that each rank starts with")
	network := flags.String("network", "", "price collectives by plans for this `network`, not by the textbook algorithms")
	var options search.Options
	addSearchFlags(cmd, &options, 2*time.Second, "all the searches of --network")
	file := flags.StringP("file", "f", "", "read the program from this `file`")
	listRules := flags.Bool("rules", false, "list the rules and their side conditions")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("ranks", "network")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *listRules || *file != "" {
			return exactArgs()(cmd, args)
		}
		return exactArgs("PROGRAM")(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *listRules && *asJSON {
			return printJSON(cmd, rewrite.Rules())
		} else if *listRules {
			printRules(cmd.OutOrStdout())
			return nil
		}
		program, err := readProgram(*file, args)
		if err != nil {
			return err
		}
		if m.Profile, err = profile.load(); err != nil {
			return err
		}
		basis := "textbook algorithms"
		if *network != "" {
			net, err := problem.Request{Network: *network, Collective: "barrier"}.Build()
			if err != nil {
				return err
			}
			if m, err = rewrite.OnNetwork(cmd.Context(), net, m.Profile, options); err != nil {
				return err
			}
			basis = "plans for " + net.Net.Name
		}
		derivation := rewrite.Cheapest(program, m, float64(size))
		if *asJSON {
			return printDerivationJSON(cmd, derivation, m.Profile)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%d ranks with %s each, by %s on %s.\n\n", m.Ranks, units.FormatBytes(size), basis, profile)
		printDerivation(cmd.OutOrStdout(), derivation, m.Profile)
		return nil
	}
	return cmd
}

func readProgram(path string, args []string) (program rewrite.Program, err error) {
	var source string
	if path == "" {
		source = args[0]
	} else if source, err = files.ReadText(path); err != nil {
		return nil, err
	}
	program, err = rewrite.Parse(source)
	if _, placed := errors.AsType[*rewrite.SyntaxError](err); placed {
		err = fmt.Errorf("%s:%w", cmp.Or(path, "program"), err)
	}
	return program, err
}

func printRules(out io.Writer) {
	for _, rule := range rewrite.Rules() {
		fmt.Fprintf(out, "%s\n    %s\n", rule.Name, rule.Law)
		if rule.Condition != "" {
			fmt.Fprintf(out, "    if %s\n", rule.Condition)
		}
	}
}

func printDerivation(out io.Writer, d rewrite.Derivation, machine *cost.Profile) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, step := range d {
		if step.Rule != nil {
			reason := step.Rule.Name
			if step.Rule.Condition != "" {
				reason += ": " + step.Rule.Condition
			}
			fmt.Fprintf(table, "\t    = { %s }\n", reason)
		}
		fmt.Fprintf(table, "%s\t  %s\n", machine.FormatTime(step.Time), step.Program)
	}
	table.Flush()
	before, best := d[0], d.Best()
	if len(d) == 1 {
		fmt.Fprintln(out, "\nNo rule makes this program cheaper at this size.")
	} else {
		fmt.Fprintf(out, "\nCheapest: %s\nCost:     %s before, %s after, %.0f%% less\n",
			best.Program, machine.FormatTime(before.Time), machine.FormatTime(best.Time), 100*(1-best.Time/before.Time))
	}
	for _, line := range best.Program.Glossary() {
		fmt.Fprintln(out, "where", line)
	}
	blocked := rewrite.Blocked(best.Program)
	for _, at := range slices.Sorted(maps.Keys(blocked)) {
		fmt.Fprintf(out, "\nThe side condition fails at %s:\n", best.Program[at:at+2])
		for _, rule := range blocked[at] {
			fmt.Fprintf(out, "  %s: %s\n", rule.Name, rule.Condition)
		}
	}
}

func printDerivationJSON(cmd *cobra.Command, d rewrite.Derivation, machine *cost.Profile) error {
	type line struct {
		Rule    *rewrite.Rule `json:"rule,omitempty"`
		Program string        `json:"program"`
		Time    float64       `json:"time"`
	}
	var lines []line
	for _, step := range d {
		lines = append(lines, line{step.Rule, step.Program.String(), step.Time})
	}
	return printJSON(cmd, struct {
		Program    string   `json:"program"`
		Unit       string   `json:"unit"`
		Before     float64  `json:"before"`
		After      float64  `json:"after"`
		Where      []string `json:"where,omitempty"`
		Derivation []line   `json:"derivation"`
	}{d.Best().Program.String(), machine.Unit, d[0].Time, d.Best().Time, d.Best().Program.Glossary(), lines})
}

package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/topology/netfile"
	"github.com/wormplan/wormplan/topology/survey"
)

func init() { register(newTopoCommand) }

type topoOptions struct {
	network       *problemFlags
	to, output    string
	nodes, asJSON bool
}

func newTopoCommand() *cobra.Command {
	var o topoOptions
	cmd := &cobra.Command{
		Use:     "topo [NETWORK]",
		GroupID: groupInspect,
		Short:   "Show a network's properties, convert it, or list the families",
		Long: `Show what was understood of a network, and its degrees, distances and bisection
width. NETWORK is a family such as mesh:8x8, a file, or - for standard input.
Without one, list the families.`,
		Example: `  wormplan topo
  wormplan topo torus:8x8 --fail-link 0:1
  wormplan topo fattree:2,3 -o fattree.dot
  nvidia-smi topo -m | wormplan topo - --nodes`,
		Args:        cobra.MaximumNArgs(1),
		RunE:        o.run,
		Annotations: endsAtOnce,
	}
	o.network = addNetworkFlags(cmd)
	addChoice(cmd, &o.to, "to", "write the network in a `format`", "dot", "edges")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write the network to a `file`: as DOT if it ends in .dot or .gv, else as edges")
	cmd.Flags().BoolVar(&o.nodes, "nodes", false, "also list each node's number, rank and name")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	for _, pair := range [][]string{{"json", "to"}, {"json", "output"}, {"nodes", "to"}, {"nodes", "output"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	return cmd
}

func (o *topoOptions) run(cmd *cobra.Command, args []string) error {
	converts := o.to != "" || o.output != ""
	switch {
	case len(args) == 0 && (converts || o.nodes):
		return usageErrorf("NETWORK is missing: %s", cmd.UseLine())
	case len(args) == 0 && o.asJSON:
		return printJSON(cmd, topology.Families())
	case len(args) == 0:
		return printFamilies(cmd.OutOrStdout())
	}
	request := o.network.values
	request.Network = args[0]
	net, err := request.BuildNetwork()
	if err != nil {
		return err
	}
	if converts {
		return o.convert(cmd, net)
	}
	report := networkReport{Name: net.Name, Properties: survey.Of(net)}
	if o.nodes {
		report.NodeList = listNodes(net)
	}
	if o.asJSON {
		return printJSON(cmd, report)
	}
	return report.print(cmd.OutOrStdout(), net)
}

func (o *topoOptions) convert(cmd *cobra.Command, net *topology.Network) error {
	write := netfile.WriteEdges
	switch ending := strings.ToLower(filepath.Ext(o.output)); {
	case o.to == "dot" || o.to == "" && (ending == ".dot" || ending == ".gv"):
		write = netfile.WriteDOT
	case o.to == "" && ending == ".csv":
		// A spreadsheet would also take a name that starts with = for a formula.
		return usageErrorf("an edge list is separated by spaces, so it is not CSV: end the name in .txt or .dot")
	}
	if len(net.Limits) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: the format cannot hold shared limits, so the copy overstates the network\n", net.Name)
	}
	return writeOutput(cmd, o.output, func(w io.Writer) error { return write(w, net) })
}

func printFamilies(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FAMILY\tEXAMPLE\tWHAT IT IS")
	for _, family := range topology.Families() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", family.Form, family.Example, family.About)
	}
	fmt.Fprintf(table, "\nA network can also be a file: %s.\n", strings.Join(netfile.Formats(), ", "))
	return table.Flush()
}

type networkReport struct {
	Name string `json:"name"`
	survey.Properties
	NodeList []listedNode `json:"node_list,omitempty"`
}

// A listedNode stands at the index that is its number.
type listedNode struct {
	Name string `json:"name"`
	Role string `json:"role"` // "rank 3", "switch" or "failed"
}

func listNodes(net *topology.Network) []listedNode {
	nodes := make([]listedNode, net.Nodes)
	for node := range nodes {
		nodes[node] = listedNode{net.NodeName(node), "switch"}
	}
	for rank, node := range net.Terminals() {
		nodes[node].Role = fmt.Sprint("rank ", rank)
	}
	for _, node := range net.Failed {
		nodes[node].Role = "failed"
	}
	return nodes
}

func (r networkReport) print(w io.Writer, net *topology.Network) error {
	degree, diameter, mean := fmt.Sprint(r.MinDegree), fmt.Sprint(r.Diameter), fmt.Sprintf("%.3f", r.MeanDistance)
	bisection := fmt.Sprint(r.Bisection, " (exact)")
	if r.MaxDegree > r.MinDegree {
		degree += fmt.Sprint(" to ", r.MaxDegree)
	}
	if !r.DistancesExact {
		diameter, mean = "at least "+diameter, fmt.Sprintf("about %.1f (from a sample)", r.MeanDistance)
	}
	if !r.BisectionExact {
		bisection = fmt.Sprintf("at most %d (not exact: at least %d)", r.Bisection, r.BisectionLower)
	}
	fmt.Fprintf(w, "%s: %s\n", r.Name, r.Census)
	line := func(name string, value any) { fmt.Fprintf(w, "  %-16s %v\n", name, value) }
	line("nodes", r.Nodes)
	line("channels", r.Channels)
	line("degree", degree)
	line("diameter", diameter)
	line("mean distance", mean)
	line("bisection width", bisection)
	if r.Components > 1 {
		line("split into", net.DescribeComponents(net.Components()))
	}
	if !r.Connected {
		fmt.Fprintln(w, "Some ranks cannot reach others. The distances are of those that can.")
	}
	if len(r.NodeList) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nNUMBER\tROLE\tNAME")
	for number, node := range r.NodeList {
		fmt.Fprintf(table, "%d\t%s\t%q\n", number, node.Role, node.Name)
	}
	return table.Flush()
}

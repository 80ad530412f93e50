package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/topology/netfile"
	"github.com/wormplan/wormplan/wormhole"
)

// problemFlags holds the flags that state a problem.
type problemFlags struct {
	values problem.Request
	chunks chunkRange
}

// addNetworkFlags adds the flags that read and change a network, which is the
// command's first argument.
func addNetworkFlags(cmd *cobra.Command) *problemFlags {
	f := &problemFlags{chunks: chunkRange{1, 1}}
	r, flags := &f.values, cmd.Flags()
	told := map[string]bool{} // one request may be built several times
	r.Note = func(note string) {
		if !told[note] {
			told[note] = true
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
	}
	addChoice(cmd, &r.Format, "format", "the network file's `format`, if its content does not tell", netfile.Formats()...)
	flags.BoolVar(&r.Directed, "directed", false, "each line of an edge list is one channel, not a link")
	addChoice(cmd, &r.Weights, "weights", "the `meaning` of an edge list's third column", netfile.WeightMeanings...)
	addChoice(cmd, &r.NVLink, "nvlink", "the `reading` of a uniform nvidia-smi matrix", netfile.NVLinkReadings...)
	flags.StringArrayVar(&r.Drop, "drop", nil, "leave out these `nodes`, such as a management switch")
	flags.StringArrayVar(&r.Switches, "switches", nil, "`nodes` that only route, such as 0-3,8 or 'spine*'")
	flags.Var(number(1, topology.MaxNodes, func(n int) { r.Concentration = n }), "concentration", "turn each rank's node into a router with `C` ranks")
	flags.Var(number(1, topology.MaxCapacity, func(n int) { r.LinkCapacity = n }), "link-capacity", "multiply every capacity by `C`")
	addFaultFlags(cmd, r)
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeNetwork(typed)
	}
	return f
}

// addFaultFlags adds --fail-link and --fail-node, which [problem.Request.Break] applies.
func addFaultFlags(cmd *cobra.Command, r *problem.Request) {
	cmd.Flags().StringArrayVar(&r.FailLinks, "fail-link", nil, "remove one link between the nodes `A:B` (repeatable)")
	cmd.Flags().StringArrayVar(&r.FailNodes, "fail-node", nil, "remove a `node` (repeatable)")
}

// addProblemFlags adds every flag that states a problem, to a command whose
// arguments are NETWORK and COLLECTIVE.
func addProblemFlags(cmd *cobra.Command) *problemFlags {
	f := addNetworkFlags(cmd)
	f.addPatternFlags(cmd)
	f.addModelFlags(cmd)
	network := cmd.ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return texts(schedule.Kinds), cobra.ShellCompDirectiveNoFileComp
		}
		return network(cmd, args, typed)
	}
	return f
}

func (f *problemFlags) addPatternFlags(cmd *cobra.Command) {
	r, flags := &f.values, cmd.Flags()
	flags.StringArrayVar(&r.Ranks, "ranks", nil, "the `nodes` that take part, in rank order (default: all but switches)")
	flags.StringVar(&r.Root, "root", "", "the root's `node` (default: that of rank 0)")
	flags.StringArrayVar(&r.Senders, "senders", nil, "only these `nodes` send")
	flags.StringArrayVar(&r.Receivers, "receivers", nil, "only these `nodes` receive")
	flags.Var(&f.chunks, "chunks", "cut each message into `C` messages; search also takes a range such as 1-6")
	flags.StringVar(&r.Traffic, "traffic", "", "a `file` of src,dst,count in ranks, or a task graph")
	flags.Float64Var(&r.Quantum, "quantum", 0, "the `bandwidth` that one message carries, if --traffic lists bandwidths")
	flags.StringVar(&r.Permutation, "permutation", "", "traffic by `name`: "+strings.Join(pattern.Permutations, ", "))
	var names []string
	for _, form := range pattern.Permutations {
		names = append(names, strings.FieldsFunc(form, func(c rune) bool { return c == '[' || c == ':' })[0])
	}
	completeFlag(cmd, "permutation", names...)
}

func (f *problemFlags) addModelFlags(cmd *cobra.Command) {
	r, flags := &f.values, cmd.Flags()
	r.Switching, r.Routing = schedule.Wormhole, schedule.AnyRoute
	addChoice(cmd, &r.Switching, "switching", "the switching `mode`", schedule.Wormhole, schedule.StoreForward, schedule.TDM)
	addChoice(cmd, &r.Routing, "routing", "the `paths` that transfers may take", schedule.AnyRoute, schedule.Minimal, schedule.DimensionOrder)
	flags.Var(choice("full", []string{"full", "half"}, func(mode string) { r.HalfDuplex = mode == "half" }),
		"duplex", "the links' `mode`: full, or half if the two directions share the capacity")
	completeFlag(cmd, "duplex", "full", "half")
	flags.Var(portCount(&r.Ports), "ports", "a rank starts and ends at most `K` transfers a step (default all; 1 under tdm)")
	completeFlag(cmd, "ports", "all", "1", "2")
	flags.StringVar(&r.Routes, "routes", "", "a `file` of the fabric's own routes, a path of nodes a line")
	flags.Var(number(1, topology.MaxNodes, func(n int) { r.MaxHops = n }), "max-hops", "no route is longer than `N` hops")
	flags.Var(number(0, wormhole.MaxDelay, func(n int) { r.RouterDelay = &n }), "router-delay", "tdm: the `slots` that a router takes (default 1)")
	flags.Var(number(0, wormhole.MaxDelay, func(n int) { r.LinkDelay = &n }), "link-delay", "tdm: the `slots` that a link takes (default 0)")
	flags.Var(number(1, wormhole.MaxDelay, func(n int) { r.Flits = &n }), "flits", "tdm: a packet's length in `slots` (default 1)")
	flags.BoolVar(&r.Drain, "drain", false, "tdm: every packet leaves the network within its period")
}

// request returns the request that the flags state, with the first of a range of chunks.
func (f *problemFlags) request(network, collective string) (problem.Request, error) {
	r := f.values
	r.Network, r.Collective, r.Chunks = network, collective, f.chunks.first
	if r.Switching != schedule.TDM && (r.RouterDelay != nil || r.LinkDelay != nil || r.Flits != nil || r.Drain) {
		return r, usageErrorf("--router-delay, --link-delay, --flits and --drain need --switching tdm")
	}
	if !(r.Quantum >= 0) {
		return r, usageErrorf("--quantum must be a bandwidth above 0")
	}
	if r.Traffic != "" && r.Permutation != "" {
		return r, usageErrorf("give either --traffic or --permutation, not both")
	}
	return r, nil
}

// build returns the one problem that the flags state.
func (f *problemFlags) build(network, collective string) (*problem.Problem, error) {
	if f.chunks.first != f.chunks.last {
		return nil, usageErrorf("--chunks takes one number here, not the range %s", &f.chunks)
	}
	r, err := f.request(network, collective)
	if err != nil {
		return nil, err
	}
	return r.Build()
}

// completeNetwork offers the families that match, and otherwise leaves the shell to offer files.
func completeNetwork(typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	for _, family := range topology.Families() {
		if name := strings.SplitAfter(family.Form, ":")[0]; strings.HasPrefix(name, typed) {
			offers = append(offers, cobra.CompletionWithDesc(name, family.About))
		}
	}
	if len(offers) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return offers, cobra.ShellCompDirectiveNoSpace
}

package netfile

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// lines returns a network's links, or all its channels if any lacks an equal partner.
func lines(net *topology.Network) (channels []schedule.Channel, directed bool) {
	if net.Census().OneWay > 0 {
		return net.Channels, true
	}
	for _, c := range net.Channels {
		if c.From < c.To {
			channels = append(channels, c)
		}
	}
	return channels, false
}

// WriteDOT writes a network for Graphviz. Reading it back gives the same nodes,
// switches and channels; shared limits are lost, and failed nodes are left out.
func WriteDOT(w io.Writer, net *topology.Network) error {
	escape := strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace
	quote := func(name string) string { return `"` + escape(name) + `"` }
	channels, directed := lines(net)
	kind, arrow := "graph", "--"
	if directed {
		kind, arrow = "digraph", "->"
	}
	const failed = "failed"
	looks := make([]string, net.Nodes)
	for _, node := range net.Switches {
		looks[node] = " [switch=true, shape=box]"
	}
	for _, node := range net.Failed {
		looks[node] = failed
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s %s {\n", kind, quote(net.Name))
	for node, look := range looks {
		if look != failed {
			fmt.Fprintf(out, "  %s%s;\n", quote(net.NodeName(node)), look)
		}
	}
	for _, c := range channels {
		fmt.Fprintf(out, "  %s %s %s", quote(net.NodeName(c.From)), arrow, quote(net.NodeName(c.To)))
		if c.Capacity > 1 {
			fmt.Fprintf(out, " [capacity=%d, label=%[1]d]", c.Capacity)
		}
		fmt.Fprintln(out, ";")
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

var plainName = regexp.MustCompile(`^\w[\w.:/-]*$`)

// WriteEdges writes a network as an edge list. A comment gives the flags that
// read it back. Nodes without channels, and shared limits, are lost.
func WriteEdges(w io.Writer, net *topology.Network) error {
	channels, directed := lines(net)
	out := bufio.NewWriter(w)
	if directed {
		fmt.Fprintln(out, "# one-way channels: read with --directed")
	}
	if len(net.Switches) > 0 {
		fmt.Fprintf(out, "# read with --switches %s\n", switchList(net))
	}
	names := make([]string, net.Nodes)
	for node := range names {
		if names[node] = net.NodeName(node); !plainName.MatchString(names[node]) {
			names[node] = `"` + strings.ReplaceAll(names[node], `"`, `""`) + `"`
		}
	}
	fmt.Fprintln(out, "source target capacity")
	for _, c := range channels {
		fmt.Fprintln(out, names[c.From], names[c.To], c.Capacity)
	}
	return out.Flush()
}

func switchList(net *topology.Network) string {
	first, last := net.Switches[0], net.Switches[len(net.Switches)-1]
	if len(net.Names) == 0 && first < last && last-first+1 == len(net.Switches) {
		return fmt.Sprintf("%d-%d", first, last)
	}
	names := make([]string, len(net.Switches))
	for i, node := range net.Switches {
		names[i] = net.NodeName(node)
	}
	return fmt.Sprintf("%q", strings.Join(names, ","))
}

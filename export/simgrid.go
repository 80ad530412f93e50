package export

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

const (
	// maxSimGridRanks keeps a platform, which lists a route for every pair, to a size that SimGrid loads.
	maxSimGridRanks = 512
	// A link of capacity 1 carries 1 GB/s, after this latency.
	simGridLatency = "100ns"
)

func init() {
	register(Format{
		Name:    "simgrid",
		Endings: []string{".simgrid.xml"},
		Summary: "a SimGrid platform with the plan's routes, for smpirun",
		usage:   simGridUsage,
		accepts: func(spec *schedule.Spec, _ Options) error {
			if ranks := len(spec.Collective.Ranks); ranks > maxSimGridRanks {
				return fmt.Errorf("a platform lists a route for each pair of ranks, so the limit is %d ranks, not %d", maxSimGridRanks, ranks)
			}
			return nil
		},
		write: writeSimGrid,
	})
}

func simGridUsage(c *Checked, o Options) string {
	usage := fmt.Sprintf("Build an MPI program, such as the one from --to mpi, with smpicc, and run: smpirun -np %d -platform %s ./program\n",
		len(c.plan.Collective.Ranks), o.fileName("platform.simgrid.xml"))
	if _, moved := routeForEachPair(c.plan.Steps); moved > 0 {
		return usage + fmt.Sprintf("SimGrid has one route for each pair of ranks, so %d of the transfers leave their planned route and may contend. "+
			"To avoid that, plan with --routes, one for each pair.", moved)
	}
	return usage + "Every transfer follows its planned route, so no two transfers of a step contend."
}

// routeForEachPair picks the first route that the plan takes between each two
// nodes, and counts the transfers that take another.
func routeForEachPair(steps []schedule.Step) (routes map[[2]int][]int32, moved int) {
	routes = map[[2]int][]int32{}
	for _, step := range steps {
		for _, t := range step {
			pair := [2]int{t.From(), t.To()}
			if route, ok := routes[pair]; !ok {
				routes[pair] = t.Path
			} else if !slices.Equal(route, t.Path) {
				moved++
			}
		}
	}
	return routes, moved
}

// writeSimGrid makes each of the machine's resources a SimGrid link. Ids are
// numbers only, so nodes' names need no escaping.
func writeSimGrid(w *bufio.Writer, c *Checked, _ Options) error {
	m := c.problem.Machine
	// Cross-traffic stands for TCP's acknowledgements, and computation would bring in the speed of the real host.
	w.WriteString(`<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<config>
  <prop id="network/crosstraffic" value="0"/>
  <prop id="smpi/simulate-computation" value="no"/>
</config>
<zone id="network" routing="Full">
`)
	// Without a host file, smpirun deals out the hosts in order of name.
	host := func(rank int) string { return fmt.Sprintf("rank%03d", rank) }
	for rank := range m.Ranks {
		fmt.Fprintf(w, "  <host id=%q speed=\"1Gf\"/>\n", host(rank))
	}
	ids := make([]string, m.Resources())
	for resource := range ids {
		latency := "0s"
		if ids[resource] = simGridLink(m, resource); resource < len(m.Net.Channels) {
			latency = simGridLatency
		}
		fmt.Fprintf(w, "  <link id=%q bandwidth=\"%dGBps\" latency=%q sharing_policy=\"SHARED\"/>\n", ids[resource], m.Capacity(resource), latency)
	}
	planned, _ := routeForEachPair(c.plan.Steps)
	plain := classic.NewRouter(m)
	var routes bytes.Buffer // they must follow all the links
	for src, from := range m.Ranks {
		for dst, to := range m.Ranks {
			path, ok := planned[[2]int{from, to}]
			if !ok && from != to {
				path = plain.Between(from, to)
			}
			if path == nil {
				continue
			}
			fmt.Fprintf(&routes, `  <route src=%q dst=%q symmetrical="NO">`, host(src), host(dst))
			wide := true
			for _, resource := range resourcesOnPath(m, path) {
				routes.WriteString(`<link_ctn id="` + ids[resource] + `"/>`)
				wide = wide && m.Capacity(resource) > 1
			}
			// A fat pipe holds each transfer to the speed of one of several parallel links.
			// Routes cannot share one, since SimGrid would then slow the longer ones down.
			if wide {
				fmt.Fprintf(w, "  <link id=\"lane%d-%d\" bandwidth=\"1GBps\" latency=\"0s\" sharing_policy=\"FATPIPE\"/>\n", src, dst)
				fmt.Fprintf(&routes, `<link_ctn id="lane%d-%d"/>`, src, dst)
			}
			routes.WriteString("</route>\n")
		}
	}
	w.Write(routes.Bytes())
	w.WriteString("</zone>\n</platform>\n")
	return nil
}

func simGridLink(m *wormhole.Machine, resource int) string {
	channels, port := m.Net.Channels, resource-m.OutPort(0)
	switch {
	case resource < len(channels):
		return fmt.Sprintf("%d-%d", channels[resource].From, channels[resource].To)
	case port < 0:
		return fmt.Sprint("limit", resource-len(channels))
	}
	return fmt.Sprint([...]string{"send", "receive"}[port%2], port/2)
}

func resourcesOnPath(m *wormhole.Machine, path []int32) []int {
	var resources []int
	for hop := 1; hop < len(path); hop++ {
		channel, _ := m.Net.Find(int(path[hop-1]), int(path[hop]))
		resources = append(resources, channel)
		for _, limit := range m.LimitsOf(channel) {
			resources = append(resources, int(limit))
		}
	}
	if m.Ports > 0 {
		resources = append(resources, m.OutPort(m.RankOf(int(path[0]))), m.InPort(m.RankOf(int(path[len(path)-1]))))
	}
	return resources
}

package export

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

const (
	// argoMaxHops is what Argo's 16-bit route holds: two bits for each hop, and for the way out.
	argoMaxHops = 7
	// poseidonMaxSlots limits tiles times slots. Each takes some 250 bytes of XML.
	poseidonMaxSlots = 1 << 22
)

func init() {
	register(Format{
		Name:    "poseidon",
		Endings: []string{".poseidon.xml"},
		Summary: "Poseidon's schedule XML, for a TDM mesh or torus",
		usage:   poseidonUsage,
		accepts: func(spec *schedule.Spec, _ Options) error {
			if err := requireTDM(spec); err != nil {
				return err
			}
			if spec.Model.Ports != 1 {
				return errors.New("a tile has one local port, so the plan needs --ports 1")
			}
			_, err := newPoseidonPlatform(&spec.Network)
			return err
		},
		write: writePoseidon,
	})
}

func poseidonUsage(c *Checked, o Options) string {
	usage := fmt.Sprintf("Give %s to whatever reads the output of 'poseidon -s', such as its converter.\n", o.fileName("the file")) +
		"The tables fix each packet's route and slot, so a network that follows them has no contention."
	hops := 0
	for _, step := range c.plan.Steps {
		for _, t := range step {
			hops = max(hops, t.Hops())
		}
	}
	if hops > argoMaxHops {
		usage += fmt.Sprintf("\nA route has %d hops, and Argo's header holds %d: for Argo, plan with --max-hops %[2]d.", hops, argoMaxHops)
	}
	if !c.plan.Model.Timing.Drain {
		usage += "\nPackets may run on into the next period, unlike Poseidon's own: plan with --drain to match."
	}
	return usage
}

// Poseidon's ports, in its order. Each of the first four is opposite the port
// whose number differs in the last bit.
const (
	poseidonPorts = "NSEWL"
	poseidonLocal = 4
)

// A poseidonPlatform places the nodes on a grid.
type poseidonPlatform struct {
	size [2]int
	at   [][2]int // each node's x and y
}

var poseidonTileName = regexp.MustCompile(`^\(?(\d{1,4}), ?(\d{1,4})\)?$`)

func newPoseidonPlatform(net *schedule.Network) (*poseidonPlatform, error) {
	p := &poseidonPlatform{at: make([][2]int, net.Nodes)}
	width := 0
	if grid := net.Grid; grid != nil && len(grid.Sides) <= 2 {
		if sides := append(slices.Clone(grid.Sides), 1); sides[0]*sides[1] == net.Nodes {
			width = sides[0]
		}
	}
	taken := map[[2]int]bool{}
	for node := range p.at {
		at, name := &p.at[node], poseidonTileName.FindStringSubmatch(net.NodeName(node))
		if width > 0 {
			*at = [2]int{node % width, node / width}
		} else if name != nil {
			at[0], _ = strconv.Atoi(name[1])
			at[1], _ = strconv.Atoi(name[2])
		}
		if width == 0 && name == nil || taken[*at] {
			return nil, errors.New("its tiles lie on a flat grid: it needs a two-dimensional mesh or torus with no concentration, or nodes named (x,y)")
		}
		taken[*at] = true
		p.size = [2]int{max(p.size[0], at[0]+1), max(p.size[1], at[1]+1)}
	}
	return p, nil
}

func (p *poseidonPlatform) name(node int) string {
	return fmt.Sprintf("(%d,%d)", p.at[node][0], p.at[node][1])
}

// ports lists the ports by which a channel may leave. Across a side of two
// there may be a direct link and one that wraps round.
func (p *poseidonPlatform) ports(channel schedule.Channel) []int {
	from, to := p.at[channel.From], p.at[channel.To]
	var ports []int
	for axis, forward := range [2]int{2, 1} { // east and south
		side, distance := p.size[axis], to[axis]-from[axis]
		if from[1-axis] != to[1-axis] {
			continue
		}
		for i, leadsThere := range [...]bool{distance == 1, distance == -1, distance == 1-side, distance == side-1} {
			if leadsThere {
				ports = append(ports, forward^(i&1))
			}
		}
	}
	return ports[:min(len(ports), channel.Capacity)]
}

// A poseidonSlot is one tile's row of the table.
type poseidonSlot struct {
	tx, rx *poseidonPacket
	inputs [len(poseidonPorts)]byte // by output; zero is idle
}

type poseidonPacket struct {
	*schedule.Transfer
	route []byte
}

// tables routes every packet. A router's row is the slot when a flit enters it.
func (p *poseidonPlatform) tables(c *Checked) ([][]poseidonSlot, error) {
	net, timing, period := c.problem.Net, c.plan.Model.Timing, len(c.plan.Steps)
	if net.Nodes*period > poseidonMaxSlots {
		return nil, fmt.Errorf("tiles times slots is %d, and the limit is %d", net.Nodes*period, poseidonMaxSlots)
	}
	tables := make([][]poseidonSlot, net.Nodes)
	for node := range tables {
		tables[node] = make([]poseidonSlot, period)
	}
	for start, step := range c.plan.Steps {
		for i := range step {
			packet, input := &poseidonPacket{Transfer: &step[i]}, poseidonLocal
			for hop, node := range packet.Path {
				row := func(flit int) *poseidonSlot { return &tables[node][(start+hop*timing.HopDelay()+flit)%period] }
				outputs := []int{poseidonLocal}
				if hop < packet.Hops() {
					channel, _ := net.Find(int(node), int(packet.Path[hop+1]))
					outputs = p.ports(net.Channels[channel])
				}
				for flit := range timing.Flits {
					outputs = slices.DeleteFunc(outputs, func(output int) bool { return row(flit).inputs[output] != 0 })
				}
				if len(outputs) == 0 {
					return nil, fmt.Errorf("a tile has one link to each of its four neighbours, and none is left from %s to %s for the packet of slot %d",
						p.name(int(node)), p.name(int(packet.Path[hop+1])), start)
				}
				for flit := range timing.Flits {
					row(flit).inputs[outputs[0]] = poseidonPorts[input]
				}
				packet.route, input = append(packet.route, poseidonPorts[outputs[0]]), outputs[0]^1
			}
			for flit := range timing.Flits {
				tables[packet.From()][(start+flit)%period].tx = packet
				tables[packet.To()][(start+timing.Arrival(packet.Hops())+flit)%period].rx = packet
			}
		}
	}
	return tables, nil
}

func writePoseidon(w *bufio.Writer, c *Checked, _ Options) error {
	platform, err := newPoseidonPlatform(&c.plan.Network)
	if err != nil {
		return err
	}
	tables, err := platform.tables(c)
	if err != nil {
		return err
	}
	// Poseidon calls a flow a channel, and gives each a number.
	timing, ranks := c.plan.Model.Timing, c.plan.Collective.Ranks
	flows := wormhole.Guarantees(timing, c.plan.Steps)
	leaving := make([][]int, len(tables))
	for id, flow := range flows {
		leaving[ranks[flow.Origin]] = append(leaving[ranks[flow.Origin]], id)
	}
	fmt.Fprintf(w, "<?xml version=\"1.0\"?>\n<schedule length=\"%d\" width=\"%d\" height=\"%d\">\n", len(c.plan.Steps), platform.size[0], platform.size[1])
	for node, table := range tables {
		fmt.Fprintf(w, "\t<tile id=\"%s\">\n", platform.name(node))
		for slot, row := range table {
			fmt.Fprintf(w, "\t\t<timeslot value=\"%d\">\n", slot)
			from := node // an idle interface names its own tile
			if row.rx != nil {
				from = row.rx.From()
			}
			if tx := row.tx; tx != nil {
				i, _ := slices.BinarySearchFunc(leaving[node], int(tx.Target), func(id, target int) int { return flows[id].Target - target })
				fmt.Fprintf(w, "\t\t\t<na rx=\"%s\" tx=\"%s\" route=\"%s\" chan-id=\"%d\" config-ch=\"false\" pkt-id=\"%d\" />\n",
					platform.name(from), platform.name(tx.To()), tx.route, leaving[node][i], tx.Chunk)
			} else {
				fmt.Fprintf(w, "\t\t\t<na rx=\"%s\" tx=\"%s\" />\n", platform.name(from), platform.name(node))
			}
			w.WriteString("\t\t\t<router>\n")
			for output, input := range row.inputs {
				fmt.Fprintf(w, "\t\t\t\t<output id=\"%c\" input=\"%c\" />\n", poseidonPorts[output], cmp.Or(input, 'D'))
			}
			w.WriteString("\t\t\t</router>\n\t\t</timeslot>\n")
		}
		w.WriteString("\t\t<latency>\n")
		for _, id := range leaving[node] {
			flow := flows[id]
			fmt.Fprintf(w, "\t\t\t<destination id=\"%s\" slotwaittime=\"%d\" channellatency=\"%d\" chan-id=\"%d\" chan-bw=\"%d\" config-ch=\"false\" pkt-len=\"%d\" rate=\"%v\" />\n",
				platform.name(ranks[flow.Target]), flow.Wait+1, timing.Arrival(flow.Hops), id, flow.Packets, timing.Flits, flow.Bandwidth)
		}
		w.WriteString("\t\t</latency>\n\t</tile>\n")
	}
	w.WriteString("</schedule>\n")
	return nil
}

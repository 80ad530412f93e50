package topology

// Each method here returns a changed copy of a network.

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// WithSwitches marks nodes as switches.
func (n *Network) WithSwitches(nodes ...int) (*Network, error) {
	d := n.Network
	d.Switches = union(d.Switches, nodes)
	return New(d)
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Widened multiplies the capacity of every channel and shared limit.
func (n *Network) Widened(factor int) (*Network, error) {
	if factor < 1 || factor > MaxCapacity {
		return nil, fmt.Errorf("the link capacity must be from 1 to %d, not %d", MaxCapacity, factor)
	}
	d := n.Network
	d.Channels, d.Limits = slices.Clone(d.Channels), slices.Clone(d.Limits)
	for i := range d.Channels {
		d.Channels[i].Capacity *= factor
	}
	for i := range d.Limits {
		d.Limits[i].Capacity *= factor
	}
	return New(d)
}

// Concentrated turns each terminal into a switch with count new terminals, each
// on a link as wide as all the switch's own together. The old nodes keep their
// numbers, and the new ones follow in the order of their switches.
func (n *Network) Concentrated(count int) (*Network, error) {
	if count < 1 || count > MaxNodes {
		return nil, fmt.Errorf("the concentration must be from 1 to %d, not %d", MaxNodes, count)
	}
	routers := n.Terminals()
	added := product(len(routers), count)
	if err := CheckSize(n.Nodes+added, len(n.Channels)+2*added); err != nil {
		return nil, err
	}
	w := wiring{n.Network}
	w.Channels, w.Names, w.Switches = slices.Clone(w.Channels), slices.Clone(w.Names), union(w.Switches, routers)
	for _, router := range routers {
		width := max(1, n.Width(n.out[router]), n.Width(n.in[router]))
		for i := range count {
			w.channel(router, w.Nodes, width)
			w.channel(w.Nodes, router, width)
			w.Nodes++
			if len(w.Names) > 0 {
				w.Names = append(w.Names, fmt.Sprintf("%s/%d", w.Names[router], i))
			}
		}
	}
	return New(w.Network)
}

// Width returns the capacity of arcs together.
func (n *Network) Width(arcs []Arc) int {
	total := 0
	for _, arc := range arcs {
		total += n.Channels[arc.Channel].Capacity
	}
	return total
}

// WithFaults removes links and nodes. A link is one unit of capacity in each
// direction that has any. Failed nodes keep their numbers.
func (n *Network) WithFaults(links [][2]int, nodes []int) (*Network, error) {
	d := n.Network
	d.Channels, d.Failed = slices.Clone(d.Channels), union(d.Failed, nodes)
	for _, link := range links {
		if !n.Has(link[0]) || !n.Has(link[1]) {
			return nil, fmt.Errorf("%s has no nodes %d and %d", n.Name, link[0], link[1])
		}
		found := false
		for side := range link {
			if c, ok := n.Find(link[side], link[1-side]); ok && d.Channels[c].Capacity > 0 {
				d.Channels[c].Capacity--
				found = true
			}
		}
		if !found {
			return nil, fmt.Errorf("%s has no working link between %q and %q", n.Name, n.NodeName(link[0]), n.NodeName(link[1]))
		}
	}
	return n.renumbered(d, func(node int) int {
		if _, failed := slices.BinarySearch(d.Failed, node); failed {
			return -1
		}
		return node
	})
}

// Without removes nodes as if they had never been there. The others keep their
// names, but their numbers close up.
func (n *Network) Without(nodes ...int) (*Network, error) {
	number := make([]int, n.Nodes)
	for _, node := range nodes {
		if !n.Has(node) {
			return nil, fmt.Errorf("%s has no node %d", n.Name, node)
		}
		number[node] = -1
	}
	d := schedule.Network{Name: n.Name, Channels: n.Channels}
	for node := range number {
		if number[node] == 0 {
			number[node], d.Names = d.Nodes, append(d.Names, n.NodeName(node))
			d.Nodes++
		}
	}
	kept := func(old []int) (nodes []int) {
		for _, node := range old {
			if number[node] >= 0 {
				nodes = append(nodes, number[node])
			}
		}
		return nodes
	}
	d.Switches, d.Failed = kept(n.Switches), kept(n.Failed)
	return n.renumbered(d, func(node int) int { return number[node] })
}

// renumbered builds d, whose channels match n's one to one, with new numbers
// for their ends. It leaves out channels with no capacity or a negative end.
func (n *Network) renumbered(d schedule.Network, number func(node int) int) (*Network, error) {
	old := d.Channels
	moved := func(channel int) (schedule.Channel, bool) {
		c := old[channel]
		c.From, c.To = number(c.From), number(c.To)
		return c, c.Capacity > 0 && min(c.From, c.To) >= 0
	}
	d.Channels, d.Limits = make([]schedule.Channel, 0, len(old)), nil
	for channel := range old {
		if c, ok := moved(channel); ok {
			d.Channels = append(d.Channels, c)
		}
	}
	for _, limit := range n.Limits {
		kept := schedule.Limit{Name: limit.Name, Capacity: limit.Capacity}
		for _, ends := range limit.Channels {
			channel, _ := n.Find(ends[0], ends[1])
			if c, ok := moved(channel); ok {
				kept.Channels = append(kept.Channels, [2]int{c.From, c.To})
			}
		}
		if len(kept.Channels) > 0 {
			d.Limits = append(d.Limits, kept)
		}
	}
	return New(d)
}

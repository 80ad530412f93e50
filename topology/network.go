// Package topology holds immutable networks: their families, routes and symmetry.
package topology

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// Limits on the size of a network.
const (
	MaxNodes    = 1 << 18
	MaxChannels = 1 << 22
	MaxCapacity = 1 << 14
)

// A Network is a validated description with indexes for walking it. Nothing
// in it may be changed. A channel's number is its index in Channels, which is
// sorted by From and then To.
type Network struct {
	schedule.Network
	out, in [][]Arc
}

// An Arc is a channel seen from one of its ends.
type Arc struct {
	Node    int32 // the other end
	Channel int32
}

// New validates and indexes a description, which it does not change.
func New(description schedule.Network) (*Network, error) {
	n := &Network{Network: description}
	if err := CheckSize(n.Nodes, len(n.Channels)); err != nil {
		return nil, err
	}
	if err := n.checkNodes(); err != nil {
		return nil, err
	}
	n.Channels = slices.Clone(n.Channels)
	slices.SortFunc(n.Channels, byEnds)
	if err := n.checkChannels(); err != nil {
		return nil, err
	}
	n.out = n.index(func(c schedule.Channel) (int, int) { return c.From, c.To })
	n.in = n.index(func(c schedule.Channel) (int, int) { return c.To, c.From })
	if err := cmp.Or(n.checkFailed(), n.checkLimits(), n.checkGrid()); err != nil {
		return nil, err
	}
	return n, nil
}

// CheckSize refuses a network beyond the limits. Call it before building one.
func CheckSize(nodes, channels int) error {
	switch {
	case nodes < 1:
		return fmt.Errorf("the network has no nodes")
	case nodes > MaxNodes:
		return fmt.Errorf("the network is too large: the limit is %d nodes", MaxNodes)
	case channels > MaxChannels:
		return fmt.Errorf("the network is too large: the limit is %d channels", MaxChannels)
	}
	return nil
}

func byEnds(a, b schedule.Channel) int { return cmp.Or(a.From-b.From, a.To-b.To) }

// Has reports whether node is the number of a node.
func (n *Network) Has(node int) bool { return 0 <= node && node < n.Nodes }

func (n *Network) checkNodes() error {
	if len(n.Names) != 0 && len(n.Names) != n.Nodes {
		return fmt.Errorf("the network has %d nodes but %d names", n.Nodes, len(n.Names))
	}
	for _, node := range slices.Concat(n.Switches, n.Failed) {
		if !n.Has(node) {
			return fmt.Errorf("the network has no node %d", node)
		}
	}
	return nil
}

func (n *Network) checkChannels() error {
	for i, c := range n.Channels {
		switch {
		case !n.Has(c.From) || !n.Has(c.To) || c.From == c.To:
			return fmt.Errorf("channel %d->%d does not join two nodes of the network", c.From, c.To)
		case c.Capacity < 1 || c.Capacity > MaxCapacity:
			return fmt.Errorf("channel %s has capacity %d: it must be from 1 to %d", n.ChannelName(i), c.Capacity, MaxCapacity)
		case i > 0 && byEnds(n.Channels[i-1], c) == 0:
			return fmt.Errorf("channel %s is listed twice", n.ChannelName(i))
		}
	}
	return nil
}

func (n *Network) checkFailed() error {
	for _, node := range n.Failed {
		if len(n.out[node])+len(n.in[node]) > 0 {
			return fmt.Errorf("node %q has failed, so it cannot have channels", n.NodeName(node))
		}
	}
	return nil
}

func (n *Network) checkLimits() error {
	for _, limit := range n.Limits {
		if limit.Capacity < 1 || limit.Capacity > MaxCapacity {
			return fmt.Errorf("shared limit %q has capacity %d: it must be from 1 to %d", limit.Name, limit.Capacity, MaxCapacity)
		}
		listed := map[[2]int]bool{}
		for _, ends := range limit.Channels {
			if _, ok := n.Find(ends[0], ends[1]); !ok || listed[ends] {
				return fmt.Errorf("shared limit %q names channel %d->%d, which is absent or repeated", limit.Name, ends[0], ends[1])
			}
			listed[ends] = true
		}
	}
	return nil
}

func (n *Network) index(ends func(schedule.Channel) (here, there int)) [][]Arc {
	degree := make([]int, n.Nodes)
	for _, c := range n.Channels {
		here, _ := ends(c)
		degree[here]++
	}
	arcs, lists := make([]Arc, len(n.Channels)), make([][]Arc, n.Nodes)
	for node, d := range degree {
		lists[node], arcs = arcs[:0:d], arcs[d:]
	}
	for i, c := range n.Channels {
		here, there := ends(c)
		lists[here] = append(lists[here], Arc{int32(there), int32(i)})
	}
	return lists
}

// Out returns the channels that leave node, sorted by the node they reach.
func (n *Network) Out(node int) []Arc { return n.out[node] }

// In returns the channels that enter node, sorted by the node they leave.
func (n *Network) In(node int) []Arc { return n.in[node] }

// Find returns the number of the channel from one node to another.
func (n *Network) Find(from, to int) (channel int, ok bool) {
	if !n.Has(from) {
		return 0, false
	}
	arcs := n.out[from]
	for len(arcs) > 8 {
		if half := len(arcs) / 2; int(arcs[half].Node) <= to {
			arcs = arcs[half:]
		} else {
			arcs = arcs[:half]
		}
	}
	for _, arc := range arcs {
		if int(arc.Node) == to {
			return int(arc.Channel), true
		}
	}
	return 0, false
}

// ChannelName names a channel by its ends, as in "3->4".
func (n *Network) ChannelName(channel int) string {
	c := n.Channels[channel]
	return n.NodeName(c.From) + "->" + n.NodeName(c.To)
}

// Terminals returns the nodes that can be ranks: all but switches and failed nodes.
func (n *Network) Terminals() []int {
	barred := make([]bool, n.Nodes)
	for _, node := range slices.Concat(n.Switches, n.Failed) {
		barred[node] = true
	}
	var nodes []int
	for node := range n.Nodes {
		if !barred[node] {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Unreachable is the distance to a node that no path leads to.
const Unreachable = -1

// DistancesFrom returns the hops on a shortest path from source to each node.
func (n *Network) DistancesFrom(source int) []int32 { return distances(n.out, source) }

// DistancesTo returns the hops on a shortest path from each node to target.
func (n *Network) DistancesTo(target int) []int32 { return distances(n.in, target) }

func distances(arcs [][]Arc, start int) []int32 {
	distance := slices.Repeat([]int32{Unreachable}, len(arcs))
	distance[start] = 0
	queue := append(make([]int32, 0, len(arcs)), int32(start))
	for i := 0; i < len(queue); i++ {
		for _, arc := range arcs[queue[i]] {
			if distance[arc.Node] == Unreachable {
				distance[arc.Node] = distance[queue[i]] + 1
				queue = append(queue, arc.Node)
			}
		}
	}
	return distance
}

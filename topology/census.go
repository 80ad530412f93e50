package topology

import (
	"fmt"
	"strings"
)

// A Census counts a network's parts. Parallel links count one by one.
type Census struct {
	Nodes    int `json:"nodes"`
	Ranks    int `json:"ranks"`
	Switches int `json:"switches"`
	Failed   int `json:"failed"`
	// Links are pairs of opposite channels, and OneWay channels have no partner.
	Links  int `json:"links"`
	OneWay int `json:"one_way_channels"`
	// Channels is twice Links, plus OneWay.
	Channels int `json:"channels"`
	Limits   int `json:"shared_limits"`
}

// Census counts the network's parts.
func (n *Network) Census() Census {
	c := Census{Nodes: n.Nodes, Ranks: len(n.Terminals()), Failed: len(n.Failed), Limits: len(n.Limits)}
	c.Switches = c.Nodes - c.Ranks - c.Failed
	for i, channel := range n.Channels {
		c.Channels += channel.Capacity
		c.OneWay += max(0, channel.Capacity-n.capacityBack(i))
	}
	c.Links = (c.Channels - c.OneWay) / 2
	return c
}

// capacityBack returns the capacity of the channel opposite to one, or 0.
func (n *Network) capacityBack(channel int) int {
	if back, ok := n.Find(n.Channels[channel].To, n.Channels[channel].From); ok {
		return n.Channels[back].Capacity
	}
	return 0
}

// String lists the parts that are present, as in "8 ranks, 1 switch, 144 links".
func (c Census) String() string {
	var parts []string
	add := func(count int, one, many string) {
		if count == 1 {
			parts = append(parts, "1 "+one)
		} else if count > 1 {
			parts = append(parts, fmt.Sprint(count, " ", many))
		}
	}
	add(c.Ranks, "rank", "ranks")
	add(c.Switches, "switch", "switches")
	add(c.Failed, "failed node", "failed nodes")
	add(c.Links, "link", "links")
	add(c.OneWay, "one-way channel", "one-way channels")
	add(c.Limits, "shared limit", "shared limits")
	return strings.Join(parts, ", ")
}

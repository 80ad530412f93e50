// Package wormhole holds the machine model and the plain contention checker.
//
// The checker is the judge of every plan. It shares no code with the search,
// and it prefers being evidently right to being fast, though its time is in
// proportion to the size of the plan.
package wormhole

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// MaxDelay is the largest router delay, link delay or packet length under TDM.
const MaxDelay = 256

// A Machine is a network with its rules and its ranks. It is immutable.
//
// Whatever can be overused is a resource: first the channels, under their own
// numbers, then the shared limits, then each rank's two ports if they are limited.
type Machine struct {
	Net *topology.Network
	// Model has its defaults filled in.
	schedule.Model
	// Ranks holds each rank's node.
	Ranks []int
	// Limits are the network's shared limits and, under half duplex, one for each link.
	Limits []Limit

	rankOf   []int32
	limitsOf [][]int32 // by channel
	routes   map[[2]int32][][]int32
}

// A Limit caps the transfers a step over a set of channels together.
type Limit struct {
	Name     string // empty for the two directions of a half-duplex link
	Capacity int
	Channels []int
}

// NewMachine validates a model and a placement of ranks on a network.
func NewMachine(net *topology.Network, model schedule.Model, ranks []int) (*Machine, error) {
	m := &Machine{Net: net, Model: model, Ranks: ranks}
	for _, prepare := range []func() error{m.checkModel, m.placeRanks, m.indexRoutes} {
		if err := prepare(); err != nil {
			return nil, err
		}
	}
	m.listLimits()
	return m, nil
}

func (m *Machine) checkModel() error {
	if m.Switching == "" {
		m.Switching = schedule.Wormhole
	}
	if m.Routing == "" {
		m.Routing = schedule.AnyRoute
	}
	t := m.Timing
	switch {
	case !slices.Contains([]schedule.Switching{schedule.Wormhole, schedule.StoreForward, schedule.TDM}, m.Switching):
		return fmt.Errorf("unknown switching %q: choose wormhole, store-forward or tdm", m.Switching)
	case !slices.Contains([]schedule.Routing{schedule.AnyRoute, schedule.Minimal, schedule.DimensionOrder}, m.Routing):
		return fmt.Errorf("unknown routing %q: choose any, minimal or dor", m.Routing)
	case m.Routing == schedule.DimensionOrder && m.Net.Grid == nil:
		return fmt.Errorf("dimension-order routing needs a mesh, torus, ring or hypercube, not %s", m.Net.Name)
	case m.Ports < 0 || m.Ports > topology.MaxCapacity:
		return fmt.Errorf("the number of ports must be all, or from 1 to %d, not %d", topology.MaxCapacity, m.Ports)
	case m.MaxHops < 0:
		return fmt.Errorf("the limit on hops cannot be %d", m.MaxHops)
	case m.Switching != schedule.TDM && t != schedule.Timing{}:
		return fmt.Errorf("router delay, link delay, flits and drain apply to TDM only")
	case m.Switching == schedule.TDM && (min(t.RouterDelay, t.LinkDelay, t.Flits-1) < 0 || max(t.RouterDelay, t.LinkDelay, t.Flits) > MaxDelay):
		return fmt.Errorf("TDM needs delays from 0 to %d and from 1 to %[1]d flits", MaxDelay)
	}
	return nil
}

func (m *Machine) placeRanks() error {
	m.rankOf = slices.Repeat([]int32{-1}, m.Net.Nodes)
	for rank, node := range m.Ranks {
		if !m.Net.Has(node) {
			return fmt.Errorf("rank %d is on node %d, which the network does not have", rank, node)
		}
		m.rankOf[node] = int32(rank)
	}
	for _, node := range m.Net.Switches {
		if m.IsRank(node) {
			return fmt.Errorf("node %q is a switch, so it cannot be a rank", m.Net.NodeName(node))
		}
	}
	for _, node := range m.Net.Failed {
		if m.IsRank(node) {
			return fmt.Errorf("node %q has failed, so it cannot be a rank", m.Net.NodeName(node))
		}
	}
	return nil
}

func (m *Machine) indexRoutes() error {
	m.routes = map[[2]int32][][]int32{}
	for _, path := range m.Routes {
		if len(path) < 2 || slices.ContainsFunc(path, func(node int32) bool { return !m.Net.Has(int(node)) }) {
			return fmt.Errorf("the route %v is not a path of nodes", path)
		}
		ends := [2]int32{path[0], path[len(path)-1]}
		m.routes[ends] = append(m.routes[ends], path)
	}
	return nil
}

func (m *Machine) listLimits() {
	for _, shared := range m.Net.Limits {
		limit := Limit{Name: shared.Name, Capacity: shared.Capacity}
		if limit.Name == "" {
			limit.Name = fmt.Sprint(len(m.Limits))
		}
		for _, ends := range shared.Channels {
			channel, _ := m.Net.Find(ends[0], ends[1])
			limit.Channels = append(limit.Channels, channel)
		}
		m.Limits = append(m.Limits, limit)
	}
	for i, c := range m.Net.Channels {
		if !m.HalfDuplex || c.From > c.To {
			continue
		}
		if back, ok := m.Net.Find(c.To, c.From); ok {
			m.Limits = append(m.Limits, Limit{Capacity: max(c.Capacity, m.Net.Channels[back].Capacity), Channels: []int{i, back}})
		}
	}
	m.limitsOf = make([][]int32, len(m.Net.Channels))
	for i, limit := range m.Limits {
		for _, channel := range limit.Channels {
			m.limitsOf[channel] = append(m.limitsOf[channel], int32(len(m.Net.Channels)+i))
		}
	}
}

// IsRank reports whether a rank sits on node.
func (m *Machine) IsRank(node int) bool { return m.rankOf[node] >= 0 }

// RankOf returns the rank on node, or -1.
func (m *Machine) RankOf(node int) int { return int(m.rankOf[node]) }

// ListedRoutes returns the model's own routes from one node to another.
func (m *Machine) ListedRoutes(from, to int) [][]int32 {
	return m.routes[[2]int32{int32(from), int32(to)}]
}

// Resources returns the number of resources.
func (m *Machine) Resources() int {
	if m.Ports == 0 {
		return m.OutPort(0)
	}
	return m.OutPort(len(m.Ranks))
}

// LimitsOf returns the resources that are shared limits over a channel.
func (m *Machine) LimitsOf(channel int) []int32 { return m.limitsOf[channel] }

// OutPort returns the resource that a rank uses to start a transfer, if Ports is not 0.
func (m *Machine) OutPort(rank int) int { return len(m.Net.Channels) + len(m.Limits) + 2*rank }

// InPort returns the resource that a rank uses to end a transfer, if Ports is not 0.
func (m *Machine) InPort(rank int) int { return m.OutPort(rank) + 1 }

// Capacity returns how many transfers a resource carries in a step.
func (m *Machine) Capacity(resource int) int {
	switch channels := len(m.Net.Channels); {
	case resource < channels:
		return m.Net.Channels[resource].Capacity
	case resource < m.OutPort(0):
		return m.Limits[resource-channels].Capacity
	}
	return m.Ports
}

// ResourceName describes a resource to a user.
func (m *Machine) ResourceName(resource int) string {
	channels := len(m.Net.Channels)
	if resource < channels {
		return "channel " + m.Net.ChannelName(resource)
	}
	if port := resource - m.OutPort(0); port >= 0 {
		return fmt.Sprintf("the %s port of node %s", [...]string{"sending", "receiving"}[port%2], m.Net.NodeName(m.Ranks[port/2]))
	}
	limit := m.Limits[resource-channels]
	if limit.Name != "" {
		return fmt.Sprintf("shared limit %q", limit.Name)
	}
	c := m.Net.Channels[limit.Channels[0]]
	return "half-duplex link " + m.Net.NodeName(c.From) + ":" + m.Net.NodeName(c.To)
}

// RelaysEverywhere reports whether a message waits at every working node, so that
// each transfer is a single hop.
func (m *Machine) RelaysEverywhere() bool {
	return m.Switching == schedule.StoreForward && len(m.Ranks) == m.Net.Nodes-len(m.Net.Failed)
}

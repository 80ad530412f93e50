package problem

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/topology/netfile"
)

// A roster turns lists of node names into ranks.
type roster struct {
	net       *topology.Network
	directory topology.Directory
	nodes     []int       // by rank
	rankOf    map[int]int // by node
}

func newRoster(net *topology.Network, lists []string) (*roster, error) {
	r := &roster{net: net, directory: net.Directory(), nodes: net.Terminals(), rankOf: map[int]int{}}
	if len(lists) > 0 {
		var err error
		if r.nodes, err = r.working("--ranks", lists); err != nil {
			return nil, err
		}
	}
	if len(r.nodes) == 0 {
		return nil, fmt.Errorf("%s has no ranks: every node is a switch or has failed", net.Name)
	}
	for rank, node := range r.nodes {
		if _, twice := r.rankOf[node]; twice {
			return nil, fmt.Errorf("--ranks: node %q is listed twice", net.NodeName(node))
		}
		r.rankOf[node] = rank
	}
	return r, nil
}

// working returns the nodes in lists, closing up over those that have failed.
func (r *roster) working(flag string, lists []string) ([]int, error) {
	nodes, err := r.directory.Nodes(lists...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	nodes = slices.DeleteFunc(nodes, func(node int) bool {
		_, failed := slices.BinarySearch(r.net.Failed, node)
		return failed
	})
	if len(nodes) == 0 && len(lists) > 0 {
		return nil, fmt.Errorf("%s: every node that it names has failed", flag)
	}
	return nodes, nil
}

func (r *roster) ranks(flag string, lists ...string) ([]int, error) {
	ranks, err := r.working(flag, lists)
	for i, node := range ranks {
		var isRank bool
		if ranks[i], isRank = r.rankOf[node]; !isRank {
			return nil, fmt.Errorf("%s: node %q is not a rank", flag, r.net.NodeName(node))
		}
	}
	return ranks, err
}

// sides returns the grid that the ranks form, if they are exactly the network's.
func (r *roster) sides() []int {
	if len(r.nodes) != r.net.GridSize() {
		return nil
	}
	return r.net.Grid.Sides
}

func (r Request) collective(source *netfile.File, net *topology.Network) (c schedule.Collective, err error) {
	if c.Kind, err = pattern.ParseKind(r.Collective); err != nil {
		return c, err
	}
	roster, err := newRoster(net, r.Ranks)
	if err != nil {
		return c, err
	}
	c.Ranks, c.Chunks = roster.nodes, r.Chunks
	var rootErr, sendersErr, receiversErr, demandsErr error
	c.Root, rootErr = r.root(c.Kind, roster)
	c.Senders, sendersErr = roster.ranks("--senders", r.Senders...)
	c.Receivers, receiversErr = roster.ranks("--receivers", r.Receivers...)
	c.Demands, demandsErr = r.demands(c.Kind, source, roster)
	return c, cmp.Or(rootErr, sendersErr, receiversErr, demandsErr)
}

func (r Request) root(kind schedule.Kind, roster *roster) (int, error) {
	if r.Root == "" {
		return 0, nil
	}
	if !kind.Rooted() {
		return 0, fmt.Errorf("--root: %s has no root", kind)
	}
	ranks, err := roster.ranks("--root", r.Root)
	if err != nil {
		return 0, err
	}
	if len(ranks) != 1 {
		return 0, fmt.Errorf("--root: %q names %d nodes, not one", r.Root, len(ranks))
	}
	return ranks[0], nil
}

// demands finds the traffic. A packet length that comes with it goes into the source's timing.
func (r Request) demands(kind schedule.Kind, source *netfile.File, roster *roster) ([]schedule.Demand, error) {
	given := min(1, len(r.Traffic)) + min(1, len(r.Permutation)) + min(1, len(r.Demands))
	switch {
	case r.Quantum != 0 && r.Traffic == "":
		return nil, fmt.Errorf("--quantum applies to the bandwidths in --traffic FILE")
	case kind != schedule.Traffic && given > 0:
		return nil, fmt.Errorf("--traffic and --permutation apply to the collective traffic, not to %s", kind)
	case kind != schedule.Traffic:
		return nil, nil
	case given > 1:
		return nil, fmt.Errorf("give either --traffic or --permutation, not both")
	case len(r.Demands) > 0:
		return r.Demands, nil
	case r.Permutation != "":
		return pattern.Permutation(r.Permutation, len(roster.nodes), roster.sides())
	case r.Traffic != "":
		traffic, err := netfile.ReadTraffic(r.Traffic, len(roster.nodes), r.Quantum, roster.sides()...)
		if err != nil {
			return nil, err
		}
		r.note(r.Traffic, traffic.Notes...)
		if traffic.Flits > 0 {
			source.Timing = cmp.Or(source.Timing, defaultTiming())
			source.Timing.Flits = traffic.Flits
		}
		return traffic.Demands, nil
	}
	return roster.demandsOf(source)
}

// demandsOf turns the demands that came with a network, between nodes, into ranks.
func (r *roster) demandsOf(source *netfile.File) ([]schedule.Demand, error) {
	if len(source.Demands) == 0 {
		return nil, fmt.Errorf("traffic needs its demands: pass --traffic FILE or --permutation NAME")
	}
	var demands []schedule.Demand
	for _, d := range source.Demands {
		ends, err := r.ranks("the traffic in "+r.net.Name, source.Net.NodeName(d.Src), source.Net.NodeName(d.Dst))
		if err != nil {
			return nil, err
		}
		if len(ends) == 2 { // else one end has failed
			demands = append(demands, schedule.Demand{Src: ends[0], Dst: ends[1], Count: d.Count})
		}
	}
	return demands, nil
}

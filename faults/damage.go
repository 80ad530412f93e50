// Package faults derives the problem that is left when links or nodes fail,
// measures how much a repair changed, and surveys every single fault.
package faults

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// Damage returns p as it stands on net, which is p's network after
// [topology.Network.WithFaults]. Ranks close up over failed nodes, whose messages
// are dropped, as are the listed routes that a fault cuts.
func Damage(p *problem.Problem, net *topology.Network) (*problem.Problem, error) {
	collective, err := survivors(p.Pattern.Collective, net)
	if err != nil {
		return nil, err
	}
	model := p.Machine.Model
	if len(model.Routes) > 0 {
		model.Routes = slices.DeleteFunc(slices.Clone(model.Routes), func(path []int32) bool { return !net.HasPath(path) })
		if len(model.Routes) == 0 {
			return nil, errors.New("the faults cut every listed route")
		}
	}
	return problem.On(net, model, collective)
}

func survivors(old schedule.Collective, net *topology.Network) (schedule.Collective, error) {
	c := schedule.Collective{Kind: old.Kind, Chunks: old.Chunks}
	newRank := map[int]int{}
	for rank, node := range old.Ranks {
		if _, failed := slices.BinarySearch(net.Failed, node); !failed {
			newRank[rank], c.Ranks = len(c.Ranks), append(c.Ranks, node)
		}
	}
	closeUp := func(ranks []int) (left []int) {
		for _, rank := range ranks {
			if rank, alive := newRank[rank]; alive {
				left = append(left, rank)
			}
		}
		return left
	}
	c.Senders, c.Receivers = closeUp(old.Senders), closeUp(old.Receivers)
	for _, d := range old.Demands {
		if ends := closeUp([]int{d.Src, d.Dst}); len(ends) == 2 {
			c.Demands = append(c.Demands, schedule.Demand{Src: ends[0], Dst: ends[1], Count: d.Count})
		}
	}
	root, rootAlive := newRank[old.Root]
	c.Root = root
	// An empty list would stand for every rank.
	switch {
	case old.Kind.Rooted() && !rootAlive:
		return c, fmt.Errorf("the root, node %q, has failed", net.NodeName(old.Ranks[old.Root]))
	case len(c.Ranks) == 0:
		return c, errors.New("every rank has failed")
	case len(c.Senders) == 0 && len(old.Senders) > 0:
		return c, errors.New("every sender has failed")
	case len(c.Receivers) == 0 && len(old.Receivers) > 0:
		return c, errors.New("every receiver has failed")
	}
	return c, nil
}

package wormhole

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A RouteChecker judges single paths against a machine's routing rules.
// It keeps scratch space, so one goroutine uses it at a time.
type RouteChecker struct {
	*Machine
	visit   []int // the number of the last path that passed each node
	paths   int
	next    []int
	shorter *shortcutFinder
}

// NewRouteChecker returns a checker for m's routes.
func NewRouteChecker(m *Machine) *RouteChecker {
	return &RouteChecker{Machine: m, visit: make([]int, m.Net.Nodes)}
}

// Check returns the reason why no transfer may take path, if there is one.
func (r *RouteChecker) Check(path []int32) error {
	if err := r.checkSimplePath(path); err != nil {
		return err
	}
	from, to, hops := int(path[0]), int(path[len(path)-1]), len(path)-1
	if !r.IsRank(from) || !r.IsRank(to) {
		return errors.New("does not join two ranks")
	}
	if r.MaxHops > 0 && hops > r.MaxHops {
		return fmt.Errorf("has more than %d hops", r.MaxHops)
	}
	for _, node := range path[1:hops] {
		if r.Switching == schedule.StoreForward && r.IsRank(int(node)) {
			return fmt.Errorf("passes through the rank on node %s", r.Net.NodeName(int(node)))
		}
	}
	if len(r.Routes) > 0 && !slices.ContainsFunc(r.ListedRoutes(from, to), func(listed []int32) bool { return slices.Equal(listed, path) }) {
		return errors.New("is not among the listed routes")
	}
	switch r.Routing {
	case schedule.Minimal:
		if r.shorter == nil {
			r.shorter = newShortcutFinder(r.Net)
		}
		if r.shorter.exists(from, to, hops) {
			return errors.New("is not a shortest path")
		}
	case schedule.DimensionOrder:
		for i := range hops {
			if r.next = r.Net.DimensionOrder(r.next[:0], int(path[i]), to); !slices.Contains(r.next, int(path[i+1])) {
				return errors.New("is not the dimension-order route")
			}
		}
	}
	return nil
}

func (r *RouteChecker) checkSimplePath(path []int32) error {
	if len(path) < 2 {
		return errors.New("has no hop")
	}
	r.paths++
	for i, node := range path {
		if !r.Net.Has(int(node)) {
			return fmt.Errorf("names node %d, which the network does not have", node)
		}
		if r.visit[node] == r.paths {
			return fmt.Errorf("visits node %s twice", r.Net.NodeName(int(node)))
		}
		r.visit[node] = r.paths
		if i == 0 {
			continue
		}
		if _, ok := r.Net.Find(int(path[i-1]), int(node)); !ok {
			return fmt.Errorf("uses %s->%s, which is not a channel", r.Net.NodeName(int(path[i-1])), r.Net.NodeName(int(node)))
		}
	}
	return nil
}

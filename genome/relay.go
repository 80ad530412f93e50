package genome

import (
	"math"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// Under store-and-forward the routing rules bind each transfer, not the journey.
// So where they rule out the shortest journey, a longer one by way of other ranks may do.

// rulesMayCut reports whether a shortest journey can hold a transfer that is not allowed.
func (t *Task) rulesMayCut() bool {
	return t.Switching == schedule.StoreForward &&
		(len(t.Routes) > 0 || !t.RelaysEverywhere() && (t.MaxHops > 0 || t.routing == schedule.DimensionOrder))
}

// A relayer finds chains of allowed transfers on an idle network.
type relayer struct{ *pathfinder }

func newRelayer(t *Task) *relayer {
	fromOrigin := newTask(t.Machine)
	fromOrigin.backward = t.backward
	r := &relayer{newPathfinder(newSurveyor(fromOrigin))}
	r.free = Plain(fromOrigin).capacity
	return r
}

// tree returns, for the nodes of the targets and of the ranks that relay to
// them, the node before it on a chain of fewest transfers from origin. Others may have -1.
func (r *relayer) tree(origin int32, targets []int) []int32 {
	before := slices.Repeat([]int32{-1}, r.Net.Nodes)
	before[origin] = origin
	for queue := []int32{origin}; len(queue) > 0 && len(targets) > 0; queue = queue[1:] {
		r.find(queue[0], math.MaxInt, 0, func(node int32) bool {
			if before[node] < 0 {
				before[node], queue = queue[0], append(queue, node)
			}
			return false
		})
		for len(targets) > 0 && before[r.Ranks[targets[0]]] >= 0 {
			targets = targets[1:]
		}
	}
	return before
}

// roundabout returns the channels of a journey of fewest transfers, or none.
func (s *surveyor) roundabout(d delivery) (channels []int32) {
	if s.relayer == nil {
		s.relayer = newRelayer(s.Task)
	}
	r := s.relayer
	before := r.tree(d.from, []int{s.RankOf(int(d.to))})
	for at := d.to; at != d.from; at = before[at] {
		if before[at] < 0 || r.find(before[at], math.MaxInt, 0, func(node int32) bool { return node == at }) < 0 {
			return nil
		}
		r.release(r.uses)
		channels = slices.Insert(channels, 0, r.channels...)
	}
	return channels
}

// withRelays adds to the receivers of a store-and-forward multicast the ranks
// that must pass the message on: those on a tree of shortest journeys from origin.
func (t *Task) withRelays(origin int, receivers []int) []int {
	if t.Switching != schedule.StoreForward || len(receivers) == len(t.Ranks) {
		return receivers
	}
	onTree := make([]bool, t.Net.Nodes)
	for _, rank := range receivers {
		onTree[t.Ranks[rank]] = true
	}
	parent := t.parents(int32(t.Ranks[origin]), receivers, onTree)
	for _, rank := range receivers {
		for node := parent(int32(t.Ranks[rank])); node >= 0 && !onTree[node]; node = parent(node) {
			onTree[node] = true
		}
	}
	var all []int
	for rank, node := range t.Ranks {
		if onTree[node] {
			all = append(all, rank)
		}
	}
	return all
}

// parents returns the function that leads from a node towards origin, or to -1.
// Given the choice, it prefers a node that is already on the tree.
func (t *Task) parents(origin int32, receivers []int, onTree []bool) func(node int32) int32 {
	if t.rulesMayCut() {
		before := newRelayer(t).tree(origin, receivers)
		return func(node int32) int32 { return before[node] }
	}
	distance := t.Net.DistancesFrom(int(origin))
	return func(node int32) int32 {
		parent := int32(-1)
		for _, arc := range t.Net.In(int(node)) {
			if distance[node] > 0 && distance[arc.Node] == distance[node]-1 && (parent < 0 || onTree[arc.Node]) {
				parent = arc.Node
			}
		}
		return parent
	}
}

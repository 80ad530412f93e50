package flit

import (
	"slices"

	"github.com/wormplan/wormplan/topology"
)

// findDeadlock returns a cycle of channels once nothing can move. Every head
// then waits for a virtual channel that another stopped worm holds.
func (n *network) findDeadlock() []int {
	type place struct {
		*worm
		stage int
	}
	holder := map[int32]place{}
	for _, w := range n.worms {
		for k := w.tail; k < w.head; k++ {
			holder[w.stages[k].pool] = place{w, k}
		}
	}
	var channels []int
	seenAt := map[int32]int{}
	for w := n.worms[0]; ; {
		wanted := w.stages[w.head].pool
		if start, seen := seenAt[wanted]; seen {
			cycle := channels[start:]
			lowest := slices.Index(cycle, slices.Min(cycle))
			return slices.Concat(cycle[lowest:], cycle[:lowest])
		}
		seenAt[wanted] = len(channels)
		held := holder[wanted]
		w = held.worm
		for _, s := range w.stages[held.stage:w.head] {
			channels = append(channels, int(s.wire))
		}
	}
}

// orderChannels numbers the channels so that routes mostly climb, by a
// depth-first search of which channel follows which. A step down is a dateline.
// Routes that cannot deadlock have none, and each ring of a torus has one.
func orderChannels(net *topology.Network, steps [][]Packet) []int32 {
	followers := make([][]int32, len(net.Channels))
	for _, step := range steps {
		for _, p := range step {
			previous := none
			for hop := 1; hop < len(p.Path); hop++ {
				channel, _ := net.Find(int(p.Path[hop-1]), int(p.Path[hop]))
				if previous != none && !slices.Contains(followers[previous], int32(channel)) {
					followers[previous] = append(followers[previous], int32(channel))
				}
				previous = channel
			}
		}
	}
	order, visited := make([]int32, len(followers)), make([]bool, len(followers))
	next := int32(len(followers))
	var visit func(channel int32)
	visit = func(channel int32) {
		if visited[channel] {
			return
		}
		visited[channel] = true
		for _, follower := range followers[channel] {
			visit(follower)
		}
		next--
		order[channel] = next
	}
	for channel := range followers {
		visit(int32(channel))
	}
	return order
}

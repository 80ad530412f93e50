package layout

import (
	"cmp"
	"math"
	"slices"
)

// asTree hangs a tree from its centre, with each parent over its children.
func (s *sketch) asTree() bool {
	nodes, ends := s.connected(), 0
	for _, node := range nodes {
		ends += len(s.neighbours[node])
	}
	if s.net.Grid != nil || ends != 2*(len(nodes)-1) {
		return false
	}
	order, _ := walk(s.neighbours, nodes[0])
	if len(order) < len(nodes) {
		return false
	}
	order, fromOneEnd := walk(s.neighbours, order[len(order)-1])
	_, fromOtherEnd := walk(s.neighbours, order[len(order)-1])
	root := slices.MinFunc(nodes, func(a, b int) int {
		return max(fromOneEnd[a], fromOtherEnd[a]) - max(fromOneEnd[b], fromOtherEnd[b])
	})
	order, depth := walk(s.neighbours, root)
	s.clear()
	leaves := 0
	var place func(node int)
	place = func(node int) {
		first := leaves
		for _, child := range s.neighbours[node] {
			if depth[child] > depth[node] {
				place(child)
			}
		}
		leaves = max(leaves, first+1)
		s.at[node] = Point{X: s.pitch * float64(first+leaves-1) / 2}
	}
	place(root)
	gap := layerGap(s.pitch*float64(leaves), depth[order[len(order)-1]])
	for _, node := range nodes {
		s.at[node].Y = gap * float64(depth[node])
	}
	return true
}

// layerGap keeps a wide picture from being flat.
func layerGap(width float64, gaps int) float64 {
	return max(1.3*linkLength, width/2.6/float64(gaps))
}

// asLayers places fat trees and multistage networks: the terminals at the
// bottom, and each switch as many layers up as it is hops from them. Where the
// last stage leads back to the terminals, its channels wrap round.
func (s *sketch) asLayers() bool {
	bottom := slices.DeleteFunc(s.net.Terminals(), func(node int) bool {
		// With no switches marked, the leaves stand for the terminals.
		return len(s.neighbours[node]) == 0 || len(s.net.Switches) == 0 && len(s.neighbours[node]) > 1
	})
	if s.net.Grid != nil || len(bottom) < 2 || len(s.net.Switches) == 0 && 3*len(bottom) < s.net.Nodes {
		return false
	}
	forward := make([][]int, s.net.Nodes)
	for _, c := range s.net.Channels {
		forward[c.From] = append(forward[c.From], c.To)
	}
	order, level := walk(forward, bottom...)
	sideways := 0
	for _, c := range s.net.Channels {
		if level[c.From] == level[c.To] {
			sideways++
		}
	}
	if 5*sideways > len(s.net.Channels) {
		return false
	}
	layers := make([][]int, level[order[len(order)-1]]+1)
	widest := 0
	for node, l := range level {
		if l >= 0 {
			layers[l] = append(layers[l], node)
			widest = max(widest, len(layers[l]))
		}
	}
	width := max(s.pitch*float64(widest), linkLength*float64(min(widest, 10)))
	s.clear()
	for l, layer := range layers {
		s.spread(layer, width, -float64(l)*layerGap(width, len(layers)-1))
	}
	s.untangle(layers, level, width)
	s.stub = func(from, to int) (Point, bool) {
		return Point{Y: -1}, level[to] == 0 && level[from] == len(layers)-1 && level[from] > 1
	}
	return true
}

func (s *sketch) spread(layer []int, width, y float64) {
	for i, node := range layer {
		s.at[node] = Point{width * (float64(i) + 0.5) / float64(len(layer)), y}
	}
}

// untangle sorts each layer by the mean position of its neighbours in the next
// one, upwards and downwards in turn. It keeps the order of the numbers, which
// is easier to read, unless sorting makes the links clearly shorter.
func (s *sketch) untangle(layers [][]int, level []int, width float64) {
	span := func() (total float64) {
		for _, c := range s.net.Channels {
			if min(level[c.From], level[c.To]) >= 0 {
				total += math.Abs(s.at[c.From].X - s.at[c.To].X)
			}
		}
		return total
	}
	best, shortest := slices.Clone(s.at), span()
	pull := make([]float64, s.net.Nodes)
	sortBy := func(l, guide int) {
		for _, node := range layers[l] {
			sum, count := s.at[node].X/1000, 0.001 // its own place breaks ties
			for _, other := range s.neighbours[node] {
				if level[other] == guide {
					sum, count = sum+s.at[other].X, count+1
				}
			}
			pull[node] = sum / count
		}
		slices.SortStableFunc(layers[l], func(a, b int) int { return cmp.Compare(pull[a], pull[b]) })
		s.spread(layers[l], width, s.at[layers[l][0]].Y)
	}
	for sweep := range 6 {
		for i := 1; i < len(layers); i++ {
			if sweep%2 == 0 {
				sortBy(i, i-1)
			} else {
				sortBy(len(layers)-1-i, len(layers)-i)
			}
		}
		if total := span(); total < 0.9*shortest {
			best, shortest = slices.Clone(s.at), total
		}
	}
	s.at = best
}

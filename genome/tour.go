package genome

import "slices"

// tour returns, for each rank, a path between it and the rank before it on a walk
// round a spanning tree, or nil if the rules forbid one of those paths. No two
// share a channel, so even with one port all ranks can pass messages round the
// ring at once.
func (p *pathfinder) tour() [][]int32 {
	root := int32(p.Ranks[0])
	parent, depth := slices.Repeat([]int32{-1}, p.Net.Nodes), make([]int, p.Net.Nodes)
	var order []int32
	var visit func(node int32)
	visit = func(node int32) {
		if p.IsRank(int(node)) {
			order = append(order, node)
		}
		for _, arc := range p.outward(node) {
			if parent[arc.Node] < 0 {
				parent[arc.Node], depth[arc.Node] = node, depth[node]+1
				visit(arc.Node)
			}
		}
	}
	parent[root] = root
	visit(root)
	if len(order) < len(p.Ranks) {
		return nil
	}
	paths := make([][]int32, len(p.Ranks))
	for i, node := range order {
		up, down := []int32{order[(i+len(order)-1)%len(order)]}, []int32{node}
		for a, b := up[0], node; a != b; {
			if depth[a] >= depth[b] {
				a, up = parent[a], append(up, parent[a])
			} else {
				b, down = parent[b], append(down, parent[b])
			}
		}
		slices.Reverse(down)
		path := append(up, down[1:]...)
		if p.anchorSends() {
			slices.Reverse(path)
		}
		if !p.usable(path) {
			return nil
		}
		paths[p.RankOf(int(node))] = path
	}
	return paths
}

// follow is find for one given path.
func (p *pathfinder) follow(path []int32, wanted func(node int32) bool) int32 {
	far := path[0]
	if p.anchorSends() {
		far = path[len(path)-1]
	}
	p.work += 20 * len(path)
	if !wanted(far) {
		return -1
	}
	if p.channels = appendChannels(p.channels[:0], p.Net, path); !p.take() {
		return -1
	}
	return far
}

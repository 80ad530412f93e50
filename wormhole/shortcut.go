package wormhole

import "github.com/wormplan/wormplan/topology"

// A shortcutFinder tells whether a path is a shortest one. On a network small
// enough to keep every node's distances it looks them up. On a larger one it
// searches only as far as the path is long, since most paths there are short.
type shortcutFinder struct {
	net      *topology.Network
	rows     [][]int32
	visit    []int
	searches int
	queue    []int32
}

const maxKeptDistances = 1 << 24

func newShortcutFinder(net *topology.Network) *shortcutFinder {
	return &shortcutFinder{net: net, rows: make([][]int32, net.Nodes), visit: make([]int, net.Nodes)}
}

// exists reports whether from reaches to in fewer than hops hops.
func (f *shortcutFinder) exists(from, to, hops int) bool {
	if f.rows[from] == nil && f.net.Nodes <= maxKeptDistances/f.net.Nodes {
		f.rows[from] = f.net.DistancesFrom(from)
	}
	if row := f.rows[from]; row != nil {
		return int(row[to]) < hops
	}
	f.searches++
	f.visit[from] = f.searches
	f.queue = append(f.queue[:0], int32(from))
	for level, done := 1, 0; level < hops; level++ {
		for end := len(f.queue); done < end; done++ {
			for _, arc := range f.net.Out(int(f.queue[done])) {
				if f.visit[arc.Node] != f.searches {
					f.visit[arc.Node] = f.searches
					f.queue = append(f.queue, arc.Node)
				}
			}
		}
	}
	return f.visit[to] == f.searches
}

package topology

import "fmt"

func (n *Network) checkGrid() error {
	if n.Grid == nil {
		return nil
	}
	size := 1
	for _, side := range n.Grid.Sides {
		if side < 1 || side > n.Nodes/size {
			return fmt.Errorf("a grid with sides %v does not fit %d nodes", n.Grid.Sides, n.Nodes)
		}
		size *= side
	}
	return nil
}

// GridSize returns the number of nodes that have grid coordinates.
func (n *Network) GridSize() int {
	if n.Grid == nil {
		return 0
	}
	size := 1
	for _, side := range n.Grid.Sides {
		size *= side
	}
	return size
}

// Router returns the grid node that a node is, or hangs off. It returns false
// if there is none, as when the node's link has failed.
func (n *Network) Router(node int) (int, bool) {
	size := n.GridSize()
	if node < size {
		return node, true
	}
	if out := n.out[node]; len(out) == 1 && int(out[0].Node) < size {
		return int(out[0].Node), true
	}
	return 0, false
}

// DimensionOrder appends to next the nodes that follow at on a dimension-order
// route to target: one, or two where both ways round a ring are equally short.
// It routes on the intact grid, so the channel to such a node may have failed.
func (n *Network) DimensionOrder(next []int, at, target int) []int {
	here, hasRouter := n.Router(at)
	goal, hasGoal := n.Router(target)
	switch {
	case at == target || !hasRouter || !hasGoal:
		return next
	case here != at:
		return append(next, here)
	case here == goal:
		return append(next, target)
	}
	stride := 1
	for _, side := range n.Grid.Sides {
		from, to := at/stride%side, goal/stride%side
		if from == to {
			stride *= side
			continue
		}
		up, down := to > from, to < from
		if ahead := (to - from + side) % side; n.Grid.Wraps && side > 2 {
			up, down = n.Grid.OneWay || 2*ahead <= side, !n.Grid.OneWay && 2*ahead >= side
		}
		if up {
			next = append(next, at+((from+1)%side-from)*stride)
		}
		if down {
			next = append(next, at+((from+side-1)%side-from)*stride)
		}
		break
	}
	return next
}

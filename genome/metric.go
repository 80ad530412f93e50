package genome

import (
	"math"
	"slices"
	"sync"

	"github.com/wormplan/wormplan/schedule"
)

// A metric gives channels lengths, and keeps a row of distances for each anchor
// that is asked for. Route graphs are derived from these rows, so nothing is
// stored for a pair of nodes. It is safe for concurrent use.
type metric struct {
	*Task
	length []int32 // by channel
	rows   []distanceRow
}

type distanceRow struct {
	once     sync.Once
	distance []int32
}

const unreached = math.MaxInt32 / 2

// newMetric returns the metric with the given lengths, or with lengths of 1 if nil.
func newMetric(t *Task, length []int32) *metric {
	if length == nil {
		length = slices.Repeat([]int32{1}, len(t.Net.Channels))
	}
	return &metric{t, length, make([]distanceRow, t.Net.Nodes)}
}

// from returns the distances between anchor and every node, by allowed hops.
func (m *metric) from(anchor int32) []int32 {
	row := &m.rows[anchor]
	row.once.Do(func() {
		distance := slices.Repeat([]int32{unreached}, m.Net.Nodes)
		distance[anchor] = 0
		open := nodeHeap{entry(0, anchor)}
		for len(open) > 0 {
			d, node := open.pop()
			if d > distance[node] {
				continue
			}
			for _, arc := range m.outward(node) {
				if further := d + m.length[arc.Channel]; further < distance[arc.Node] && m.allows(anchor, node, arc.Node) {
					distance[arc.Node] = further
					open.push(further, arc.Node)
				}
			}
		}
		row.distance = distance
	})
	return row.distance
}

// allows reports whether a route measured from anchor may join inner, which is
// nearer to it, and outer. Only dimension order ever says no.
func (t *Task) allows(anchor, inner, outer int32) bool {
	return t.routing != schedule.DimensionOrder || t.inDimensionOrder(int(anchor), int(inner), int(outer))
}

func (t *Task) inDimensionOrder(anchor, inner, outer int) bool {
	if size := t.Net.GridSize(); inner >= size || outer >= size {
		return outer != anchor && (inner < size || inner == anchor)
	}
	anchor, _ = t.Net.Router(anchor)
	grid, stride := t.Net.Grid, 1
	for _, side := range grid.Sides {
		home, near, far := anchor/stride%side, inner/stride%side, outer/stride%side
		if near == far {
			stride *= side
			continue
		}
		apart := func(x int) int {
			ahead := (x - home + side) % side
			switch {
			case !grid.Wraps:
				return max(x-home, home-x)
			case !grid.OneWay:
				return min(ahead, side-ahead)
			case t.anchorSends():
				return ahead
			}
			return (side - ahead) % side
		}
		// Next to the sender the higher dimensions are still untouched, and next
		// to the receiver the lower ones are already done.
		if t.anchorSends() {
			return apart(far) > apart(near) && outer/(stride*side) == anchor/(stride*side)
		}
		return apart(far) > apart(near) && outer%stride == anchor%stride
	}
	return false
}

// A nodeHeap yields the node with the least key. Unlike container/heap it does not allocate.
type nodeHeap []int64

func entry(key, node int32) int64 { return int64(key)<<32 | int64(node) }

func (h *nodeHeap) push(key, node int32) {
	*h = append(*h, entry(key, node))
	for a, i := *h, len(*h)-1; i > 0 && a[i] < a[(i-1)/2]; i = (i - 1) / 2 {
		a[i], a[(i-1)/2] = a[(i-1)/2], a[i]
	}
}

func (h *nodeHeap) pop() (key, node int32) {
	a, last := *h, len(*h)-1
	top := a[0]
	a[0], *h = a[last], a[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && a[child+1] < a[child] {
			child++
		}
		if a[i] <= a[child] {
			break
		}
		a[i], a[child] = a[child], a[i]
	}
	return int32(top >> 32), int32(top)
}

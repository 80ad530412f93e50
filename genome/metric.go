package genome

import (
	"math"
	"slices"
	"sync"

	"github.com/wormplan/wormplan/internal/nodeheap"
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
		var open nodeheap.Heap
		open.Push(0, anchor)
		for len(open) > 0 {
			key, node := open.Pop()
			d := distance[node]
			if key > int(d) {
				continue
			}
			for _, arc := range m.outward(node) {
				if further := d + m.length[arc.Channel]; further < distance[arc.Node] && m.allows(anchor, node, arc.Node) {
					distance[arc.Node] = further
					open.Push(int(further), arc.Node)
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

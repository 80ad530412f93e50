package layout

import (
	"math"
	"slices"
)

// asGrid places meshes, tori and hypercubes. Two dimensions make a plane, a
// third runs obliquely within each of its cells, and further ones repeat the
// whole block, across and down in turn.
func (s *sketch) asGrid() bool {
	grid, size := s.net.Grid, s.net.GridSize()
	if grid == nil {
		return false
	}
	sides := slices.DeleteFunc(slices.Clone(grid.Sides), func(side int) bool { return side == 1 })
	if len(sides) == 1 && grid.Wraps && size > 2 {
		return false // a ring
	}
	satellites, most := s.satellites(size)
	orbit, room := 0.0, max(linkLength, s.pitch+Radius)
	if most > 0 {
		orbit = max(4*Radius, s.pitch*float64(most+3)/(2*math.Pi))
		room = orbit*min(2, 0.5+0.5*float64(most)) + s.pitch
	}
	axes := gridAxes(sides, room)
	s.clear()
	for node := range size {
		s.at[node] = Point{}
		for d, rest := 0, node; d < len(sides); d, rest = d+1, rest/sides[d] {
			s.at[node] = s.at[node].Plus(axes[d].Times(float64(rest % sides[d])))
		}
		// Each quarter takes its share of the satellites, clear of the row and the column.
		perQuarter := (len(satellites[node]) + 3) / 4
		for i, satellite := range satellites[node] {
			turn := float64(i/perQuarter) + (float64(i%perQuarter)+0.5)/float64(perQuarter)
			s.at[satellite] = s.at[node].Plus(polar(orbit, turn*math.Pi/2))
		}
	}
	s.findGridLinks(sides, axes)
	return true
}

// gridAxes returns the displacement of one hop in each dimension.
func gridAxes(sides []int, room float64) []Point {
	axes := []Point{{X: room}, {Y: room}}
	if len(sides) <= 2 {
		return axes
	}
	depth := Point{0.8, -0.56}.Times(room)
	layers := float64(sides[2])
	axes = []Point{{X: depth.X * (layers + 0.5)}, {Y: -depth.Y * (layers + 1)}, depth}
	block := Point{axes[0].X * float64(sides[0]), axes[1].Y * float64(sides[1])}
	for _, side := range sides[3:] {
		// A slant keeps the links between blocks off the rows and columns within them.
		if block.X <= 1.25*block.Y {
			axes = append(axes, Point{block.X + room/2, 0.18 * block.X})
			block.X = (block.X + room/2) * float64(side)
		} else {
			axes = append(axes, Point{0.18 * block.Y, block.Y + room})
			block.Y = (block.Y + room/2) * float64(side)
		}
	}
	return axes
}

// findGridLinks notes the links that wrap round and those that are missing.
func (s *sketch) findGridLinks(sides []int, axes []Point) {
	stubs, stride := map[[2]int]Point{}, 1
	for d, side := range sides {
		for node := range s.net.GridSize() {
			next := node + stride
			if node/stride%side == side-1 {
				if !s.net.Grid.Wraps || side == 2 {
					continue
				}
				if next -= side * stride; d < 3 {
					stubs[[2]int{node, next}], stubs[[2]int{next, node}] = axes[d].unit(), axes[d].unit().Times(-1)
				}
			}
			if !s.linked(node, next) {
				s.missing = append(s.missing, [2]int{node, next})
			}
		}
		stride *= side
	}
	s.stub = func(from, to int) (Point, bool) {
		direction, ok := stubs[[2]int{from, to}]
		return direction, ok
	}
}

// satellites lists, for each of the first core nodes, the later nodes that hang
// off it by their only link. It also returns the length of the longest list.
func (s *sketch) satellites(core int) (lists [][]int, most int) {
	lists = make([][]int, core)
	for node := core; node < s.net.Nodes; node++ {
		if others := s.neighbours[node]; len(others) == 1 && others[0] < core {
			lists[others[0]] = append(lists[others[0]], node)
			most = max(most, len(lists[others[0]]))
		}
	}
	return lists, most
}

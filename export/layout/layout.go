// Package layout decides where the nodes and channels of a network lie in a
// picture. It works from the network's structure, so a fat tree read from a
// file is drawn like a generated one. Equal networks give equal pictures.
package layout

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/wormplan/wormplan/topology"
)

// Lengths are in pixels at a picture's natural size, and y grows downwards.
const (
	// Radius is the radius of a node.
	Radius = 12
	// MaxLabel is the number of characters to which a label is cut.
	MaxLabel = 14

	linkLength = 62 // between the centres of neighbours
	margin     = 46 // holds the labels and stubs of the outermost nodes
	charWidth  = 5.6
)

// A Style is a way to place nodes.
type Style string

const (
	Grid   Style = "grid"
	Circle Style = "circle"
	Tree   Style = "tree"
	Layers Style = "layers"
	Stress Style = "stress"
)

// A Layout fills the rectangle from (0, 0) to Size.
type Layout struct {
	Style Style   `json:"style"`
	Size  Point   `json:"size"`
	Nodes []Point `json:"nodes"`
	// Labels are the nodes' names, shortened. Unless all fit inside a node, they go below.
	Labels      []string `json:"labels"`
	LabelsBelow bool     `json:"labelsBelow"`
	// Tracks has an entry for each channel.
	Tracks []Track `json:"tracks"`
	// Missing is an SVG path of the links that a grid has lost.
	Missing string `json:"missing"`
	// Wraps is set if some tracks leave the picture at one edge and return at the opposite one.
	Wraps bool `json:"wraps"`
}

// A sketch is a layout in the making.
type sketch struct {
	net        *topology.Network
	neighbours [][]int // in either direction, sorted
	pitch      float64 // the least distance between nodes side by side
	at         []Point
	// stub, if set, returns the direction in which a channel leaves the
	// picture, or false if it runs directly to its end.
	stub    func(from, to int) (Point, bool)
	missing [][2]int
}

// Of lays out a network. Its time is about in proportion to the network's size.
func Of(net *topology.Network) *Layout {
	l := &Layout{}
	s := &sketch{net: net, neighbours: neighbours(net), pitch: l.label(net), at: make([]Point, net.Nodes)}
	switch {
	case s.asGrid():
		l.Style = Grid
	case s.asTree():
		l.Style = Tree
	case s.asLayers():
		l.Style = Layers
	case s.asCircle():
		l.Style = Circle
	default:
		s.byStress()
		l.Style = Stress
	}
	s.parkUnplaced()
	l.Nodes = s.at
	l.Size = s.frame()
	s.layTracks(l)
	return l
}

// label fills in the labels and returns the width that a node needs.
func (l *Layout) label(net *topology.Network) float64 {
	longest := 0
	for node := range net.Nodes {
		name := net.NodeName(node)
		if utf8.RuneCountInString(name) > MaxLabel {
			// Generated names tend to differ at their ends.
			letters := []rune(name)
			name = string(letters[:MaxLabel/2-1]) + "…" + string(letters[len(letters)-MaxLabel/2:])
		}
		l.Labels = append(l.Labels, name)
		longest = max(longest, utf8.RuneCountInString(name))
	}
	if l.LabelsBelow = longest > 4; l.LabelsBelow {
		return max(3*Radius, charWidth*float64(longest)+8)
	}
	return 3 * Radius
}

func neighbours(net *topology.Network) [][]int {
	lists := make([][]int, net.Nodes)
	for node := range lists {
		for _, arc := range slices.Concat(net.Out(node), net.In(node)) {
			lists[node] = append(lists[node], int(arc.Node))
		}
		slices.Sort(lists[node])
		lists[node] = slices.Compact(lists[node])
	}
	return lists
}

func (s *sketch) linked(a, b int) bool {
	_, found := slices.BinarySearch(s.neighbours[a], b)
	return found
}

// connected returns the nodes that have a channel.
func (s *sketch) connected() []int {
	var nodes []int
	for node, others := range s.neighbours {
		if len(others) > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// walk searches breadth first. It returns the nodes in the order reached, and
// the hops to each node, or -1.
func walk(neighbours [][]int, starts ...int) (order, hops []int) {
	order, hops = slices.Clone(starts), slices.Repeat([]int{-1}, len(neighbours))
	for _, node := range starts {
		hops[node] = 0
	}
	for i := 0; i < len(order); i++ {
		for _, next := range neighbours[order[i]] {
			if hops[next] < 0 {
				hops[next] = hops[order[i]] + 1
				order = append(order, next)
			}
		}
	}
	return order, hops
}

// unplaced is where the nodes are that a style has no place for.
var unplaced = Point{X: math.Inf(1)}

func (s *sketch) clear() {
	for node := range s.at {
		s.at[node] = unplaced
	}
}

// parkUnplaced puts the nodes that have no place, such as failed ones, in rows below the rest.
func (s *sketch) parkUnplaced() {
	low, high := bounds(s.at)
	columns, parked := max(8, int((high.X-low.X)/s.pitch)), 0
	for node, p := range s.at {
		if p == unplaced {
			s.at[node] = Point{low.X + float64(parked%columns)*s.pitch, high.Y + float64(1+parked/columns)*linkLength}
			parked++
		}
	}
}

// frame moves the picture to the origin and returns its size.
func (s *sketch) frame() Point {
	low, high := bounds(s.at)
	for node, p := range s.at {
		s.at[node] = p.minus(low).Plus(Point{margin, margin})
	}
	return high.minus(low).Plus(Point{2 * margin, 2 * margin})
}

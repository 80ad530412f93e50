package topology

// The direct networks, in which every node can be a rank.

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

func hypercube(w *wiring, p []int) error { return mesh(w, slices.Repeat([]int{2}, p[0])) }

func mesh(w *wiring, sides []int) error { return w.grid(schedule.Grid{Sides: sides}) }

func torus(w *wiring, sides []int) error { return w.grid(schedule.Grid{Sides: sides, Wraps: true}) }

func oneWayTorus(w *wiring, sides []int) error {
	return w.grid(schedule.Grid{Sides: sides, Wraps: true, OneWay: true})
}

func (w *wiring) grid(g schedule.Grid) error {
	nodes, channels := product(g.Sides...), 0
	for _, side := range g.Sides {
		perRow := 2 * (side - 1)
		if g.OneWay && side > 1 {
			perRow = side
		} else if g.Wraps && side > 2 {
			perRow = 2 * side
		}
		channels += nodes / side * perRow
	}
	if err := w.reserve(nodes, 0, channels); err != nil {
		return err
	}
	w.Grid = &g
	for node := range nodes {
		first, stride := len(w.Channels), 1
		for _, side := range g.Sides {
			at := node / stride % side
			if at+1 < side || g.Wraps {
				w.channel(node, node+((at+1)%side-at)*stride, 1)
			}
			if !g.OneWay && (at > 0 || g.Wraps) {
				w.channel(node, node+((at+side-1)%side-at)*stride, 1)
			}
			stride *= side
		}
		slices.SortFunc(w.Channels[first:], byEnds) // far cheaper than sorting them all
	}
	return nil
}

// IsIntactGrid reports whether the network is exactly its Grid, with one capacity throughout.
func (n *Network) IsIntactGrid() bool {
	var intact wiring
	return n.GridSize() == n.Nodes && intact.grid(*n.Grid) == nil &&
		slices.EqualFunc(n.Channels, slices.Compact(intact.Channels), func(c, ideal schedule.Channel) bool {
			return byEnds(c, ideal) == 0 && c.Capacity == n.Channels[0].Capacity
		})
}

// chordalRing is a ring with a chord from each node, whose lengths repeat (LCF notation).
func chordalRing(nodes int, chords ...int) func(*wiring, []int) error {
	return func(w *wiring, _ []int) error {
		if err := w.reserve(nodes, 0, 3*nodes); err != nil {
			return err
		}
		for node := range nodes {
			w.link(node, (node+1)%nodes)
			w.channel(node, (node+nodes+chords[node%len(chords)])%nodes, 1)
		}
		return nil
	}
}

func spidergon(w *wiring, p []int) error {
	if p[0]%2 != 0 {
		return fmt.Errorf("a Spidergon has an even number of nodes")
	}
	return chordalRing(p[0], p[0]/2)(w, nil)
}

func circulant(w *wiring, p []int) error {
	nodes, strides := p[0], p[1:]
	if slices.Max(strides) >= nodes {
		return fmt.Errorf("each stride must be less than the %d nodes", nodes)
	}
	if err := w.reserve(nodes, 0, product(2, nodes, len(strides))); err != nil {
		return err
	}
	for node := range nodes {
		for _, stride := range strides {
			w.link(node, (node+stride)%nodes)
		}
	}
	return nil
}

func petersen(w *wiring, _ []int) error {
	w.Nodes = 10
	for i := range 5 {
		w.link(i, (i+1)%5)
		w.link(i, 5+i)
		w.link(5+i, 5+(i+2)%5)
	}
	return nil
}

// kautz uses the numbering of Imase and Itoh: i leads to -(D*i + 1..D).
func kautz(w *wiring, p []int) error {
	nodes := product(p[0]+1, power(p[0], p[1]-1))
	return w.shifts(nodes, p[0], func(shifted int) int { return nodes - 1 - shifted })
}

func deBruijn(w *wiring, p []int) error {
	return w.shifts(power(p[0], p[1]), p[0], func(shifted int) int { return shifted })
}

// shifts leads each node to those that its number becomes when a digit is shifted in.
func (w *wiring) shifts(nodes, degree int, number func(shifted int) int) error {
	if err := w.reserve(nodes, 0, product(nodes, degree)); err != nil {
		return err
	}
	for i := range nodes * degree {
		w.channel(i/degree, number(i%nodes), 1)
	}
	return nil
}

func complete(w *wiring, p []int) error {
	if err := w.reserve(p[0], 0, product(p[0], p[0]-1)); err != nil {
		return err
	}
	for i := range p[0] * p[0] {
		w.channel(i/p[0], i%p[0], 1)
	}
	return nil
}

func star(w *wiring, p []int) error { return tree(w, []int{p[0], p[0]}) }

func tree(w *wiring, p []int) error {
	nodes, arity := p[0], radix(p)
	if err := w.reserve(nodes, 0, 2*nodes); err != nil {
		return err
	}
	for node := 1; node < nodes; node++ {
		w.link(node, (node-1)/arity)
	}
	return nil
}

// radix returns the optional second parameter, which defaults to 2.
func radix(p []int) int {
	if len(p) > 1 {
		return p[1]
	}
	return 2
}

// dgx1 is a hybrid cube-mesh: a ring of double NVLinks and a ring of single ones.
func dgx1(w *wiring, _ []int) error {
	w.Nodes = 8
	for i, ring := range [][]int{{0, 2, 1, 5, 6, 4, 7, 3}, {0, 1, 3, 2, 6, 7, 5, 4}} {
		for j, gpu := range ring {
			next := ring[(j+1)%len(ring)]
			w.channel(gpu, next, i+1)
			w.channel(next, gpu, i+1)
		}
	}
	return nil
}

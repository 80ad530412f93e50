package genome

import (
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A Fold shrinks a task by a group G of its symmetries and a subgroup H.
//
// Only one delivery of each G-orbit is searched, and only base steps that H
// maps onto themselves, so a row of the table is an H-orbit of resources. A
// delivery may sit at any of |G|/|H| positions. The plan is the images of the
// base steps under G. It is immutable.
type Fold struct {
	*Task
	// deliveries has one of each orbit, and orbitOf gives any delivery's place in it.
	deliveries []delivery
	orbitOf    []int32
	// rowOf[position][resource] is the row that a route in that position is charged to.
	rowOf    [][]int32
	capacity []int32 // by row
	// positions, subgroup and images multiply out to G: every element is
	// image*h*position in exactly one way.
	positions, subgroup, images []topology.Permutation
}

// Plain returns the fold that folds nothing.
func Plain(t *Task) *Fold {
	f := &Fold{Task: t, deliveries: t.deliveries, rowOf: [][]int32{make([]int32, t.Resources())}}
	for r := range t.Resources() {
		f.rowOf[0][r] = int32(r)
		f.capacity = append(f.capacity, int32(t.Capacity(r)))
	}
	return f
}

// IsPlain reports whether the fold uses no symmetry.
func (f *Fold) IsPlain() bool { return f.subgroup == nil }

// Index returns the number of steps that one base step stands for.
func (f *Fold) Index() int { return len(f.rowOf) }

// Order returns the number of deliveries that one gene stands for.
func (f *Fold) Order() int { return f.Index() * max(1, len(f.subgroup)) }

// newFold returns the rows of the fold by g and its subgroup h, or nil if h maps
// some resource onto itself more often than it has room for.
func newFold(g *group, h []int32) *Fold {
	t := g.Task
	f := &Fold{Task: t, deliveries: g.deliveries, orbitOf: g.orbitOf}
	rows := slices.Repeat([]int32{-1}, t.Resources())
	for r := range rows {
		if rows[r] >= 0 {
			continue
		}
		fixers := 0
		for _, e := range h {
			image := g.onResources(e)[r]
			if rows[image] = int32(len(f.capacity)); int(image) == r {
				fixers++
			}
		}
		if fixers > t.Capacity(r) {
			return nil
		}
		f.capacity = append(f.capacity, int32(t.Capacity(r)/fixers))
	}
	f.rowOf = [][]int32{rows}
	return f
}

// withPositions completes a new fold, which is the dear part of making one.
func (f *Fold) withPositions(g *group, h []int32) *Fold {
	rows := f.rowOf[0]
	f.rowOf = nil
	inRightCoset, inLeftCoset := make([]bool, len(g.elements)), make([]bool, len(g.elements))
	for x, element := range g.elements {
		if !inLeftCoset[x] {
			f.images = append(f.images, element)
			for _, e := range h {
				inLeftCoset[g.product(int32(x), e)] = true
			}
		}
		if inRightCoset[x] {
			continue
		}
		for _, e := range h {
			inRightCoset[g.product(e, int32(x))] = true
		}
		rowOf := make([]int32, len(rows))
		for r, image := range g.onResources(int32(x)) {
			rowOf[r] = rows[image]
		}
		f.positions, f.rowOf = append(f.positions, element), append(f.rowOf, rowOf)
	}
	for _, e := range h {
		f.subgroup = append(f.subgroup, g.elements[e])
	}
	return f
}

// holderOrbit returns the gene that brings a message to a node, or atStart, or never.
func (f *Fold) holderOrbit(message, node int32) int32 { return f.orbit(f.holderAt(message, node)) }

// orbit returns the gene for one of the task's deliveries, and a negative number as it is.
func (f *Fold) orbit(d int32) int32 {
	if d < 0 || f.IsPlain() {
		return d
	}
	return f.orbitOf[d]
}

// prices turns prices by resource into prices by row, with a weight in 256ths.
func (f *Fold) prices(byResource []uint16, weight int32) []int32 {
	byRow := make([]int32, len(f.capacity))
	for r, row := range f.rowOf[0] {
		byRow[row] = max(byRow[row], (int32(byResource[r])*weight+255)>>8)
	}
	return byRow
}

func (f *Fold) placeAt(t schedule.Transfer, position int32) schedule.Transfer {
	if f.IsPlain() {
		return t
	}
	return f.image(t, f.positions[position], t.Path)
}

// image returns the transfer that p maps t to, with its path stored in path.
func (f *Fold) image(t schedule.Transfer, p topology.Permutation, path []int32) schedule.Transfer {
	for _, rank := range [...]*int32{&t.Origin, &t.Target} {
		if *rank != schedule.None {
			*rank = int32(f.RankOf(int(p[f.Ranks[*rank]])))
		}
	}
	for i, node := range t.Path {
		path[i] = p[node]
	}
	t.Path = path
	return t
}

func (f *Fold) unfold(base []schedule.Step) []schedule.Step {
	if f.IsPlain() {
		return base
	}
	transfers, hops := schedule.Size(base)
	nodes := make([]int32, (transfers+hops)*f.Order())
	var steps []schedule.Step
	for _, outer := range f.images {
		images := make([]topology.Permutation, len(f.subgroup))
		for i, h := range f.subgroup {
			images[i] = compose(outer, h)
		}
		for _, step := range base {
			whole := make(schedule.Step, 0, len(step)*len(images))
			for _, p := range images {
				for _, t := range step {
					whole = append(whole, f.image(t, p, nodes[:len(t.Path):len(t.Path)]))
					nodes = nodes[len(t.Path):]
				}
			}
			steps = append(steps, whole)
		}
	}
	return steps
}

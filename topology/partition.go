package topology

// Colour refinement: cells of vertices are split until the members of a cell
// have equal arcs to every cell. As in Hopcroft's algorithm, a cell that has
// already split the others needs all but its largest part to do so again, which
// takes O(arcs log vertices) time. Nothing depends on how vertices are numbered.

import (
	"cmp"
	"slices"
)

// A labelledArc carries a hash of what kind of arc it is. It is never 0.
type labelledArc struct {
	to    int32
	label uint32
}

// A partition is an ordered list of cells. A cell is a run of order, and is
// named by where it starts.
type partition struct {
	arcs        [][]labelledArc
	order       []int32
	place, cell []int32 // by vertex
	size        []int32 // by cell
	trail       []int32 // the cells that splits made, oldest first
	// trace has a hash for each round of the last refinement.
	trace []uint64
	work  int

	// Scratch space, empty or zero between refinements.
	queue, touched, touchedCells []int32
	queued                       []bool
	key                          []uint64 // by vertex: the sum of its labels from the splitter
	hits                         []int32  // by cell: its touched vertices
}

func mix(hash uint64, value uint64) uint64 {
	hash = (hash ^ value + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return hash ^ hash>>29
}

func label(a, b int) uint32 { return uint32(mix(mix(1, uint64(a)), uint64(b))>>32) | 1 }

// A shade is what a vertex is known by before any refinement.
type shade struct{ kind, value int }

// labelledGraph has a vertex for each node, then for each shared limit and each channel under one.
func labelledGraph(j *judge) (arcs [][]labelledArc, shades []shade) {
	const limitKind, channelKind = 4, 5 // after the nodes' roles
	n := j.net
	arcs, shades = make([][]labelledArc, n.Nodes), make([]shade, n.Nodes)
	pool := make([]labelledArc, 0, len(n.Channels))
	for node := range n.Nodes {
		if shades[node].kind = int(j.role[node]); j.colours != nil {
			shades[node].value = j.colours[node]
		}
		first := len(pool)
		for _, arc := range n.out[node] {
			pool = append(pool, labelledArc{arc.Node, label(n.Channels[arc.Channel].Capacity, n.capacityBack(int(arc.Channel)))})
		}
		for _, arc := range n.in[node] {
			if n.capacityBack(int(arc.Channel)) == 0 {
				pool = append(pool, labelledArc{arc.Node, label(0, n.Channels[arc.Channel].Capacity)})
			}
		}
		arcs[node] = slices.Clip(pool[first:])
	}
	add := func(s shade) int {
		arcs, shades = append(arcs, nil), append(shades, s)
		return len(arcs) - 1
	}
	join := func(a, b, kind int) {
		arcs[a] = append(arcs[a], labelledArc{int32(b), label(-1, kind)})
		arcs[b] = append(arcs[b], labelledArc{int32(a), label(-1, kind)})
	}
	for _, limit := range n.Limits {
		vertex := add(shade{limitKind, limit.Capacity})
		for _, ends := range limit.Channels {
			channel := add(shade{channelKind, 0})
			for kind, end := range []int{ends[0], ends[1], vertex} {
				join(channel, end, kind)
			}
		}
	}
	return arcs, shades
}

// newPartition returns the refined partition by shade. The nodes come first in it.
func newPartition(j *judge) *partition {
	arcs, shades := labelledGraph(j)
	count := len(arcs)
	p := &partition{
		arcs: arcs, order: newDisjointSets(count), place: make([]int32, count), cell: make([]int32, count),
		size: make([]int32, count), queued: make([]bool, count), key: make([]uint64, count), hits: make([]int32, count),
	}
	slices.SortFunc(p.order, func(a, b int32) int {
		return cmp.Or(shades[a].kind-shades[b].kind, cmp.Compare(shades[a].value, shades[b].value), int(a-b))
	})
	var cell int32
	for i, vertex := range p.order {
		if shades[vertex] != shades[p.order[cell]] {
			cell = int32(i)
		}
		p.place[vertex], p.cell[vertex] = int32(i), cell
		p.size[cell]++
		p.enqueue(cell)
	}
	p.refine(nil)
	return p
}

func (p *partition) run(cell int32) []int32 { return p.order[cell : cell+p.size[cell]] }

// members returns a sorted copy of a cell.
func (p *partition) members(cell int32) []int32 {
	p.work += int(p.size[cell])
	members := slices.Clone(p.run(cell))
	slices.Sort(members)
	return members
}

func (p *partition) enqueue(cell int32) {
	if !p.queued[cell] {
		p.queued[cell], p.queue = true, append(p.queue, cell)
	}
}

func (p *partition) moveTo(vertex, place int32) {
	other := p.order[place]
	p.order[p.place[vertex]], p.place[other] = other, p.place[vertex]
	p.order[place], p.place[vertex] = vertex, place
}

// cut makes a new cell of the end of one, from start on.
func (p *partition) cut(cell, start int32) {
	p.size[start], p.size[cell] = cell+p.size[cell]-start, start-cell
	for _, vertex := range p.run(start) {
		p.cell[vertex] = start
	}
	p.trail = append(p.trail, start)
}

// undo joins cells again until the trail has a former length.
func (p *partition) undo(mark int) {
	for _, start := range slices.Backward(p.trail[mark:]) {
		cell := p.cell[p.order[start-1]]
		for _, vertex := range p.run(start) {
			p.cell[vertex] = cell
		}
		p.size[cell] += p.size[start]
	}
	p.trail = p.trail[:mark]
}

// individualise gives a vertex a cell of its own, and refines.
func (p *partition) individualise(vertex int32, expected []uint64) bool {
	cell := p.cell[vertex]
	last := cell + p.size[cell] - 1
	if last == cell {
		return false
	}
	p.moveTo(vertex, last)
	p.cut(cell, last)
	p.enqueue(last)
	return p.refine(expected)
}

// refine splits by the queued cells until nothing changes. Given a trace to
// expect, it stops at the first departure from it and returns false.
func (p *partition) refine(expected []uint64) bool {
	p.trace = p.trace[:0]
	agrees := true
	for round := 0; round < len(p.queue); round++ {
		splitter := p.queue[round]
		p.queued[splitter] = false
		if agrees {
			p.trace = append(p.trace, p.splitBy(splitter))
			agrees = expected == nil || round < len(expected) && expected[round] == p.trace[round]
		}
	}
	p.queue = p.queue[:0]
	return agrees && (expected == nil || len(expected) == len(p.trace))
}

// splitBy splits every cell by its members' arcs to one, and returns a hash of what happened.
func (p *partition) splitBy(splitter int32) (hash uint64) {
	for _, vertex := range p.run(splitter) {
		p.work += 1 + len(p.arcs[vertex])
		for _, arc := range p.arcs[vertex] {
			if p.key[arc.to] == 0 {
				p.touched = append(p.touched, arc.to)
			}
			p.key[arc.to] += uint64(arc.label)
		}
	}
	for _, vertex := range p.touched {
		cell := p.cell[vertex]
		if p.size[cell] == 1 {
			hash += mix(uint64(cell), p.key[vertex]) // a sum, since the order here is arbitrary
			continue
		}
		if p.hits[cell]++; p.hits[cell] == 1 {
			p.touchedCells = append(p.touchedCells, cell)
		}
		p.moveTo(vertex, cell+p.size[cell]-p.hits[cell])
	}
	slices.Sort(p.touchedCells)
	for _, cell := range p.touchedCells {
		hash = mix(hash, p.split(cell))
	}
	for _, vertex := range p.touched {
		p.key[vertex] = 0
	}
	p.work += len(p.touched)
	p.touched, p.touchedCells = p.touched[:0], p.touchedCells[:0]
	return hash
}

// split divides a cell by key. Its touched members are at its end.
func (p *partition) split(cell int32) (hash uint64) {
	end := cell + p.size[cell]
	first := end - p.hits[cell]
	p.hits[cell] = 0
	slices.SortStableFunc(p.order[first:end], func(a, b int32) int { return cmp.Compare(p.key[a], p.key[b]) })
	mark := len(p.trail)
	for i := end - 1; i >= first; i-- {
		key := p.key[p.order[i]]
		p.place[p.order[i]] = i
		if i == cell || key != p.key[p.order[i-1]] {
			if hash = mix(hash+uint64(i), key); i > cell {
				p.cut(cell, i)
			}
		}
	}
	largest := cell
	for _, part := range p.trail[mark:] {
		if !p.queued[cell] && p.size[part] > p.size[largest] {
			largest = part
		}
	}
	for _, part := range p.trail[mark:] {
		if part != largest {
			p.enqueue(part)
		}
	}
	if largest != cell {
		p.enqueue(cell)
	}
	return hash
}

package fitness

import "math/rand/v2"

// A Use is a resource in a step.
type Use struct {
	Resource, Step int32
}

// A Pricer finds the cheapest routes through a graph, for a window of steps at
// once. It is scratch space for one goroutine, and allocates only to grow.
type Pricer struct {
	pass
	graph       *Graph
	table       *Table
	all         []uint16
	base, count int
	touched     int32
}

// Start begins the pricing of the steps base..base+count-1. It returns the cost
// of starting in each, all zero, for the caller to raise.
func (p *Pricer) Start(g *Graph, t *Table, base, count int) []uint16 {
	p.graph, p.table, p.base, p.count = g, t, base, count
	p.width, p.stride = roundUp(count), t.stride
	if size := len(g.first) * p.width; size > len(p.all) {
		p.all = make([]uint16, 2*size)
	}
	clear(p.all[:p.width])
	// Reading the graph's parts together lets their cache misses overlap.
	if len(g.Ends) > 0 {
		p.touched = g.Ends[0].Vertex + g.first[0] + g.first[len(g.first)-1] + g.arcs[0].from + g.arcs[len(g.arcs)/2].from + g.arcs[len(g.arcs)-1].from
	}
	return p.all[:count]
}

func roundUp(lanes int) int { return (lanes + vectorLanes - 1) &^ (vectorLanes - 1) }

// Relax prices every vertex in every step of the window. Resource r is charged
// to row rowOf[r] of the table. It returns the work done, in about nanoseconds.
func (p *Pricer) Relax(rowOf []int32) (work int) {
	g := p.graph
	p.rowOf = rowOf
	next := int32(1)
	for _, wait := range g.waits {
		p.relaxVertices(next, wait)
		least := uint16(Infinite)
		later := p.row(wait)
		for lane, cost := range p.row(g.arcs[g.first[wait-1]].from) {
			later[lane], least = least, min(least, cost)
		}
		next = wait + 1
	}
	p.relaxVertices(next, int32(len(g.first)))
	return 40 + len(g.arcs)*(48+p.width)/20 + len(g.waits)*(20+p.count)
}

func (p *Pricer) relaxVertices(from, end int32) {
	if from == end {
		return
	}
	p.arcs, p.to = p.graph.arcs[p.graph.first[from-1]:p.graph.first[end-1]], int(from)
	for lane := 0; lane < p.width; lane += blockLanes {
		p.rows, p.costs, p.lanes = p.all[lane:], p.table.costs[p.base+lane:], min(blockLanes, p.width-lane)
		relax(&p.pass)
	}
}

func (p *Pricer) row(vertex int32) []uint16 { return p.all[int(vertex)*p.width:][:p.count] }

// Cheapest returns the least cost of reaching vertex by a route that starts in
// one of the steps from..to-1, and that step. It breaks ties with noise, which is
// any random number. If the window holds none of those steps, the step is -1.
func (p *Pricer) Cheapest(vertex int32, from, to int, noise uint32) (cost, step int) {
	from, to = max(from-p.base, 0), min(to-p.base, p.count)
	if from >= to {
		return Infinite, -1
	}
	least, lane := cheapest(p.row(vertex)[from:to], int(uint64(noise)*uint64(to-from)>>32))
	return int(least), p.base + from + lane
}

// Trace appends to uses those of a cheapest route to vertex in step, last use
// first. It returns the step in which the route starts, which is earlier if it
// waits, or -1 if no route arrives then.
func (p *Pricer) Trace(uses []Use, vertex int32, step int, rng *rand.PCG) ([]Use, int) {
	g, t := p.graph, p.table
	lane := step - p.base
	for vertex != 0 {
		arcs := g.arcs[g.first[vertex-1]:g.first[vertex]]
		arc := arcs[0]
		if arc.resource == waiting {
			if _, step = p.Cheapest(arc.from, 0, p.base+lane, uint32(rng.Uint64())); step < 0 {
				return uses, -1
			}
			vertex, lane = arc.from, step-p.base
			continue
		}
		if len(arcs) > 1 {
			least, noise := ^uint64(0), rng.Uint64()
			for i, a := range arcs {
				cost := uint64(p.all[int(a.from)*p.width+lane]) + uint64(t.costs[int(p.rowOf[a.resource])*p.stride+p.base+lane+int(a.shift)])
				noise *= 0x9e3779b97f4a7c15
				least = min(least, cost<<44|noise>>44<<24|uint64(i))
			}
			arc = arcs[least&(1<<24-1)]
		}
		at := p.base + lane + int(arc.shift)
		for at >= t.steps {
			at -= t.steps
		}
		uses = append(uses, Use{arc.resource, int32(at)})
		vertex = arc.from
	}
	return uses, p.base + lane
}

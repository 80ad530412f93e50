package fitness

// A Graph holds every route that one transfer may take, as an acyclic graph
// whose arcs use resources. Vertex 0 is the start, and the arcs are sorted by
// the vertex that they enter.
type Graph struct {
	arcs  []Arc
	first []int32 // vertex v is entered by arcs[first[v-1]:first[v]]
	waits []int32 // the vertices at which a message waits for a later step
	// Ends are the vertices at which a route may stop.
	Ends []End
}

// An Arc uses a resource, shift steps after the step in which the route began.
type Arc struct {
	from, resource int32
	shift          uint16
	opens          uint16 // all ones on the first arc into a vertex
}

// An End is a vertex with the node that it stands for, and the hops that lead there.
type End struct {
	Vertex, Node, Hops int32
}

// Size returns the number of arcs.
func (g *Graph) Size() int { return len(g.arcs) }

// Reset empties the graph but for its start, and keeps its memory.
func (g *Graph) Reset() {
	*g = Graph{g.arcs[:0], append(g.first[:0], 0), g.waits[:0], g.Ends[:0]}
}

// AddArc adds an arc into the vertex that the next call of Close returns.
func (g *Graph) AddArc(from, resource int32, shift int) {
	arc := Arc{from: from, resource: resource, shift: uint16(shift)}
	if len(g.arcs) == int(g.first[len(g.first)-1]) {
		arc.opens = Infinite
	}
	g.arcs = append(g.arcs, arc)
}

// Close ends the list of arcs into a new vertex, which must have at least one.
func (g *Graph) Close() (vertex int32) {
	g.first = append(g.first, int32(len(g.arcs)))
	return int32(len(g.first) - 1)
}

// AddWait adds a vertex that is reached from another by waiting one step or more.
func (g *Graph) AddWait(from int32) (vertex int32) {
	g.AddArc(from, waiting, 0)
	g.waits = append(g.waits, g.Close())
	return g.waits[len(g.waits)-1]
}

const waiting = -1

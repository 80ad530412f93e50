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

// A Cache keeps recently used graphs in a bounded amount of memory.
// Once it has reached that size it no longer allocates.
type Cache struct {
	index  map[uint64]int32
	graphs []Graph
	store  Graph
}

const cachedArcs = 4 << 20

// Find returns the graph kept under key, or nil. It is good until the next Keep.
func (c *Cache) Find(key uint64) *Graph {
	if i, ok := c.index[key]; ok {
		return &c.graphs[i]
	}
	return nil
}

// Keep stores a copy of g under key and returns it.
func (c *Cache) Keep(key uint64, g *Graph) *Graph {
	if c.index == nil || len(c.store.arcs)+len(g.arcs) > cachedArcs {
		c.Clear()
	}
	c.index[key] = int32(len(c.graphs))
	c.graphs = append(c.graphs, Graph{
		copyTo(&c.store.arcs, g.arcs), copyTo(&c.store.first, g.first),
		copyTo(&c.store.waits, g.waits), copyTo(&c.store.Ends, g.Ends),
	})
	return &c.graphs[len(c.graphs)-1]
}

// Clear forgets every graph.
func (c *Cache) Clear() {
	if c.index == nil {
		c.index = map[uint64]int32{}
	}
	clear(c.index)
	clear(c.graphs)
	c.graphs = c.graphs[:0]
	c.store.Reset()
}

func copyTo[T any](store *[]T, items []T) []T {
	if len(*store)+len(items) > cap(*store) {
		// Earlier graphs keep the old block, so there is nothing to copy.
		*store = make([]T, len(*store), 2*(len(*store)+len(items)))
	}
	*store = append(*store, items...)
	return (*store)[len(*store)-len(items):]
}

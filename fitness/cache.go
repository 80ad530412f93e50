package fitness

// A Cache keeps recently used graphs in a bounded amount of memory.
// Once it has reached that size it no longer allocates.
type Cache struct {
	// slots is an open hash table. A move is a chain of cache misses, and holding
	// the graphs in the table itself saves two of them over a map.
	slots []slot
	count int
	store Graph
}

type slot struct {
	key   uint64 // plus one, so that zero is empty
	graph Graph
}

const cachedArcs, cachedGraphs = 6 << 20, 1 << 17

func (c *Cache) slotFor(key uint64) *slot {
	mask := uint64(len(c.slots) - 1)
	i := key * 0x9e3779b97f4a7c15 >> 32 & mask
	for c.slots[i].key != 0 && c.slots[i].key != key+1 {
		i = (i + 1) & mask
	}
	return &c.slots[i]
}

// Find returns the graph kept under key, or nil. It is good until the next Keep.
func (c *Cache) Find(key uint64) *Graph {
	if c.count > 0 {
		if s := c.slotFor(key); s.key != 0 {
			return &s.graph
		}
	}
	return nil
}

// Keep stores a copy of g under a new key and returns it.
func (c *Cache) Keep(key uint64, g *Graph) *Graph {
	if c.count == cachedGraphs || len(c.store.arcs)+len(g.arcs) > cachedArcs {
		c.Clear()
	}
	if c.count++; 2*c.count > len(c.slots) {
		old := c.slots
		c.slots = make([]slot, max(64, 2*len(old)))
		for _, s := range old {
			if s.key != 0 {
				*c.slotFor(s.key - 1) = s
			}
		}
	}
	s := c.slotFor(key)
	*s = slot{key + 1, Graph{
		copyTo(&c.store.arcs, g.arcs), copyTo(&c.store.first, g.first),
		copyTo(&c.store.waits, g.waits), copyTo(&c.store.Ends, g.Ends),
	}}
	return &s.graph
}

// Clear forgets every graph.
func (c *Cache) Clear() {
	clear(c.slots)
	c.count = 0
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

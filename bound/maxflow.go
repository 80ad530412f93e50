package bound

// A maxFlow is a graph for Dinic's algorithm. Arc a^1 is the reverse of arc a.
type maxFlow struct {
	arcs   [][]int32 // by node
	head   []int32   // by arc
	spare  []int     // by arc
	level  []int32   // by node: 0 where the last search from the source did not reach
	next   []int32   // by node: the first arc that may still lead to the sink
	visits int
}

func newMaxFlow(nodes int) *maxFlow {
	return &maxFlow{arcs: make([][]int32, nodes), level: make([]int32, nodes), next: make([]int32, nodes)}
}

// addArc adds an arc with no capacity. The i-th arc added is number 2i.
func (g *maxFlow) addArc(from, to int) {
	a := int32(len(g.head))
	g.arcs[from], g.arcs[to] = append(g.arcs[from], a), append(g.arcs[to], a+1)
	g.head, g.spare = append(g.head, int32(to), int32(from)), append(g.spare, 0, 0)
}

// carries reports whether amount can flow from source to sink. If it cannot,
// the nodes with a level are the source's side of a minimum cut.
func (g *maxFlow) carries(source, sink int32, amount int) bool {
	for amount > 0 {
		if g.measure(source); g.level[sink] == 0 {
			return false
		}
		clear(g.next)
		amount -= g.push(source, sink, amount)
	}
	return true
}

func (g *maxFlow) measure(source int32) {
	clear(g.level)
	g.level[source] = 1
	queue := append(g.next[:0], source)
	for i := 0; i < len(queue); i++ {
		g.visits += len(g.arcs[queue[i]])
		for _, a := range g.arcs[queue[i]] {
			if to := g.head[a]; g.spare[a] > 0 && g.level[to] == 0 {
				g.level[to] = g.level[queue[i]] + 1
				queue = append(queue, to)
			}
		}
	}
}

// push sends up to limit from node to the sink along rising levels.
func (g *maxFlow) push(node, sink int32, limit int) (sent int) {
	if node == sink {
		return limit
	}
	for ; int(g.next[node]) < len(g.arcs[node]) && g.level[node] < g.level[sink]; g.next[node]++ {
		g.visits++
		a := g.arcs[node][g.next[node]]
		if to := g.head[a]; g.spare[a] > 0 && g.level[to] == g.level[node]+1 {
			more := g.push(to, sink, min(limit-sent, g.spare[a]))
			g.spare[a], g.spare[a^1] = g.spare[a]-more, g.spare[a^1]+more
			if sent += more; sent == limit {
				break
			}
		}
	}
	return sent
}

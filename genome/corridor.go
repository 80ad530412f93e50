package genome

import (
	"slices"

	"github.com/wormplan/wormplan/internal/nodeheap"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// A corridor is the part of the network that one delivery may use, as an acyclic
// graph that starts at stop 0. A node may have several stops.
type corridor struct {
	stops    []stop
	passages []passage
}

// A stop is a node. The passages that enter it end at passages[lastPassage].
type stop struct {
	node, lastPassage int32
	isEnd             bool
}

type passage struct {
	from, channel int32
}

func (c *corridor) start(node int32) {
	c.stops, c.passages = append(c.stops[:0], stop{node: node}), c.passages[:0]
}

// close makes a stop of the passages added since the last one, or returns -1 if there are none.
func (c *corridor) close(node int32, isEnd bool) int32 {
	if int(c.stops[len(c.stops)-1].lastPassage) == len(c.passages) {
		return -1
	}
	c.stops = append(c.stops, stop{node, int32(len(c.passages)), isEnd})
	return int32(len(c.stops) - 1)
}

func (c *corridor) into(stop int) []passage {
	return c.passages[c.stops[stop-1].lastPassage:c.stops[stop].lastPassage]
}

// A surveyor lays out corridors. It is scratch space for one goroutine.
type surveyor struct {
	*Task
	corridor
	marks   []mark // by node
	visited []int32
	order   []int64
	open    nodeheap.Heap
	checker *wormhole.RouteChecker
	relayer *relayer
}

type mark struct {
	distance int32
	stop     [2]int32 // without and with a detour
}

var unmarked = mark{unreached, [2]int32{-1, -1}}

func newSurveyor(t *Task) *surveyor {
	return &surveyor{Task: t, marks: slices.Repeat([]mark{unmarked}, t.Net.Nodes), checker: wormhole.NewRouteChecker(t.Machine)}
}

// usable reports whether a listed route obeys the other rules, and no fault cuts it.
func (s *surveyor) usable(path []int32) bool { return s.checker.Check(path) == nil }

func (s *surveyor) visit(node, distance int32) {
	if s.marks[node].distance == unreached {
		s.visited = append(s.visited, node)
	}
	s.marks[node].distance = distance
}

func (s *surveyor) clearMarks() {
	for _, node := range s.visited {
		s.marks[node] = unmarked
	}
	s.visited = s.visited[:0]
}

// pack joins two numbers into one that sorts by the first.
func pack(high, low int32) int64 { return int64(high)<<32 | int64(low) }

// between lays out the routes of d that are at most slack longer than its shortest.
//
// The nodes within that ellipse are sorted by how far along the way they lie,
// and only channels that run forward are kept. So a node has one stop, and no
// route can loop.
func (s *surveyor) between(d delivery, m *metric, slack int32) {
	anchor, far := s.ends(d)
	fromAnchor := m.from(anchor)
	limit := fromAnchor[far] + slack
	s.clearMarks()
	s.visit(far, 0)
	s.order = s.order[:0]
	s.open.Push(0, far)
	for len(s.open) > 0 {
		key, node := s.open.Pop()
		fromFar := s.marks[node].distance
		if key > int(fromFar) {
			continue
		}
		along := int64(fromAnchor[node]) << 30 / int64(fromAnchor[node]+fromFar)
		if s.fromTarget {
			along = 1<<30 - along
		}
		s.order = append(s.order, pack(int32(along), node))
		for _, arc := range s.inward(node) {
			further := fromFar + m.length[arc.Channel]
			if further < s.marks[arc.Node].distance && further+fromAnchor[arc.Node] <= limit && node != anchor && s.allows(anchor, arc.Node, node) {
				s.visit(arc.Node, further)
				s.open.Push(int(further), arc.Node)
			}
		}
	}
	slices.Sort(s.order)
	s.start(d.from)
	s.marks[d.from].stop[0] = 0
	for _, key := range s.order[1:] {
		node := int32(key)
		for _, arc := range s.Net.In(int(node)) {
			inner, outer := arc.Node, node
			if s.fromTarget {
				inner, outer = outer, inner
			}
			if from := s.marks[arc.Node].stop[0]; from >= 0 &&
				fromAnchor[inner]+m.length[arc.Channel]+s.marks[outer].distance <= limit && s.allows(anchor, inner, outer) {
				s.passages = append(s.passages, passage{from, arc.Channel})
			}
		}
		s.marks[node].stop[0] = s.close(node, node == d.to)
	}
}

// around lays out the shortest routes to anchor from about the size nearest
// nodes. With detour, a route may also take one hop that brings it no nearer.
func (s *surveyor) around(anchor int32, size int, detour bool) {
	s.clearMarks()
	s.visit(anchor, 0)
	for i := 0; i < len(s.visited) && len(s.visited) < size; i++ {
		node := s.visited[i]
		distance := s.marks[node].distance + 1
		// A minimal route must be as short as any, even one through a rank.
		if s.MaxHops > 0 && int(distance) > s.MaxHops || node != anchor && s.relaysAt(node) && s.routing != schedule.Minimal {
			continue
		}
		for _, arc := range s.outward(node) {
			if s.marks[arc.Node].distance == unreached && s.allows(anchor, node, arc.Node) {
				s.visit(arc.Node, distance)
			}
		}
	}
	s.start(anchor)
	s.marks[anchor].stop[0] = 0
	for layer := 0; layer == 0 || layer == 1 && detour; layer++ {
		for _, node := range s.visited[1:] {
			here := &s.marks[node]
			for _, arc := range s.inward(node) {
				from, there := int32(-1), s.marks[arc.Node]
				if there.distance < here.distance {
					from = there.stop[layer]
				} else if layer == 1 {
					from = there.stop[0]
				}
				if from >= 0 && (from == 0 || !s.relaysAt(arc.Node)) && s.allows(anchor, arc.Node, node) {
					s.passages = append(s.passages, passage{from, arc.Channel})
				}
			}
			here.stop[layer] = s.close(node, s.IsRank(int(node)))
		}
	}
}

// along lays out a single journey from a node.
func (s *surveyor) along(from int32, channels []int32) {
	s.start(from)
	for i, channel := range channels {
		s.passages = append(s.passages, passage{int32(i), channel})
		s.close(int32(s.Net.Channels[channel].To), i == len(channels)-1)
	}
}

// listedAround lays out the model's own routes between anchor and every rank.
func (s *surveyor) listedAround(anchor int32) {
	s.start(anchor)
	for _, node := range s.Ranks {
		from, to := int32(node), anchor
		if s.backward {
			from, to = to, from
		}
		s.addListed(0, from, to, !s.backward)
		s.close(int32(node), true)
	}
}

// listedBetween lays out the model's own routes for d. Under store-and-forward
// it chains as few of them as will do.
func (s *surveyor) listedBetween(d delivery) {
	s.start(d.from)
	if s.Switching != schedule.StoreForward {
		s.addListed(0, d.from, d.to, false)
		s.close(d.to, true)
		return
	}
	s.clearMarks()
	s.visit(d.from, 0)
	s.marks[d.from].stop[0] = 0
	for i := 0; i < len(s.visited) && s.marks[d.to].distance == unreached; i++ {
		for _, next := range s.Ranks {
			if node := int32(next); s.marks[node].distance == unreached {
				s.addListed(s.marks[s.visited[i]].stop[0], s.visited[i], node, false)
				if stop := s.close(node, node == d.to); stop >= 0 {
					s.visit(node, 0)
					s.marks[node].stop[0] = stop
				}
			}
		}
	}
}

// addListed adds a chain of stops from start for each usable route between two
// nodes, and leaves the last passage of each for the caller to close.
func (s *surveyor) addListed(start, from, to int32, reversed bool) {
	s.order = s.order[:0]
	for _, path := range s.ListedRoutes(int(from), int(to)) {
		if !s.usable(path) {
			continue
		}
		at, hops := start, len(path)-1
		for i := range hops {
			hop, next := i, path[i+1]
			if reversed {
				hop, next = hops-1-i, path[hops-1-i]
			}
			channel, _ := s.Net.Find(int(path[hop]), int(path[hop+1]))
			if i == hops-1 {
				s.order = append(s.order, pack(at, int32(channel)))
				break
			}
			s.passages = append(s.passages, passage{at, int32(channel)})
			at = s.close(next, false)
		}
	}
	for _, last := range s.order {
		s.passages = append(s.passages, passage{int32(last >> 32), int32(last)})
	}
}

package genome

import (
	"math"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
)

// A reach says how far from its shortest routes a move may look.
type reach int

const (
	narrow reach = iota
	wide
	widest
	// direct is the routes with the fewest hops, whatever their price.
	direct
	reaches
)

// A router turns corridors into the graphs that the kernel prices: it adds
// ports, shared limits, delays and waiting. It is for one goroutine.
type router struct {
	*surveyor
	guide *Guide
	cache fitness.Cache
	graph fitness.Graph
	// The vertices of stop s, by hops so far, are states[firstState[s]:firstState[s+1]].
	states     []state
	firstState []int32
	entries    []entering
	useful     []bool
	// work is what building graphs has cost since the worker last asked.
	work int
}

type state struct{ vertex, hops int32 }

type entering struct {
	state
	resource int32
	shift    int
}

func newRouter(t *Task) *router { return &router{surveyor: newSurveyor(t)} }

func (r *router) follow(guide *Guide) {
	if r.guide != guide {
		r.guide = guide
		r.cache.Clear()
	}
}

// detours reports whether routes may be longer than the shortest.
func (t *Task) detours() bool { return t.routing == schedule.AnyRoute && len(t.Routes) == 0 }

// routes returns the graph for a delivery. It is good until the next call.
func (r *router) routes(d delivery, how reach) *fitness.Graph {
	if r.Spreads() {
		d.from = 0
	} else if !r.detours() {
		how = direct
	}
	key := (uint64(d.from)<<24|uint64(d.to))*uint64(reaches) + uint64(how)
	if g := r.cache.Find(key); g != nil {
		return g
	}
	r.survey(d, how)
	if len(r.compile().Ends) == 0 && how == direct && !r.Spreads() && r.rulesMayCut() {
		r.along(d.from, r.roundabout(d))
		r.compile()
	}
	r.work += 500 + 40*len(r.visited) + 60*r.graph.Size()
	return r.cache.Keep(key, &r.graph)
}

func (r *router) survey(d delivery, how reach) {
	switch {
	case len(r.Routes) > 0 && r.Spreads():
		r.listedAround(d.to)
	case len(r.Routes) > 0:
		r.listedBetween(d)
	case r.Spreads():
		size := [reaches]int{narrow: 64, wide: 256, widest: 1024, direct: math.MaxInt}[how]
		r.around(d.to, size, r.detours() && r.MaxHops == 0 && (how == wide || how == widest))
	case how == direct:
		r.between(d, r.unit, 0)
	default:
		// Prices are only roughly right, so a dear route gets more slack.
		anchor, far := r.ends(d)
		r.between(d, r.guide.metric, max(r.guide.slack[how], r.guide.metric.from(anchor)[far]/12))
	}
}

// compile builds the graph of the current corridor.
func (r *router) compile() *fitness.Graph {
	g := &r.graph
	g.Reset()
	r.markUseful()
	first := int32(0)
	if r.Ports > 0 {
		first = r.hold(0, r.port(r.stops[0].node, !r.Spreads() || r.backward), 0)
	}
	r.states, r.firstState = append(r.states[:0], state{vertex: first}), append(r.firstState[:0], 0, 1)
	for s := 1; s < len(r.stops); s++ {
		if r.useful[s] {
			r.enter(s)
		}
		r.firstState = append(r.firstState, int32(len(r.states)))
	}
	return g
}

// markUseful finds the stops from which an end can be reached.
func (r *router) markUseful() {
	r.useful = slices.Grow(r.useful[:0], len(r.stops))[:len(r.stops)]
	clear(r.useful)
	for s := len(r.stops) - 1; s > 0; s-- {
		if r.useful[s] = r.useful[s] || r.stops[s].isEnd; r.useful[s] {
			for _, p := range r.into(s) {
				r.useful[p.from] = true
			}
		}
	}
}

// enter adds the vertices of a stop: one for each count of hops where that matters.
func (r *router) enter(s int) {
	node := r.stops[s].node
	relays := !r.Spreads() && r.relaysAt(node)
	countHops := r.Switching == schedule.TDM || r.MaxHops > 0 && !r.Spreads()
	r.entries = r.entries[:0]
	for _, p := range r.into(s) {
		for _, from := range r.states[r.firstState[p.from]:r.firstState[p.from+1]] {
			if countHops {
				from.hops++
			}
			if r.MaxHops > 0 && int(from.hops) > r.MaxHops || r.Timing.Arrival(int(from.hops))+r.Timing.Flits > r.guide.maxShift+1 {
				continue
			}
			e := entering{from, p.channel, int(from.hops) * r.Timing.HopDelay()}
			for _, limit := range r.LimitsOf(int(p.channel)) {
				e.vertex = r.hold(e.vertex, limit, e.shift)
			}
			for range r.Timing.Flits - 1 {
				r.graph.AddArc(e.vertex, p.channel, e.shift)
				e.vertex, e.shift = r.graph.Close(), e.shift+1
			}
			if relays {
				e.hops = 0
			}
			r.entries = append(r.entries, e)
		}
	}
	if countHops {
		slices.SortStableFunc(r.entries, func(a, b entering) int { return int(a.hops - b.hops) })
	}
	for i, e := range r.entries {
		r.graph.AddArc(e.vertex, e.resource, e.shift)
		if i+1 < len(r.entries) && r.entries[i+1].hops == e.hops {
			continue
		}
		here := state{r.graph.Close(), e.hops}
		arrived := here.vertex
		if r.Ports > 0 && (relays || r.stops[s].isEnd) {
			arrived = r.hold(arrived, r.port(node, r.Spreads() && !r.backward), r.Timing.Arrival(int(e.hops)))
		}
		if r.stops[s].isEnd {
			r.graph.Ends = append(r.graph.Ends, fitness.End{Vertex: arrived, Node: node, Hops: e.hops})
		} else if relays {
			if here.vertex = r.graph.AddWait(arrived); r.Ports > 0 {
				here.vertex = r.hold(here.vertex, r.port(node, true), 0)
			}
		}
		r.states = append(r.states, here)
	}
}

// hold extends a route by the use of one resource, for each flit in turn.
func (r *router) hold(vertex, resource int32, shift int) int32 {
	for flit := range max(1, r.Timing.Flits) {
		r.graph.AddArc(vertex, resource, shift+flit)
		vertex = r.graph.Close()
	}
	return vertex
}

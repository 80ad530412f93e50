package genome

import (
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A pathfinder fills a single step, one transfer at a time, over whatever
// resources are still free. It serves the constructions that go step by step.
type pathfinder struct {
	*surveyor
	free []int32 // by resource
	// via is the arc from each visited node towards the anchor, if a free one leads there.
	via      []topology.Arc
	channels []int32
	// uses are those of the last path found, from its sender on, in step 0.
	uses []fitness.Use
	work int
}

var blocked = topology.Arc{Node: -1}

func newPathfinder(s *surveyor) *pathfinder {
	return &pathfinder{surveyor: s, via: make([]topology.Arc, s.Net.Nodes)}
}

func (p *pathfinder) isOpen(channel int32) bool {
	for _, limit := range p.LimitsOf(int(channel)) {
		if p.free[limit] == 0 {
			return false
		}
	}
	return p.free[channel] > 0
}

func (p *pathfinder) hasPort(node int32, sends bool) bool {
	return p.Ports == 0 || p.free[p.port(node, sends)] > 0
}

// find takes a free path of at most maxHops between anchor and the nearest rank
// that wanted accepts, and returns that rank's node or -1. Rotation varies which
// of equally near ranks comes first.
func (p *pathfinder) find(anchor int32, maxHops, rotation int, wanted func(node int32) bool) int32 {
	if !p.hasPort(anchor, p.anchorSends()) {
		return -1
	}
	if p.MaxHops > 0 {
		maxHops = min(maxHops, p.MaxHops)
	}
	if len(p.Routes) > 0 {
		return p.findListed(anchor, maxHops, wanted)
	}
	p.clearMarks()
	p.visit(anchor, 0)
	p.via[anchor] = topology.Arc{}
	// Minimal routing also walks full channels, to learn the true distances.
	minimal := p.routing == schedule.Minimal
	for i, lastOpen := 0, int32(0); i < len(p.visited); i++ {
		node := p.visited[i]
		distance := p.marks[node].distance + 1
		if int(distance) > maxHops || distance > lastOpen+1 {
			break
		}
		passable := p.via[node] != blocked && (node == anchor || !p.relaysAt(node))
		if !passable && !minimal {
			continue
		}
		arcs := p.outward(node)
		p.work += 4 + 4*len(arcs)
		for k, at := 0, rotation%max(1, len(arcs)); k < len(arcs); k, at = k+1, at+1 {
			if at == len(arcs) {
				at = 0
			}
			arc := arcs[at]
			known := p.marks[arc.Node].distance
			if known < distance || known == distance && p.via[arc.Node] != blocked {
				continue
			}
			if !passable || !p.isOpen(arc.Channel) || !p.allows(anchor, node, arc.Node) {
				if minimal {
					p.visit(arc.Node, distance)
					p.via[arc.Node] = blocked
				}
				continue
			}
			p.visit(arc.Node, distance)
			p.via[arc.Node], lastOpen = topology.Arc{Node: node, Channel: arc.Channel}, distance
			if p.IsRank(int(arc.Node)) && p.hasPort(arc.Node, !p.anchorSends()) && wanted(arc.Node) && p.takeVia(anchor, arc.Node) {
				return arc.Node
			}
		}
	}
	return -1
}

func (p *pathfinder) takeVia(anchor, far int32) bool {
	p.channels = p.channels[:0]
	for ; far != anchor; far = p.via[far].Node {
		p.channels = append(p.channels, p.via[far].Channel)
	}
	if p.anchorSends() {
		slices.Reverse(p.channels)
	}
	return p.take()
}

func (p *pathfinder) findListed(anchor int32, maxHops int, wanted func(node int32) bool) int32 {
	for _, node := range p.Ranks {
		from, to := node, int(anchor)
		if p.anchorSends() {
			from, to = to, from
		}
		p.work += 20
		for _, path := range p.ListedRoutes(from, to) {
			if len(path)-1 <= maxHops && p.usable(path) && p.follow(path, wanted) >= 0 {
				return int32(node)
			}
		}
	}
	return -1
}

// take claims what a transfer over p.channels uses, if it is all free.
func (p *pathfinder) take() bool {
	p.uses = p.appendUses(p.uses[:0], p.channels, 0)
	fits := true
	for _, use := range p.uses {
		p.free[use.Resource]--
		fits = fits && p.free[use.Resource] >= 0
	}
	if !fits {
		p.release(p.uses)
	}
	return fits
}

func (p *pathfinder) release(uses []fitness.Use) {
	for _, use := range uses {
		p.free[use.Resource]++
	}
}

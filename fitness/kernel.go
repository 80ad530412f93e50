// Package fitness keeps the score of a plan under search: the load of every
// (resource, step) cell, what one more use of it would cost, and the kernel that
// finds a transfer's cheapest route in all steps at once.
//
// The kernel is dynamic programming over a route graph, with a lane for each
// step. An arc costs one saturating add and one minimum for every 16 steps.
package fitness

import "math"

// Infinite is the cost at which sums saturate.
const Infinite = math.MaxUint16

const (
	vectorLanes = 16
	blockLanes  = 8 * vectorLanes // as many as the vector kernel keeps in registers
)

// A pass asks the kernel to relax arcs over some lanes. The assembly knows its layout.
type pass struct {
	arcs []Arc
	// Vertex v's lanes start at rows[v*width]. The first arc enters vertex to.
	rows      []uint16
	width, to int
	// Resource r's lanes start at costs[rowOf[r]*stride].
	costs  []uint16
	rowOf  []int32
	stride int
	lanes  int // a multiple of vectorLanes, at most blockLanes
}

func relaxPortable(p *pass) {
	to := p.to - 1
	for _, arc := range p.arcs {
		if arc.opens != 0 {
			to++
		}
		into := p.rows[to*p.width:][:p.lanes]
		from := p.rows[int(arc.from)*p.width:][:len(into)]
		cost := p.costs[int(p.rowOf[arc.resource])*p.stride+int(arc.shift):][:len(into)]
		for lane, old := range into {
			into[lane] = uint16(min(uint32(old|arc.opens), uint32(from[lane])+uint32(cost[lane])))
		}
	}
}

// cheapestPortable returns the least of lanes, and the first lane that holds it
// counting round from start.
func cheapestPortable(lanes []uint16, start int) (cost uint16, lane int) {
	cost, lane = lanes[start], start
	for i := start + 1; i < len(lanes); i++ {
		if lanes[i] < cost {
			cost, lane = lanes[i], i
		}
	}
	for i, c := range lanes[:start] {
		if c < cost {
			cost, lane = c, i
		}
	}
	return cost, lane
}

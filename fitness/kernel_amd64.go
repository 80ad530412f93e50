//go:build !purego

package fitness

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

//go:noescape
func relaxAVX2(p *pass)

// cheapestAVX2 needs at least vectorLanes lanes.
//
//go:noescape
func cheapestAVX2(lanes []uint16, start int) (cost uint16, lane int)

func relax(p *pass) {
	if hasAVX2 {
		relaxAVX2(p)
	} else {
		relaxPortable(p)
	}
}

func cheapest(lanes []uint16, start int) (cost uint16, lane int) {
	if hasAVX2 && len(lanes) >= vectorLanes {
		return cheapestAVX2(lanes, start)
	}
	return cheapestPortable(lanes, start)
}

package classic

import (
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// An alltoall on a square mesh or torus whose side is a multiple of 4 can keep
// every bottleneck channel busy in every step. The plan is a product of phases on one side.
//
// A phase is four moves among the places a, b, a+half and b+half, which together go once
// round the ring, or there and back on a line. Two phases give 16 messages that fill four
// rows and four columns. A tier is phases that cover all places, so two tiers fill the grid.

type move struct{ from, to int }

type phase [4]move

// tiers returns the tiers that go round in one direction, 1 or -1. Those of both
// directions hold every move once.
func tiers(side, direction int) [][]phase {
	half := side / 2
	all := make([][]phase, half)
	// The rounds of a round-robin tournament pair each place with each other.
	for round := range half - 1 {
		for seat := range half / 2 {
			a, b := (round+seat)%(half-1), (round+half-1-seat)%(half-1)
			if seat == 0 {
				b = half - 1
			}
			if (b-a)*direction < 0 {
				a, b = b, a
			}
			all[round] = append(all[round], phase{{a, b}, {b, a + half}, {a + half, b + half}, {b + half, a}})
		}
	}
	// What is left is to go half way round, and to stay.
	for pair := range half / 2 {
		a, b := 2*pair, 2*pair+1
		if direction < 0 {
			a, b = b, a
		}
		all[half-1] = append(all[half-1], phase{{a, a + half}, {a + half, a}, {b, b}, {b + half, b + half}})
	}
	return all
}

// A phaser writes out the product plan of a problem.
type phaser struct {
	*problem.Problem
	side  int
	wraps bool
}

// phasedAlltoall returns the product plan, if p is such a problem and it takes fewer than the given steps.
func phasedAlltoall(p *problem.Problem, fewerThan int) ([]schedule.Step, bool) {
	m, grid := p.Machine, p.Net.Grid
	if p.Pattern.Kind != schedule.Alltoall || m.Switching != schedule.Wormhole || m.HalfDuplex || len(m.Ranks) != p.Net.Nodes ||
		grid == nil || len(grid.Sides) != 2 || grid.Sides[0] != grid.Sides[1] || grid.Sides[0]%4 != 0 || grid.OneWay {
		return nil, false
	}
	f := phaser{p, grid.Sides[0], grid.Wraps}
	// Opposite directions share no channel on a torus, so there they share a step.
	together := [][][2]int{{{1, 1}}, {{1, -1}}, {{-1, 1}}, {{-1, -1}}}
	if f.wraps {
		together = [][][2]int{{{1, 1}, {-1, -1}}, {{1, -1}, {-1, 1}}}
	}
	half, turns := f.side/2, f.side/4
	perChunk := len(together) * half * half * turns
	if p.Pattern.Chunks*perChunk >= fewerThan || !p.Net.IsIntactGrid() {
		return nil, false
	}
	byDirection := map[int][][]phase{1: tiers(f.side, 1), -1: tiers(f.side, -1)}
	steps := make([]schedule.Step, p.Pattern.Chunks*perChunk)
	for s := range steps {
		turn, across, down := s%turns, s/turns%half, s/turns/half%half
		for i, direction := range together[s%perChunk/(turns*half*half)] {
			rows, columns := byDirection[direction[0]][across], byDirection[direction[1]][down]
			for k := range turns {
				// Turning the second direction on by one spares a rank two messages at once.
				steps[s] = f.appendProduct(steps[s], rows[k], columns[(k+turn+i)%turns], direction, s/perChunk)
			}
		}
	}
	steps = schedule.DropEmpty(steps)
	return steps, p.Check(steps) == nil
}

func (f phaser) appendProduct(step schedule.Step, across, down phase, direction [2]int, chunk int) schedule.Step {
	for _, x := range across {
		for _, y := range down {
			from, to := x.from+f.side*y.from, x.to+f.side*y.to
			message := schedule.Message{Origin: int32(f.Machine.RankOf(from)), Target: int32(f.Machine.RankOf(to)), Chunk: int32(chunk)}
			if _, wanted := f.Pattern.Index(message); wanted && from != to {
				path := f.walk([]int32{int32(from)}, x, direction[0], f.side*y.from, 1)
				step = append(step, schedule.Transfer{Message: message, Path: f.walk(path, y, direction[1], x.to, f.side)})
			}
		}
	}
	return step
}

// walk appends the nodes of a move along the row or column whose places are base + place*stride.
func (f phaser) walk(path []int32, m move, direction, base, stride int) []int32 {
	if !f.wraps {
		direction = max(-1, min(1, m.to-m.from))
	}
	for at := m.from; at != m.to; {
		at = (at + direction + f.side) % f.side
		path = append(path, int32(base+at*stride))
	}
	return path
}

package fitness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// gridPass returns a pass over the shortest routes across a side x side mesh, with random costs.
func gridPass(rng *rand.Rand, side, lanes, maxCost int) *pass {
	const maxShift = 20
	var g Graph
	g.Reset()
	resources := int32(0)
	for v := 1; v < side*side; v++ {
		for _, from := range []int{v - 1, v - side} {
			if from >= 0 && (from != v-1 || v%side > 0) {
				g.AddArc(int32(from), resources, rng.IntN(maxShift))
				resources++
			}
		}
		g.Close()
	}
	p := &pass{arcs: g.arcs, rows: make([]uint16, side*side*lanes), width: lanes, to: 1, stride: lanes + maxShift, lanes: lanes}
	for _, row := range rng.Perm(int(resources)) {
		p.rowOf = append(p.rowOf, int32(row))
		for range p.stride {
			p.costs = append(p.costs, uint16(rng.IntN(maxCost)))
		}
	}
	for i := range p.rows[lanes:] {
		p.rows[lanes+i] = uint16(rng.Uint32()) // what an earlier move left behind
	}
	return p
}

func TestKernelAgreesWithItsPortableTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for lanes := vectorLanes; lanes <= blockLanes; lanes += vectorLanes {
		for _, maxCost := range []int{3, 500, Infinite} {
			fast := gridPass(rng, 2+rng.IntN(6), lanes, maxCost)
			twin := *fast
			twin.rows = slices.Clone(fast.rows)
			relax(fast)
			relaxPortable(&twin)
			require.Equal(t, twin.rows, fast.rows, "%d lanes, costs below %d", lanes, maxCost)
		}
	}
}

func TestCheapestFindsTheFirstLeastLaneFromEveryStart(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for count := 1; count <= 70; count++ {
		lanes := make([]uint16, count)
		for i := range lanes {
			lanes[i] = Infinite - uint16(rng.IntN(1+count/2))
		}
		for start := range lanes {
			want := (start + slices.Index(slices.Concat(lanes[start:], lanes[:start]), slices.Min(lanes))) % count
			for _, find := range []func([]uint16, int) (uint16, int){cheapest, cheapestPortable} {
				cost, lane := find(lanes, start)
				require.Equal(t, want, lane, "%v from %d", lanes, start)
				require.Equal(t, lanes[want], cost)
			}
		}
	}
}

func BenchmarkKernel(b *testing.B) {
	for _, kernel := range []struct {
		name  string
		relax func(*pass)
	}{{"vector", relax}, {"portable", relaxPortable}} {
		for _, steps := range []int{16, 128} {
			b.Run(fmt.Sprintf("%s/%d", kernel.name, steps), func(b *testing.B) {
				p := gridPass(rand.New(rand.NewPCG(1, 0)), 6, steps, 500)
				for b.Loop() {
					kernel.relax(p)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(p.arcs)), "ns/arc")
			})
		}
	}
}

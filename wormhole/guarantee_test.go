package wormhole_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

func packetOf(origin, target int32, hops int) schedule.Transfer {
	return schedule.Transfer{Message: schedule.Message{Origin: origin, Target: target}, Path: make([]int32, hops+1)}
}

func TestGuaranteesOfASmallTable(t *testing.T) {
	timing := schedule.Timing{RouterDelay: 2, LinkDelay: 1, Flits: 2}
	steps := make([]schedule.Step, 10)
	steps[1] = schedule.Step{packetOf(1, 0, 1), packetOf(0, 1, 3)}
	steps[4] = schedule.Step{packetOf(0, 1, 1)}
	require.Equal(t, []wormhole.Guarantee{
		{Origin: 0, Target: 1, Packets: 2, Bandwidth: 0.4, Hops: 3, Wait: 6, Latency: 6 + 11 + 2, InOrder: false},
		{Origin: 1, Target: 0, Packets: 1, Bandwidth: 0.2, Hops: 1, Wait: 9, Latency: 9 + 5 + 2, InOrder: true},
	}, wormhole.Guarantees(timing, steps))
	require.Equal(t, "every flow gets at least 20% of a link, and a packet takes at most 19 slots", wormhole.SummariseGuarantees(timing, steps))
	require.Equal(t, "no flows", wormhole.SummariseGuarantees(timing, nil))
}

func TestGuaranteesAreTheWorstOverEveryStart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		timing := schedule.Timing{RouterDelay: random.IntN(3), LinkDelay: random.IntN(2), Flits: 1 + random.IntN(3)}
		steps := make([]schedule.Step, 1+random.IntN(12))
		for range 1 + random.IntN(5) {
			slot := random.IntN(len(steps))
			steps[slot] = append(steps[slot], packetOf(0, 1, 1+random.IntN(5)))
		}
		var wait, latency int
		for ready := range steps {
			waited := 0
			for len(steps[(ready+waited)%len(steps)]) == 0 {
				waited++
			}
			for _, packet := range steps[(ready+waited)%len(steps)] {
				wait, latency = max(wait, waited), max(latency, waited+timing.Arrival(packet.Hops())+timing.Flits)
			}
		}
		g := wormhole.Guarantees(timing, steps)[0]
		require.Equal(t, [2]int{wait, latency}, [2]int{g.Wait, g.Latency})
	}
}

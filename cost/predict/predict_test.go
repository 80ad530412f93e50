package predict

import (
	"encoding/xml"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
)

// simulate plays a queue of one station, with times drawn by draw from their means.
func simulate(q queue, customers, turns int, draw func(mean float64) float64) float64 {
	ready, free := make([]float64, customers), 0.0
	for range turns {
		next := slices.Index(ready, slices.Min(ready))
		free = max(free, ready[next]) + draw(q.service[0])
		ready[next] = free + draw(q.think)
	}
	return slices.Max(ready)
}

func TestQueueAgreesWithASimulation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// The mean of k exponential times has a variation of 1/k.
	erlang := func(k int) func(float64) float64 {
		return func(mean float64) (sum float64) {
			for range k {
				sum += random.ExpFloat64() * mean / float64(k)
			}
			return sum
		}
	}
	for _, customers := range []int{1, 3, 8, 9, 12, 40} {
		q := queue{service: []float64{1}, think: 8}
		for _, turns := range []int{1, 7, 40, 101} {
			assert.InDelta(t, simulate(q, customers, turns, func(mean float64) float64 { return mean }), q.drain(customers, float64(turns)), 1e-9)
		}
		for _, k := range []int{1, 4} {
			q.variation = 1 / float64(k)
			assert.InEpsilon(t, simulate(q, customers, 50_000, erlang(k)), q.drain(customers, 50_000), map[int]float64{1: 0.02, 4: 0.05}[k], "%d customers", customers)
		}
	}
}

func TestAmdahlsLaw(t *testing.T) {
	p := Program{Pattern: SPMD, Data: Partitioned, Compute: 90, Serial: 10}
	e := p.Estimate(cost.Typical(), 9)
	require.Equal(t, Estimate{Ranks: 9, Seconds: 20, Compute: 20, Speedup: 5, Efficiency: 5.0 / 9}, e)
	p.Cores = 3
	require.Equal(t, 40.0, p.Estimate(cost.Typical(), 9).Seconds)
	require.Equal(t, 3, p.Saturation(cost.Typical()).Ranks)
}

func TestAServerOrTheNetworkEndsTheGain(t *testing.T) {
	farm := Program{Pattern: MasterWorker, Data: Centralised, Compute: 1000, Input: 100, Tasks: 10_000}
	require.Equal(t, 12, farm.Saturation(cost.Typical()).Ranks, "eleven workers keep the server busy")
	require.InEpsilon(t, 100, farm.Estimate(cost.Typical(), 100).Seconds, 0.01)

	exchange, err := ParseExchange("1000:alltoall:1MiB/ranks/ranks")
	require.NoError(t, err)
	transposer := Program{Pattern: SPMD, Data: Partitioned, Compute: 10, Exchanges: []Exchange{exchange}}
	// The time is about 10/p + p/1000, which is least at 100 ranks.
	require.InDelta(t, 73, transposer.Saturation(cost.Typical()).Ranks, 3)
	e := transposer.Estimate(cost.Typical(), 1000)
	require.InDelta(t, e.Seconds, e.Compute+e.Communication, 1e-9)
	require.Greater(t, e.Communication, 0.9)
}

func spmdRun(ranks int, compute float64, block int64) *collective.Measurement {
	rank := collective.RankMeasurement{Compute: compute, Exchanges: []collective.Exchange{{Kind: "allgather", Count: 10, Bytes: 10 * block}}}
	return &collective.Measurement{Seconds: compute, Ranks: slices.Repeat([]collective.RankMeasurement{rank}, ranks)}
}

func TestFromRunsTellsRepeatedWorkFromNoise(t *testing.T) {
	for _, c := range []struct {
		one, two []float64
		repeated float64
	}{
		{[]float64{100}, []float64{50.5}, 0},
		{[]float64{100}, []float64{55}, 10},
		{[]float64{100.1, 100, 130}, []float64{50.5, 50.6}, 1},
		{[]float64{100, 108}, []float64{53, 54}, 0},
	} {
		var runs []*collective.Measurement
		for _, seconds := range c.one {
			runs = append(runs, spmdRun(1, seconds, 4096))
		}
		for _, seconds := range c.two {
			runs = append(runs, spmdRun(2, seconds, 2048))
		}
		p, err := FromRuns(SPMD, Partitioned, runs)
		require.NoError(t, err)
		require.InDelta(t, c.repeated, p.Repeated, 1e-9)
		require.InDelta(t, 100-c.repeated, p.Compute, 1e-9)
		require.Equal(t, "10 × allgather of 4 KiB/ranks", p.Exchanges[0].String())
	}
}

func TestFromRunsRefuses(t *testing.T) {
	_, err := FromRuns(SPMD, Partitioned, []*collective.Measurement{spmdRun(2, 1, 8), spmdRun(4, 1, 8)})
	require.ErrorContains(t, err, "needs a run at 1 rank")
	_, err = FromRuns(MasterWorker, Partitioned, []*collective.Measurement{spmdRun(1, 1, 8), spmdRun(2, 1, 8)})
	require.ErrorContains(t, err, "mark each with Meter.Task")
	_, err = ParseRun("run.json", "{\n\"seconds\": 1,,}")
	require.ErrorContains(t, err, "run.json:2: not a run")
}

func TestChartIsWellFormed(t *testing.T) {
	p := Program{Pattern: DivideAndConquer, Data: Duplicated, Compute: 5, Merge: 0.1, Shrink: 0.5, Input: 0.2}
	for _, counts := range [][]int{{1}, {1, 3, MaxRanks}} {
		var svg strings.Builder
		require.NoError(t, p.Report(cost.Typical(), counts, []*collective.Measurement{spmdRun(1, 5, 8)}).WriteSVG(&svg))
		var picture struct {
			Panels []struct {
				Curve struct {
					Points string `xml:"points,attr"`
				} `xml:"polyline"`
			} `xml:"g"`
		}
		require.NoError(t, xml.Unmarshal([]byte(svg.String()), &picture))
		require.Len(t, picture.Panels, 3)
		require.Len(t, strings.Fields(picture.Panels[0].Curve.Points), len(counts))
		require.NotRegexp(t, "NaN|Inf|%!", svg.String())
	}
}

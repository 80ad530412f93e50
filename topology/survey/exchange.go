package survey

// Sending a unit from every rank to every other along shortest paths gives the
// distances. It also bounds the bisection: a quarter of those units cross it,
// and no link carries more than the busiest one.

import (
	"math"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// exchangeBudget limits the nodes and channels visited from all sources together.
const exchangeBudget = 1 << 25

type traffic struct {
	pairs, hops float64
	longest     int
	// congestion is the load of the busiest channel, per unit of its capacity.
	congestion float64
	exact      bool
}

func (t traffic) bisectionBound(ranks int) int {
	if !t.exact {
		return 1
	}
	const roundingError = 1e-9
	return int(math.Ceil(float64(ranks/2) * float64(ranks-ranks/2) / t.congestion * (1 - roundingError)))
}

func exchange(net *topology.Network, ranks []int) traffic {
	if len(ranks) == net.Nodes && net.IsIntactGrid() {
		return gridExchange(net.Grid, net.Nodes, net.Channels[0].Capacity)
	}
	// Ranks that a symmetry exchanges see the same network, so one stands for all.
	generators := net.Automorphisms(nil)
	generators = generators[max(0, len(generators)-exchangeBudget/8/(1+len(net.Channels))):]
	orbits, standsFor := topology.Orbits(net.Nodes, generators), make([]float64, net.Nodes)
	for _, node := range ranks {
		standsFor[orbits[node]]++
	}
	sources := slices.DeleteFunc(slices.Clone(ranks), func(node int) bool { return standsFor[node] == 0 })
	affordable := max(2, exchangeBudget/(net.Nodes+len(net.Channels)))
	f := newFlood(net, ranks)
	if f.exact = len(sources) <= affordable; !f.exact {
		// Steps of the golden ratio spread a sample evenly, and keep out of step with any grid.
		for i := range affordable {
			_, place := math.Modf(float64(i) * math.Phi)
			f.from(ranks[int(place*float64(len(ranks)))], 1)
		}
		f.from(f.farthest, 0)
		return f.traffic
	}
	for _, source := range sources {
		f.from(source, standsFor[source])
	}
	f.congestion = congestion(net, f.load, generators)
	return f.traffic
}

// gridExchange needs no search, since dimension-order routes treat each axis alone.
func gridExchange(grid *schedule.Grid, nodes, capacity int) traffic {
	n := float64(nodes)
	t := traffic{pairs: n * (n - 1), exact: true}
	for _, side := range grid.Sides {
		// These are for one row, with a unit between every two of its nodes.
		k := float64(side)
		longest, busiest, hops := side-1, math.Floor(k*k/4), (k*k*k-k)/3
		if grid.OneWay {
			busiest, hops = k*(k-1)/2, k*k*(k-1)/2
		} else if grid.Wraps && side > 2 {
			longest, busiest, hops = side/2, busiest/2, k*busiest
		}
		t.longest += longest
		t.hops += hops * (n / k) * (n / k)
		t.congestion = max(t.congestion, busiest*n/k/float64(capacity))
	}
	return t
}

// A flood adds up the traffic from one source after another.
type flood struct {
	traffic
	net      *topology.Network
	isRank   []bool
	load     []float64 // by channel
	farthest int

	distance, queue []int32
	entry           []int     // by node: the capacity that enters it on shortest paths
	passing         []float64 // by node: the units that reach it
}

func newFlood(net *topology.Network, ranks []int) *flood {
	return &flood{
		net: net, isRank: marks(net.Nodes, ranks), load: make([]float64, len(net.Channels)), farthest: ranks[0],
		distance: make([]int32, net.Nodes), entry: make([]int, net.Nodes), passing: make([]float64, net.Nodes),
	}
}

func marks(size int, members []int) []bool {
	marked := make([]bool, size)
	for _, member := range members {
		marked[member] = true
	}
	return marked
}

// from sends weight units from source to every rank. What reaches a node comes
// over its channels from nearer nodes, in proportion to their capacity.
func (f *flood) from(source int, weight float64) {
	clear(f.distance) // here the source is at 1, and 0 means not reached
	clear(f.entry)
	f.distance[source], f.queue = 1, append(f.queue[:0], int32(source))
	for i := 0; i < len(f.queue); i++ {
		next := f.distance[f.queue[i]] + 1
		for _, arc := range f.net.Out(int(f.queue[i])) {
			if f.distance[arc.Node] == 0 {
				f.distance[arc.Node], f.queue = next, append(f.queue, arc.Node)
			}
			if f.distance[arc.Node] == next && f.exact {
				f.entry[arc.Node] += f.net.Channels[arc.Channel].Capacity
			}
		}
	}
	clear(f.passing)
	for _, node := range slices.Backward(f.queue[1:]) {
		hops := int(f.distance[node] - 1)
		if f.isRank[node] {
			f.passing[node] += weight
			f.pairs, f.hops = f.pairs+weight, f.hops+weight*float64(hops)
			if hops > f.longest {
				f.longest, f.farthest = hops, int(node)
			}
		}
		if f.exact {
			f.pullBack(node)
		}
	}
}

func (f *flood) pullBack(node int32) {
	share := f.passing[node] / float64(f.entry[node])
	for _, arc := range f.net.In(int(node)) {
		if f.distance[arc.Node] == f.distance[node]-1 {
			units := share * float64(f.net.Channels[arc.Channel].Capacity)
			f.load[arc.Channel] += units
			f.passing[arc.Node] += units
		}
	}
}

// congestion spreads each load over its channel's orbit, as the sources that were stood for would have.
func congestion(net *topology.Network, load []float64, generators []topology.Permutation) float64 {
	onChannels := make([]topology.Permutation, len(generators))
	for i, p := range generators {
		onChannels[i] = make(topology.Permutation, len(load))
		for channel, c := range net.Channels {
			image, _ := net.Find(int(p[c.From]), int(p[c.To]))
			onChannels[i][channel] = int32(image)
		}
	}
	total, capacity := make([]float64, len(load)), make([]float64, len(load))
	for channel, orbit := range topology.Orbits(len(load), onChannels) {
		total[orbit] += load[channel]
		capacity[orbit] += float64(net.Channels[channel].Capacity)
	}
	busiest := 0.0
	for orbit := range total {
		busiest = max(busiest, total[orbit]/max(1, capacity[orbit]))
	}
	return busiest
}

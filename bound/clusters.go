package bound

import (
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// clusterTries returns tries that group the nodes which fat links join, as
// in boxes of GPUs on a thinner network, for each meaning of fat.
func (pr *Prover) clusterTries() (tries []func()) {
	var capacities []int
	for _, channel := range pr.check.Net.Channels {
		if at, known := slices.BinarySearch(capacities, channel.Capacity); !known {
			capacities = slices.Insert(capacities, at, channel.Capacity)
		}
	}
	const mostTries = 16
	for i := range min(len(capacities)-1, mostTries) {
		tries = append(tries, func() {
			pr.try(schedule.Proof{Argument: schedule.ByPartition, Groups: pr.clusters(capacities[i])})
		})
	}
	return tries
}

// clusters returns what each rank reaches over channels wider than thin.
func (pr *Prover) clusters(thin int) [][]int {
	net := pr.check.Net
	taken := make([]bool, net.Nodes)
	var groups [][]int
	for _, start := range pr.check.Machine.Ranks {
		if taken[start] {
			continue
		}
		taken[start] = true
		group := []int{start}
		for i := 0; i < len(group); i++ {
			for _, arc := range net.Out(group[i]) {
				if !taken[arc.Node] && net.Channels[arc.Channel].Capacity > thin {
					taken[arc.Node], group = true, append(group, int(arc.Node))
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

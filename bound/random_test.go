package bound_test

import (
	"math"
	"math/rand/v2"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// randomProof draws a proof that is mostly well formed, and now and then is not.
func randomProof(rng *rand.Rand, p *problem.Problem) schedule.Proof {
	arguments := []schedule.Argument{schedule.ByCut, schedule.ByGrowth, schedule.ByPartition, schedule.ByPrices, schedule.ByDrain, schedule.ByParity}
	proof := schedule.Proof{Argument: arguments[rng.IntN(len(arguments))], Inward: rng.IntN(2) == 0, Backward: rng.IntN(2) == 0}
	orWild := func(n int) int {
		if rng.IntN(100) > 0 {
			return n
		}
		return []int{-1, math.MaxInt32, math.MinInt32, p.Net.Nodes, 0}[rng.IntN(5)]
	}
	proof.Groups = make([][]int, rng.IntN(4))
	for node := range p.Net.Nodes {
		if rng.IntN(2) == 0 {
			proof.Nodes = append(proof.Nodes, orWild(node))
		}
		if len(proof.Groups) > 0 && (p.Machine.IsRank(node) || rng.IntN(2) == 0) {
			group := &proof.Groups[rng.IntN(len(proof.Groups))]
			*group = append(*group, orWild(node))
		}
	}
	priced := []int{len(p.Net.Channels), p.Machine.Resources()}[rng.IntN(2)]
	proof.Prices = make([]int32, p.Machine.Resources())
	for resource := range priced {
		proof.Prices[resource] = int32(orWild(rng.IntN(3)))
	}
	return proof
}

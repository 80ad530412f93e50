package classic

import "github.com/wormplan/wormplan/schedule"

// Unscheduled names the algorithm that sends everything at once and leaves the
// rest to the routers. It suits every collective.
const Unscheduled = "all at once"

// catalogue lists the other algorithms for a kind of collective. Gathering and
// reducing are scattering and broadcasting, run backwards.
func catalogue(kind schedule.Kind) []Algorithm {
	switch kind {
	case schedule.Broadcast:
		return append(treeBroadcasts(),
			Algorithm{Name: "scatter, ring allgather", build: cut(binomialScatter, ring)},
			Algorithm{Name: "scatter, bidirectional ring", build: cut(binomialScatter, bidirectionalRing)},
			Algorithm{Name: "scatter, embedded ring", needs: isOnGrid, build: embedded(cut(binomialScatter, bidirectionalRing))},
			Algorithm{Name: "scatter, recursive doubling", needs: isPowerOfTwo, build: cut(binomialScatter, recursiveDoubling)},
		)
	case schedule.Reduce:
		gather := backwards(binomialScatter, schedule.Copy)
		return append(allBackwards(treeBroadcasts(), schedule.Combine),
			Algorithm{Name: "ring reduce-scatter, gather", build: cut(ringReduceScatter, gather)},
			Algorithm{Name: "recursive halving, gather", needs: isPowerOfTwo, build: cut(recursiveHalving, gather)},
		)
	case schedule.Scatter:
		return scatters()
	case schedule.Gather:
		return allBackwards(scatters(), schedule.Copy)
	case schedule.Allgather:
		return []Algorithm{
			{Name: "ring", build: ring},
			{Name: "bidirectional ring", build: bidirectionalRing},
			{Name: "embedded ring", needs: isOnGrid, build: embedded(bidirectionalRing)},
			{Name: "recursive doubling", needs: isPowerOfTwo, build: recursiveDoubling},
			{Name: "recursive doubling, far first", needs: isPowerOfTwo, build: farFirstDoubling},
			{Name: "Bruck", build: bruckAllgather},
			{Name: "shift exchange", build: shiftAllgather},
		}
	case schedule.ReduceScatter:
		return []Algorithm{
			{Name: "ring", build: ringReduceScatter},
			{Name: "bidirectional ring", build: bidirectionalReduceScatter},
			{Name: "embedded ring", needs: isOnGrid, build: embedded(bidirectionalReduceScatter)},
			{Name: "recursive halving", needs: isPowerOfTwo, build: backwards(recursiveDoubling, schedule.Combine)},
			{Name: "recursive halving, near first", needs: isPowerOfTwo, build: recursiveHalving},
			{Name: "shift exchange", build: backwards(shiftAllgather, schedule.Combine)},
		}
	case schedule.Alltoall, schedule.Traffic:
		return []Algorithm{
			{Name: "pairwise exchange", needs: isPowerOfTwo, build: pairwiseExchange},
			{Name: "shift exchange", build: shiftExchange},
			{Name: "recursive doubling", needs: both(isPowerOfTwo, isComplete), build: standardExchange},
			{Name: "Bruck", needs: isComplete, build: bruckAlltoall},
		}
	case schedule.Allreduce:
		return append(shortAllreduces(),
			Algorithm{Name: "ring", build: cut(ringReduceScatter, ring)},
			Algorithm{Name: "bidirectional ring", build: cut(bidirectionalReduceScatter, bidirectionalRing)},
			Algorithm{Name: "embedded ring", needs: isOnGrid, build: embedded(cut(bidirectionalReduceScatter, bidirectionalRing))},
			Algorithm{Name: "recursive halving and doubling", needs: isPowerOfTwo, build: cut(recursiveHalving, farFirstDoubling)},
		)
	case schedule.Barrier:
		return append(shortAllreduces(), Algorithm{Name: "dissemination", build: dissemination})
	case schedule.Scan:
		return []Algorithm{
			{Name: "recursive doubling", build: doublingScan},
			{Name: "pipelined chain", Pipelined: true, build: chainScan},
		}
	}
	return nil
}

func treeBroadcasts() []Algorithm {
	return []Algorithm{
		{Name: "binomial tree", build: binomialBroadcast},
		{Name: "e-cube unicast", build: unicast},
		{Name: "e-cube multicast", needs: isOnGrid, build: ecubeMulticast},
		{Name: "all-port double tree", needs: both(fillsHypercube, func(g *group) bool { return g.levels() > 2 }), build: doubleTree},
		{Name: "all-port subcubes", needs: fillsHypercube, build: subcubeBroadcast},
		{Name: "edge-disjoint binomial trees", Pipelined: true, needs: fillsHypercube, build: disjointTrees},
		{Name: "pipelined chain", Pipelined: true, build: pipelinedTree(1)},
		{Name: "pipelined binary tree", Pipelined: true, build: pipelinedTree(2)},
	}
}

func scatters() []Algorithm {
	return []Algorithm{
		{Name: "binomial tree", build: binomialScatter},
		{Name: "e-cube unicast", build: unicast},
		{Name: "balanced tree", needs: fillsHypercube, build: balancedTreeScatter},
	}
}

func shortAllreduces() []Algorithm {
	return []Algorithm{
		{Name: "recursive doubling", build: doublingAllreduce},
		{Name: "binomial tree", build: sequence(backwards(binomialBroadcast, schedule.Combine), binomialBroadcast)},
	}
}

func allBackwards(algorithms []Algorithm, op schedule.Op) []Algorithm {
	for i, a := range algorithms {
		algorithms[i].build = backwards(a.build, op)
	}
	return algorithms
}

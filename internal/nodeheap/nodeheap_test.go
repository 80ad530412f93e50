package nodeheap

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/topology"
)

func TestNodesComeInOrderOfKey(t *testing.T) {
	const count = 500
	var h Heap
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(count) {
		h.Push(i-count/2, int32(topology.MaxNodes-1-i))
	}
	for i := range count {
		key, node := h.Pop()
		require.Equal(t, i-count/2, key)
		require.EqualValues(t, topology.MaxNodes-1-i, node)
	}
	require.Empty(t, h)
}

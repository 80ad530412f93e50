package fitness

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableAgreesWithARecount(t *testing.T) {
	const steps, shift, toll = 5, 12, 7
	rng := rand.New(rand.NewPCG(1, 0))
	capacity, price := []int32{1, 2, 3}, []int32{10, 20, 30}
	table := Table{Weights: Weights{Conflict: 100}}
	table.Reset(steps, shift, capacity, price, nil)
	users := map[[2]int][]int32{}
	for user := range int32(3000) {
		row, step := rng.IntN(len(capacity)), rng.IntN(steps)
		at := [2]int{row, step}
		if i := rng.IntN(6); i < len(users[at]) {
			table.Remove(users[at][i], toll, row, step)
			users[at] = slices.Delete(users[at], i, i+1)
		} else {
			require.Equal(t, len(users[at]) >= int(capacity[row]), table.Add(user, toll, row, step))
			require.ElementsMatch(t, users[at], table.Others(nil, row, step))
			users[at] = append(users[at], user)
		}
		excess := 0
		for cell, list := range users {
			excess += max(0, len(list)-int(capacity[cell[0]]))
		}
		require.Equal(t, excess, table.Excess())
		want := price[row]
		if over := int32(len(users[at])) + 1 - capacity[row]; over > 0 {
			want += 100*over + toll*int32(len(users[at]))
		}
		for lane := step; lane < steps+shift; lane += steps {
			require.EqualValues(t, want, table.costs[row*table.stride+lane])
		}
	}
}

func TestPricerWaitsForFreeSteps(t *testing.T) {
	table := Table{Weights: Weights{Conflict: 100}}
	table.Reset(6, 0, []int32{1, 1}, []int32{1, 1}, nil)
	// The first hop is free only in step 2, and the second in steps 1, 2 and 5.
	for row, taken := range [][]int{{0, 1, 3, 4, 5}, {0, 3, 4}} {
		for _, step := range taken {
			table.Add(0, 0, row, step)
		}
	}
	var g Graph
	g.Reset()
	g.AddArc(0, 0, 0)
	g.AddArc(g.AddWait(g.Close()), 1, 0)
	end := g.Close()

	var p Pricer
	p.Start(&g, &table, 0, 6)
	p.Relax([]int32{0, 1})
	cost, step := p.Cheapest(end, 0, 6, 0)
	require.Equal(t, 2, cost)
	uses, start := p.Trace(nil, end, step, rand.NewPCG(1, 0))
	require.Equal(t, []Use{{1, 5}, {0, 2}}, uses)
	require.Equal(t, 2, start)
}

func TestCacheKeepsCopiesAndStaysBounded(t *testing.T) {
	var cache Cache
	var g Graph
	for key := range uint64(cachedGraphs + 10) {
		g.Reset()
		g.AddArc(0, int32(key), 0)
		g.Close()
		cache.Keep(key, &g)
		if key == 999 {
			require.EqualValues(t, 17, cache.Find(17).arcs[0].resource)
		}
	}
	require.Nil(t, cache.Find(17))
	require.EqualValues(t, cachedGraphs+1, cache.Find(cachedGraphs + 1).arcs[0].resource)
}

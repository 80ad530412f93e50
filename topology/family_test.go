package topology

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryExampleIsConnected(t *testing.T) {
	for _, family := range Families() {
		n := generate(t, family.Example)
		assert.Equal(t, family.Example, n.Name)
		assert.NotContains(t, slices.Concat(n.DistancesFrom(0), n.DistancesTo(0)), int32(Unreachable), family.Example)
	}
}

func TestFamilySizes(t *testing.T) {
	for spec, want := range map[string]string{
		"hypercube:3": "8 ranks, 12 links", "mesh:2x3x4": "24 ranks, 46 links", "torus:2x3": "6 ranks, 9 links",
		"ring:1": "1 rank", "ring:2": "2 ranks, 1 link", "spidergon:2": "2 ranks, 1 link", "octagon": "8 ranks, 12 links",
		"circulant:8,1,4,7": "8 ranks, 12 links", "heawood": "14 ranks, 21 links", "levi": "30 ranks, 45 links",
		"oneway-torus:3x4": "12 ranks, 24 one-way channels", "kautz:3,2": "12 ranks, 6 links, 24 one-way channels",
		"debruijn:2,3": "8 ranks, 1 link, 12 one-way channels", "complete:5": "5 ranks, 10 links", "star:5": "5 ranks, 4 links",
		"tree:13,3": "13 ranks, 12 links", "fattree:4,3": "64 ranks, 48 switches, 192 links", "dgx1": "8 ranks, 24 links",
		"leafspine:3,2,4": "12 ranks, 6 switches, 20 links", "clos:3,2,4": "12 ranks, 10 switches, 40 one-way channels",
		"omega:8": "8 ranks, 12 switches, 32 one-way channels", "butterfly:27,3": "27 ranks, 27 switches, 108 one-way channels",
		"dragonfly:2,4,2": "72 ranks, 36 switches, 162 links",
	} {
		assert.Equal(t, want, generate(t, spec).Census().String(), spec)
	}
}

func TestFamilyDiameters(t *testing.T) {
	for spec, want := range map[string]int32{"kautz:3,3": 3, "kautz:2,4": 4, "debruijn:3,3": 3, "levi": 4, "dragonfly:1,4,2": 5, "fattree:3,3": 6} {
		n, longest := generate(t, spec), int32(0)
		for _, rank := range n.Terminals() {
			longest = max(longest, slices.Max(n.DistancesFrom(rank)))
		}
		assert.Equal(t, want, longest, spec)
	}
}

// With as many routes as ranks, reaching them all means one route to each.
func TestMultistageNetworksReachEveryRankInOnePass(t *testing.T) {
	for spec, hops := range map[string]int32{"omega:16": 5, "omega:27,3": 4, "butterfly:16": 5, "butterfly:64,4": 4, "omega:2": 2, "clos:2,3,4": 4} {
		n := generate(t, spec)
		ranks := len(n.Terminals())
		for rank := range ranks {
			want := slices.Repeat([]int32{hops}, ranks)
			want[rank] = 0
			require.Equal(t, want, n.DistancesFrom(rank)[:ranks], spec)
		}
	}
}

func TestGridNumbering(t *testing.T) {
	n := generate(t, "mesh:3x4x5")
	var neighbours []int32
	for _, arc := range n.Out(1 + 3*2 + 12*3) {
		neighbours = append(neighbours, arc.Node)
	}
	assert.Equal(t, []int32{31, 40, 42, 44, 46, 55}, neighbours)
	assert.True(t, n.IsIntactGrid())
}

func TestSpellings(t *testing.T) {
	for spec, name := range map[string]string{
		"Mesh:4X4": "mesh:4x4", "torus:4,4": "torus:4x4", "De-Bruijn:2x3": "debruijn:2,3", "fat_tree:2:2": "fattree:2,2", "k-ring:9,1,3": "circulant:9,1,3", "DGX-1": "dgx1",
	} {
		assert.Equal(t, name, generate(t, spec).Name)
	}
}

func TestBadSpecifications(t *testing.T) {
	for spec, want := range map[string]string{
		"moebius:4": `unknown network family "moebius"`, "mesh": "the form is mesh:AxB", "mesh:0x4": `"0" is not a whole number`,
		"mesh:4x": `"" is not a whole number`, "petersen:3": "takes no size", "spidergon:7": "even", "circulant:5,5": "stride",
		"omega:12": "power", "butterfly:4,1": "power", "hypercube:64": "too large", "complete:9000": "too large",
		"ring:99999999999999999999": "too large", "dragonfly:200000,200000,200000": "too large", "kautz:9,200000": "too large",
	} {
		_, err := Generate(spec)
		assert.ErrorContains(t, err, want, spec)
	}
}

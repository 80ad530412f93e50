package pattern

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// Permutations lists the forms of the names that [Permutation] takes.
var Permutations = []string{
	"transpose", "bit-reversal", "bit-complement", "shuffle", "tornado[:AxB]",
	"shift[:K]", "pair:SRC,DST", "halo[:AxB]", "periodic-halo[:AxB]",
}

// Permutation returns the demands of a named traffic pattern among a number of
// ranks. The ranks form a grid with the given sides, or a line if there are
// none; a name such as "halo:4x4" gives sides of its own.
func Permutation(name string, ranks int, sides []int) ([]schedule.Demand, error) {
	if len(sides) == 0 {
		sides = []int{ranks}
	}
	targets, err := permutationTargets(strings.ToLower(name), ranks, sides)
	if err != nil {
		return nil, fmt.Errorf("permutation %q: %w", name, err)
	}
	var demands []schedule.Demand
	for src := range ranks {
		for _, dst := range slices.Compact(slices.Sorted(slices.Values(targets(src)))) {
			if dst != src {
				demands = append(demands, schedule.Demand{Src: src, Dst: dst, Count: 1})
			}
		}
	}
	return demands, nil
}

// A targets function lists whom a rank sends to.
type targets func(rank int) []int

func permutationTargets(name string, ranks int, sides []int) (targets, error) {
	name, text, _ := strings.Cut(name, ":")
	var numbers []int
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("x,:", c) }) {
		number, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number", word)
		}
		numbers = append(numbers, int(number))
	}
	switch name = strings.NewReplacer("-", "", "_", "").Replace(name); {
	case name == "tornado" || name == "halo" || name == "periodichalo":
		if len(numbers) > 0 {
			sides = numbers
		}
		return gridTargets(name, ranks, sides)
	case name == "shift" && len(numbers) <= 1:
		by := append(numbers, 1)[0]%ranks + ranks
		return func(rank int) []int { return []int{(rank + by) % ranks} }, nil
	case name == "pair" && len(numbers) == 2:
		if slices.Min(numbers) < 0 || slices.Max(numbers) >= ranks {
			return nil, fmt.Errorf("the ranks are 0 to %d", ranks-1)
		}
		return func(rank int) []int {
			if rank != numbers[0] {
				return nil
			}
			return numbers[1:]
		}, nil
	case name == "transpose" && len(numbers) == 0:
		side := int(math.Sqrt(float64(ranks)))
		if side*side != ranks {
			return nil, fmt.Errorf("it needs a square number of ranks, not %d", ranks)
		}
		return func(rank int) []int { return []int{rank%side*side + rank/side} }, nil
	case bitPermutations[name] != nil && len(numbers) == 0:
		if ranks&(ranks-1) != 0 {
			return nil, fmt.Errorf("it needs a number of ranks that is a power of two, not %d", ranks)
		}
		width := uint(bits.Len(uint(ranks - 1)))
		return func(rank int) []int { return []int{int(bitPermutations[name](uint(rank), width)) & (ranks - 1)} }, nil
	}
	return nil, fmt.Errorf("choose from %s", strings.Join(Permutations, ", "))
}

var bitPermutations = map[string]func(rank, width uint) uint{
	"bitreversal":   func(rank, width uint) uint { return bits.Reverse(rank) >> (bits.UintSize - width) },
	"bitcomplement": func(rank, _ uint) uint { return ^rank },
	"shuffle":       func(rank, width uint) uint { return rank<<1 | rank>>(width-1) },
}

func gridTargets(name string, ranks int, sides []int) (targets, error) {
	size := 1.0
	for _, side := range sides {
		size *= float64(max(side, 0))
	}
	if size != float64(ranks) {
		return nil, fmt.Errorf("its grid has %.0f places, but there are %d ranks", size, ranks)
	}
	return func(rank int) []int {
		var neighbours []int
		far, stride := rank, 1
		for _, side := range sides {
			at := rank / stride % side
			move := func(by int) int { return ((at+by+side)%side - at) * stride }
			far += move((side+1)/2 - 1)
			for _, by := range []int{-1, 1} {
				if name == "periodichalo" || 0 <= at+by && at+by < side {
					neighbours = append(neighbours, rank+move(by))
				}
			}
			stride *= side
		}
		if name == "tornado" {
			return []int{far}
		}
		return neighbours
	}, nil
}

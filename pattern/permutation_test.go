package pattern_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wormplan/wormplan/pattern"
)

func TestPermutations(t *testing.T) {
	for _, c := range []struct {
		name  string
		ranks int
		sides []int
		want  string
	}{
		{"transpose", 9, nil, "1>3 2>6 3>1 5>7 6>2 7>5"},
		{"Bit_Reversal", 8, nil, "1>4 3>6 4>1 6>3"},
		{"bit-complement", 4, nil, "0>3 1>2 2>1 3>0"},
		{"shuffle", 8, nil, "1>2 2>4 3>6 4>1 5>3 6>5"},
		{"shuffle", 1, nil, ""},
		{"tornado", 5, nil, "0>2 1>3 2>4 3>0 4>1"},
		{"tornado", 6, []int{3, 2}, "0>1 1>2 2>0 3>4 4>5 5>3"},
		{"shift", 3, nil, "0>1 1>2 2>0"},
		{"shift:-4", 3, nil, "0>2 1>0 2>1"},
		{"pair:2,0", 3, nil, "2>0"},
		{"halo", 3, nil, "0>1 1>0 1>2 2>1"},
		{"periodic-halo", 3, nil, "0>1 0>2 1>0 1>2 2>0 2>1"},
		{"periodic-halo:2x2", 4, []int{4}, "0>1 0>2 1>0 1>3 2>0 2>3 3>1 3>2"},
	} {
		demands, err := pattern.Permutation(c.name, c.ranks, c.sides)
		expectError(t, err, "")
		var got []string
		for _, d := range demands {
			got = append(got, fmt.Sprintf("%d>%d", d.Src, d.Dst))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestBadPermutations(t *testing.T) {
	for name, want := range map[string]string{
		"transpose": "square", "shuffle": "power of two", "pair:0,6": "0 to 5", "pair:1": "choose from",
		"halo:4x4": "16 places", "halo:-2x-3": "0 places", "shift:far": "whole number", "swirl": "choose from",
	} {
		_, err := pattern.Permutation(name, 6, nil)
		expectError(t, err, want)
	}
}

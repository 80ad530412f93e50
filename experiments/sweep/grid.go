package sweep

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxCombinations = 1 << 14

// Combinations expands axes such as "ports=1,all" and "duplex=full,half" into
// every choice of one value from each, as flags: ["--ports=1", "--duplex=full"]
// and so on. A value that holds a comma goes in double quotes, and an empty one
// leaves the flag out. Axes with the same name are joined.
func Combinations(axes []string) ([][]string, error) {
	var names []string
	values := map[string][]string{}
	for _, axis := range axes {
		name, list, _ := strings.Cut(axis, "=")
		name = strings.TrimLeft(strings.TrimSpace(name), "-")
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace = true
		choices, err := reader.Read()
		if name == "" || err != nil {
			return nil, fmt.Errorf("expected FLAG=VALUE,VALUE... as in ports=1,all, not %q", axis)
		}
		if values[name] == nil {
			names = append(names, name)
		}
		values[name] = append(values[name], choices...)
	}
	combinations := [][]string{nil}
	for _, name := range names {
		if len(combinations)*len(values[name]) > maxCombinations {
			return nil, fmt.Errorf("there may be at most %d combinations of flags", maxCombinations)
		}
		var longer [][]string
		for _, flags := range combinations {
			for _, value := range values[name] {
				if value = strings.TrimSpace(value); value == "" {
					longer = append(longer, flags)
				} else {
					longer = append(longer, append(slices.Clip(flags), "--"+name+"="+value))
				}
			}
		}
		combinations = longer
	}
	return combinations, nil
}

// ErrTooMany refuses a sweep beyond MaxRuns.
var ErrTooMany = fmt.Errorf("a sweep may have at most %d runs", MaxRuns)

// ParseSeeds reads a list such as "1-8,12", and sorts it.
func ParseSeeds(list string) ([]int64, error) {
	var seeds []int64
	for item := range strings.SplitSeq(list, ",") {
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		}
		first, firstErr := strconv.ParseInt(strings.TrimSpace(low), 10, 64)
		last, lastErr := strconv.ParseInt(strings.TrimSpace(high), 10, 64)
		if firstErr != nil || lastErr != nil || first < 1 || last < first {
			return nil, fmt.Errorf("expected seeds from 1 up, as in 1-8,12, not %q", list)
		}
		if last-first >= int64(MaxRuns-len(seeds)) {
			return nil, ErrTooMany
		}
		for i := range last - first + 1 {
			seeds = append(seeds, first+i)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}

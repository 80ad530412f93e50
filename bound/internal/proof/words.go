package proof

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
)

// cargo names n of the things that transfers carry.
func (c *Checker) cargo(n int) string {
	if flits := c.Flits(); flits > 1 {
		return units.Count(n, "packet") + " of " + units.Count(flits, "flit")
	}
	return units.Count(n, "message")
}

// place names a sorted set of nodes in a few words.
func (c *Checker) place(nodes []int) string {
	if len(nodes) == 1 {
		return "node " + c.Net.NodeName(nodes[0])
	}
	if slab, ok := c.slab(nodes); ok {
		return fmt.Sprintf("the %d nodes with %s", len(nodes), slab)
	}
	const shown = 4
	var runs []string
	for i := 0; i < len(nodes); i++ {
		if len(runs) == shown {
			return fmt.Sprintf("a set of %d nodes (%s, ...)", len(nodes), strings.Join(runs, ", "))
		}
		first := i
		for len(c.Net.Names) == 0 && i+1 < len(nodes) && nodes[i+1] == nodes[i]+1 {
			i++
		}
		run := c.Net.NodeName(nodes[first])
		if i > first {
			run += "-" + c.Net.NodeName(nodes[i])
		}
		runs = append(runs, run)
	}
	return "nodes " + strings.Join(runs, ", ")
}

// slab describes nodes by one coordinate, if they are all the nodes of a grid
// that have it in some range.
func (c *Checker) slab(nodes []int) (string, bool) {
	grid := c.Net.Grid
	if grid == nil || len(grid.Sides) < 2 || c.Net.GridSize() != c.Net.Nodes {
		return "", false
	}
	stride := 1
	for axis, side := range grid.Sides {
		low, high := side, 0
		for _, node := range nodes {
			low, high = min(low, node/stride%side), max(high, node/stride%side)
		}
		stride *= side
		if (high-low+1)*(c.Net.Nodes/side) != len(nodes) {
			continue
		}
		name := fmt.Sprintf("coordinate %d", axis)
		if slices.Max(grid.Sides) == 2 {
			name = fmt.Sprintf("bit %d", axis)
		} else if len(grid.Sides) <= 3 {
			name = "xyz"[axis : axis+1]
		}
		if low == high {
			return fmt.Sprintf("%s = %d", name, low), true
		}
		return fmt.Sprintf("%s from %d to %d", name, low, high), true
	}
	return "", false
}

// series lists numbers, leaving out the middle of a long list.
func series(numbers []int) string {
	const shown = 6
	var words []string
	for i, n := range numbers {
		if i < shown-1 || i == len(numbers)-1 {
			words = append(words, strconv.Itoa(n))
		} else if i == shown-1 {
			words = append(words, "...")
		}
	}
	return strings.Join(words, ", ")
}

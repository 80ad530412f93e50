package netfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An anynetPart is a router or a node of BookSim. The two have separate numbers.
type anynetPart struct {
	router, number int // router is 1 or 0
}

func (p anynetPart) name() string { return strings.Repeat("r", p.router) + strconv.Itoa(p.number) }

// readAnynet reads BookSim's anynet format: a router or a node, then those that
// it is linked to. The nodes come first, so that ranks have BookSim's numbers.
func readAnynet(g *graph, text string) error {
	var lines [][]anynetPart
	for i, line := range strings.Split(strings.ToLower(text), "\n") {
		parts, err := anynetLine(strings.Fields(withoutComment(line)))
		if err != nil {
			return lineError{err, i + 1}
		}
		lines = append(lines, parts)
	}
	all := slices.Concat(lines...)
	slices.SortFunc(all, func(a, b anynetPart) int { return cmp.Or(a.router-b.router, cmp.Compare(a.number, b.number)) })
	for _, part := range slices.Compact(all) {
		if node := g.node(part.name()); part.router == 1 {
			g.switches = append(g.switches, node)
		}
	}
	for _, parts := range lines {
		for i := 1; i < len(parts); i++ {
			// Naming a link twice adds nothing.
			if a, b := g.node(parts[0].name()), g.node(parts[i].name()); g.capacity[[2]int{a, b}] == 0 {
				g.join(a, b, 1, false)
			}
		}
	}
	return nil
}

func anynetLine(words []string) ([]anynetPart, error) {
	var parts []anynetPart
	for i := 0; i < len(words); i++ {
		router := slices.Index([]string{"node", "router"}, words[i])
		if router < 0 {
			if len(parts) < 2 || !isNumber(words[i]) {
				return nil, fmt.Errorf("expected \"router\" or \"node\", but found %.40q", words[i])
			}
			continue // a latency
		}
		if i++; i == len(words) {
			return nil, fmt.Errorf("the line ends before the number of its last %s", words[i-1])
		}
		number, err := strconv.Atoi(words[i])
		if err != nil || number < 0 {
			return nil, fmt.Errorf("%.40q is not the number of a %s", words[i], words[i-1])
		}
		if len(parts) > 0 && parts[0].router+router == 0 {
			return nil, fmt.Errorf("a node can be linked only to a router")
		}
		parts = append(parts, anynetPart{router, number})
	}
	return parts, nil
}

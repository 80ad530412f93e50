package topology

import (
	"fmt"
	"slices"
	"strings"
)

// Components returns the sets of working nodes that channels hold together,
// whichever way they point. The largest comes first.
func (n *Network) Components() [][]int {
	sets := newDisjointSets(n.Nodes)
	for _, c := range n.Channels {
		sets.join(int32(c.From), int32(c.To))
	}
	members := make([][]int, n.Nodes)
	for node := range n.Nodes {
		root := sets.find(int32(node))
		members[root] = append(members[root], node)
	}
	for _, node := range n.Failed {
		if len(members[node]) == 1 {
			members[node] = nil
		}
	}
	members = slices.DeleteFunc(members, func(nodes []int) bool { return nodes == nil })
	slices.SortStableFunc(members, func(a, b []int) int { return len(b) - len(a) })
	return members
}

// DescribeComponents counts components, and names a few nodes of the first few.
func (n *Network) DescribeComponents(components [][]int) string {
	const shown = 4
	var parts []string
	for _, nodes := range components[:min(shown, len(components))] {
		parts = append(parts, "{"+abridge(len(nodes), func(i int) string { return n.NodeName(nodes[i]) })+"}")
	}
	if len(components) > shown {
		parts = append(parts, "...")
	}
	return fmt.Sprintf("%d components: %s", len(components), strings.Join(parts, ", "))
}

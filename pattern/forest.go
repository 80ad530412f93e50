package pattern

import (
	"fmt"
	"math/bits"
	"slices"
)

// A tree stands for the content of a buffer: one rank's data, or the
// combination of two trees. Equal trees have equal numbers.
type tree int32

const nothing tree = 0

func leaf(rank int) tree { return tree(rank + 1) }

// A forest holds the trees of one message. Children come before their parents.
type forest struct {
	ranks int
	nodes []treeNode
	known map[[2]tree]tree
	seen  []bool
}

type treeNode struct {
	left, right     tree
	lowest, highest int32
	// inOrder means that the leaves are exactly lowest..highest, left to right.
	inOrder bool
	// distinct means that the leaves are known to be different ranks.
	distinct bool
	// The tree first arose in this step, at this rank.
	step, holder int32
}

func newForest(ranks int) forest {
	f := forest{ranks: ranks, nodes: make([]treeNode, ranks+1), known: map[[2]tree]tree{}, seen: make([]bool, ranks)}
	for rank := range ranks {
		f.nodes[leaf(rank)] = treeNode{lowest: int32(rank), highest: int32(rank), inOrder: true, distinct: true}
	}
	return f
}

func (f *forest) reset() {
	f.nodes = f.nodes[:f.ranks+1]
	clear(f.known)
}

// fold combines parts in order of the lowest rank in each.
func (f *forest) fold(parts []tree, step, holder int32) tree {
	slices.SortFunc(parts, func(a, b tree) int { return int(f.nodes[a].lowest - f.nodes[b].lowest) })
	total := parts[0]
	for _, part := range parts[1:] {
		pair := [2]tree{total, part}
		if total = f.known[pair]; total == nothing {
			left, right := f.nodes[pair[0]], f.nodes[part]
			total = tree(len(f.nodes))
			f.known[pair] = total
			f.nodes = append(f.nodes, treeNode{
				left: pair[0], right: part,
				lowest: left.lowest, highest: max(left.highest, right.highest),
				inOrder:  left.inOrder && right.inOrder && left.highest+1 == right.lowest,
				distinct: left.distinct && right.distinct && left.highest < right.lowest,
				step:     step, holder: holder,
			})
		}
	}
	return total
}

// covers checks that the leaves of t are the ranks 0..last, once each.
func (f *forest) covers(t tree, last int) error {
	root := f.nodes[t]
	if int(root.highest) > last {
		return fmt.Errorf("includes rank %d, which comes later", root.highest)
	}
	if root.inOrder && root.lowest == 0 && int(root.highest) == last {
		return nil
	}
	seen := f.seen[:last+1]
	clear(seen)
	for stack := []tree{t}; len(stack) > 0; {
		node := f.nodes[stack[len(stack)-1]]
		stack = stack[:len(stack)-1]
		switch {
		case node.left != nothing:
			stack = append(stack, node.right, node.left)
		case seen[node.lowest]:
			return fmt.Errorf("counts rank %d twice", node.lowest)
		default:
			seen[node.lowest] = true
		}
	}
	if missing := slices.Index(seen, false); missing >= 0 {
		return fmt.Errorf("leaves out rank %d", missing)
	}
	return nil
}

// allDistinct reports whether every tree is known to count no rank twice. The
// parts of a tree that is known to be so are so too.
func (f *forest) allDistinct() bool {
	for t := len(f.nodes) - 1; t > f.ranks; t-- {
		node := &f.nodes[t]
		if !node.distinct {
			return false
		}
		f.nodes[node.left].distinct, f.nodes[node.right].distinct = true, true
	}
	return true
}

// firstRepeat finds the earliest tree that counts a rank twice, or nothing.
func (f *forest) firstRepeat() (first tree, rank int) {
	end := len(f.nodes)
	for base, has := range f.rankSets {
		for t := f.ranks + 1; t < end; t++ {
			if both := has[f.nodes[t].left] & has[f.nodes[t].right]; both != 0 {
				first, rank, end = tree(t), base+bits.TrailingZeros64(both), t
			}
		}
	}
	return first, rank
}

// firstMissing finds a tree that lacks some rank. Here a rank may count many times.
func (f *forest) firstMissing(trees []tree) (index, rank int, found bool) {
	for base, has := range f.rankSets {
		all := ^uint64(0) >> max(0, base+64-f.ranks)
		for i, t := range trees {
			if missing := all &^ has[t]; missing != 0 {
				return i, base + bits.TrailingZeros64(missing), true
			}
		}
	}
	return 0, 0, false
}

// rankSets follows 64 ranks at a time through the whole forest. Bit i of has[t]
// says that tree t includes rank base+i.
func (f *forest) rankSets(yield func(base int, has []uint64) bool) {
	has := make([]uint64, len(f.nodes))
	for base := 0; base < f.ranks; base += 64 {
		leaves := has[leaf(base):leaf(min(base+64, f.ranks))]
		for i := range leaves {
			leaves[i] = 1 << i
		}
		for t := f.ranks + 1; t < len(f.nodes); t++ {
			has[t] = has[f.nodes[t].left] | has[f.nodes[t].right]
		}
		if !yield(base, has) {
			return
		}
		clear(leaves)
	}
}

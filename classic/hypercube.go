package classic

import (
	"math/bits"
	"slices"
)

// doubleTree sends to the opposite corner first, and then floods the cube from
// both ends, in half as many rounds as there are dimensions.
func doubleTree(g *group) procedure {
	n, opposite := g.levels(), g.size-1
	rounds := (n + 1) / 2
	return procedure{1, rounds, func(r int, out *outbox) {
		for member := 1; member < g.size; member++ {
			distance := bits.OnesCount(uint(member))
			parent, round := member&(member-1), distance-1
			switch {
			case member == opposite:
				parent, round = 0, 0
			case member == 1: // its channel is busy with the route to the opposite corner
				round = 1
			case distance > rounds:
				parent, round = member|(member+1), n-distance
			}
			if round == r {
				out.send(parent, member, g.piece(0))
			}
		}
	}}
}

// subcubeBroadcast uses all of a holder's ports at once, on e-cube routes. A
// holder in a cube of n dimensions splits off the top log2(n+1) of them, and
// sends to one member of each smaller cube. A cube that is not next door is
// reached by way of a low dimension that no other route takes.
func subcubeBroadcast(g *group) procedure {
	type round struct{ holders, offsets []int }
	var rounds []round
	holders := []int{0}
	for n := g.levels(); n > 0; {
		top := bits.Len(uint(n+1)) - 1
		n -= top
		next, detour := round{holders: holders}, 1
		for cube := 1; cube < 1<<top; cube++ {
			offset := cube << n
			if cube&(cube-1) != 0 {
				offset, detour = offset|detour, detour<<1
			}
			next.offsets = append(next.offsets, offset)
			for _, holder := range next.holders {
				holders = append(holders, holder^offset)
			}
		}
		rounds = append(rounds, next)
	}
	return procedure{1, len(rounds), func(r int, out *outbox) {
		for _, holder := range rounds[r].holders {
			for _, offset := range rounds[r].offsets {
				out.send(holder, holder^offset, g.piece(0))
			}
		}
	}}
}

// disjointTrees streams pieces down one spanning binomial tree for each
// dimension; no two share a channel. Tree j covers the half whose bit j is set,
// and from there steps back across dimension j.
func disjointTrees(g *group) procedure {
	n := g.levels()
	var byLevel [][][2]int // the (parent, child) pairs of tree 0; the others are its rotations
	for child := 1; child < g.size; child++ {
		level, parent := bits.OnesCount(uint(child))+1, child|1
		if child&1 != 0 {
			level, parent = level-2, child&^(1<<(bits.Len(uint(child))-1))
		}
		for len(byLevel) <= level {
			byLevel = append(byLevel, nil)
		}
		byLevel[level] = append(byLevel[level], [2]int{parent, child})
	}
	proc := pipeline((g.pieces+n-1)/n, len(byLevel), func(out *outbox, wave, level int) {
		for tree := range n {
			for _, pair := range byLevel[level] {
				out.send(rotate(pair[0], tree, n), rotate(pair[1], tree, n), g.piece(wave*n+tree))
			}
		}
	})
	proc.chunks *= n
	return proc
}

// rotate turns the low n bits of x to the left.
func rotate(x, by, n int) int { return (x<<by | x>>(n-by)) & (1<<n - 1) }

// balancedTreeScatter relays messages hop by hop down a spanning tree whose
// subtrees differ in size by at most one, the farthest first. It keeps all the
// root's ports busy until the last round.
func balancedTreeScatter(g *group) procedure {
	parent, subtrees := balancedTree(g.levels())
	return procedure{1, len(subtrees[0]), func(r int, out *outbox) {
		for _, members := range subtrees {
			for left := max(0, r-g.levels()+1); left <= min(r, len(members)-1); left++ {
				target := members[len(members)-1-left]
				to, hopsToGo := target, bits.OnesCount(uint(target))-1-(r-left)
				for range hopsToGo {
					to = parent[to]
				}
				if hopsToGo >= 0 {
					out.send(parent[to], to, g.share(target))
				}
			}
		}
	}}
}

// balancedTree deals the members out to n subtrees in turn, nearest first and
// one necklace of rotations at a time. Each necklace starts at a rotation that
// gives every member a parent in its own subtree. One always does, since some
// necklace below has all n rotations.
func balancedTree(n int) (parent []int, subtrees [][]int) {
	parent, subtrees = make([]int, 1<<n), make([][]int, n)
	subtreeOf := slices.Repeat([]int{-1}, 1<<n)
	parentIn := func(member, subtree int) int {
		for bit := 1; bit <= member; bit <<= 1 {
			if member&bit != 0 && (member == bit || subtreeOf[member^bit] == subtree) {
				return member ^ bit
			}
		}
		return -1
	}
	dealt := 0
	fits := func(necklace []int) bool {
		for i, member := range necklace {
			if parentIn(member, (dealt+i)%n) < 0 {
				return false
			}
		}
		return true
	}
	for distance := 1; distance <= n; distance++ {
		for first := range 1 << n {
			if bits.OnesCount(uint(first)) != distance || subtreeOf[first] >= 0 {
				continue
			}
			necklace := []int{first}
			for next := rotate(first, 1, n); next != first; next = rotate(next, 1, n) {
				necklace = append(necklace, next)
			}
			for tries := 0; tries < n && !fits(necklace); tries++ {
				necklace = append(necklace[1:], necklace[0])
			}
			for _, member := range necklace {
				parent[member], subtreeOf[member] = parentIn(member, dealt%n), dealt%n
				subtrees[dealt%n] = append(subtrees[dealt%n], member)
				dealt++
			}
		}
	}
	return parent, subtrees
}

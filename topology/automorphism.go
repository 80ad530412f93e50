package topology

// The search for automorphisms, by individualisation and refinement.
//
// Single out a node, refine the partition, and repeat until every node is alone:
// that gives a first ordering of the nodes. Making other choices on the way
// gives other orderings, and one that refines in just the same way is usually
// the first one's image under an automorphism. Choices are revisited from the
// last to the first, so all generators found so far fix the earlier choices,
// and one node of each of their orbits is enough to try.

import "slices"

const (
	// symmetryBudget limits the arcs and vertices that a search may visit.
	symmetryBudget = 1 << 24
	// A search needs dozens of passes over the network, so a larger one is hopeless.
	maxSearchedSize = symmetryBudget / 64
	// When work runs short, it is kept for the first choices, which move the most.
	firstChoices = 3
)

// A choice is one level of the way to the first ordering.
type choice struct {
	cell, node int32
	mark       int      // to undo the choice
	trace      []uint64 // of the refinement that followed
}

type automorphismSearch struct {
	*partition
	judge   *judge
	choices []choice
	first   []int32 // the first ordering
	hurried bool    // some choices were not revisited
}

// searchAutomorphisms returns generators, and whether they generate the whole group.
func searchAutomorphisms(judge *judge) (generators []Permutation, complete bool) {
	n := judge.net
	if n.Nodes+len(n.Channels) > maxSearchedSize {
		return nil, false
	}
	s := automorphismSearch{partition: newPartition(judge), judge: judge}
	if !s.orderFirst() {
		return nil, false
	}
	orbits := newDisjointSets(n.Nodes)
	refutedAt := slices.Repeat([]int{-1}, n.Nodes) // by an orbit's root: the level at which it failed
	for level, c := range slices.Backward(s.choices) {
		s.undo(c.mark)
		if level >= firstChoices && s.work > symmetryBudget/2 {
			s.hurried = true
			continue
		}
		for _, node := range s.members(c.cell) {
			if root := orbits.find(node); root == orbits.find(c.node) || refutedAt[root] == level {
				continue
			}
			if p := s.imitate(level, node); p != nil {
				generators = append(generators, p)
				orbits.joinAll(p)
			} else {
				refutedAt[orbits.find(node)] = level
			}
		}
	}
	return generators, !s.hurried && s.work <= symmetryBudget
}

func (s *automorphismSearch) orderFirst() bool {
	nodes := int32(s.judge.net.Nodes)
	for cell := int32(0); cell < nodes; {
		if s.size[cell] == 1 {
			cell++
			continue
		}
		c := choice{cell: cell, node: s.order[cell], mark: len(s.trail)}
		s.individualise(c.node, nil)
		c.trace = slices.Clone(s.trace)
		if s.choices = append(s.choices, c); s.work > symmetryBudget/2 {
			return false
		}
	}
	s.first = slices.Clone(s.order[:nodes])
	return true
}

// imitate chooses node at a level, and looks below it for an automorphism.
func (s *automorphismSearch) imitate(level int, node int32) Permutation {
	c := s.choices[level]
	defer s.undo(len(s.trail))
	if s.work > symmetryBudget || !s.individualise(node, c.trace) {
		return nil
	}
	if level == len(s.choices)-1 {
		return s.compareOrders()
	}
	next := s.choices[level+1]
	// The first ordering's own node leads to a generator that moves little. In a
	// hurry, a scattered choice gets more of the group from fewer generators.
	likely := next.node
	if s.hurried || s.cell[likely] != next.cell {
		members := s.run(next.cell)
		likely = members[mix(uint64(level), uint64(node))%uint64(len(members))]
	}
	if p := s.imitate(level+1, likely); p != nil {
		return p
	}
	for _, other := range s.members(next.cell) {
		if other == likely {
			continue
		}
		if p := s.imitate(level+1, other); p != nil {
			return p
		}
	}
	return nil
}

func (s *automorphismSearch) compareOrders() Permutation {
	p := make(Permutation, len(s.first))
	for i, node := range s.first {
		p[node] = s.order[i]
	}
	s.work += 2*len(p) + len(s.judge.net.Channels)
	if !s.judge.accepts(p) {
		return nil
	}
	return p
}

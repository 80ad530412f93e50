package faults

import (
	"slices"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A symmetry is an automorphism of the network that also keeps the problem.
type symmetry topology.Permutation

func (s symmetry) path(nodes []int32) []int32 {
	image := make([]int32, len(nodes))
	for i, node := range nodes {
		image[i] = s[node]
	}
	return image
}

func (s symmetry) fault(f Fault) Fault {
	return Fault{int(min(s[f.A], s[f.B])), int(max(s[f.A], s[f.B]))}
}

// symmetries returns generators of a group that keeps the problem. Missing some
// of the full group only costs searches.
func symmetries(p *problem.Problem) []symmetry {
	colours := roles(p)
	generators := p.Net.Automorphisms(colours)
	keeps := func(s topology.Permutation) bool {
		return keepsDemands(p, symmetry(s)) && keepsRoutes(p, symmetry(s)) && keepsDimensionOrder(p, symmetry(s))
	}
	var kept []symmetry
	for _, g := range generators {
		if keeps(g) {
			kept = append(kept, symmetry(g))
		}
	}
	if len(kept) == len(generators) {
		return kept
	}
	// A generator that fails may hide symmetries that do not: XY routing is kept
	// by both mirrors, of which the generators may hold one, and a transposition.
	for _, g := range p.Net.Translations() {
		if p.Net.IsAutomorphism(g, colours) && keeps(g) {
			kept = append(kept, symmetry(g))
		}
	}
	for _, g := range generators {
		for _, h := range kept[:min(len(kept), maxConjugated)] {
			conjugate := make(symmetry, len(g))
			for node := range g {
				conjugate[g[node]] = g[h[node]]
			}
			known := slices.ContainsFunc(kept, func(k symmetry) bool { return slices.Equal(k, conjugate) })
			if !known && keeps(topology.Permutation(conjugate)) {
				kept = append(kept, conjugate)
			}
		}
	}
	return kept
}

const maxConjugated = 16

// roles colours nodes alike if they play the same part in the collective.
func roles(p *problem.Problem) []int {
	type role struct {
		rank, root, sender, receiver bool
		sends, receives, place       int
	}
	c := p.Pattern.Collective
	parts := make([]role, p.Net.Nodes)
	for rank, node := range c.Ranks {
		_, sender := slices.BinarySearch(c.Senders, rank)
		_, receiver := slices.BinarySearch(c.Receivers, rank)
		parts[node] = role{rank: true, root: c.Kind.Rooted() && rank == c.Root, sender: sender, receiver: receiver}
		if c.Kind == schedule.Scan {
			parts[node].place = rank
		}
	}
	for _, d := range c.Demands {
		parts[c.Ranks[d.Src]].sends += d.Count
		parts[c.Ranks[d.Dst]].receives += d.Count
	}
	colourOf, colours := map[role]int{}, make([]int, len(parts))
	for node, part := range parts {
		if _, seen := colourOf[part]; !seen {
			colourOf[part] = len(colourOf)
		}
		colours[node] = colourOf[part]
	}
	return colours
}

func keepsDemands(p *problem.Problem, s symmetry) bool {
	image := func(rank int) int32 { return int32(p.Machine.RankOf(int(s[p.Pattern.Ranks[rank]]))) }
	return !slices.ContainsFunc(p.Pattern.Demands, func(d schedule.Demand) bool {
		flow, _ := p.Pattern.Flow(image(d.Src), image(d.Dst))
		return int(flow.Count) != d.Count*p.Pattern.Chunks
	})
}

func keepsRoutes(p *problem.Problem, s symmetry) bool {
	return !slices.ContainsFunc(p.Machine.Routes, func(route []int32) bool {
		image := s.path(route)
		listed := p.Machine.ListedRoutes(int(image[0]), int(image[len(image)-1]))
		return !slices.ContainsFunc(listed, func(other []int32) bool { return slices.Equal(other, image) })
	})
}

func keepsDimensionOrder(p *problem.Problem, s symmetry) bool {
	if p.Machine.Routing != schedule.DimensionOrder {
		return true
	}
	var here, there []int
	for _, target := range p.Pattern.Ranks {
		for at := range p.Net.Nodes {
			here = p.Net.DimensionOrder(here[:0], at, target)
			there = p.Net.DimensionOrder(there[:0], int(s[at]), int(s[target]))
			if len(here) != len(there) || slices.ContainsFunc(here, func(next int) bool { return !slices.Contains(there, int(s[next])) }) {
				return false
			}
		}
	}
	return true
}

// An origin says that a fault is the image of an earlier one of its class.
type origin struct {
	fault    int
	symmetry symmetry
}

// Classify splits faults into the classes that p's symmetries make alike.
// The classes have no plans yet.
func Classify(p *problem.Problem, faults []Fault) []Class {
	generators, waiting := symmetries(p), map[Fault]bool{}
	for _, f := range faults {
		waiting[f] = true
	}
	var classes []Class
	for _, first := range faults {
		if !waiting[first] {
			continue
		}
		delete(waiting, first)
		class := Class{Faults: []Fault{first}, origins: []origin{{}}}
		for i := 0; i < len(class.Faults); i++ {
			for _, s := range generators {
				if image := s.fault(class.Faults[i]); waiting[image] {
					delete(waiting, image)
					class.Faults, class.origins = append(class.Faults, image), append(class.origins, origin{i, s})
				}
			}
		}
		classes = append(classes, class)
	}
	return classes
}

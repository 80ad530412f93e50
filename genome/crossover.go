package genome

import (
	"math/rand/v2"

	"github.com/wormplan/wormplan/fitness"
)

// Split deals the steps of a chromosome out at random into parts, each a
// chromosome of the deliveries in its steps. The task's
// steps must be independent.
func (c *Chromosome) Split(parts int, rng *rand.Rand) []*Chromosome {
	order := rng.Perm(c.steps)
	split := make([]*Chromosome, parts)
	partOf := make([]int, c.steps)
	for part := range split {
		var kept []int
		for i := part; i < len(order); i += parts {
			kept, partOf[order[i]] = append(kept, order[i]), part+1
		}
		split[part] = c.pick(kept, len(kept), func(g gene) bool { return partOf[g.step] == part+1 })
	}
	return split
}

// Join is the crossover of chromosomes that descend from the parts of one
// Split. The child inherits every step whole from the one parent that has it.
func Join(parts []*Chromosome) *Chromosome {
	child := &Chromosome{Fold: parts[0].Fold, Traits: parts[0].Traits}
	genes, uses := 0, 0
	for _, part := range parts {
		child.steps, child.Conflicts = child.steps+part.steps, child.Conflicts+part.Conflicts
		child.Fewest += part.Fewest
		genes, uses = genes+len(part.genes), uses+len(part.uses)
	}
	child.genes, child.uses = make([]gene, genes), make([]fitness.Use, 0, uses)
	at := 0
	for _, part := range parts {
		for _, g := range part.genes {
			child.inherit(part, g, g.step+int32(at))
		}
		child.inheritHistory(part, sequence(part.steps), at)
		at += part.steps
	}
	return child
}

func sequence(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// inherit copies a parent's gene, whose uses are all in one step, into the given step.
func (c *Chromosome) inherit(parent *Chromosome, g gene, step int32) {
	uses := parent.usesOf(g)
	g.step, g.first = step, int32(len(c.uses))
	c.genes[g.orbit] = g
	c.uses = append(c.uses, uses...)
	for i := range c.usesOf(g) {
		c.uses[int(g.first)+i].Step = step
	}
}

// Cross returns a child of two chromosomes of one fold and length. It takes the
// steps before a random cut whole from c, and every other delivery from mate.
// Early steps are what later ones build on, so the child keeps a sound opening.
func (c *Chromosome) Cross(mate *Chromosome, rng *rand.Rand) *Chromosome {
	child := &Chromosome{Fold: c.Fold, Traits: c.Traits, steps: c.steps, history: mate.history, Conflicts: max(1, c.Conflicts, mate.Conflicts)}
	cut := int32(1 + rng.IntN(max(1, c.steps-1)))
	for i, g := range c.genes {
		if g.step < cut {
			child.add(g, c.usesOf(g))
		} else {
			child.add(mate.genes[i], mate.usesOf(mate.genes[i]))
		}
	}
	return child
}

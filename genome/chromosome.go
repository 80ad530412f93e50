package genome

import (
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
)

// A Chromosome is a plan of a fixed number of steps that may have conflicts.
// Under a [Fold] it holds one delivery of each orbit and the base steps only.
// It is immutable, so sharing it is as good as a copy.
type Chromosome struct {
	Fold   *Fold
	Traits Traits
	// Conflicts counts uses beyond capacity, messages sent before they are held,
	// and deliveries with no route. The plan is valid when there are none.
	Conflicts int
	// Fewest is the least that Conflicts came to in the mutation that made it,
	// or more than any count if that did not get to place every gene.
	Fewest int

	steps int
	genes []gene
	uses  []fitness.Use
	// history is what the local search has learned of each cell, by row and step, or nil.
	history []uint16
}

// A gene says when, by which route and from whom a delivery comes.
type gene struct {
	orbit    int32 // which of the fold's deliveries it is
	step     int32 // when it starts
	position int32 // which image under the fold's group is placed
	sender   int32 // a node
	// Its resources are uses[first:first+count], from the receiver's end back to
	// the sender's, but in a broadcast the other way. With none it is unplaced.
	first, count int32
}

// Steps returns the number of steps in the plan that the chromosome stands for.
func (c *Chromosome) Steps() int { return c.steps * c.Fold.Index() }

// Len returns the number of genes.
func (c *Chromosome) Len() int { return len(c.genes) }

// Overhead returns the work of a mutation that makes no move.
func (c *Chromosome) Overhead() int {
	return 24*(len(c.uses)+len(c.genes)) + 6*c.steps*len(c.Fold.capacity)
}

func (c *Chromosome) usesOf(g gene) []fitness.Use { return c.uses[g.first : g.first+g.count] }

// add appends a gene with the given uses, and returns the stored copy of those.
func (c *Chromosome) add(g gene, uses []fitness.Use) []fitness.Use {
	g.first, g.count = int32(len(c.uses)), int32(len(uses))
	c.genes, c.uses = append(c.genes, g), append(c.uses, uses...)
	return c.usesOf(g)
}

// Blank returns a chromosome of at most steps steps with nothing placed yet.
// There must be room for one base step.
func Blank(f *Fold, steps int) *Chromosome {
	c := &Chromosome{Fold: f, Traits: f.firstTraits(), steps: steps / f.Index(), genes: make([]gene, len(f.deliveries))}
	for i := range c.genes {
		c.genes[i] = gene{orbit: int32(i), step: int32(c.steps - 1), sender: f.deliveries[i].from}
		if c.steps > 0 && !f.Spreads() {
			c.genes[i].step = int32(i % c.steps) // so that Split deals them evenly
		}
	}
	c.Conflicts = len(c.genes)
	return c
}

// With returns the chromosome with other traits.
func (c *Chromosome) With(traits Traits) *Chromosome {
	changed := *c
	changed.Traits = traits
	return &changed
}

// Resize returns the chromosome with at most steps steps. It drops the emptiest
// steps, whose deliveries become unplaced, or adds empty ones at the end.
func (c *Chromosome) Resize(steps int, rng *rand.Rand) *Chromosome {
	steps /= c.Fold.Index()
	if steps == c.steps {
		return c
	}
	kept := rng.Perm(c.steps)
	switch {
	case steps > c.steps:
	case c.Fold.StepsAreIndependent():
		load := c.loads()
		slices.SortStableFunc(kept, func(a, b int) int { return load[b] - load[a] })
	case c.Fold.Switching == schedule.TDM:
		slices.Sort(kept) // one run of slots cuts the fewest packets
	}
	kept = kept[:min(steps, c.steps)]
	slices.Sort(kept)
	return c.pick(kept, steps, func(gene) bool { return true })
}

// loads counts the uses in each step.
func (c *Chromosome) loads() []int {
	load := make([]int, c.steps)
	for _, g := range c.genes {
		load[g.step] += int(g.count)
	}
	return load
}

// pick returns a chromosome of the given length that starts with the kept steps,
// and has the wanted genes. Those that do not survive whole become unplaced.
func (c *Chromosome) pick(kept []int, steps int, wanted func(gene) bool) *Chromosome {
	next := &Chromosome{Fold: c.Fold, Traits: c.Traits, steps: steps}
	next.genes, next.uses = make([]gene, 0, len(c.genes)), make([]fitness.Use, 0, len(c.uses)*(len(kept)+1)/(c.steps+1))
	moved := slices.Repeat([]int32{-1}, c.steps)
	for to, from := range kept {
		moved[from] = int32(to)
	}
	for _, g := range c.genes {
		if !wanted(g) {
			continue
		}
		uses, oldStep := c.usesOf(g), g.step
		if g.step = moved[g.step]; g.step < 0 || !c.survives(uses, oldStep, moved, steps) {
			// A lost gene keeps its place in the order of steps, for the sake of those that it feeds.
			before, _ := slices.BinarySearch(kept, int(oldStep))
			g.step, uses = int32(min(before, steps-1)), nil
			next.Conflicts++
		}
		uses = next.add(g, uses)
		for i := range uses {
			uses[i].Step = moved[uses[i].Step]
		}
	}
	next.Conflicts += c.Conflicts
	next.inheritHistory(c, kept, 0)
	return next
}

// survives reports whether a route keeps its timing when steps are renumbered.
func (c *Chromosome) survives(uses []fitness.Use, start int32, moved []int32, steps int) bool {
	t := c.Fold.Task
	if t.StepsAreIndependent() {
		return true
	}
	for _, use := range uses {
		if moved[use.Step] < 0 {
			return false
		}
	}
	if t.Switching != schedule.TDM || len(uses) == 0 {
		return true
	}
	// Nothing may be cut out or put in while the packet is under way.
	hops := t.hops(uses)
	end := int(start) + t.Timing.Arrival(hops) + t.Timing.Flits
	return end <= min(c.steps, steps) && moved[start] == start && moved[end-1] == int32(end-1)
}

// hops counts the channels among uses.
func (t *Task) hops(uses []fitness.Use) int {
	count := 0
	for _, use := range uses {
		if int(use.Resource) < len(t.Net.Channels) {
			count++
		}
	}
	return count / max(1, t.Timing.Flits)
}

// inheritHistory copies the history of the parent's given steps to c's steps from at on.
func (c *Chromosome) inheritHistory(parent *Chromosome, steps []int, at int) {
	if parent.history == nil {
		return
	}
	if c.history == nil {
		c.history = make([]uint16, len(c.Fold.capacity)*c.steps)
	}
	for row := range c.Fold.capacity {
		from, to := parent.history[row*parent.steps:], c.history[row*c.steps+at:]
		for i, step := range steps {
			to[i] = from[step]
		}
	}
}

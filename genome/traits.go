package genome

import "math/rand/v2"

// Traits are the heritable settings of the local search. Which are best depends
// on the problem and on how near the end the search is, so they evolve too.
type Traits struct {
	// Heat is the history that one conflict adds to a cell. A hot search gets
	// out of a corner sooner, and a cold one packs more tightly.
	Heat int32
	// Thrift is the weight of the guide's prices, in 256ths.
	Thrift int32
	// Memory is how many conflicts, in 64ths for each cell, pass before histories fade.
	Memory int32
	// Avoid is the part of its history, in 256ths, that a free cell costs.
	Avoid int32
	// Wide is the share of moves, in 256ths, that look beyond the narrow corridor.
	Wide int32
}

func (t *Task) firstTraits() Traits {
	if t.Spreads() {
		return Traits{Heat: 20, Thrift: 4, Memory: 256, Avoid: 77, Wide: 16}
	}
	return Traits{Heat: 24, Thrift: 256, Memory: 20, Avoid: 128, Wide: 8}
}

const leastHeat = 2

// Cooled returns the traits with much less heat.
func (t Traits) Cooled() Traits {
	t.Heat = max(t.Heat/3, leastHeat)
	return t
}

// Vary returns the traits with one of them changed by a factor of two.
func (t Traits) Vary(rng *rand.Rand) Traits {
	choices := [...]struct {
		value       *int32
		least, most int32
	}{
		{&t.Heat, leastHeat, 256}, {&t.Heat, leastHeat, 256}, {&t.Heat, leastHeat, 256},
		{&t.Thrift, 2, 1024}, {&t.Memory, 4, 1024}, {&t.Avoid, 16, 200}, {&t.Wide, 2, 128},
	}
	trait := choices[rng.IntN(len(choices))]
	if up := rng.IntN(2) == 0; up && *trait.value < trait.most || *trait.value == trait.least {
		*trait.value = min(*trait.value*2, trait.most)
	} else {
		*trait.value = max(*trait.value/2, trait.least)
	}
	return t
}

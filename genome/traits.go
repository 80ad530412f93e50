package genome

import (
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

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
	// Clash is the cost of a conflict, and Grudge how much of a cell's history, in 256ths, adds to it.
	Clash, Grudge int32
	// Wide is the share of moves, in 256ths, that look beyond the narrow corridor.
	Wide int32
}

func (t *Task) firstTraits() Traits {
	switch {
	case t.Spreads():
		return Traits{Heat: 64, Thrift: 16, Memory: 256, Clash: 400, Grudge: 850, Wide: 16}
	case t.Switching == schedule.TDM:
		return Traits{Heat: 16, Thrift: 512, Memory: 6, Clash: 100, Grudge: 8, Wide: 8}
	}
	// With little grudge, a history is a price that every user of the cell pays,
	// so the deliveries that have another way give theirs up.
	return Traits{Heat: 32, Thrift: 512, Memory: 14, Clash: 16, Grudge: 8, Wide: 8}
}

// Handicap returns a measure by which chromosomes with different traits can be
// ranked on their conflicts; less is better.
//
// Cooling always cuts conflicts at once, even when it ends all further progress.
// So below the first traits' temperature they count in proportion to
// temperature^-0.4: half the heat must save a quarter of them.
func (c *Chromosome) Handicap(conflicts int) *big.Rat {
	chill := slices.MaxFunc([]*big.Rat{c.Traits.chill(), c.Fold.firstTraits().chill()}, (*big.Rat).Cmp)
	fifthPower := new(big.Int).Exp(big.NewInt(int64(conflicts)), big.NewInt(5), nil)
	return chill.Mul(chill, new(big.Rat).SetInt(fifthPower))
}

// chill is temperature^-2. Temperature is the history that builds up, against
// the cost of a conflict with a route of average toll.
func (t Traits) chill() *big.Rat {
	conflictCost := int64(t.Clash + t.Thrift*5/8)
	return big.NewRat(conflictCost*conflictCost, int64(t.Heat*t.Heat*t.Memory))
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
		{&t.Thrift, 2, 2048}, {&t.Memory, 4, 1024}, {&t.Clash, 8, 1024}, {&t.Grudge, 8, 2048}, {&t.Wide, 2, 128},
	}
	trait := choices[rng.IntN(len(choices))]
	if up := rng.IntN(2) == 0; up && *trait.value < trait.most || *trait.value == trait.least {
		*trait.value = min(*trait.value*2, trait.most)
	} else {
		*trait.value = max(*trait.value/2, trait.least)
	}
	return t
}

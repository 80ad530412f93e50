package search

import (
	"context"
	"math"
	"math/rand"
	"slices"
	"time"

	"github.com/MaxHalford/eaopt"

	"github.com/wormplan/wormplan/schedule"
)

const (
	layoutsPerIsland = 4
	// The work of one mutation doubles every other generation, between these.
	firstAnnealing, fullAnnealing = 2e6, 1e9
	// Evolution ends after patience generations without a better plan, or as many as it took to find the best.
	placementPatience = 10
)

// evolvePlacements breeds placements and has the search judge the fittest.
// It leaves two fifths of the time for the full searches.
func (c *contest) evolvePlacements() error {
	ctx := c.ctx
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/5)
		defer cancel()
	}
	if c.reached() || !c.hasTime() {
		return nil
	}
	site := newSitePlan(ctx, c.problem)
	if ctx.Err() != nil {
		return nil
	}
	nursery := &nursery{sitePlan: site, ctx: ctx, work: firstAnnealing}
	improvedAt := 0
	config := eaopt.GAConfig{
		NPops: uint(c.Islands), PopSize: layoutsPerIsland, HofSize: 1, NGenerations: math.MaxUint,
		Model: nursery, RNG: rand.New(rand.NewSource(c.Seed)),
		Callback: func(ga *eaopt.GA) {
			if ga.Generations == 0 {
				return
			}
			before := c.winner
			c.judgeNewcomers(ga.Populations)
			if c.generations++; c.winner != before {
				improvedAt = c.generations
			}
			if c.generations%2 == 0 {
				nursery.work = min(2*nursery.work, fullAnnealing, site.enoughWork())
			}
			c.reportWinner()
		},
		EarlyStop: func(*eaopt.GA) bool {
			transfers, hops := schedule.Size(c.winner.Steps)
			perfect := len(c.winner.Steps) <= site.floor && hops == transfers
			return perfect || c.reached() || c.exhausted() || ctx.Err() != nil || c.generations > improvedAt+max(improvedAt, placementPatience)
		},
	}
	ga, err := config.NewGA()
	if err != nil {
		return err
	}
	given := &layout{nursery: nursery, sites: site.given()}
	given.energy = site.newAnnealer(given.sites, nil).energy
	return ga.Minimize(func(*rand.Rand) eaopt.Genome { return given.Clone() })
}

// judgeNewcomers lets the two fittest placements that have not yet entered the contest do so.
func (c *contest) judgeNewcomers(populations eaopt.Populations) {
	var all []*layout
	for _, population := range populations {
		for _, member := range population.Individuals {
			all = append(all, member.Genome.(*layout))
		}
	}
	slices.SortStableFunc(all, byEnergy)
	// Equally fit placements are mostly mirror images.
	all = slices.CompactFunc(all, func(a, b *layout) bool { return a.energy == b.energy })
	entered := 0
	for _, l := range all[:min(len(all), 2*layoutsPerIsland)] {
		if entered < 2 && !c.reached() && c.hasTime() && c.propose(l.nodes(l.sites)) {
			entered++
		}
	}
}

// A nursery is the eaopt.Model of placements. It does not change during a generation.
type nursery struct {
	*sitePlan
	ctx  context.Context
	work int
}

func (*nursery) Validate() error { return nil }

// Apply breeds one child, which replaces the least fit if it is fitter and no twin of another.
func (*nursery) Apply(population *eaopt.Population) error {
	members, rng := population.Individuals, population.RNG
	layoutOf := func(i int) *layout { return members[i].Genome.(*layout) }
	child := layoutOf(rng.Intn(len(members))).Clone().(*layout)
	if rng.Intn(2) == 0 {
		child.Crossover(layoutOf(0).Clone(), rng)
	}
	child.Mutate(rng)
	worst := 0
	for i := range members {
		if layoutOf(i).energy == child.energy {
			return nil
		}
		if layoutOf(i).energy >= layoutOf(worst).energy {
			worst = i
		}
	}
	if child.energy < layoutOf(worst).energy {
		members[worst].Genome, members[worst].Evaluated = child, false
	}
	return nil
}

// A layout is a permutation of the sites: first those of the ranks in order,
// then the free ones. It is the eaopt.Genome of placements.
type layout struct {
	*nursery
	sites  []int
	energy int
}

func byEnergy(a, b *layout) int { return a.energy - b.energy }

// Evaluate returns the energy that the last mutation left.
func (l *layout) Evaluate() (float64, error) { return float64(l.energy), nil }

// Mutate anneals the layout by swaps.
func (l *layout) Mutate(rng *rand.Rand) {
	a := l.newAnnealer(l.sites, rng)
	a.anneal(l.ctx, l.work)
	l.energy = a.energy
}

// Crossover gives a run of ranks the sites that they have in the mate. Those in their way trade places.
func (l *layout) Crossover(mate eaopt.Genome, rng *rand.Rand) {
	tenant, first := inverse(l.sites), rng.Intn(l.ranks)
	last := first + rng.Intn(l.ranks-first)
	for rank := first; rank <= last; rank++ {
		trade(l.sites, tenant, rank, tenant[mate.(*layout).sites[rank]])
	}
}

// Clone returns a layout that shares nothing that changes.
func (l *layout) Clone() eaopt.Genome {
	return &layout{l.nursery, slices.Clone(l.sites), l.energy}
}

func inverse(permutation []int) []int {
	result := make([]int, len(permutation))
	for i, value := range permutation {
		result[value] = i
	}
	return result
}

// trade swaps two entries of a permutation, and keeps its inverse up to date.
func trade(permutation, inverse []int, a, b int) {
	permutation[a], permutation[b] = permutation[b], permutation[a]
	inverse[permutation[a]], inverse[permutation[b]] = a, b
}

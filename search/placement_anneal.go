package search

import (
	"context"
	"math/bits"
	"math/rand"
	"slices"
)

// An annealer lowers the energy of one placement, which stands in for its
// number of steps. Every talk is sent along two shortest routes. A channel then
// costs its load, for the hops, and the square of its load, for congestion. A
// rank costs the square of its own traffic over the width of its site.
type annealer struct {
	*sitePlan
	rng *rand.Rand
	// sites is by rank and tenant is its inverse. Tenants beyond the ranks are vacancies.
	sites, tenant []int
	load          []int // by channel
	energy, work  int
}

// energyUnit keeps the divisions by capacity from rounding to nothing.
const energyUnit = 12

func (s *sitePlan) newAnnealer(sites []int, rng *rand.Rand) *annealer {
	a := &annealer{sitePlan: s, rng: rng, sites: sites, tenant: inverse(sites), load: make([]int, len(s.Net.Channels))}
	for rank, talks := range s.talks {
		a.energy += a.crowding(rank)
		for _, t := range talks {
			if t.from == rank {
				a.route(t, t.weight)
			}
		}
	}
	return a
}

func (a *annealer) crowding(rank int) int {
	const weight = 8 * energyUnit
	site := a.sites[rank]
	return weight*a.sent[rank]*a.sent[rank]/a.outlets[site] + weight*a.received[rank]*a.received[rank]/a.inlets[site]
}

// route adds weight, which may be negative, to the channels of a talk.
func (a *annealer) route(t talk, weight int) {
	from, to, next := a.node[a.sites[t.from]], a.node[a.sites[t.to]], a.next[a.sites[t.to]]
	hops := 0
	for way := range 2 {
		for channel := next[from][way]; channel >= 0; hops++ {
			c, before := &a.Net.Channels[channel], a.load[channel]
			a.load[channel] += weight
			a.energy += weight * (2*before + weight) * max(1, energyUnit/c.Capacity)
			channel = next[c.To][way]
		}
	}
	a.work += 15 + 5*hops
	if m := a.Machine; hops == 0 || m.MaxHops > 0 && hops > 2*m.MaxHops || len(m.Routes) > 0 && len(m.ListedRoutes(from, to)) == 0 {
		hops += 16 * a.Net.Nodes // it has no allowed route
	}
	a.energy += 2 * energyUnit * a.meanWeight * weight * hops
}

// count adds what two tenants cost, or with a sign of -1 takes it away.
func (a *annealer) count(rank, other, sign int) {
	a.energy += sign * a.crowding(rank)
	for _, t := range a.talks[rank] {
		a.route(t, sign*t.weight)
	}
	if other >= a.ranks {
		return
	}
	a.energy += sign * a.crowding(other)
	for _, t := range a.talks[other] {
		if t.from != rank && t.to != rank {
			a.route(t, sign*t.weight)
		}
	}
}

// swap trades the sites of a rank and another tenant, and returns the rise in energy.
func (a *annealer) swap(rank, other int) int {
	before := a.energy
	a.count(rank, other, -1)
	trade(a.sites, a.tenant, rank, other)
	a.count(rank, other, 1)
	return a.energy - before
}

// stretch returns the rise in the energy of hops alone that a swap would bring.
// It is far cheaper than the swap, and tells most bad ones.
func (a *annealer) stretch(rank, other int) (rise int) {
	for _, sign := range [...]int{-1, 1} {
		for _, tenant := range [...]int{rank, other} {
			if tenant >= a.ranks {
				continue
			}
			a.work += 2 * len(a.talks[tenant])
			for _, t := range a.talks[tenant] {
				rise += sign * t.weight * int(a.hops[a.sites[t.to]][a.node[a.sites[t.from]]])
			}
		}
		trade(a.sites, a.tenant, rank, other)
	}
	return 4 * energyUnit * a.meanWeight * rise
}

// draw picks a rank and another tenant, who mostly sits next to one of the rank's partners.
func (a *annealer) draw() (rank, other int) {
	a.work += 50
	rank = a.rng.Intn(a.ranks)
	if talks := a.talks[rank]; len(talks) > 0 && a.rng.Intn(4) > 0 {
		t := talks[a.rng.Intn(len(talks))]
		if near := a.near[a.sites[t.from+t.to-rank]]; len(near) > 0 {
			if other = a.tenant[near[a.rng.Intn(len(near))]]; other != rank {
				return rank, other
			}
		}
	}
	return rank, (rank + 1 + a.rng.Intn(len(a.sites)-1)) % len(a.sites)
}

// anneal swaps for about work units while it cools from a random temperature.
func (a *annealer) anneal(ctx context.Context, work int) {
	const samples, stages = 15, 32
	var changes []int
	for len(changes) < samples && ctx.Err() == nil {
		rank, other := a.draw()
		changes = append(changes, max(a.swap(rank, other), a.swap(rank, other)))
	}
	slices.Sort(changes)
	temperature := energyUnit
	if len(changes) == samples {
		temperature += changes[samples*2/3] >> (1 + a.rng.Intn(4))
	}
	// Only a thorough run takes many more hops for less congestion.
	thorough := a.rng.Intn(4) == 0
	for range stages {
		for until := a.work + work/stages; a.work < until && ctx.Err() == nil; {
			rank, other := a.draw()
			// The number of leading zeros falls off as the Boltzmann factor does.
			tolerance := temperature * (4*bits.LeadingZeros32(a.rng.Uint32()) + a.rng.Intn(4)) / 8
			if (thorough || a.stretch(rank, other) <= tolerance) && a.swap(rank, other) > tolerance {
				a.swap(rank, other)
			}
		}
		temperature = temperature * 11 / 12
	}
}

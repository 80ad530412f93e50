package search

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/genome"
)

// minPartSteps is the fewest steps that are worth an island of their own. A
// move with fewer steps to choose from is so much weaker that splitting does not pay.
const minPartSteps = 256

// dealTrunks prepares the trunks for a generation. One that has fallen behind
// is replaced by the best plan, and one that is stuck mates with its neighbour.
//
// Where steps are independent, islands work in teams: the first deals the steps
// of its trunk out among all of them.
func (e *evolution) dealTrunks() {
	crew := e.islands
	if e.proving && len(crew) > 1 {
		crew = crew[1:]
	}
	teams := e.teams(crew)
	e.selectTraits(teams)
	for _, team := range teams {
		// Island 0 leaves to prove, so the last of a team keeps its trunk.
		head := team[len(team)-1]
		trunk, rng := head.members[0], head.worker().Rand()
		if trunk.Chromosome == nil || trunk.Steps() >= e.best.Steps() && trunk.Chromosome != e.best {
			e.inherit(trunk, e.unfoldedBest())
		}
		mate := e.islands[(head.number+1)%len(e.islands)].members[0]
		if len(team) == 1 && mate != trunk && mate.Chromosome != nil && mate.Steps() == trunk.Steps() &&
			!e.task.StepsAreIndependent() && trunk.stale > 4*trunk.Len()*patiencePerGene && trunk.fewest >= mate.fewest {
			trunk.Crossover(mate, nil)
		}
		if len(team) > 1 && trunk.aimBelow(e.best.Steps()) {
			for i, part := range trunk.Split(len(team), rng) {
				team[i].part = part
			}
			e.splitTeams = append(e.splitTeams, team)
		}
	}
}

func (e *evolution) teams(crew []*island) [][]*island {
	size := 1
	if e.task.StepsAreIndependent() {
		size = max(1, e.floor/minPartSteps)
	}
	var teams [][]*island
	for len(crew) > 0 {
		rest := max(0, len(crew)-size)
		teams, crew = append(teams, crew[rest:]), crew[:rest]
	}
	return teams
}

// unfoldedBest returns the best chromosome without its symmetry.
func (e *evolution) unfoldedBest() *genome.Chromosome {
	if e.best.Fold.IsPlain() {
		return e.best
	}
	return genome.Encode(e.plain, e.best.Decode())
}

// migrate joins the teams' parts again, and makes the shortest valid chromosome known to all.
func (e *evolution) migrate() {
	for _, team := range e.splitTeams {
		var parts []*genome.Chromosome
		for _, isle := range team {
			parts, isle.part = append(parts, isle.part), nil
		}
		head := team[len(team)-1]
		head.members[0].note(genome.Join(parts), e.slice*len(team))
		if head.members[0].Conflicts == 0 {
			head.found = head.members[0].Chromosome
		}
	}
	e.splitTeams = e.splitTeams[:0]
	for _, isle := range e.islands {
		if c := isle.found; c != nil && c.Steps() < e.best.Steps() {
			e.improve(c)
			e.foldsLead = !c.Fold.IsPlain()
		}
		isle.found = nil
	}
}

// inherit gives a trunk the chromosome of a fitter one. The last island keeps
// its traits, and every other tries a variation of them.
func (e *evolution) inherit(trunk *organism, c *genome.Chromosome) {
	if trunk.island.number < len(e.islands)-1 && genome.Tune["vary"] > 0 {
		c = c.With(c.Traits.Vary(trunk.island.worker().Rand()))
	}
	trunk.restart(c)
}

// selectTraits ends a contest among the trunks: the one that had the fewest
// conflicts in its second half replaces the others. Contests grow longer the
// longer a length resists, so the traits that win are those that pay off on the
// time scale that matters.
func (e *evolution) selectTraits(teams [][]*island) {
	var trunks []*organism
	for _, team := range teams {
		if trunk := team[len(team)-1].members[0]; trunk.Chromosome != nil && trunk.Steps() < e.best.Steps() {
			trunks = append(trunks, trunk)
		}
	}
	if len(trunks) < 2 || e.contestFor != e.best.Steps() {
		e.contestFor, e.contestStart, e.contestEnd = e.best.Steps(), e.trunkWork, e.trunkWork+4*e.slice
		for _, trunk := range trunks {
			trunk.score = 0
		}
		return
	}
	if 2*e.trunkWork > e.contestStart+e.contestEnd {
		for _, trunk := range trunks {
			trunk.score += trunk.Conflicts + trunk.Fewest
		}
	}
	if e.trunkWork < e.contestEnd {
		return
	}
	slices.Reverse(trunks) // the old traits win a tie
	winner := *slices.MinFunc(trunks, func(a, b *organism) int { return cmp.Or(b.Steps()-a.Steps(), a.score-b.score) })
	for _, trunk := range trunks {
		e.inherit(trunk, winner.Chromosome)
		trunk.stride, trunk.fewest, trunk.spent, trunk.stale, trunk.score = winner.stride, winner.fewest, winner.spent, winner.stale, 0
	}
	e.contestStart, e.contestEnd = e.trunkWork, e.trunkWork+max(4*e.slice, winner.spent/genome.Tune["contest"])
}

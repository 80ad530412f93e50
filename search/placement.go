package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// Place is [Run] that also chooses the node of each rank, among all the
// network's terminals. The plan's Collective.Ranks is the placement, and its
// bound holds for that placement only.
//
// Placements evolve under an estimate of congestion, and short searches judge
// the best of them. The winner and p's own placement then get a full search
// each. Options.Generations limits every one of these stages, and Options.Time
// all of them together. Options.From may have any placement, which replaces p's.
func Place(ctx context.Context, p *problem.Problem, options Options) (*schedule.Plan, error) {
	if !placementMatters(p) && options.From == nil {
		return Run(ctx, p, options)
	}
	if cells := len(p.Pattern.Ranks) * p.Net.Nodes; cells > MaxPlacementCells {
		return nil, fmt.Errorf("the problem is too large to place: ranks times nodes is %d, and the limit is %d", cells, MaxPlacementCells)
	}
	if from := options.From; from != nil && len(from.Collective.Ranks) == len(p.Pattern.Ranks) {
		var err error
		if p, err = p.WithRanks(from.Collective.Ranks); err != nil {
			return nil, fmt.Errorf("the plan to go on from does not solve this problem: %w", err)
		}
	}
	r, cancel, err := newRun(ctx, p, options)
	if err != nil {
		return nil, err
	}
	defer cancel()
	c := &contest{run: r, judged: map[string]bool{}}
	given := &entrant{problem: p, plan: options.From}
	if err := c.judge(given); err != nil {
		return nil, err
	}
	if err := c.evolvePlacements(); err != nil {
		return nil, err
	}
	finalists := slices.Compact([]*entrant{c.leader, given})
	for i, e := range finalists {
		if !c.mayWin(e) || !c.hasTime() {
			continue
		}
		shares := 1
		if i+1 < len(finalists) && c.mayWin(given) {
			shares = 2
		}
		// The given placement starts afresh, so that it gets the very search that Run would give it.
		if e == given && c.Generations > 0 {
			e.plan = options.From
		}
		if err := c.search(e, c.Generations, shares); err != nil {
			return nil, err
		}
	}
	return c.winner, nil
}

// placementMatters is false if every placement gives the same problem, but for the ranks' numbers.
func placementMatters(p *problem.Problem) bool {
	pat := p.Pattern
	alike := !pat.Kind.Rooted() && pat.Kind != schedule.Traffic && pat.Kind != schedule.Scan && len(pat.Senders)+len(pat.Receivers) == 0
	return pat.Len() > 0 && len(pat.Ranks) > 1 && (!alike || len(pat.Ranks) < len(p.Net.Terminals()))
}

// A contest keeps the best plan over all placements.
type contest struct {
	*run
	leader *entrant
	winner *schedule.Plan // the leader's best
	judged map[string]bool
	// judging is how long the last short search took.
	judging time.Duration
}

// An entrant is a placement with its latest plan.
type entrant struct {
	problem *problem.Problem
	plan    *schedule.Plan
}

func (c *contest) reached() bool { return c.Steps > 0 && len(c.winner.Steps) <= c.Steps }

func (c *contest) mayWin(e *entrant) bool {
	return !c.reached() && e.plan.Bound.Steps < len(c.winner.Steps)
}

// hasTime reports whether one more search can end before the deadline.
func (c *contest) hasTime() bool {
	deadline, limited := c.ctx.Deadline()
	return c.ctx.Err() == nil && (!limited || time.Until(deadline) > c.judging)
}

// judge gives a placement a short search.
func (c *contest) judge(e *entrant) error {
	const generations, shares = 40, 10
	start := time.Now()
	c.judged[fmt.Sprint(e.problem.Pattern.Ranks)] = true
	err := c.search(e, min(generations, cmp.Or(c.Generations, generations)), shares)
	c.judging = time.Since(start)
	return err
}

// search goes on with an entrant, for one of some equal shares of the time that is left.
func (c *contest) search(e *entrant, generations, shares int) (err error) {
	options := c.Options
	options.From, options.Generations, options.Time = e.plan, generations, 0
	if deadline, limited := c.ctx.Deadline(); limited {
		options.Time = max(1, time.Until(deadline)/time.Duration(shares))
	}
	options.Progress = func(p Progress) {
		if c.winner != nil && p.Steps >= len(c.winner.Steps) {
			c.reportWinner()
		} else if c.Progress != nil {
			p.Elapsed = time.Since(c.start)
			c.Progress(p)
		}
	}
	if e.plan, err = Run(c.ctx, e.problem, options); err != nil {
		return err
	}
	if c.winner == nil || comparePlans(e.plan, c.winner) < 0 {
		c.leader, c.winner = e, e.plan
	}
	return nil
}

// comparePlans prefers fewer steps, then fewer hops, then the better bound.
func comparePlans(a, b *schedule.Plan) int {
	_, hopsA := schedule.Size(a.Steps)
	_, hopsB := schedule.Size(b.Steps)
	return cmp.Or(len(a.Steps)-len(b.Steps), hopsA-hopsB, b.Bound.Steps-a.Bound.Steps)
}

func (c *contest) reportWinner() {
	if c.Progress != nil {
		c.Progress(Progress{
			Steps: len(c.winner.Steps), Bound: c.winner.Bound.Steps, Generations: c.generations, Elapsed: time.Since(c.start),
			Plan: func() (*schedule.Plan, error) { return c.winner, nil },
		})
	}
}

// propose judges a placement unless it has been judged, and reports whether it was new.
func (c *contest) propose(nodes []int) bool {
	if c.judged[fmt.Sprint(nodes)] {
		return false
	}
	c.judged[fmt.Sprint(nodes)] = true
	// The routing rules may leave a placement without a plan, and then it simply does not enter.
	p, err := c.problem.WithRanks(nodes)
	return err == nil && c.judge(&entrant{problem: p}) == nil
}

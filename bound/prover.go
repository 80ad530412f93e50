package bound

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/wormplan/wormplan/bound/internal/proof"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// FullPrice is the highest of the prices that [Prover.Prices] returns.
const FullPrice = 1 << 12

// A Prover raises a bound for as long as it is given work. One goroutine uses it at a time.
type Prover struct {
	check *proof.Checker
	best  schedule.Bound
	hubs  []proof.Hub // of a personalised pattern
	flow  *flow
	// tasks are what is left to try, in order. A task does a little on each
	// call, and reports whether it has finished.
	tasks []func() bool
	// spent and granted count work. What one call overspends, the next goes without.
	spent, granted int
}

// Quick returns the best of the bounds that take about as long as reading the problem.
func Quick(p *problem.Problem) schedule.Bound { return NewProver(p).Bound() }

// NewProver returns a prover that starts from the Quick bound.
func NewProver(p *problem.Problem) *Prover {
	pr := &Prover{check: proof.NewChecker(p)}
	if p.Pattern.Len() == 0 || len(p.Pattern.Ranks) == 1 {
		return pr
	}
	kind := p.Pattern.Kind
	if kind.Personalised() {
		pr.hubs = proof.Hubs(p)
	}
	pr.tryQuick()
	switch {
	case kind.Personalised():
		pr.tasks = append(pr.tasks, pr.advanceFlow, pr.simplifyPrices())
	case kind.Spreads():
		pr.tasks = append(pr.tasks, pr.findCuts(false))
	case kind == schedule.Reduce || kind == schedule.ReduceScatter:
		pr.tasks = append(pr.tasks, pr.findCuts(true))
	default:
		pr.tasks = append(pr.tasks, pr.findCuts(false), pr.findCuts(true))
	}
	if c := pr.check; c.Delays() {
		// How far away the others are differs from rank to rank.
		ranks := min(len(p.Pattern.Ranks), quickArcs/4/(len(p.Net.Channels)+len(p.Pattern.Flows())))
		pr.tasks = append(pr.tasks, each(ranks, pr.tryRank))
	}
	pr.spent = 0
	return pr
}

// Improve does about work units of work, each about a nanosecond of one core,
// or less if it is done or ctx ends. The outcome depends only on the sum of
// the work granted so far, not on how it was sliced.
func (pr *Prover) Improve(ctx context.Context, work int) {
	const endless = 1 << 61
	pr.granted = min(endless, pr.granted+min(endless, work))
	for pr.spent < pr.granted && !pr.Done() && ctx.Err() == nil {
		if pr.tasks[0]() {
			pr.tasks = pr.tasks[1:]
		}
	}
}

// Done reports whether more work would change nothing.
func (pr *Prover) Done() bool { return len(pr.tasks) == 0 }

// Bound returns the best bound so far. The caller must not change its proof.
func (pr *Prover) Bound() schedule.Bound { return pr.best }

// Prices says how scarce each of the machine's resources is, from 0 to
// FullPrice, in a new slice. It returns nil unless the pattern is personalised.
func (pr *Prover) Prices() []int32 {
	if !pr.check.Pattern.Kind.Personalised() {
		return nil
	}
	if pr.flow == nil {
		return make([]int32, pr.check.Machine.Resources())
	}
	return scaled(pr.flow.guide, FullPrice)
}

// try checks a proof and keeps it if it is the best so far.
func (pr *Prover) try(candidate schedule.Proof) {
	if b, err := pr.weigh(candidate); err == nil {
		pr.keep(b)
	}
}

// weigh checks a proof, and counts the work.
func (pr *Prover) weigh(candidate schedule.Proof) (schedule.Bound, error) {
	c := pr.check
	pr.spent += 2000 + 10*len(c.Pattern.Flows()) + 20*(c.Net.Nodes+len(c.Net.Channels))
	if candidate.Argument == schedule.ByPrices {
		pr.spent += cmp.Or(len(pr.hubs), 2*bits.Len(uint(len(c.Machine.Ranks)))) * (100*c.Net.Nodes + 10*len(c.Net.Channels))
	}
	if c.Delays() {
		pr.spent += 40 * (len(c.Pattern.Flows()) + len(c.Net.Channels))
	}
	return c.Check(candidate)
}

// keep takes a higher bound, or an equal one that is easier to follow.
func (pr *Prover) keep(b schedule.Bound) {
	if b.Steps > 0 && b.Steps >= pr.wanted(b.Proof.Argument) {
		pr.best = b
	}
}

// wanted returns the fewest steps for which an argument is worth having.
func (pr *Prover) wanted(argument schedule.Argument) int {
	if pr.best.Proof.Argument == schedule.ByPrices && argument != schedule.ByPrices {
		return pr.best.Steps
	}
	return pr.best.Steps + 1
}

// each makes a task of n calls.
func each(n int, do func(i int)) func() bool {
	i := 0
	return func() bool {
		if i < n {
			do(i)
			i++
		}
		return i >= n
	}
}

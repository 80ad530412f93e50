package classic

import (
	"errors"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// Plans returns the algorithms that are valid plans for p in fewer than the
// given number of steps. Each has passed p.Check. One that is too long costs
// nothing, and one that breaks a rule is given up soon after it does.
// Beside those of [For], it tries a phased alltoall on square grids.
func Plans(p *problem.Problem, fewerThan int) [][]schedule.Step {
	g := newGroup(p, p.Pattern.Chunks)
	routes := NewRouter(p.Machine)
	var plans [][]schedule.Step
	for _, a := range g.algorithms() {
		if steps, ok := g.plan(a, routes, fewerThan); ok {
			plans = append(plans, steps)
		}
	}
	if steps, ok := phasedAlltoall(p, fewerThan); ok {
		plans = append(plans, steps)
	}
	return plans
}

var errNotAPlan = errors.New("not a valid plan")

// plan writes out an algorithm as a plan. If the problem has more chunks than
// the algorithm uses, it runs once for each set of them.
func (g *group) plan(a Algorithm, routes *Router, fewerThan int) ([]schedule.Step, bool) {
	proc := a.build(g)
	repeats := g.Pattern.Chunks / proc.chunks
	rounds := repeats * proc.rounds
	slotted := g.Machine.Switching == schedule.TDM
	// Only a collective with messages missing has empty rounds to drop, and a slot table keeps them.
	if g.Pattern.Chunks%proc.chunks != 0 || rounds >= fewerThan && (isComplete(g) || slotted) {
		return nil, false
	}
	d := &draft{Machine: g.Machine, rules: wormhole.NewRouteChecker(g.Machine), nextCheck: 16}
	if slotted {
		d.period = rounds
	}
	var repeat int
	out := &outbox{group: g, accept: func(from, to int, op schedule.Op, messages []schedule.Message) error {
		if len(messages) > 1 || len(d.steps) >= fewerThan {
			return errNotAPlan
		}
		m := messages[0]
		m.Chunk = m.Chunk*int32(repeats) + int32(repeat)
		return d.add(schedule.Transfer{Message: m, Op: op, Path: routes.Between(from, to)})
	}}
	for r := 0; r < rounds && out.err == nil; r++ {
		repeat, d.steps = r/proc.rounds, append(d.steps, nil)
		proc.round(r%proc.rounds, out)
		if last := len(d.steps) - 1; len(d.steps[last]) == 0 && !slotted {
			d.steps = d.steps[:last]
		}
	}
	return d.steps, out.err == nil && g.Check(d.steps) == nil
}

// A draft is a plan being written. It looks for conflicts each time it has
// grown fourfold, so a doomed one stays small.
type draft struct {
	*wormhole.Machine
	rules                *wormhole.RouteChecker
	steps                []schedule.Step
	period               int // under TDM
	transfers, nextCheck int
}

func (d *draft) add(t schedule.Transfer) error {
	if err := d.rules.Check(t.Path); err != nil {
		return err
	}
	d.steps[len(d.steps)-1] = append(d.steps[len(d.steps)-1], t)
	if d.transfers++; d.transfers < d.nextCheck {
		return nil
	}
	d.nextCheck *= 4
	length := max(len(d.steps), d.period)
	if length*d.Resources() > wormhole.MaxCells {
		return errNotAPlan
	}
	padded := make([]schedule.Step, length)
	copy(padded, d.steps)
	if conflict, excess := d.Conflicts(padded); excess > 0 {
		return conflict
	}
	return nil
}

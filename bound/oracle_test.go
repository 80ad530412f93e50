package bound_test

import (
	"slices"

	"github.com/go-air/gini"
	"github.com/go-air/gini/logic"
	"github.com/go-air/gini/z"

	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// eachHold visits the resources on a path, with the slots from injection to their use.
func eachHold(m *wormhole.Machine, path []int32, visit func(resource, delay int)) {
	for hop := 1; hop < len(path); hop++ {
		channel, _ := m.Net.Find(int(path[hop-1]), int(path[hop]))
		for _, resource := range append([]int32{int32(channel)}, m.LimitsOf(channel)...) {
			visit(int(resource), hop*m.Timing.HopDelay())
		}
	}
	if m.Ports > 0 {
		visit(m.OutPort(m.RankOf(int(path[0]))), 0)
		visit(m.InPort(m.RankOf(int(path[len(path)-1]))), m.Timing.Arrival(len(path)-1))
	}
}

// An oracle states as a formula that a plan of some length exists. For
// reductions it asks only that every share reaches those who need it, so it
// may find a plan where there is none, but never the reverse.
type oracle struct {
	*problem.Problem
	*logic.C
	steps int
	paths [][]int32
	users [][]z.Lit // by resource and step
	facts []z.Lit
}

// fits reports whether p may have a plan of exactly so many steps, empty ones included.
func fits(p *problem.Problem, steps int) bool {
	o := &oracle{Problem: p, C: logic.NewC(), steps: steps, paths: randomproblem.AllowedPaths(p), users: make([][]z.Lit, p.Machine.Resources()*steps)}
	for _, flow := range p.Pattern.Flows() {
		for chunk := range int(flow.Count) {
			o.deliver(flow.Message(chunk))
		}
	}
	for cell, users := range o.users {
		if capacity := p.Machine.Capacity(cell / steps); len(users) > capacity {
			o.facts = append(o.facts, o.CardSort(users).Leq(capacity))
		}
	}
	solver := gini.New()
	all := o.Ands(o.facts...)
	o.ToCnfFrom(solver, all)
	for _, fact := range []z.Lit{o.T, all} {
		solver.Add(fact)
		solver.Add(z.LitNull)
	}
	return solver.Solve() == 1
}

func (o *oracle) deliver(message schedule.Message) {
	m := o.Machine
	type send struct {
		from, to int
		chosen   z.Lit
	}
	sends, needs := make([][]send, o.steps), o.Pattern.Needs(message)
	for step := range o.steps {
		for _, path := range o.paths {
			from, to := m.RankOf(int(path[0])), m.RankOf(int(path[len(path)-1]))
			if m.Switching != schedule.StoreForward && message.Origin != schedule.None {
				if !slices.Contains(needs, to) || from != int(message.Origin) && !slices.Contains(needs, from) {
					continue
				}
			}
			if m.Timing.Drain && step+m.Timing.DrainTime(len(path)-1) > o.steps {
				continue
			}
			chosen := o.Lit()
			sends[step] = append(sends[step], send{from, to, chosen})
			eachHold(m, path, func(resource, delay int) {
				for flit := range max(1, m.Timing.Flits) {
					cell := resource*o.steps + (step+delay+flit)%o.steps
					o.users[cell] = append(o.users[cell], chosen)
				}
			})
		}
	}
	for _, start := range o.Pattern.Starts(message) {
		has := slices.Repeat([]z.Lit{o.F}, len(m.Ranks))
		has[start] = o.T
		for _, step := range sends {
			had := slices.Clone(has)
			for _, s := range step {
				has[s.to] = o.Or(has[s.to], o.And(s.chosen, had[s.from]))
			}
		}
		for _, rank := range needs {
			if o.Pattern.Kind != schedule.Scan || rank > start {
				o.facts = append(o.facts, has[rank])
			}
		}
	}
}

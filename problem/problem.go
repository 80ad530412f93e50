// Package problem joins a network, a machine model and a collective, validates
// them once, and holds the complete check of a plan.
package problem

import (
	"fmt"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// A Problem is a validated [schedule.Spec]. It is immutable.
type Problem struct {
	Net     *topology.Network
	Machine *wormhole.Machine
	Pattern *pattern.Pattern
}

// New validates a spec, and refuses one that is beyond the limits or whose
// ranks cannot reach each other.
func New(spec schedule.Spec) (*Problem, error) {
	net, err := topology.New(spec.Network)
	if err != nil {
		return nil, err
	}
	return On(net, spec.Model, spec.Collective)
}

// On is New for a network that is already built. A collective that lists no
// ranks takes every terminal of the network.
func On(net *topology.Network, model schedule.Model, collective schedule.Collective) (*Problem, error) {
	if len(collective.Ranks) == 0 {
		collective.Ranks = net.Terminals()
	}
	machine, err := wormhole.NewMachine(net, model, collective.Ranks)
	if err != nil {
		return nil, err
	}
	pat, err := pattern.New(collective)
	if err != nil {
		return nil, err
	}
	if machine.Switching == schedule.TDM && !pat.Kind.Personalised() {
		return nil, fmt.Errorf("TDM carries scatter, gather, alltoall and traffic, not %s", pat.Kind)
	}
	p := &Problem{Net: net, Machine: machine, Pattern: pat}
	if err := p.checkSize(); err != nil {
		return nil, err
	}
	if err := p.checkReach(); err != nil {
		return nil, err
	}
	if err := p.checkRoutes(); err != nil {
		return nil, err
	}
	return p, nil
}

// Spec returns the problem in the normal form that plans record.
func (p *Problem) Spec() schedule.Spec {
	return schedule.Spec{Network: p.Net.Network, Model: p.Machine.Model, Collective: p.Pattern.Collective}
}

// Check returns the first reason why steps do not solve the problem: a
// forbidden route, a conflict, or a message that is not delivered.
func (p *Problem) Check(steps []schedule.Step) error {
	// The two halves are independent, and on a large plan each takes a while.
	delivered := make(chan error, 1)
	go func() {
		_, err := p.Pattern.Check(steps, p.Machine.Switching == schedule.StoreForward)
		delivered <- err
	}()
	contention, delivery := p.Machine.Check(steps), <-delivered
	if contention != nil {
		return contention
	}
	return delivery
}

// Of returns the problem that a plan solves, or the reason why the plan is
// invalid. The proof of the plan's bound is left to package bound.
func Of(plan *schedule.Plan) (*Problem, error) {
	if len(plan.Collective.Ranks) == 0 {
		return nil, fmt.Errorf("the plan lists no ranks")
	}
	p, err := New(plan.Spec)
	if err != nil {
		return nil, err
	}
	if err := p.Check(plan.Steps); err != nil {
		return nil, err
	}
	return p, nil
}

package wormhole

import (
	"fmt"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// MaxCells is the largest product of resources and steps that a plan may have.
const MaxCells = 1 << 28

// Check returns the first fault in steps: an empty step, a path that the
// routing rules forbid, or a [*Conflict].
func (m *Machine) Check(steps []schedule.Step) error {
	if cells := m.Resources() * len(steps); cells > MaxCells {
		return fmt.Errorf("the plan is too large: channels and ports times steps is %d, and the limit is %d", cells, MaxCells)
	}
	routes := NewRouteChecker(m)
	for s, step := range steps {
		if len(step) == 0 && m.Switching != schedule.TDM {
			return fmt.Errorf("step %d is empty", s)
		}
		for _, t := range step {
			if err := routes.Check(t.Path); err != nil {
				return fmt.Errorf("step %d: the path %v of %v %w", s, t.Path, t.Message, err)
			}
			if m.Timing.Drain && s+m.Timing.DrainTime(t.Hops()) > len(steps) {
				return fmt.Errorf("slot %d: %v is still in the network when the period of %d ends", s, t.Message, len(steps))
			}
		}
	}
	if first, excess := m.Conflicts(steps); excess > 0 {
		return first
	}
	return nil
}

// A Conflict is a resource that carries more than its capacity in one step.
type Conflict struct {
	Step     int
	Resource string
	Capacity int
	Users    []schedule.Transfer
}

func (c *Conflict) Error() string {
	const shown = 4
	var users []string
	for _, t := range c.Users[:min(shown, len(c.Users))] {
		users = append(users, fmt.Sprintf("%v on path %v", t.Message, t.Path))
	}
	if len(c.Users) > shown {
		users = append(users, "and more")
	}
	return fmt.Sprintf("step %d: %s has capacity %d but carries %d transfers: %s",
		c.Step, c.Resource, c.Capacity, len(c.Users), strings.Join(users, "; "))
}

// Conflicts counts the uses beyond capacity over all resources and steps, and
// describes the first. Every path must be a path of the network between ranks.
func (m *Machine) Conflicts(steps []schedule.Step) (first *Conflict, excess int) {
	resources := m.Resources()
	load := make([]int32, resources*len(steps))
	firstCell := -1
	m.eachUse(steps, func(_ *schedule.Transfer, resource, step int) {
		cell := step*resources + resource
		if load[cell]++; int(load[cell]) > m.Capacity(resource) {
			if excess++; excess == 1 {
				firstCell = cell
			}
		}
	})
	if excess == 0 {
		return nil, 0
	}
	overused := firstCell % resources
	first = &Conflict{Step: firstCell / resources, Resource: m.ResourceName(overused), Capacity: m.Capacity(overused)}
	m.eachUse(steps, func(t *schedule.Transfer, resource, step int) {
		if resource == overused && step == first.Step {
			first.Users = append(first.Users, *t)
		}
	})
	return first, excess
}

// eachUse visits every resource that each transfer holds, once for each step
// that it holds it. Outside TDM all delays are zero.
func (m *Machine) eachUse(steps []schedule.Step, visit func(t *schedule.Transfer, resource, step int)) {
	hold := func(t *schedule.Transfer, resource, from int) {
		for step := from; step < from+max(1, m.Timing.Flits); step++ {
			if step < len(steps) {
				visit(t, resource, step)
			} else {
				visit(t, resource, step%len(steps))
			}
		}
	}
	for s, step := range steps {
		for i := range step {
			t := &step[i]
			for hop := 1; hop < len(t.Path); hop++ {
				channel, _ := m.Net.Find(int(t.Path[hop-1]), int(t.Path[hop]))
				hold(t, channel, s+hop*m.Timing.HopDelay())
				for _, limit := range m.limitsOf[channel] {
					hold(t, int(limit), s+hop*m.Timing.HopDelay())
				}
			}
			if m.Ports > 0 {
				hold(t, m.OutPort(m.RankOf(t.From())), s)
				hold(t, m.InPort(m.RankOf(t.To())), s+m.Timing.Arrival(t.Hops()))
			}
		}
	}
}

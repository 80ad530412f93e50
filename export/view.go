package export

import (
	"fmt"
	"iter"
	"math/bits"
	"strings"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

// This file holds what the outputs for people share: the report, SVG, the
// trace and the terminal's listing.

// Limits on the networks that are drawn.
const (
	MaxDrawnNodes    = 1 << 15
	MaxDrawnChannels = 1 << 18
)

func drawable(spec *schedule.Spec, _ Options) error {
	if spec.Network.Nodes > MaxDrawnNodes || len(spec.Network.Channels) > MaxDrawnChannels {
		return fmt.Errorf("a picture has at most %d nodes and %d channels, and the network has %d and %d",
			MaxDrawnNodes, MaxDrawnChannels, spec.Network.Nodes, len(spec.Network.Channels))
	}
	return nil
}

// A caption describes a plan in words.
type caption struct {
	Title string // "alltoall on mesh:4x4"
	// Unit is "step" or, under TDM, "slot".
	Unit    string
	Verdict string // "16 steps, optimal"
	Optimal bool
	// Rules are the flags that matter, such as "half duplex".
	Rules []string
}

// caption checks the bound's proof first, since a caption vouches for it.
func (c *Checked) caption() (caption, error) {
	if err := bound.Verify(c.problem, c.plan.Bound); err != nil {
		return caption{}, err
	}
	plan, model := c.plan, c.plan.Model
	text := caption{Title: fmt.Sprintf("%s on %s", plan.Collective.Kind, plan.Network.Name), Unit: c.stepUnit(), Optimal: plan.Optimal()}
	text.Verdict = units.Count(len(plan.Steps), text.Unit)
	if text.Optimal {
		text.Verdict += ", optimal"
	} else if plan.Bound.Steps > 0 {
		text.Verdict += fmt.Sprintf(", bound %d", plan.Bound.Steps)
	}
	for _, rule := range []struct {
		applies bool
		words   string
	}{
		{true, units.Count(len(plan.Collective.Ranks), "rank")},
		{plan.Collective.Kind.Rooted(), "root " + plan.Network.NodeName(plan.Collective.Ranks[plan.Collective.Root])},
		{plan.Collective.Chunks > 1, units.Count(plan.Collective.Chunks, "chunk")},
		{true, string(model.Switching)},
		{model.Ports == 0, "all ports"},
		{model.Ports > 0, units.Count(model.Ports, "port")},
		{model.HalfDuplex, "half duplex"},
		{model.Routing != schedule.AnyRoute, string(model.Routing) + " routing"},
		{len(model.Routes) > 0, "listed routes"},
		{model.MaxHops > 0, "at most " + units.Count(model.MaxHops, "hop")},
		{model.Switching == schedule.TDM, units.Count(model.Timing.HopDelay(), "slot") + " a hop"},
		{model.Switching == schedule.TDM, units.Count(model.Timing.Flits, "flit")},
		{model.Timing.Drain, "drain"},
	} {
		if rule.applies {
			text.Rules = append(text.Rules, rule.words)
		}
	}
	return text, nil
}

// bottleneck returns the channels that set the bound, or nil if marking them would single out nothing.
func (c *Checked) bottleneck() []int {
	if channels := bound.Channels(c.problem, c.plan.Bound); len(channels) > 0 && len(channels) < len(c.plan.Network.Channels) {
		return channels
	}
	return nil
}

func (text caption) ruleList() string { return strings.Join(text.Rules, ", ") }

func (c *Checked) stepUnit() string {
	if c.plan.Model.Switching == schedule.TDM {
		return "slot"
	}
	return "step"
}

// hasStep refuses the number of a step that the plan lacks.
func (c *Checked) hasStep(step *int) error {
	if step != nil && (*step < 0 || *step >= len(c.plan.Steps)) {
		return fmt.Errorf("there is no %s %d: the plan has %s, counted from 0", c.stepUnit(), *step, units.Count(len(c.plan.Steps), c.stepUnit()))
	}
	return nil
}

// A holding is a transfer's use of one channel during one step.
type holding struct {
	step, index int // where the transfer stands in the plan
	hop         int // from 1
	channel     int
	age         int // the slots for which it has held the channel already
}

// holdings returns a function that lists the holdings during a step. Under TDM
// they belong to packets that were injected in earlier slots.
func (c *Checked) holdings() func(step int) iter.Seq[holding] {
	steps, timing, longest := c.plan.Steps, c.plan.Model.Timing, 0
	for _, step := range steps {
		for _, t := range step {
			longest = max(longest, t.Hops())
		}
	}
	return func(now int) iter.Seq[holding] {
		return func(yield func(holding) bool) {
			for hop := 1; hop <= longest; hop++ {
				for age := range max(1, timing.Flits) {
					start := (now + len(steps) - (hop*timing.HopDelay()+age)%len(steps)) % len(steps)
					for i, t := range steps[start] {
						if hop > t.Hops() {
							continue
						}
						channel, _ := c.problem.Net.Find(int(t.Path[hop-1]), int(t.Path[hop]))
						if !yield(holding{start, i, hop, channel, age}) {
							return
						}
					}
				}
			}
		}
	}
}

// palette has colours of middle lightness, which show on white and on black.
// It leaves yellow to the bottleneck.
var palette = []string{"#2f81f7", "#e5534b", "#1fa463", "#a371f7", "#e8801a", "#12a5b8", "#e25aa8", "#7f9f1f", "#6672e8", "#b07a55"}

// transferColours returns an index into palette for each transfer of each step.
// Transfers that meet at a node differ where they can, so that the eye can follow each through it.
func (c *Checked) transferColours() [][]uint8 {
	colours, taken, next := make([][]uint8, len(c.plan.Steps)), make([]uint32, c.plan.Network.Nodes), 0
	for s, step := range c.plan.Steps {
		for _, t := range step {
			var met uint32
			for _, node := range t.Path {
				met |= taken[node]
			}
			// Take the first free colour from next on, round the palette.
			colour := (next + min(len(palette), bits.TrailingZeros32(^(met|met<<len(palette))>>next))) % len(palette)
			for _, node := range t.Path {
				taken[node] |= 1 << colour
			}
			colours[s], next = append(colours[s], uint8(colour)), (colour+1)%len(palette)
		}
		for _, t := range step {
			for _, node := range t.Path {
				taken[node] = 0
			}
		}
	}
	return colours
}

// A nodeRole says how a node is drawn. It is a class in SVG.
type nodeRole string

const (
	rankRole   nodeRole = "rank"
	routerRole nodeRole = "router"
	failedRole nodeRole = "failed"
)

func (c *Checked) nodeRoles() []nodeRole {
	roles := make([]nodeRole, c.plan.Network.Nodes)
	for node := range roles {
		if roles[node] = routerRole; c.problem.Machine.IsRank(node) {
			roles[node] = rankRole
		}
	}
	for _, node := range c.plan.Network.Failed {
		roles[node] = failedRole
	}
	return roles
}

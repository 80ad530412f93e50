package proof

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

const noGroup = -1

// A partition puts each rank, and perhaps other nodes, into a group.
type partition struct {
	group  []int // by node
	groups int
}

// readPartition takes a proof with no groups to mean that each rank is its own.
func (c *Checker) readPartition(groups [][]int) (partition, error) {
	p := partition{slices.Repeat([]int{noGroup}, c.Net.Nodes), len(groups)}
	if len(groups) == 0 {
		for rank, node := range c.Machine.Ranks {
			p.group[node] = rank
		}
		p.groups = len(c.Machine.Ranks)
	}
	for group, nodes := range groups {
		for _, node := range nodes {
			if !c.Net.Has(node) || p.group[node] != noGroup {
				return p, fmt.Errorf("node %d is not in the network, or is in a group twice", node)
			}
			p.group[node] = group
		}
		if !slices.ContainsFunc(nodes, c.Machine.IsRank) {
			return p, fmt.Errorf("group %d has no rank", group)
		}
	}
	if slices.ContainsFunc(c.Machine.Ranks, func(node int) bool { return p.group[node] == noGroup }) {
		return p, errors.New("some rank is in no group")
	}
	return p, nil
}

// borders lists the channels that leave a group, that enter one, and that do either.
func (c *Checker) borders(p partition) (leaving, entering, either []int) {
	for i, channel := range c.Net.Channels {
		from, to := p.group[channel.From], p.group[channel.To]
		if from == to || !c.Usable[i] {
			continue
		}
		either = append(either, i)
		if from != noGroup {
			leaving = append(leaving, i)
		}
		if to != noGroup {
			entering = append(entering, i)
		}
	}
	return leaving, entering, either
}

// BorderChannels returns the channels that leave or enter a proof's groups, if it has any.
func (c *Checker) BorderChannels(proof schedule.Proof) []int {
	p, err := c.readPartition(proof.Groups)
	if err != nil || len(proof.Groups) == 0 {
		return nil
	}
	_, _, either := c.borders(p)
	return either
}

// room returns a limit on the transfers between groups in one step. Under TDM
// it holds for the mean over the period.
func (c *Checker) room(p partition) int {
	leaving, entering, either := c.borders(p)
	room := min(c.throughput(leaving), c.throughput(entering), sum(c.Sends), sum(c.Receives))
	if len(either) == len(leaving)+len(entering) {
		// No channel joins two groups, so each transfer takes two of these.
		uses := c.throughput(either)
		if c.Machine.Switching == schedule.TDM {
			uses++ // a packet takes its two in different slots, so an odd one is not wasted
		}
		room = min(room, uses/2)
	}
	return room
}

func (c *Checker) byPartition(proof schedule.Proof) (claim, error) {
	p, err := c.readPartition(proof.Groups)
	if err != nil {
		return claim{}, err
	}
	room := c.room(p)
	if room == 0 {
		return claim{}, errors.New("no transfer can pass between the groups")
	}
	transfers, between := c.transfersBetween(p), "ranks"
	if len(proof.Groups) == 2 {
		between = c.place(slices.Sorted(slices.Values(proof.Groups[0]))) + " and the rest"
	} else if len(proof.Groups) > 0 {
		between = units.Count(p.groups, "group") + " of nodes"
	}
	what := units.Count(transfers, "transfer")
	if c.Flits() > 1 {
		what = c.cargo(transfers)
	}
	return claim{
		ceilDiv(transfers*c.Flits(), room),
		fmt.Sprintf("%s must pass between %s, and there is room for %d a step", what, between, room),
	}, nil
}

// transfersBetween returns the fewest transfers from one group to another that a plan has.
func (c *Checker) transfersBetween(p partition) int {
	pat := c.Pattern
	groupOf := func(rank int) int { return p.group[pat.Ranks[rank]] }
	switch pat.Kind {
	case schedule.Reduce, schedule.ReduceScatter:
		// Every group but the target's sends.
		return pat.Len() * (p.groups - 1)
	case schedule.Allreduce, schedule.Barrier:
		// When a group first has everyone's share, all the others have sent.
		// After that, all the others have yet to receive.
		return pat.Len() * 2 * (p.groups - 1)
	}
	// Otherwise, count the groups that must receive.
	needy, needyGroups := make([]bool, p.groups), 0
	for _, rank := range pat.Needs(schedule.Message{Target: schedule.None}) {
		group := groupOf(rank)
		if !needy[group] && (pat.Kind != schedule.Scan || rank > 0 && groupOf(rank-1) != group) {
			needy[group] = true
			needyGroups++
		}
	}
	transfers := 0
	for _, flow := range pat.Flows() {
		each := needyGroups
		switch {
		case pat.Kind.Spreads() && needy[groupOf(int(flow.Origin))]:
			each--
		case pat.Kind.Personalised() && groupOf(int(flow.Origin)) == groupOf(int(flow.Target)):
			each = 0
		case pat.Kind.Personalised():
			each = 1
		}
		transfers += each * int(flow.Count)
	}
	return transfers
}

func sum(numbers []int) int {
	total := 0
	for _, n := range numbers {
		total += n
	}
	return total
}

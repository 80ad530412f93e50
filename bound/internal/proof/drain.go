package proof

import (
	"errors"
	"fmt"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

// byDrain applies when no packet wraps round the period. The ports force the
// injections to be late on average and the last hops to be early, and between
// the two every packet has to travel.
func (c *Checker) byDrain(schedule.Proof) (claim, error) {
	if !c.Machine.Timing.Drain {
		return claim{}, errors.New("the drain argument needs a TDM period that drains")
	}
	ranks, packets := c.Machine.Ranks, c.Pattern.Len()
	if packets == 0 {
		return claim{}, nil
	}
	sent, received := make([]int, len(ranks)), make([]int, len(ranks))
	hops := 0
	for _, hub := range Hubs(c.Problem) {
		distance := c.Net.DistancesFrom
		if hub.Inward {
			distance = c.Net.DistancesTo
		}
		row := distance(ranks[hub.Rank])
		for _, flow := range hub.Flows {
			sent[flow.Origin] += int(flow.Count)
			received[flow.Target] += int(flow.Count)
			hops += int(flow.Count) * int(row[ranks[hub.End(flow)]])
		}
	}
	// The i-th packet through a port of some width waits for i/width others.
	queued := func(packets, width int) int {
		width = max(1, width)
		rounds := packets / width
		return c.Flits() * (width*rounds*(rounds-1)/2 + rounds*(packets%width))
	}
	waits := 0
	for rank := range ranks {
		waits += queued(sent[rank], c.Sends[rank]) + queued(received[rank], c.Receives[rank])
	}
	travel := (hops-packets)*c.Machine.Timing.HopDelay() + packets*c.Flits()
	return claim{
		ceilDiv(waits+travel, packets),
		fmt.Sprintf("%s must each fit into one period, and together they spend %s behind others at their two ends and %d on the way",
			c.cargo(packets), units.Count(waits, "slot"), travel),
	}, nil
}

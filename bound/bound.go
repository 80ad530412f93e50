// Package bound proves that a problem has no plan below some number of steps.
//
// [Quick] gives the cheap bounds at once, a [Prover] works on the dear ones in
// slices, and [Verify] checks the proof of either without searching. All
// arithmetic is in integers and all effort is counted, not timed, so the same
// calls give the same proof on any machine.
package bound

import (
	"errors"
	"fmt"

	"github.com/wormplan/wormplan/bound/internal/proof"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// Verify returns an error unless b's proof shows exactly b's steps, for b's
// reason. The zero Bound claims nothing, and passes.
func Verify(p *problem.Problem, b schedule.Bound) error {
	if b.Proof.Argument == "" {
		if b.Steps != 0 || b.Reason != "" {
			return errors.New("the bound has no proof")
		}
		return nil
	}
	shown, err := proof.NewChecker(p).Check(b.Proof)
	switch {
	case err != nil:
		return fmt.Errorf("the bound's proof is damaged: %w", err)
	case shown.Steps != b.Steps:
		return fmt.Errorf("the bound is given as %d, but its proof shows %d", b.Steps, shown.Steps)
	case shown.Reason != b.Reason:
		return fmt.Errorf("the bound's reason does not match its proof, which shows that %s", shown.Reason)
	}
	return nil
}

// Channels returns the channels that b's proof names as the bottleneck, in
// rising order: those across its cut or between its groups, or those priced at half the highest price
// or more. It returns nil if the proof singles out none.
func Channels(p *problem.Problem, b schedule.Bound) []int {
	c := proof.NewChecker(p)
	switch b.Proof.Argument {
	case schedule.ByCut, schedule.ByGrowth:
		return c.CutChannels(b.Proof)
	case schedule.ByPartition:
		return c.BorderChannels(b.Proof)
	case schedule.ByPrices:
		if len(b.Proof.Prices) == p.Machine.Resources() {
			return dearest(c.HopCosts(b.Proof.Prices))
		}
	}
	return nil
}

func dearest(costs []int) (channels []int) {
	highest := 1
	for _, cost := range costs {
		highest = max(highest, cost)
	}
	for channel, cost := range costs {
		if 2*cost >= highest {
			channels = append(channels, channel)
		}
	}
	return channels
}

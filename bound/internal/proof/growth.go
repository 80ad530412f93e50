package proof

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// byGrowth follows the messages that are the last to cross a cut. On the far
// side their copies multiply no faster than the cut and the ranks that hold
// them can send. Run backward in time, the same holds for the ranks on the
// near side that a result hears from.
func (c *Checker) byGrowth(proof schedule.Proof) (claim, error) {
	k, err := c.readCut(proof)
	if err != nil {
		return claim{}, err
	}
	needy, widths, err := c.audience(k, proof.Backward)
	if err != nil {
		return claim{}, err
	}
	noDelay := make([]int, c.Net.Nodes)
	messages := c.crossings(k, noDelay, noDelay)[window{}]
	inflow := slices.MinFunc(c.gates(k), func(a, b gate) int { return a.width - b.width }).width
	if messages == 0 || needy == 0 {
		return claim{}, nil
	}
	// sendable[h] limits what h holders send in a step.
	slices.Sort(widths)
	sendable := []int{0}
	for _, width := range slices.Backward(widths) {
		sendable = append(sendable, sendable[len(sendable)-1]+width)
	}
	var best claim
	last := (messages - 1) / inflow
	for _, wait := range []int{0, max(0, last-2), max(0, last-1), last} {
		// After wait steps, this many messages have yet to cross.
		late := messages - wait*inflow
		var copies []int
		for held := 0; held < late*needy; {
			held += min(inflow+sendable[min(held, len(widths))], max(1, c.busiest))
			copies = append(copies, held)
		}
		if steps := wait + len(copies); steps > best.steps {
			best = claim{steps, c.growthReason(proof, wait, late, needy, copies[:len(copies)-1])}
		}
	}
	return best, nil
}

// audience returns how many ranks beyond the cut each crossing message must
// reach, and the widths of all those there that can pass it on.
func (c *Checker) audience(k cut, backward bool) (needy int, widths []int, err error) {
	kind := c.Pattern.Kind
	onlyBackward := kind == schedule.Reduce || kind == schedule.ReduceScatter
	if kind.Personalised() || backward && kind.Spreads() || !backward && onlyBackward {
		return 0, nil, fmt.Errorf("this growth argument does not apply to %s", kind)
	}
	if backward {
		for _, rank := range k.nearRanks {
			if kind != schedule.Scan || rank < k.farRanks[len(k.farRanks)-1] {
				needy++
			}
			widths = append(widths, c.Receives[rank])
		}
		return needy, widths, nil
	}
	receivers := c.Pattern.Needs(schedule.Message{Target: schedule.None})
	for _, rank := range k.farRanks {
		_, needs := slices.BinarySearch(receivers, rank)
		if needs && (kind != schedule.Scan || rank > k.nearRanks[0]) {
			needy++
		}
		if needs || c.Machine.Switching == schedule.StoreForward {
			widths = append(widths, c.Sends[rank])
		}
	}
	return needy, widths, nil
}

func (c *Checker) growthReason(proof schedule.Proof, wait, late, needy int, copies []int) string {
	what, verb := "data", "reach"
	if proof.Backward {
		what, verb = "a result", "hear from"
	}
	if wait > 0 || late > 1 {
		what = "each of " + count(late, "message")
	}
	reason := fmt.Sprintf("%s must %s and %s %s", what, c.crossing(proof), verb, count(needy, "rank"))
	if wait > 0 {
		reason += fmt.Sprintf(" (other messages fill that way for %s)", count(wait, "step"))
	}
	if len(copies) == 0 {
		return reason
	}
	reason += fmt.Sprintf(", but in %s can %s at most %s", count(len(copies), "step"), verb, series(copies))
	if late > 1 {
		reason += fmt.Sprintf(" of the %d in all", late*needy)
	}
	return reason
}

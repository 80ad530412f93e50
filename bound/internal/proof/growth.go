package proof

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/internal/units"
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
	needy, holders, err := c.audience(k, proof.Backward)
	if err != nil {
		return claim{}, err
	}
	noDelay := make([]int, c.Net.Nodes)
	messages := c.crossings(k, noDelay, noDelay)[window{}]
	inflow := slices.MinFunc(c.gates(k), func(a, b gate) int { return a.width - b.width }).width
	if messages == 0 || needy == 0 {
		return claim{}, nil
	}
	var best claim
	last := (messages - 1) / inflow
	for _, wait := range slices.Compact([]int{0, max(0, last-2), max(0, last-1), last}) {
		// After wait steps, this many messages have yet to cross.
		late := messages - wait*inflow
		copies := c.grow(holders, inflow, late, late*needy)
		if steps := wait + len(copies) + 1; steps > best.steps {
			best = claim{steps, c.growthReason(proof, wait, late, needy, copies)}
		}
	}
	return best, nil
}

// A holder is a rank beyond the cut that may hold a message and pass it on.
type holder struct {
	delay           int // steps from a crossing to the first copy here
	sends, receives int
}

// grow returns the most copies of some messages that holders have after each
// step, as long as those are fewer than goal. Holders are sorted by delay.
func (c *Checker) grow(holders []holder, inflow, messages, goal int) (copies []int) {
	// Of the ranks within reach so far: their distinct widths in order, and how many have each.
	var widths []int
	having := map[int]int{}
	reached, receivable := 0, 0
	for step, held := 0, 0; ; step++ {
		sent, senders := inflow, held
		for _, width := range slices.Backward(widths) {
			n := min(senders, having[width])
			sent, senders = sent+n*width, senders-n
		}
		for ; reached < len(holders) && holders[reached].delay <= step; reached++ {
			h := holders[reached]
			if having[h.sends]++; having[h.sends] == 1 {
				at, _ := slices.BinarySearch(widths, h.sends)
				widths = slices.Insert(widths, at, h.sends)
			}
			receivable += h.receives
		}
		// At least one more, so that this ends even if the problem has no plan.
		held = min(held+max(1, min(sent, receivable, c.busiest)), messages*reached)
		if held >= goal {
			return copies
		}
		copies = append(copies, held)
	}
}

// audience returns how many ranks beyond the cut each crossing message must
// reach, and all those there that may hold it.
func (c *Checker) audience(k cut, backward bool) (needy int, holders []holder, err error) {
	kind, ranks := c.Pattern.Kind, c.Machine.Ranks
	onlyBackward := kind == schedule.Reduce || kind == schedule.ReduceScatter
	if kind.Personalised() || backward && kind.Spreads() || !backward && onlyBackward {
		return 0, nil, fmt.Errorf("this growth argument does not apply to %s", kind)
	}
	if backward {
		for _, rank := range k.nearRanks {
			if kind != schedule.Scan || rank < k.farRanks[len(k.farRanks)-1] {
				needy++
			}
			holders = append(holders, holder{k.before[ranks[rank]], c.Receives[rank], c.Sends[rank]})
		}
	} else {
		receivers := c.Pattern.Needs(schedule.Message{Target: schedule.None})
		for _, rank := range k.farRanks {
			_, needs := slices.BinarySearch(receivers, rank)
			if needs && (kind != schedule.Scan || rank > k.nearRanks[0]) {
				needy++
			}
			if needs || c.Machine.Switching == schedule.StoreForward {
				holders = append(holders, holder{k.after[ranks[rank]], c.Sends[rank], c.Receives[rank]})
			}
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return a.delay - b.delay })
	return needy, holders, nil
}

func (c *Checker) growthReason(proof schedule.Proof, wait, late, needy int, copies []int) string {
	what, verb := "a message", "reach"
	if proof.Backward {
		what, verb = "a result", "hear from"
	}
	who := "it"
	if late > 1 {
		what, who = "each of "+units.Count(late, "message"), "they"
	}
	reason := fmt.Sprintf("%s must %s and %s %s", what, c.crossing(proof), verb, units.Count(needy, "rank"))
	if wait > 0 {
		reason = fmt.Sprintf("after %s of other messages, %s", units.Count(wait, "step"), reason)
	}
	if len(copies) == 0 {
		return reason
	}
	reason += fmt.Sprintf(", but %s can %s at most %s", who, verb, series(copies))
	if late > 1 {
		reason += fmt.Sprintf(" of the %d", late*needy)
	}
	return reason + " in " + units.Count(len(copies), "step")
}

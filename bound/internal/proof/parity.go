package proof

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

// byParity rests on all ranks having the same tree of combinations. With one
// arrival a step, nobody has the result before step ceil(log2 n). For all to
// have it then, each holds one half of the tree and receives the other from a
// rank that sends nothing else, so the two halves have equally many holders.
func (c *Checker) byParity(schedule.Proof) (claim, error) {
	n := len(c.Machine.Ranks)
	if c.Pattern.Kind != schedule.Allreduce || n < 3 || n%2 == 0 || slices.Max(c.Sends) > 1 || slices.Max(c.Receives) > 1 {
		return claim{}, errors.New("the parity argument needs an allreduce among an odd number of one-port ranks")
	}
	doublings := bits.Len(uint(n - 1))
	return claim{
		doublings + 1,
		fmt.Sprintf("no rank has the result before %s, and %d ranks cannot pair off to get it all at once", units.Count(doublings, "step"), n),
	}, nil
}

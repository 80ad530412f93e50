package genome

import (
	"math"
	"math/rand/v2"
	"slices"
)

// sow sends the messages with fewer than seeds copies to random ranks, however
// far, rarest first, and returns how many went. Hop by hop, the last chunks of a
// pipeline would need as many steps again as the network is wide.
func (f *flooder) sow(rng *rand.Rand, waiting []int, seeds int) (sown int) {
	var rare []int32
	for message, copies := range f.copies {
		if int(copies) < seeds {
			rare = append(rare, int32(message))
		}
	}
	slices.SortStableFunc(rare, func(a, b int32) int { return int(f.copies[a] - f.copies[b]) })
	f.work += 4 * len(f.copies)
	const patience = 4
	unsent := 0
	for _, message := range rare {
		// The origin's channels are better spent on other messages than on a second copy.
		fresh := f.copies[message] == 0
		holds := func(node int32) bool { return contains(f.row(f.has, f.RankOf(int(node))), message) }
		for failures := 0; failures < patience && int(f.copies[message]) < seeds && (!fresh || f.copies[message] == 0 && unsent < patience); {
			rank, sender := waiting[rng.IntN(len(waiting))], int32(-1)
			if contains(f.row(f.needs, rank), message) {
				sender = f.find(int32(f.Ranks[rank]), math.MaxInt, 0, func(node int32) bool {
					return holds(node) && (fresh || unsent == 0 || f.holderAt(message, node) != atStart)
				})
			}
			if sender < 0 {
				failures++
				continue
			}
			f.claim(rank, message)
			f.receive(rank, sender, message)
			sown++
		}
		if f.copies[message] == 0 {
			unsent++
		}
	}
	return sown
}

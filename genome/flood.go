package genome

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/internal/nodeheap"
)

// A flooder builds a plan for a task that spreads, step by step. Each receiver
// in turn pulls a message from the nearest rank that has one for it, preferring
// the message with the fewest copies, and swaps messages among its senders
// when that lets one more arrive.
type flooder struct {
	*pathfinder
	rng   *rand.PCG
	words int
	// By rank: the messages that it held when the step began, and those that it
	// needs and that are not yet on their way to it.
	has, needs []uint64
	missing    []int32
	arrivals   [][]arrival
	copies     []int32 // by message
	tried      []bool
	// ring, if set, is the one path by which each rank receives.
	ring       [][]int32
	chromosome *Chromosome
	// Once time is up it hurries: short paths only, and little choice of message.
	// The first poll comes late, so a small plan is always built with care.
	hurry    bool
	nextPoll int
}

type arrival struct {
	gene
	message int32
	from    int // a rank
}

func (w *Worker) flood(ctx context.Context, plain *Fold, attempt int) (*Chromosome, error) {
	ranks := len(plain.Ranks)
	f := &flooder{
		pathfinder: newPathfinder(w.router.surveyor), rng: w.source, words: (len(plain.messages) + 63) / 64,
		missing: make([]int32, ranks), arrivals: make([][]arrival, ranks), copies: make([]int32, len(plain.messages)),
		chromosome: Blank(plain, 0), nextPoll: 20e6,
	}
	f.has, f.needs = make([]uint64, ranks*f.words), make([]uint64, ranks*f.words)
	var waiting []int
	for i, holder := range plain.holder {
		if message, rank := i/ranks, i%ranks; holder == atStart {
			flip(f.row(f.has, rank), int32(message))
		} else if holder != never {
			flip(f.row(f.needs, rank), int32(message))
			f.missing[rank]++
		}
	}
	// Many messages fill the channels best hop by hop. Few must first get far.
	nearFirst := len(plain.messages) > 2 != (attempt%4 == 3)
	if waiting = w.rng.Perm(ranks); !nearFirst && attempt%4 != 2 && len(plain.deliveries) > 0 {
		waiting = f.farthestFirst(waiting, plain.deliveries[0].from, attempt > 0)
	}
	if attempt%4 == 1 && nearFirst && plain.Ports > 0 {
		f.ring = f.tour()
	}
	seeds := 0
	if attempt%4 == 2 && len(plain.messages) > 1 {
		seeds = 1 + w.rng.IntN(1+ranks/3)
	}
	c := f.chromosome
	for c.Conflicts > 0 {
		waiting = slices.DeleteFunc(waiting, func(rank int) bool { return f.missing[rank] == 0 })
		if nearFirst {
			w.rng.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
		}
		slices.SortStableFunc(waiting, func(a, b int) int { return int(f.missing[b] - f.missing[a]) })
		f.free = append(f.free[:0], plain.capacity...)
		pulled := 0
		if seeds > 0 && !f.hurry {
			pulled = f.sow(w.rng, waiting, seeds)
		}
		if nearFirst || f.hurry {
			pulled += f.fill(ctx, waiting, 1, 0)
		}
		if pulled == 0 || !f.hurry {
			pulled += f.fill(ctx, waiting, math.MaxInt, pulled)
		}
		if pulled == 0 {
			stuck := plain.deliveries[slices.IndexFunc(c.genes, func(g gene) bool { return g.count == 0 })]
			return nil, plain.noRoute(stuck.from, stuck.to)
		}
		f.endStep(waiting)
		if err := plain.checkCells(c.steps); err != nil {
			return nil, err
		}
	}
	w.Work += f.work + 100*len(c.genes)
	return c, nil
}

func (f *flooder) row(sets []uint64, rank int) []uint64 { return sets[rank*f.words:][:f.words] }

func flip(set []uint64, message int32) { set[message>>6] ^= 1 << (message & 63) }

func contains(set []uint64, message int32) bool { return set[message>>6]>>(message&63)&1 != 0 }

// farthestFirst orders ranks so that each is as far as can be from the root and
// all before it. Ties fall to the given order. Roughly, it lets a rank overtake
// one that is a little farther.
func (f *flooder) farthestFirst(ranks []int, root int32, roughly bool) []int {
	distance := slices.Repeat([]int32{int32(f.Net.Nodes)}, f.Net.Nodes)
	var queue []int32
	cover := func(node int32) {
		distance[node], queue = 0, append(queue[:0], node)
		for i := 0; i < len(queue); i++ {
			for _, arc := range f.inward(queue[i]) {
				if further := distance[queue[i]] + 1; further < distance[arc.Node] {
					distance[arc.Node], queue = further, append(queue, arc.Node)
				}
			}
		}
		f.work += 20 * len(queue)
	}
	cover(root)
	key := func(i int32) int {
		node := int32(f.Ranks[ranks[i]])
		// A well-connected rank passes a message on faster, so it counts as farther.
		weight := int32(min(len(f.inward(node)), 16)) * 16
		if roughly {
			weight += weight * (i % 8) / 16
		}
		return -int(distance[node] * weight)
	}
	var open nodeheap.Heap
	for i := range int32(len(ranks)) {
		open.Push(key(i), i)
	}
	order := make([]int, 0, len(ranks))
	for len(open) > 0 {
		if old, i := open.Pop(); old != key(i) {
			open.Push(key(i), i)
		} else {
			order = append(order, ranks[i])
			cover(int32(f.Ranks[ranks[i]]))
		}
	}
	return order
}

// fill lets the waiting ranks pull a message each, round after round, and
// returns how many came. It gives up once searching in vain costs too much.
func (f *flooder) fill(ctx context.Context, waiting []int, maxHops, earlier int) (pulled int) {
	active := slices.Clone(waiting)
	patience := 1<<18 + 16*len(f.Net.Channels)
	for len(active) > 0 {
		still := active[:0]
		for _, rank := range active {
			before := f.work
			if f.work > f.nextPoll && !f.hurry {
				f.nextPoll = f.work + 1e6
				if f.hurry = ctx.Err() != nil; f.hurry && pulled+earlier > 0 && maxHops > 1 {
					return pulled
				}
			}
			if f.missing[rank] > 0 && f.pull(rank, maxHops) {
				still = append(still, rank)
				pulled++
				patience += 4 * (f.work - before)
			} else if maxHops > 1 {
				if patience -= max(0, f.work-before-400); patience < 0 && pulled+earlier > 0 {
					return pulled
				}
			}
		}
		active = still
	}
	return pulled
}

func (f *flooder) pull(rank, maxHops int) bool {
	canOffer := func(node int32) bool {
		f.tried = append(f.tried[:0], make([]bool, len(f.arrivals[rank]))...)
		return f.offer(rank, f.RankOf(int(node)), false) >= 0
	}
	var sender int32
	if f.ring == nil {
		sender = f.find(int32(f.Ranks[rank]), maxHops, int(f.rng.Uint64()>>40), canOffer)
	} else {
		sender = f.follow(f.ring[rank], canOffer)
	}
	if sender < 0 {
		return false
	}
	clear(f.tried)
	f.receive(rank, sender, f.offer(rank, f.RankOf(int(sender)), true))
	return true
}

// receive records that a message comes to rank by the path just found.
func (f *flooder) receive(rank int, sender, message int32) {
	c := f.chromosome
	g := gene{step: int32(c.steps), sender: sender, first: int32(len(c.uses)), count: int32(len(f.uses))}
	for _, use := range f.uses {
		use.Step = g.step
		c.uses = append(c.uses, use)
	}
	if f.lastUseFirst() {
		slices.Reverse(c.usesOf(g))
	}
	f.arrivals[rank] = append(f.arrivals[rank], arrival{g, message, f.RankOf(int(sender))})
	f.missing[rank]--
}

// claim notes that a message that rank needs is on its way.
func (f *flooder) claim(rank int, message int32) {
	flip(f.row(f.needs, rank), message)
	f.copies[message]++
}

// offer returns a message that from can send to rank, or -1. That may be one
// that is already on its way from a rank that can send another instead. With
// commit it makes those changes and picks well; without, it only looks.
func (f *flooder) offer(rank, from int, commit bool) int32 {
	has, needs := f.row(f.has, from), f.row(f.needs, rank)
	f.work += 4 + f.words
	for i, word := range has {
		if word&needs[i] == 0 {
			continue
		} else if !commit {
			return 0
		}
		message := f.rarest(rank, has, needs)
		f.claim(rank, message)
		return message
	}
	for i := range f.arrivals[rank] {
		a := &f.arrivals[rank][i]
		if f.tried[i] || !contains(has, a.message) {
			continue
		}
		f.tried[i] = true
		if other := f.offer(rank, a.from, commit); other >= 0 {
			if commit {
				a.message, other = other, a.message
			}
			return other
		}
	}
	return -1
}

// rarest picks the message with the fewest copies so far, then the one that the
// fewest of rank's neighbours have, counting up to three.
func (f *flooder) rarest(rank int, has, needs []uint64) int32 {
	const neighboursAsked = 8
	var neighbours [neighboursAsked]int
	asked := 0
	for _, arc := range f.outward(int32(f.Ranks[rank])) {
		if other := f.RankOf(int(arc.Node)); other >= 0 {
			neighbours[asked] = other * f.words
			if asked++; asked == neighboursAsked {
				break
			}
		}
	}
	least, noise, offered := uint64(math.MaxUint64), f.rng.Uint64()|1, 0
	for i, word := range has {
		if word &= needs[i]; word == 0 {
			continue
		}
		var once, twice, thrice uint64
		for _, row := range neighbours[:asked] {
			held := f.has[row+i]
			once, twice, thrice = once|held, twice|once&held, thrice|twice&held
		}
		offered += bits.OnesCount64(word)
		for copies := f.copies[i<<6:]; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			shared, message := twice>>bit&1+thrice>>bit&1, uint64(i<<6+bit)
			least = min(least, uint64(copies[bit])<<44|shared<<42|(message+1)*noise>>48<<26|message)
		}
		if f.hurry {
			break
		}
	}
	f.work += 40 + 2*offered
	return int32(least & (1<<26 - 1))
}

func (f *flooder) endStep(receivers []int) {
	c := f.chromosome
	for _, rank := range receivers {
		for _, a := range f.arrivals[rank] {
			a.orbit = f.holder[int(a.message)*len(f.Ranks)+rank]
			c.genes[a.orbit] = a.gene
			c.Conflicts--
			flip(f.row(f.has, rank), a.message)
		}
		f.arrivals[rank] = f.arrivals[rank][:0]
	}
	c.steps++
}

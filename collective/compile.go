package collective

// The compiler follows what one rank holds of each message, step by step, as the
// delivery check does. Every new value gets a fresh scratch slot, unless it can
// replace one that was never sent. At the end the slots that hold results are
// renamed to the output, so nothing is copied twice.

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

type compiler struct {
	Program
	rank     int32
	kind     schedule.Kind
	chunks   int32
	to, from []int
	held     map[schedule.Message]value
}

// A value is what a rank holds of a message.
type value struct {
	Place
	lowest   int32
	writable bool
}

func compile(t *Table, rank int, tt *timetable) *Program {
	sends, receives := tt.sends[rank], tt.receives[rank]
	c := compiler{rank: int32(rank), kind: t.pattern.Kind, chunks: int32(t.pattern.Chunks), held: map[schedule.Message]value{}}
	c.to, c.from = t.Blocks(rank)
	c.Program = Program{
		Steps: tt.steps, InputBlocks: len(c.to), OutputBlocks: len(c.from),
		Sends: make([]Move, len(sends)), Receives: make([]Move, 0, len(receives)),
	}
	for len(sends)+len(receives) > 0 {
		if len(sends) > 0 && (len(receives) == 0 || sends[0].step <= receives[0].step) {
			c.send(sends[0])
			sends = sends[1:]
			continue
		}
		n := 1
		for n < len(receives) && receives[n].step == receives[0].step {
			n++
		}
		c.receive(receives[:n])
		receives = receives[n:]
	}
	c.copyOwn()
	c.placeResults()
	return &c.Program
}

// block finds a message in a buffer whose blocks belong to peers.
func (c *compiler) block(area Area, peers []int, peer int32, m schedule.Message) (Place, bool) {
	first, found := slices.BinarySearch(peers, int(peer))
	return c.place(area, int32(first)+m.Chunk/c.chunks, m), found
}

func (c *compiler) place(area Area, index int32, m schedule.Message) Place {
	part := m.Target
	if part == schedule.None {
		part = max(0, m.Origin)
	}
	return Place{area, index, m.Chunk % c.chunks, part}
}

func (c *compiler) newSlot(m schedule.Message) Place {
	c.ScratchSlots++
	return c.place(Scratch, int32(c.ScratchSlots-1), m)
}

func (c *compiler) holds(m schedule.Message) (value, bool) {
	if v, ok := c.held[m]; ok || m.Origin != c.rank && m.Origin != schedule.None {
		return v, ok
	}
	own, _ := c.block(Input, c.to, m.Target, m)
	return value{Place: own, lowest: c.rank}, true
}

func (c *compiler) send(e *entry) {
	v, _ := c.holds(e.Message)
	if v.writable {
		c.held[e.Message] = value{v.Place, v.lowest, false}
	}
	c.Sends[e.tag] = Move{e.posted, e.to, e.tag, v.Place, e.Path}
}

// receive compiles the arrivals of one step.
func (c *compiler) receive(entries []*entry) {
	entries = slices.SortedStableFunc(slices.Values(entries), func(a, b *entry) int {
		return cmp.Or(int(a.Target-b.Target), int(a.Chunk-b.Chunk))
	})
	var parts []value
	for i, e := range entries {
		place := c.place(Arrival, int32(len(c.Receives)), e.Message)
		own, has := c.holds(e.Message)
		if e.Op == schedule.Combine {
			parts = append(parts, value{Place: place, lowest: e.lowest})
			if i+1 == len(entries) || entries[i+1].Message != e.Message {
				c.fold(e, append(parts, own))
				parts = parts[:0]
			}
		} else if !has || c.kind.Combines() { // a second copy of the same data is dropped
			place = c.newSlot(e.Message)
			c.held[e.Message] = value{place, e.lowest, true}
		}
		c.Receives = append(c.Receives, Move{e.step, e.from, e.tag, place, e.Path})
	}
}

// fold combines parts in order of the lowest rank in each.
func (c *compiler) fold(e *entry, parts []value) {
	slices.SortStableFunc(parts, func(a, b value) int { return int(a.lowest - b.lowest) })
	// The rank's own partial can take the result only if the first fold uses it up.
	var result Place
	if i := slices.IndexFunc(parts[:2], func(v value) bool { return v.writable }); i >= 0 {
		result = parts[i].Place
	} else {
		result = c.newSlot(e.Message)
	}
	left := parts[0].Place
	for _, part := range parts[1:] {
		c.Folds = append(c.Folds, Fold{e.step, result, left, part.Place})
		left = result
	}
	c.held[e.Message] = value{result, parts[0].lowest, true}
}

// copyOwn delivers the block that the rank has for itself. In a reduction that
// is its result only if nothing arrives, as at rank 0 of a scan.
func (c *compiler) copyOwn() {
	m := schedule.Message{Origin: c.rank, Target: c.rank}
	if c.kind.Combines() {
		m.Origin = schedule.None
	}
	if slices.Contains(c.to, schedule.None) {
		m.Target = schedule.None
	}
	from, sends := c.block(Input, c.to, m.Target, m)
	to, receives := c.block(Output, c.from, m.Origin, m)
	if _, arrived := c.held[m]; sends && receives && !arrived {
		c.Copies = []Copy{{from.Index, to.Index, to.Part}}
	}
}

func (c *compiler) placeResults() {
	final := make([]Place, c.ScratchSlots)
	for m, v := range c.held {
		if out, wanted := c.block(Output, c.from, m.Origin, m); wanted && (m.Target == c.rank || m.Target == schedule.None) {
			final[v.Index] = out
		}
	}
	c.ScratchSlots = 0
	for slot := range final {
		if final[slot].Area != Output {
			final[slot] = Place{Area: Scratch, Index: int32(c.ScratchSlots)}
			c.ScratchSlots++
		}
	}
	rename := func(places ...*Place) {
		for _, p := range places {
			if p.Area == Scratch {
				p.Area, p.Index = final[p.Index].Area, final[p.Index].Index
			}
		}
	}
	for _, moves := range [][]Move{c.Sends, c.Receives} {
		for i := range moves {
			rename(&moves[i].Place)
		}
	}
	for i := range c.Folds {
		rename(&c.Folds[i].Result, &c.Folds[i].Left, &c.Folds[i].Right)
	}
}

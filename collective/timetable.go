package collective

import (
	"cmp"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A timetable sorts a table's transfers by rank, so that each rank compiles its
// program in time that depends on its own share alone.
type timetable struct {
	// steps leaves out the empty slots of a TDM plan.
	steps           int
	sends, receives [][]*entry // by rank, in order of step
}

// An entry is a transfer in ranks, with what only the whole plan can tell of it.
type entry struct {
	*schedule.Transfer
	from, to, step int32
	// posted is the step in which the sender offers the message.
	posted int32
	// tag is the entry's index among the sender's sends, in order of posted.
	tag int32
	// lowest is the lowest rank whose data the message includes.
	lowest int32
}

func (t *Table) timetable(freeRunning bool) *timetable {
	cached := &t.timetables[0]
	if freeRunning {
		cached = &t.timetables[1]
	}
	cached.Do(func() { cached.timetable = newTimetable(t, freeRunning) })
	return cached.timetable
}

func newTimetable(t *Table, freeRunning bool) *timetable {
	type buffer struct {
		schedule.Message
		rank int32
	}
	type content struct{ ready, lowest int32 }
	// written follows the buffers that are sent on after something arrived in them.
	written := map[buffer]content{}
	follow := t.pattern.Kind.Combines() || freeRunning && (t.Relays || t.pattern.Kind.Spreads())
	holds := func(b buffer) content {
		if c, ok := written[b]; ok {
			return c
		}
		return content{0, b.rank}
	}

	ranks := len(t.pattern.Ranks)
	tt := &timetable{sends: make([][]*entry, ranks), receives: make([][]*entry, ranks)}
	for _, step := range t.steps {
		entries := make([]entry, len(step))
		for i := range step {
			from, _ := t.pattern.RankOf(step[i].From())
			to, _ := t.pattern.RankOf(step[i].To())
			e := &entries[i]
			*e = entry{Transfer: &step[i], from: int32(from), to: int32(to), step: int32(tt.steps), posted: int32(tt.steps)}
			sent := holds(buffer{e.Message, e.from})
			if e.lowest = sent.lowest; freeRunning && (follow || e.from == e.Origin) {
				e.posted = sent.ready
			}
			tt.sends[from], tt.receives[to] = append(tt.sends[from], e), append(tt.receives[to], e)
		}
		for i := 0; follow && i < len(entries); i++ {
			e := &entries[i]
			b, lowest := buffer{e.Message, e.to}, e.lowest
			if e.Op == schedule.Combine {
				lowest = min(lowest, holds(b).lowest)
			}
			written[b] = content{e.step + 1, lowest}
		}
		tt.steps += min(1, len(step))
	}
	for _, sends := range tt.sends {
		for tag, e := range slices.SortedStableFunc(slices.Values(sends), func(a, b *entry) int { return cmp.Compare(a.posted, b.posted) }) {
			e.tag = int32(tag)
		}
	}
	return tt
}

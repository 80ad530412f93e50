package faults

import (
	"encoding/binary"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A Change sorts the transfers of two plans on the same nodes by what became of
// them. Each counts once, under the first field that fits.
type Change struct {
	// Kept transfers have the same message, path and step in both plans.
	Kept int `json:"kept"`
	// Moved ones keep their path, in another step.
	Moved int `json:"moved"`
	// Rerouted ones bring the same message to the same node by another path.
	Rerouted int `json:"rerouted"`
	// Dropped ones are in the old plan only, and Added ones in the new.
	Dropped int `json:"dropped"`
	Added   int `json:"added"`
}

// Before returns the number of transfers in the old plan.
func (c Change) Before() int { return c.Kept + c.Moved + c.Rerouted + c.Dropped }

// A delivery names a transfer by nodes, since ranks close up after a fault.
type delivery struct {
	message schedule.Message
	op      schedule.Op
	to      int
	path    string
}

// Compare measures the change from one valid plan to another, in linear time.
func Compare(old, mended *schedule.Plan) Change {
	var c Change
	var before, after []delivery
	whole := func(d delivery) delivery { return d }
	// Most transfers are kept, and a step at a time they stay in cache.
	for s := range max(len(old.Steps), len(mended.Steps)) {
		was, is := deliveries(old, s), deliveries(mended, s)
		c.Kept += cancel(&was, &is, whole)
		before, after = append(before, was...), append(after, is...)
	}
	c.Moved = cancel(&before, &after, whole)
	c.Rerouted = cancel(&before, &after, func(d delivery) delivery { d.path = ""; return d })
	c.Dropped, c.Added = len(before), len(after)
	return c
}

func deliveries(plan *schedule.Plan, step int) []delivery {
	if step >= len(plan.Steps) {
		return nil
	}
	nodeOf := func(rank int) int { return plan.Collective.Ranks[rank] }
	list := make([]delivery, 0, len(plan.Steps[step]))
	var path []byte
	for _, t := range plan.Steps[step] {
		path = path[:0]
		for _, node := range t.Path {
			path = binary.AppendUvarint(path, uint64(node))
		}
		list = append(list, delivery{renamed(t.Message, nodeOf), t.Op, t.To(), string(path)})
	}
	return list
}

func renamed(m schedule.Message, name func(rank int) int) schedule.Message {
	for _, end := range [...]*int32{&m.Origin, &m.Target} {
		if *end != schedule.None {
			*end = int32(name(int(*end)))
		}
	}
	return m
}

// cancel removes the pairs, one from each list, that have the same key, and counts them.
func cancel(before, after *[]delivery, key func(delivery) delivery) int {
	spare := make(map[delivery]int, len(*before))
	for _, d := range *before {
		spare[key(d)]++
	}
	take := func(d delivery) bool {
		spare[key(d)]--
		return spare[key(d)] >= 0
	}
	size := len(*after)
	*after = slices.DeleteFunc(*after, take)
	// What the other list did not take is what stays.
	*before = slices.DeleteFunc(*before, func(d delivery) bool { return !take(d) })
	return size - len(*after)
}

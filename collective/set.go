package collective

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// Tables is what a communicator picks from: a [*Table] or a [Set].
type Tables interface{ choices() Set }

// A Set is a list of ways to carry out collectives.
//
// A call takes the choices for its collective and root, and among them the one
// with the greatest MinBytes that its block size reaches, or with the least if
// it reaches none. The earlier choice wins a tie, so spare plans for faults can
// follow the plan in use. A call whose operator does not commute passes over
// the choices that combine out of order.
type Set []Choice

// A Choice is one way to carry out a collective: a table, or two in a row.
type Choice struct {
	// Name lets [Set.Named] find the choice.
	Name string
	// MinBytes is the block size from which the choice applies. A block is the
	// whole vector of a broadcast, reduce, allreduce or scan, and what one rank
	// has for one other in the remaining collectives.
	MinBytes int
	Table    *Table
	// Then, if set, runs after Table. The pair stands for another collective:
	//
	//	scatter         then allgather  is broadcast
	//	gather          then broadcast  is allgather
	//	reduce          then broadcast  is allreduce
	//	reduce-scatter  then allgather  is allreduce
	Then *Table
}

// Compositions returns the pairs of collectives that stand for kind as a [Choice].
func Compositions(kind schedule.Kind) [][2]schedule.Kind {
	switch kind {
	case schedule.Broadcast:
		return [][2]schedule.Kind{{schedule.Scatter, schedule.Allgather}}
	case schedule.Allgather:
		return [][2]schedule.Kind{{schedule.Gather, schedule.Broadcast}}
	case schedule.Allreduce:
		return [][2]schedule.Kind{{schedule.Reduce, schedule.Broadcast}, {schedule.ReduceScatter, schedule.Allgather}}
	}
	return nil
}

// Composes returns the collective that first and then stand for, or false if
// they are no composed form.
func Composes(first, then schedule.Kind) (schedule.Kind, bool) {
	for _, kind := range schedule.Kinds {
		if slices.Contains(Compositions(kind), [2]schedule.Kind{first, then}) {
			return kind, true
		}
	}
	return "", false
}

func (t *Table) choices() Set { return Set{{Table: t}} }
func (s Set) choices() Set    { return s }

// Join returns one set with all the choices of its arguments, in their order.
func Join(tables ...Tables) Set {
	var all Set
	for _, t := range tables {
		if t != nil {
			all = append(all, t.choices()...)
		}
	}
	return all
}

// Named returns the choices that have a name, such as the spare plan for one fault.
func (s Set) Named(name string) (Set, error) {
	named := slices.DeleteFunc(slices.Clone(s), func(c Choice) bool { return c.Name != name })
	if len(named) == 0 {
		return nil, fmt.Errorf("%w is named %q", ErrNoTable, name)
	}
	return named, nil
}

// Serves returns the collective that the choice carries out and its root (0 if
// it has none), or the reason why the choice cannot be run.
func (c Choice) Serves() (kind schedule.Kind, root int, err error) {
	if err := c.Table.Err(); err != nil {
		return "", 0, err
	}
	first := c.Table.Collective()
	if c.Then == nil {
		return first.Kind, first.Root, nil
	}
	if err := c.Then.Err(); err != nil {
		return "", 0, err
	}
	second := c.Then.Collective()
	kind, known := Composes(first.Kind, second.Kind)
	switch {
	case !known:
		return "", 0, fmt.Errorf("%s then %s is no composed form", first.Kind, second.Kind)
	case c.Table.Narrowed() || c.Then.Narrowed():
		return "", 0, fmt.Errorf("%s then %s: both must involve every rank", first.Kind, second.Kind)
	case len(first.Ranks) != len(second.Ranks):
		return "", 0, fmt.Errorf("%s has %d ranks, but the %s after it has %d", first.Kind, len(first.Ranks), second.Kind, len(second.Ranks))
	case second.Kind.Rooted() && first.Root != second.Root:
		return "", 0, fmt.Errorf("%s has root %d, but the %s after it has root %d", first.Kind, first.Root, second.Kind, second.Root)
	case kind.Rooted():
		root = first.Root
	}
	return kind, root, nil
}

// A menu is a set sorted for picking: by collective, then root, then MinBytes.
// Its choices are those with as many ranks as the communicator.
type menu [kindCount]map[int][]Choice

// newMenu checks every choice. It lets the number of ranks differ among named
// choices only, since the spare plan for a failed node has one rank fewer.
func newMenu(set Set, ranks int) (*menu, error) {
	var m menu
	for i, choice := range set {
		kind, root, err := choice.Serves()
		switch {
		case err != nil:
			return nil, err
		case choice.Table.Ranks() != ranks && (i == 0 || choice.Name == ""):
			return nil, fmt.Errorf("the table for %v has %d ranks, and the communicator has %d", choice.Table, choice.Table.Ranks(), ranks)
		case choice.Table.Ranks() != ranks || choice.Table.Narrowed():
			continue
		}
		code := codeOf(kind)
		if m[code] == nil {
			m[code] = map[int][]Choice{}
		}
		m[code][root] = append(m[code][root], choice)
	}
	for _, byRoot := range m {
		for _, choices := range byRoot {
			slices.SortStableFunc(choices, func(a, b Choice) int { return a.MinBytes - b.MinBytes })
		}
	}
	return &m, nil
}

// pick applies the rule of [Set] to sorted choices.
func pick(choices []Choice, bytes int, inOrder bool) *Choice {
	var best *Choice
	for i := range choices {
		c := &choices[i]
		if (c.Table.inOrder || !inOrder) && (best == nil || best.MinBytes < c.MinBytes && c.MinBytes <= bytes) {
			best = c
		}
	}
	return best
}

// A kindCode is an index into schedule.Kinds, or one of the calls that need no table.
type kindCode uint8

const (
	broadcastCode kindCode = iota
	scatterCode
	gatherCode
	allgatherCode
	alltoallCode
	trafficCode
	reduceCode
	reduceScatterCode
	allreduceCode
	scanCode
	barrierCode
	kindCount
	// leaveCode is the call that a rank makes when its function returns.
	leaveCode = kindCount
	meetCode  = kindCount + 1
)

func codeOf(kind schedule.Kind) kindCode { return kindCode(slices.Index(schedule.Kinds, kind)) }

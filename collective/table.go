package collective

import (
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// A Table is a plan in the form that the runtime runs: its collective, and its
// transfers with their routes. It is immutable and safe for concurrent use.
//
// A table is checked when it is first used, and refused unless it delivers its
// pattern. Freedom from conflicts is for "wormplan verify" to confirm.
type Table struct {
	version int
	text    string

	once sync.Once
	err  error
	header
	steps   []schedule.Step
	pattern *pattern.Pattern
	inOrder bool
	digest  uint32
	packed  []byte

	// timetables holds the lock-step and the free-running order of the transfers.
	timetables [2]struct {
		sync.Once
		*timetable
	}
}

// A header is what a table keeps of its plan, beside the steps.
type header struct {
	Collective schedule.Collective `json:"collective"`
	Relays     bool                `json:"relays,omitempty"`
	// The rest serves only to name the command that makes a missing table.
	Network   string   `json:"network"`
	Flags     []string `json:"flags,omitempty"`
	RankNames []string `json:"rank_names,omitempty"`
}

// Decode returns the table that [Table.Encode] wrote as text, in the given
// version of the format. Generated files call it. The work is put off until the
// table is used, so a table that a program never uses costs it no time.
func Decode(version int, text string) *Table { return &Table{version: version, text: text} }

// FromPlan returns the table of a plan, unless the plan fails to deliver its
// pattern. The table shares no memory with the plan.
func FromPlan(plan *schedule.Plan) (*Table, error) {
	t := &Table{header: headerOf(plan), steps: plan.Steps}
	t.once.Do(func() {
		if t.err = t.check(); t.err == nil {
			t.err = t.unpack(t.pack())
		}
	})
	if t.err != nil {
		return nil, t.err
	}
	return t, nil
}

// Load returns the table of the plan file at path.
func Load(path string) (*Table, error) {
	plan, err := schedule.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t, err := FromPlan(plan)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Err returns the reason why the table cannot be run, or nil.
func (t *Table) Err() error {
	if t == nil {
		return fmt.Errorf("the table is nil")
	}
	t.once.Do(func() {
		if t.err = t.decode(); t.err == nil {
			t.err = t.check()
		}
	})
	return t.err
}

func (t *Table) check() (err error) {
	if t.pattern, err = pattern.New(t.header.Collective); err != nil {
		return fmt.Errorf("invalid plan: %w", err)
	}
	delivery, err := t.pattern.Check(t.steps, t.Relays)
	if err != nil {
		return fmt.Errorf("invalid plan: %w", err)
	}
	t.header.Collective, t.inOrder = t.pattern.Collective, delivery.InOrder
	return nil
}

func (t *Table) setPacked(packed []byte) { t.packed, t.digest = packed, crc32.ChecksumIEEE(packed) }

// Collective returns what the table carries out. The caller must not change
// its lists. This and the methods below give zero values if [Table.Err] is not nil.
func (t *Table) Collective() schedule.Collective {
	if t.Err() != nil {
		return schedule.Collective{}
	}
	return t.header.Collective
}

// Ranks returns the number of ranks.
func (t *Table) Ranks() int { return len(t.Collective().Ranks) }

// Steps returns the plan's steps. The caller must not change them.
func (t *Table) Steps() []schedule.Step {
	if t.Err() != nil {
		return nil
	}
	return t.steps
}

// InOrder reports whether the table combines in order of rank, and so serves
// an operator that does not commute.
func (t *Table) InOrder() bool { return t.Err() == nil && t.inOrder }

// Narrowed reports whether the table is for traffic, or has a list of senders
// or receivers. Only [ManyToMany] runs such a table.
func (t *Table) Narrowed() bool {
	c := t.Collective()
	return c.Kind == schedule.Traffic || len(c.Senders)+len(c.Receivers) > 0
}

func (t *Table) String() string {
	if t.Err() != nil {
		return "invalid table"
	}
	return fmt.Sprintf("%s on %s", t.pattern.Kind, t.Network)
}

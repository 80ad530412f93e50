package collective

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/wormplan/wormplan/schedule"
)

// A Meter measures where one rank's time goes, for "wormplan predict":
//
//	meter := collective.NewMeter(c)
//	meter.Input(func() { data = read(c.Rank()) })
//	// ... compute and communicate ...
//	return meter.Save(fmt.Sprintf("run%d.json", c.Size()))
//
// It sees every call on the communicator by itself. Time that is neither
// communication nor marked counts as computation that the ranks share. Marks
// may nest, and each gets only the time that no inner one does.
type Meter struct {
	c     *Comm
	start time.Time
	times RankMeasurement
	// marked is the time in some tally, and busy the part of it that is computation.
	marked, busy time.Duration
	// lastInput is the computation so far when the round's last input ended, or -1.
	lastInput time.Duration
}

// A Measurement is what the meters of one run saw. Times are in seconds.
type Measurement struct {
	// Seconds is the time of the slowest rank.
	Seconds float64           `json:"seconds"`
	Ranks   []RankMeasurement `json:"ranks"`
}

// A RankMeasurement is what one meter saw.
type RankMeasurement struct {
	Seconds float64 `json:"seconds"`
	// Compute is all computation that is not Serial or Merge, Tasks included.
	Compute float64 `json:"compute"`
	// Communication includes the waits for other ranks.
	Communication float64 `json:"communication"`
	Tasks         Tally   `json:"tasks,omitzero"`
	Serial        Tally   `json:"serial,omitzero"`
	Merge         Tally   `json:"merge,omitzero"`
	Input         Tally   `json:"input,omitzero"`
	// Gaps is the computation between two inputs that no collective separates.
	Gaps      Tally      `json:"gaps,omitzero"`
	Exchanges []Exchange `json:"exchanges,omitempty"`
}

// A Tally sums up some spans of time.
type Tally struct {
	Count   int     `json:"count"`
	Seconds float64 `json:"seconds"`
	Squares float64 `json:"squares"`
	Longest float64 `json:"longest"`
}

// PointToPoint is the kind of an [Exchange] that counts calls of [Send].
const PointToPoint schedule.Kind = "send"

// An Exchange counts a rank's calls of one kind, and adds up their block sizes.
type Exchange struct {
	Kind  schedule.Kind `json:"kind"`
	Count int           `json:"count"`
	Bytes int64         `json:"bytes"`
}

func (t *Tally) add(d time.Duration) {
	s := d.Seconds()
	*t = Tally{t.Count + 1, t.Seconds + s, t.Squares + s*s, max(t.Longest, s)}
}

// NewMeter starts to measure once every rank has called it. If the run has
// failed, the next call says so.
func NewMeter(c *Comm) *Meter {
	if c.ready() == nil {
		_ = c.meet(Signature{call: uint64(barrierCode)})
	}
	m := &Meter{c: c, start: time.Now(), lastInput: -1}
	c.endpoint = &metered{Endpoint: c.endpoint, meter: m}
	return m
}

// Task marks one piece of shared work: a worker's task, or a leaf of a recursion.
func (m *Meter) Task(work func()) { m.busy += m.mark(&m.times.Tasks, work) }

// Serial marks work that one rank does while the others wait.
func (m *Meter) Serial(work func()) { m.mark(&m.times.Serial, work) }

// Merge marks a master's work on one task or result, or one merge of a recursion.
func (m *Meter) Merge(work func()) { m.mark(&m.times.Merge, work) }

// Input marks one request for input.
func (m *Meter) Input(read func()) {
	before := m.computed()
	if m.lastInput >= 0 {
		m.times.Gaps.add(before - m.lastInput)
	}
	m.mark(&m.times.Input, read)
	m.lastInput = m.computed()
}

func (m *Meter) mark(tally *Tally, work func()) time.Duration {
	start, inner := time.Now(), m.marked
	work()
	own := time.Since(start) - (m.marked - inner)
	m.marked += own
	tally.add(own)
	return own
}

func (m *Meter) computed() time.Duration { return time.Since(m.start) - m.marked + m.busy }

// Stop ends the measurement. Every rank calls it, and rank 0 gets the result
// while the others get nil.
func (m *Meter) Stop() (*Measurement, error) {
	c := m.c
	if wrapper, ok := c.endpoint.(*metered); ok && wrapper.meter == m {
		m.times.Seconds, m.times.Compute = time.Since(m.start).Seconds(), m.computed().Seconds()
		c.endpoint = wrapper.Endpoint
	}
	if c.rank > 0 {
		text, err := json.Marshal(m.times)
		if err == nil {
			err = Send(c, []int64{int64(len(text))}, 0)
		}
		if err == nil {
			err = Send(c, text, 0)
		}
		return nil, err
	}
	run := &Measurement{Seconds: m.times.Seconds, Ranks: make([]RankMeasurement, c.size)}
	run.Ranks[0] = m.times
	for rank := 1; rank < c.size; rank++ {
		var length [1]int64
		if err := Recv(c, length[:], rank); err != nil {
			return nil, err
		}
		text := make([]byte, length[0])
		if err := Recv(c, text, rank); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &run.Ranks[rank]); err != nil {
			return nil, err
		}
		run.Seconds = max(run.Seconds, run.Ranks[rank].Seconds)
	}
	return run, c.ready()
}

// Save calls [Meter.Stop], and on rank 0 writes the result to a file as JSON.
func (m *Meter) Save(path string) error {
	run, err := m.Stop()
	if run == nil || err != nil {
		return err
	}
	text, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

// A metered endpoint times the calls that pass through it, so that a run
// without a meter pays nothing.
type metered struct {
	Endpoint
	meter *Meter
	// began is when the call in progress took its first step.
	began time.Time
}

func (e *metered) Step(call *Call, sends, receives []Transfer) error {
	if m := e.meter; e.began.IsZero() {
		e.began, m.lastInput = time.Now(), -1
		// Each table of a composed form counts as what it is.
		if call != &m.c.meeting {
			table := m.c.recent[call.Signature.kind()].runner.table.pattern
			m.count(table.Kind, call.Longest*table.Chunks)
		}
	}
	return e.Endpoint.Step(call, sends, receives)
}

func (e *metered) Finish() error {
	err := e.Endpoint.Finish()
	e.meter.communicated(e.began)
	e.began = time.Time{}
	return err
}

func (e *metered) SendRecv(to int, send []byte, from int, recv []byte) error {
	defer e.meter.communicated(time.Now())
	if to != schedule.None && to != e.meter.c.rank {
		e.meter.count(PointToPoint, len(send))
	}
	return e.Endpoint.SendRecv(to, send, from, recv)
}

func (m *Meter) communicated(since time.Time) {
	d := time.Since(since)
	m.marked += d
	m.times.Communication += d.Seconds()
}

func (m *Meter) count(kind schedule.Kind, bytes int) {
	all := &m.times.Exchanges
	i := slices.IndexFunc(*all, func(e Exchange) bool { return e.Kind == kind })
	if i < 0 {
		i, *all = len(*all), append(*all, Exchange{Kind: kind})
	}
	(*all)[i].Count++
	(*all)[i].Bytes += int64(bytes)
}

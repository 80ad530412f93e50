package collective

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/wormplan/wormplan/schedule"
)

// Options adjust a run. The zero value runs the ranks as goroutines, in lock step.
type Options struct {
	// Transport joins the ranks. Nil means [InProcess].
	Transport Transport
	// FreeRunning lets each transfer start as soon as its data is ready. Ranks
	// still meet when a call begins. Results are the same to the bit, but the
	// plan's freedom from contention is lost.
	FreeRunning bool
	// Ranks is the number of ranks. Zero means that of the first table.
	Ranks int
}

// Run calls body once for each rank of the tables, each in its own goroutine,
// and waits for all of them. It returns the first failure, which every rank
// also gets from its next call: an error or a panic in body, the end of ctx, or
// calls that do not fit together.
func Run(ctx context.Context, tables Tables, body func(*Comm) error) error {
	return Options{}.Run(ctx, tables, body)
}

// Run is the package's [Run] with these options. It calls body for the ranks
// that the transport places in this process.
func (o Options) Run(ctx context.Context, tables Tables, body func(*Comm) error) error {
	if o.Transport == nil {
		o.Transport = InProcess
	}
	set := Join(tables)
	if o.Ranks == 0 && len(set) > 0 {
		o.Ranks = set[0].Table.Ranks()
	}
	menu, err := newMenu(set, o.Ranks)
	if err == nil && o.Ranks <= 0 {
		err = errors.New("a run needs a table, or a number of ranks in its options")
	}
	if err != nil {
		o.Transport.Connect(ctx, 0) // so that other processes do not wait for this one
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	endpoints, err := o.Transport.Connect(ctx, o.Ranks)
	if err != nil {
		return err
	}
	var ranks sync.WaitGroup
	failures := make([]error, len(endpoints))
	for i, endpoint := range endpoints {
		ranks.Go(func() {
			c := &Comm{
				ctx: ctx, cancel: cancel, endpoint: endpoint, rank: endpoint.Rank(), size: o.Ranks,
				freeRunning: o.FreeRunning, set: set, menu: menu, runners: map[*Table]*runner{},
			}
			defer func() { failures[i] = c.failure }()
			c.serve(body)
		})
	}
	ranks.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// A Comm is one rank's communicator. Only that rank's goroutine may use it, and
// only until its function returns.
type Comm struct {
	ctx         context.Context
	cancel      context.CancelCauseFunc
	endpoint    Endpoint
	rank, size  int
	freeRunning bool
	set         Set
	menu        *menu
	runners     map[*Table]*runner
	// recent saves the look-ups when a call has the root and table of the last of its kind.
	recent [kindCount]struct {
		root    int
		choices []Choice
		runner  *runner
	}
	element element
	spare   []byte
	meeting Call
	failure error
	closed  bool
}

// Rank returns the caller's rank, from 0 to Size()-1.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.size }

// Context returns a context that ends when the run fails, so that a long
// computation between calls can stop early.
func (c *Comm) Context() context.Context { return c.ctx }

// Meet returns when every rank has called it. Unlike [Barrier] it needs no
// table: it is the transport's own way of keeping ranks in step.
func (c *Comm) Meet() error {
	if err := c.ready(); err != nil {
		return err
	}
	return c.meet(Signature{call: uint64(meetCode)})
}

// A PanicError reports that a rank's function panicked.
type PanicError struct {
	Rank  int
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("rank %d panicked: %v\n%s", e.Rank, e.Value, e.Stack)
}

func (c *Comm) serve(body func(*Comm) error) {
	defer func() {
		if value := recover(); value != nil {
			c.fail(&PanicError{c.rank, value, debug.Stack()})
		} else if !c.closed {
			c.fail(fmt.Errorf("rank %d ended its goroutine without returning", c.rank))
		}
	}()
	if err := body(c); err != nil {
		c.fail(fmt.Errorf("rank %d: %w", c.rank, err))
	} else if c.ready() == nil && c.meet(Signature{call: uint64(leaveCode)}) == nil {
		c.closed = true
		c.endpoint.Close(nil)
	}
}

// fail ends the run, and returns the first failure of any rank.
func (c *Comm) fail(err error) error {
	if !c.closed {
		c.cancel(err)
		c.failure, c.closed = context.Cause(c.ctx), true
		c.endpoint.Close(c.failure)
	}
	return c.failure
}

// misuse fails the run for bad arguments, since the other ranks cannot go on alone.
func (c *Comm) misuse(kind kindCode, err error) error {
	return c.fail(fmt.Errorf("rank %d: %s: %w", c.rank, schedule.Kinds[kind], err))
}

// ready returns the reason why no call can begin, if there is one.
func (c *Comm) ready() error {
	if c.closed && c.failure == nil {
		return errors.New("the communicator is used after its rank has returned")
	}
	if err := c.ctx.Err(); err != nil {
		return c.fail(err)
	}
	return nil
}

// meet makes a call that moves no data.
func (c *Comm) meet(s Signature) error {
	c.meeting.Signature = s
	err := c.endpoint.Step(&c.meeting, nil, nil)
	if err == nil {
		err = c.endpoint.Finish()
	}
	if err != nil {
		return c.fail(err)
	}
	return nil
}

// scratch returns memory that all of the rank's programs share.
func (c *Comm) scratch(size int) []byte {
	if size > len(c.spare) {
		c.spare = bytesOf(make([]uint64, ceilDiv(size, 8)))
	}
	return c.spare
}

// A request is a collective call with its element type erased.
type request struct {
	kind    kindCode
	root    int
	in, out []byte
	// length is that of a block, or of the vector if it is cut into parts.
	length, parts int
	op            kernel
}

func (c *Comm) signature(q *request) Signature {
	call := uint64(q.root)<<32 | uint64(q.kind)
	if q.op != nil {
		call |= uint64(q.op.code()) << 8
	}
	if c.freeRunning {
		call |= freeRunningBit
	}
	return Signature{int64(q.length), call, uint64(c.element.digest)}
}

// dispatch picks the tables for a request and runs them.
func (c *Comm) dispatch(q *request) error {
	if q.root < 0 || q.root >= c.size {
		return c.misuse(q.kind, fmt.Errorf("there is no rank %d to be the root: the ranks are 0 to %d", q.root, c.size-1))
	}
	recent := &c.recent[q.kind]
	if recent.choices == nil || recent.root != q.root {
		recent.root, recent.choices = q.root, c.menu[q.kind][q.root]
	}
	s, bytes := c.signature(q), q.length*c.element.size
	if q.parts > 1 {
		bytes /= q.parts
	}
	choice := pick(recent.choices, bytes, s.op() == orderedOp)
	switch {
	case choice == nil:
		// The run can go on if every rank is refused alike.
		if err := c.meet(s); err != nil {
			return err
		}
		if len(recent.choices) > 0 {
			return fmt.Errorf("%w for %s combines in order of rank, as an operator that does not commute requires", ErrNoTable, schedule.Kinds[q.kind])
		}
		return c.missing(schedule.Kinds[q.kind], q.root)
	case choice.Then != nil:
		return c.compose(choice, q, s)
	}
	return c.run(choice.Table, s, q.in, q.out, q.length, q.parts, q.op)
}

func (c *Comm) run(t *Table, s Signature, in, out []byte, length, parts int, op kernel) error {
	r := c.recent[s.kind()].runner
	if r == nil || r.table != t {
		if r = c.runners[t]; r == nil {
			r = newRunner(t, c.rank, c.freeRunning)
			c.runners[t] = r
		}
		c.recent[s.kind()].runner = r
	}
	if s.digests |= uint64(t.digest) << 32; r.call.Signature != s { // peers read the call, so spare them a cache miss
		r.call.Signature = s
	}
	return r.run(c, in, out, shape{length, parts, c.element.size}, op)
}

// compose runs a composed form. The receive buffer holds what passes from the
// first table to the second.
func (c *Comm) compose(choice *Choice, q *request, s Signature) error {
	whole := shape{q.length, 1, c.element.size}
	blocks := 1
	if q.kind == allgatherCode {
		blocks = c.size
	}
	if err := whole.checkLength("receive", len(q.out), blocks, c.rank); err != nil {
		return c.misuse(q.kind, err)
	}
	between, parts := q.out, 1
	if choice.Then.pattern.Kind == schedule.Allgather {
		parts = c.size
		between = shape{q.length, parts, c.element.size}.block(q.out, int32(c.rank), int32(c.rank))
	}
	if err := c.run(choice.Table, s, q.in, between, q.length, parts, q.op); err != nil {
		return err
	}
	return c.run(choice.Then, s, between, q.out, q.length*blocks, parts, nil)
}

package bench

import (
	"slices"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// A measurement is one rank's part in timing one row.
type measurement struct {
	*collective.Comm
	operation    string
	root, length int
	send, recv   []float64
	budget       time.Duration
	library      Library
}

// A contender is ours or the library's version of the operation.
type contender struct {
	Timing
	// calls returns the time that this rank spends in n calls.
	calls          func(n int) (time.Duration, error)
	batch, batches int
	samples        []float64
}

// run returns a row with the timings alone, which are the same on every rank.
func (m *measurement) run() (Row, error) {
	contenders := []*contender{{calls: m.ours}}
	if m.library != nil {
		contenders = append(contenders, &contender{calls: func(n int) (time.Duration, error) {
			// No rank may enter the library while another can still fail.
			if err := m.Meet(); err != nil {
				return 0, err
			}
			return m.library.TimeLibrary(m.operation, m.send, m.recv, m.length, m.root, n), nil
		}})
	}
	for _, c := range contenders {
		if err := m.warmUp(c); err != nil {
			return Row{}, err
		}
	}
	for sample := range fullSamples {
		for _, c := range contenders {
			if sample >= c.batches {
				continue
			}
			inCalls, _, err := m.slowest(c, c.batch)
			if err != nil {
				return Row{}, err
			}
			if m.operation == PingPong {
				inCalls /= 2
			}
			c.samples = append(c.samples, inCalls.Seconds()*1e6/float64(c.batch))
		}
	}
	row := Row{Timing: contenders[0].summary()}
	if m.library != nil {
		row.Library = new(contenders[1].summary())
	}
	return row, nil
}

// warmUp doubles a batch until it fills its share of the time.
func (m *measurement) warmUp(c *contender) error {
	for c.batch = 1; ; c.batch *= 2 {
		_, elapsed, err := m.slowest(c, c.batch)
		if err != nil {
			return err
		}
		// The first call compiles the table and touches new memory, so it says little.
		if c.WarmUp += c.batch; c.WarmUp == 1 && elapsed < m.budget || elapsed < m.budget/(2*fullSamples) {
			continue
		}
		each := max(1, elapsed/time.Duration(c.batch))
		c.batch = max(1, int(m.budget/fullSamples/each))
		c.batches = min(fullSamples, max(minSamples, int(m.budget/each)))
		return nil
	}
}

// slowest runs a batch. It returns the most time that any rank spent in the
// calls, and in the batch as a whole.
func (m *measurement) slowest(c *contender, calls int) (inCalls, elapsed time.Duration, err error) {
	began := time.Now()
	if inCalls, err = c.calls(calls); err != nil {
		return 0, 0, err
	}
	most, theirs := []time.Duration{inCalls, time.Since(began)}, make([]time.Duration, 2)
	// Taking a maximum twice does no harm, so each rank can hear from those 1, 2, 4, ... before it.
	for distance := 1; distance < m.Size() && err == nil; distance *= 2 {
		err = collective.SendRecv(m.Comm, most, (m.Rank()+distance)%m.Size(), theirs, (m.Rank()+m.Size()-distance)%m.Size())
		most[0], most[1] = max(most[0], theirs[0]), max(most[1], theirs[1])
	}
	return most[0], most[1], err
}

func (c *contender) summary() Timing {
	slices.Sort(c.samples)
	quartile := func(q int) float64 { return c.samples[(q*(len(c.samples)-1)+2)/4] }
	c.Iterations, c.Min, c.Median, c.Max = c.batch*len(c.samples), quartile(0), quartile(2), quartile(4)
	if c.Median > 0 {
		c.Spread = (quartile(3) - quartile(1)) / c.Median
	}
	return c.Timing
}

func (m *measurement) ours(calls int) (total time.Duration, err error) {
	call, perMeeting, origin := m.call(), 1, time.Now()
	if m.operation == PingPong || m.operation == SendRecv {
		perMeeting = calls
	}
	for done := 0; done < calls && err == nil; done += perMeeting {
		err = m.Meet()
		began := time.Since(origin)
		for i := 0; i < perMeeting && err == nil; i++ {
			err = call()
		}
		total += time.Since(origin) - began
	}
	return total, err
}

func (m *measurement) call() func() error {
	c, send, recv, root, sum := m.Comm, m.send, m.recv, m.root, collective.Sum[float64]()
	next, previous := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
	return map[schedule.Kind]func() error{
		schedule.Barrier:       func() error { return collective.Barrier(c) },
		schedule.Broadcast:     func() error { return collective.Broadcast(c, recv, root) },
		schedule.Scatter:       func() error { return collective.Scatter(c, send, recv, root) },
		schedule.Gather:        func() error { return collective.Gather(c, send, recv, root) },
		schedule.Allgather:     func() error { return collective.Allgather(c, send, recv) },
		schedule.Alltoall:      func() error { return collective.Alltoall(c, send, recv) },
		schedule.Reduce:        func() error { return collective.Reduce(c, send, recv, sum, root) },
		schedule.ReduceScatter: func() error { return collective.ReduceScatter(c, send, recv, sum) },
		schedule.Allreduce:     func() error { return collective.Allreduce(c, send, recv, sum) },
		schedule.Scan:          func() error { return collective.Scan(c, send, recv, sum) },
		SendRecv:               func() error { return collective.SendRecv(c, send, next, recv, previous) },
		PingPong:               m.pingPong,
	}[schedule.Kind(m.operation)]
}

// pingPong drops the error of its first half, since the second half repeats it.
func (m *measurement) pingPong() error {
	switch m.Rank() {
	case 0:
		collective.Send(m.Comm, m.send, 1)
		return collective.Recv(m.Comm, m.recv, 1)
	case 1:
		collective.Recv(m.Comm, m.recv, 0)
		return collective.Send(m.Comm, m.send, 0)
	}
	return nil
}

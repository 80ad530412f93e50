package costcheck

import (
	"context"
	"errors"
	"math/bits"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost/predict"
)

// The programs compute and read by waiting, so that two cores can host 32 ranks.
// All share 2.56 s of work. A central server saturates at about 16 ranks.
const (
	pieces     = 128
	pieceWork  = 20 * time.Millisecond
	pieceInput = 1250 * time.Microsecond
	serialWork = 20 * time.Millisecond
	// The master's time for each task.
	masterWork = 500 * time.Microsecond
	// The rounds of the SPMD program, and the work that each rank repeats in each.
	rounds       = 2
	repeatedWork = 10 * time.Millisecond
	// The time to merge, for each piece that is merged.
	mergeWork = 500 * time.Microsecond
	// The elements in a message.
	messageLength = 512
)

// A sleeper makes up for oversleeping in its next wait, so that its waits add
// up to what was asked although the system's timers are coarse.
type sleeper struct{ ahead time.Duration }

func (s *sleeper) wait(d time.Duration) {
	start := time.Now()
	time.Sleep(d - s.ahead)
	s.ahead += time.Since(start) - d
}

// A server answers one request at a time, first come first served.
type server chan time.Time // holds the time from which it is free

// book returns the time at which a request made now is done.
func (s server) book(d time.Duration) time.Time {
	free := <-s
	if now := time.Now(); now.After(free) {
		free = now
	}
	s <- free.Add(d)
	return free.Add(d)
}

// A waiter is one rank of a program.
type waiter struct {
	*collective.Comm
	// Input has its own sleeper, so that no time passes from one tally to another.
	sleeper
	reader  sleeper
	meter   *collective.Meter
	data    predict.Data
	server  server
	message []float64
}

// RunWaits runs the program of a pattern and a data strategy on the runtime.
// Under SPMD, tables must hold an allreduce.
func RunWaits(ctx context.Context, pattern predict.Pattern, data predict.Data, ranks int, tables collective.Tables) (run *collective.Measurement, err error) {
	central := make(server, 1)
	central <- time.Time{}
	err = collective.Options{Ranks: ranks}.Run(ctx, tables, func(c *collective.Comm) error {
		w := &waiter{Comm: c, meter: collective.NewMeter(c), data: data, server: central, message: make([]float64, messageLength)}
		if data == predict.Duplicated {
			w.meter.Input(func() { w.reader.wait(pieces * pieceInput) })
		}
		err := map[predict.Pattern]func() error{
			predict.MasterWorker: w.masterWorker, predict.SPMD: w.spmd,
			predict.DivideAndConquer: func() error { return w.divide(pieces, ranks) },
		}[pattern]()
		if c.Rank() == 0 {
			w.meter.Serial(func() { w.wait(serialWork) })
		}
		measured, stopped := w.meter.Stop()
		if c.Rank() == 0 {
			run = measured
		}
		return errors.Join(err, stopped)
	})
	return run, err
}

// piece reads one piece of the input, unless the rank has it all, and works on it.
func (w *waiter) piece() {
	switch w.data {
	case predict.Centralised:
		w.meter.Input(func() {
			w.reader.wait(time.Until(w.server.book(pieceInput)))
		})
	case predict.Partitioned:
		w.meter.Input(func() { w.reader.wait(pieceInput) })
	}
	w.meter.Task(func() { w.wait(pieceWork) })
}

func (w *waiter) spmd() error {
	for range rounds {
		start, end := collective.Span(pieces/rounds, w.Size(), w.Rank())
		for range end - start {
			w.piece()
		}
		w.wait(repeatedWork)
		if err := collective.Allreduce(w.Comm, w.message, w.message, collective.Sum[float64]()); err != nil {
			return err
		}
	}
	return nil
}

// masterWorker deals the tasks out in turn, which for equal tasks is the order
// in which the workers fall idle. On one rank the master does them itself.
func (w *waiter) masterWorker() (err error) {
	workers := w.Size() - 1
	prepare := func() { w.meter.Merge(func() { w.wait(masterWork) }) }
	switch {
	case workers == 0:
		for range pieces {
			prepare()
			w.piece()
		}
	case w.Rank() > 0:
		for task := w.Rank() - 1; task < pieces && err == nil; task += workers {
			err = collective.Recv(w.Comm, w.message, 0)
			w.piece()
			err = errors.Join(err, collective.Send(w.Comm, w.message, 0))
		}
	default:
		for task := 0; task < pieces+workers && err == nil; task++ {
			if task >= workers {
				err = collective.Recv(w.Comm, w.message, 1+task%workers)
			}
			if task < pieces {
				prepare()
				err = errors.Join(err, collective.Send(w.Comm, w.message, 1+task%workers))
			}
		}
	}
	return err
}

// divide solves so many pieces with a power of two of ranks, of which this
// rank is the first or waits to be handed a half.
func (w *waiter) divide(count, ranks int) (err error) {
	if offset := w.Rank() % ranks; offset != 0 {
		group := 1 << bits.TrailingZeros(uint(offset))
		parent := w.Rank() - group
		return errors.Join(collective.Recv(w.Comm, w.message, parent), w.divide(count*group/ranks, group), collective.Send(w.Comm, w.message, parent))
	}
	switch half := ranks / 2; {
	case count == 1:
		w.piece()
		return nil
	case half == 0:
		err = errors.Join(w.divide(count/2, 1), w.divide(count/2, 1))
	default:
		err = errors.Join(collective.Send(w.Comm, w.message, w.Rank()+half), w.divide(count/2, half), collective.Recv(w.Comm, w.message, w.Rank()+half))
	}
	w.meter.Merge(func() { w.wait(time.Duration(count) * mergeWork) })
	return err
}

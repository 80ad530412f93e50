package collective

// A rank that waits first spins, then yields its processor, and at last sleeps.
// Waking a sleeper costs as much as copying hundreds of kilobytes, so a rank with
// a processor of its own stays awake for about a millisecond.

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wormplan/wormplan/schedule"
)

const (
	spinsPerYield = 2000
	yields        = 1000
)

// A bell wakes the ranks that sleep until some counter grows.
type bell struct {
	listening atomic.Int32
	sleepers  *sleeper // a list, guarded by the dormitory
}

// A dormitory knows every sleeping rank, and so knows when all of them sleep.
type dormitory struct {
	sync.Mutex
	beds   []sleeper // by rank
	asleep int
}

type sleeper struct {
	doing activity
	wake  chan struct{}
	next  *sleeper
}

// An activity is a collective call or, if that is nil, a SendRecv.
type activity struct {
	call     *Call
	to, from int
}

func (a activity) String() string {
	switch {
	case a.call != nil:
		return a.call.Signature.String()
	case a.from != schedule.None:
		return fmt.Sprintf("receives from rank %d", a.from)
	}
	return fmt.Sprintf("sends to rank %d", a.to)
}

// await returns when counter reaches want. Whoever raises the counter rings b.
func (l *local) await(counter *atomic.Uint64, want uint64, b *bell) error {
	if counter.Load() >= want {
		return nil
	}
	return l.awaitSlowly(counter, want, b)
}

func (l *local) awaitSlowly(counter *atomic.Uint64, want uint64, b *bell) error {
	spins := spinsPerYield
	// If waits keep ending in a yield, the peer shares this processor, as on a busy
	// machine, and spinning only holds it up. Now and then, see if that is still so.
	if l.futileSpins++; l.crowded || l.futileSpins > 8 && l.futileSpins%32 != 0 {
		spins = 1
	}
	for range yields {
		for spin := range spins {
			if counter.Load() >= want {
				if spin > 0 {
					l.futileSpins = 0
				}
				return nil
			}
		}
		if err := l.ctx.Err(); err != nil {
			return err
		}
		runtime.Gosched()
		if !l.crowded {
			spins = spinsPerYield
		}
	}
	for counter.Load() < want {
		if err := l.doze(counter, want, b); err != nil {
			return err
		}
	}
	return nil
}

// doze sleeps until the bell rings.
func (l *local) doze(counter *atomic.Uint64, want uint64, b *bell) error {
	s := &l.sleep.beds[l.rank]
	l.sleep.Lock()
	b.listening.Add(1)
	if counter.Load() >= want {
		b.listening.Add(-1)
		l.sleep.Unlock()
		return nil
	}
	s.doing = l.doing
	s.next, b.sleepers = b.sleepers, s
	l.sleep.asleep++
	err := l.deadlock()
	l.sleep.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-s.wake:
		return nil
	case <-l.ctx.Done():
		return l.ctx.Err()
	}
}

func (l *local) ring(b *bell) {
	if b.listening.Load() > 0 {
		l.sleep.wake(b)
	}
}

func (d *dormitory) wake(b *bell) {
	d.Lock()
	defer d.Unlock()
	for s := b.sleepers; s != nil; s = s.next {
		d.asleep--
		s.wake <- struct{}{}
	}
	b.sleepers = nil
	b.listening.Store(0)
}

// deadlock returns an error if every rank sleeps. No rank sleeps between raising
// a counter and ringing its bell, so none of them would ever wake.
func (w *world) deadlock() error {
	if w.sleep.asleep < len(w.members) {
		return nil
	}
	const shown = 4
	var waits []string
	var last string
	for rank, s := range w.sleep.beds {
		if doing := s.doing.String(); doing != last && len(waits) < shown {
			waits, last = append(waits, fmt.Sprintf("rank %d %s", rank, doing)), doing
		}
	}
	return fmt.Errorf("%w: all of them wait: %s", ErrMismatch, strings.Join(waits, ", "))
}

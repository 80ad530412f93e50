//go:build mpi

package mpi

// Each time that Go's monitor thread takes a processor from a goroutine in C, it
// goes back to waking every 20 µs. Its wake-ups then displace the ranks, which
// all wait for each other. It takes one in two cases, and a rank avoids both.

import (
	"runtime"
	"time"
)

// spareProcessor avoids the first case: no other processor is idle, as when
// mpirun binds a rank to a core. It returns the function that undoes its change.
func spareProcessor() (restore func()) {
	if runtime.GOMAXPROCS(0) > 1 {
		return func() {}
	}
	runtime.GOMAXPROCS(2)
	return func() { runtime.GOMAXPROCS(1) }
}

// turns avoids the second case: the goroutine has not been rescheduled for 10 ms.
type turns struct{ began time.Time }

// yield keeps the rank on one thread, since a new one may land on a busier core.
func (t *turns) yield() {
	if time.Since(t.began) < 8*time.Millisecond {
		return
	}
	if t.began.IsZero() {
		runtime.LockOSThread()
	}
	runtime.Gosched()
	t.began = time.Now()
}

func (t *turns) end() {
	if !t.began.IsZero() {
		runtime.UnlockOSThread()
	}
}

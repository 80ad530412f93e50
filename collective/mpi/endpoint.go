//go:build mpi

package mpi

// No MPI call here waits for a peer that may never come. Each polls for a while
// and then returns to Go, which looks for a reason to give up.

/*
#cgo noescape post
#cgo nocallback post
#cgo noescape poll_all
#cgo nocallback poll_all
#cgo nocallback look
#cgo nocallback take
#include "shim.h"
*/
import "C"

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// patience is the seconds for which a wait polls before it looks for failures.
const patience = 200e-6

type endpoint struct {
	*World
	ctx    context.Context
	comm   C.MPI_Comm
	maxTag int

	// transfers are those in progress, and requests has one for each that has started.
	transfers []C.transfer
	requests  []C.request
	// pins holds the memory that MPI may use until the call ends.
	pins   runtime.Pinner
	inCall bool
	// landing takes the arrivals that a step lends to the runtime.
	landing    []uint64
	landingPin runtime.Pinner

	// meetings counts those that this rank has come to, and meeting is set during one.
	meetings int64
	meeting  bool
	// signatures holds this rank's signature and a peer's.
	signatures   *[2]collective.Signature
	signaturePin runtime.Pinner
	turns        turns
	watch
}

func newEndpoint(ctx context.Context, w *World, comm C.MPI_Comm) *endpoint {
	e := &endpoint{World: w, ctx: ctx, comm: comm, maxTag: int(C.max_tag()), signatures: new([2]collective.Signature)}
	e.peers = make([]peer, w.size)
	e.signaturePin.Pin(e.signatures)
	return e
}

func address(data []byte) C.uintptr_t {
	return C.uintptr_t(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

func (e *endpoint) pin(data []byte) {
	if len(data) > 0 {
		e.pins.Pin(&data[0])
	}
}

func (e *endpoint) add(data []byte, peer, tag, receives int) {
	e.transfers = append(e.transfers, C.transfer{address(data), C.int(len(data)), C.int(peer), C.int(tag), C.int(receives)})
}

// post starts the transfers that have no request yet. It reports whether those
// from first up to end are done.
func (e *endpoint) post(first, end int, seconds C.double) bool {
	started, n := len(e.requests), len(e.transfers)
	if started == n && first == end {
		return true
	}
	e.requests = slices.Grow(e.requests, n-started)[:n]
	return C.post(e.comm, &e.transfers[0], &e.requests[0], C.int(started), C.int(n), C.int(first), C.int(end), seconds) != 0
}

// complete starts all transfers, and waits for those from first up to end.
func (e *endpoint) complete(first, end int) error {
	for !e.post(first, end, patience) {
		if err := e.trouble(); err != nil {
			return err
		}
	}
	return nil
}

func (e *endpoint) forget() { e.transfers, e.requests = e.transfers[:0], e.requests[:0] }

// meet is the barrier before a step, and its messages are the signatures, which
// pass 1, 2, 4, ... ranks along. A rank that has passed every round knows that all
// ranks have come, with signatures equal to its own.
//
// The step's receives start while the last signatures travel. Nothing can arrive
// for them before some rank has passed the meeting.
func (e *endpoint) meet(s collective.Signature, receives []collective.Transfer) error {
	e.meetings++
	e.meeting, e.signatures[0] = true, s
	if s.Leaving() {
		return e.leave()
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(e.signatures)), unsafe.Sizeof(*e.signatures))
	for distance := 1; distance < e.size; distance *= 2 {
		first, to, from := len(e.transfers), (e.rank+distance)%e.size, (e.rank+e.size-distance)%e.size
		if e.size&(e.size-1) == 0 { // ranks can swap in pairs, which leave a round together
			to, from = e.rank^distance, e.rank^distance
		}
		e.add(bytes[:len(bytes)/2], to, C.TAG_MEETING, 0)
		e.add(bytes[len(bytes)/2:], from, C.TAG_MEETING, 1)
		if 2*distance >= e.size {
			e.addReceives(receives)
		}
		if err := e.complete(first, first+2); err != nil {
			return err
		}
		if e.signatures[1] != s {
			return s.Mismatch(e.rank, e.signatures[1], from)
		}
	}
	e.meeting = false
	return nil
}

func (e *endpoint) addReceives(receives []collective.Transfer) {
	e.land(receives)
	for i := range receives {
		e.add(receives[i].Data, int(receives[i].Peer), C.TAG_TRANSFER+int(receives[i].Tag), 1)
	}
}

func (e *endpoint) Step(call *collective.Call, sends, receives []collective.Transfer) error {
	if !e.inCall {
		if call.Longest > math.MaxInt32 {
			return tooLong(call.Longest)
		}
		if len(call.Sends) > e.maxTag-C.TAG_TRANSFER {
			return fmt.Errorf("rank %d has %d transfers to send, and this MPI has only %d tags", e.rank, len(call.Sends), e.maxTag)
		}
		for _, buffer := range call.Buffers {
			e.pin(buffer)
		}
	}
	free, first := call.Signature.FreeRunning(), len(e.transfers)
	if e.inCall && free {
		e.addReceives(receives)
	} else if err := e.meet(call.Signature, receives); err != nil {
		return err
	}
	e.inCall = true
	end := len(e.transfers)
	for i := range sends {
		e.add(sends[i].Data, int(sends[i].Peer), C.TAG_TRANSFER+int(sends[i].Tag), 0)
	}
	if free { // the sends have until Finish
		return e.complete(first, end)
	}
	if err := e.complete(0, len(e.transfers)); err != nil {
		return err
	}
	e.forget()
	return nil
}

func tooLong(bytes int) error {
	return fmt.Errorf("a message of %d bytes is beyond MPI's limit of 2 GiB: use more chunks", bytes)
}

// land finds room for the receives that have none of their own.
func (e *endpoint) land(receives []collective.Transfer) {
	words := 0
	for i := range receives {
		if receives[i].Lent {
			words += (receives[i].Length + 7) / 8
		}
	}
	if words > len(e.landing) {
		e.landing = make([]uint64, words)
		e.landingPin.Unpin()
		e.landingPin.Pin(&e.landing[0])
	}
	room := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(e.landing))), 8*words)
	for i := range receives {
		if r := &receives[i]; r.Lent {
			r.Data, room = room[:r.Length], room[(r.Length+7)&^7:]
		}
	}
}

func (e *endpoint) Finish() error {
	if err := e.complete(0, len(e.transfers)); err != nil {
		return err
	}
	e.forget()
	e.pins.Unpin()
	e.inCall = false
	e.turns.yield()
	return nil
}

func (e *endpoint) SendRecv(to int, send []byte, from int, recv []byte) error {
	if len(send) > math.MaxInt32 {
		return tooLong(len(send))
	}
	sent := true
	if to != schedule.None {
		e.pin(send)
		e.peers[to].sent++
		e.add(send, to, C.TAG_PLAIN, 0)
		sent = e.post(0, 1, 0)
	}
	if from != schedule.None {
		if err := e.receive(from, recv); err != nil {
			return err
		}
	}
	for wait := (stall{}); !sent && C.poll_all(&e.requests[0], 1, patience) == 0; {
		if last := &e.peers[to].latest; last.Ended && last.Received < e.peers[to].sent {
			return disagreement(e.rank, fmt.Sprint("sends to rank ", to), to, "has returned")
		}
		// A short message may yet go without its receiver.
		if len(send) > shortMessage && wait.isLong() {
			e.tell(to, note{Meetings: e.meetings, AwaitsReceipt: e.peers[to].sent})
		}
		if err := e.trouble(); err != nil {
			return err
		}
	}
	e.forget()
	e.pins.Unpin()
	e.turns.yield()
	return nil
}

func (e *endpoint) receive(from int, recv []byte) error {
	for wait := (stall{}); ; {
		if found := C.look(e.comm, C.int(from), C.TAG_PLAIN, patience); found.found != 0 {
			if int(found.length) != len(recv) {
				return collective.WrongLength(from, len(e.takeNew(found)), e.rank, len(recv))
			}
			e.pin(recv)
			C.take(found, address(recv))
			e.peers[from].received++
			return nil
		}
		if last := &e.peers[from].latest; last.Ended && last.Sent <= e.peers[from].received {
			return disagreement(e.rank, fmt.Sprint("receives from rank ", from), from, "has returned")
		}
		if wait.isLong() {
			e.tell(from, note{Meetings: e.meetings, AwaitsMessage: e.peers[from].received + 1})
		}
		if err := e.trouble(); err != nil {
			return err
		}
	}
}

//go:build mpi

package mpi

// Ranks learn of failures from notes, which they read whenever a wait drags on.
// A rank's last message to each other rank is a note that says how it ended. So
// Close can receive all that is still under way, and leave MPI clean for the next run.

// #include "shim.h"
import "C"

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/wormplan/wormplan/collective"
)

// shortMessage is the size in bytes up to which a send is never taken for stuck.
const shortMessage = 256

// A note says that its sender has ended, or has waited long for the receiver.
type note struct {
	// Meetings is how many the sender has been to.
	Meetings int64
	// The sender waits to get, or to be rid of, the plain message with this number.
	AwaitsMessage, AwaitsReceipt int64
	Ended                        bool
	// Sent and Received count the plain messages that an ended rank had with the receiver.
	Sent, Received int64
	// Failure is why the sender has ended. Kind is 1 plus its index in knownFailures, or 0.
	Failure string
	Kind    int
}

// knownFailures are the errors that errors.Is finds in another process's failure.
var knownFailures = []error{collective.ErrMismatch, collective.ErrNoTable, context.Canceled, context.DeadlineExceeded}

type remoteFailure note

func (f remoteFailure) Error() string { return f.Failure }

func (f remoteFailure) Is(target error) bool { return f.Kind > 0 && knownFailures[f.Kind-1] == target }

// A watch is what a rank knows of the others.
type watch struct {
	peers []peer
	// noted lists the peers whose latest note may yet show a fault.
	noted   []int
	ended   int
	failure error
	// told has a request for each note that this rank has sent, and notePins holds their text.
	told     []C.request
	notePins runtime.Pinner
	hasLeft  bool
}

type peer struct {
	sent, received int64 // plain messages
	latest         note
}

// A stall times one wait.
type stall struct {
	since    time.Time
	reported bool
}

// isLong is true once, when the wait has lasted long enough to be worth a note.
func (s *stall) isLong() bool {
	if s.since.IsZero() {
		s.since = time.Now()
	}
	long := !s.reported && time.Since(s.since) > 100*time.Millisecond
	s.reported = s.reported || long
	return long
}

func (e *endpoint) tell(rank int, n note) {
	if e.notesAreSent() {
		e.told = e.told[:0]
		e.notePins.Unpin()
	}
	text, _ := json.Marshal(n) // plain data cannot fail
	e.notePins.Pin(&text[0])
	e.told = append(e.told, C.request{})
	C.post(e.comm, &C.transfer{address(text), C.int(len(text)), C.int(rank), C.TAG_NOTE, 0}, &e.told[len(e.told)-1], 0, 1, 0, 1, 0)
}

func (e *endpoint) notesAreSent() bool {
	return len(e.told) == 0 || C.poll_all(&e.told[0], C.int(len(e.told)), 0) != 0
}

func (e *endpoint) takeNew(found C.envelope) []byte {
	data := make([]byte, found.length)
	e.pin(data)
	C.take(found, address(data))
	return data
}

// readMessages takes the waiting messages with a tag, or with any if it is -1.
// It keeps what the notes say, and drops the rest.
func (e *endpoint) readMessages(tag C.int) {
	for {
		found := C.look(e.comm, -1, tag, 0)
		if found.found == 0 {
			return
		}
		var n note
		if text := e.takeNew(found); found.tag != C.TAG_NOTE || json.Unmarshal(text, &n) != nil {
			continue
		}
		e.peers[found.peer].latest = n
		if !slices.Contains(e.noted, int(found.peer)) {
			e.noted = append(e.noted, int(found.peer))
		}
		if n.Ended {
			e.ended++
		}
		if n.Failure != "" && e.failure == nil {
			e.failure = remoteFailure(n)
		}
	}
}

// trouble returns the reason why the wait in progress will never end, if one is known.
func (e *endpoint) trouble() error {
	e.turns.yield()
	if err := e.ctx.Err(); err != nil {
		return err
	}
	if e.readMessages(C.TAG_NOTE); e.failure != nil || !e.meeting || e.hasLeft {
		return e.failure
	}
	e.noted = slices.DeleteFunc(e.noted, func(rank int) bool {
		p := &e.peers[rank]
		return !p.latest.Ended && p.latest.AwaitsMessage <= p.sent && p.latest.AwaitsReceipt <= p.received
	})
	for _, rank := range e.noted {
		var doing string
		switch p := &e.peers[rank].latest; {
		case p.Meetings >= e.meetings:
			continue
		case p.Ended:
			doing = "has returned"
		case p.AwaitsMessage > 0:
			doing = fmt.Sprint("receives from rank ", e.rank)
		default:
			doing = fmt.Sprint("sends to rank ", e.rank)
		}
		return disagreement(e.rank, e.signatures[0].String(), rank, doing)
	}
	return nil
}

func disagreement(rank int, doing string, peer int, peerDoing string) error {
	return fmt.Errorf("%w: rank %d %s, and rank %d %s", collective.ErrMismatch, rank, doing, peer, peerDoing)
}

func (e *endpoint) tellAll(last note) {
	for rank := range e.size {
		if rank != e.rank && !e.hasLeft {
			last.Sent, last.Received = e.peers[rank].sent, e.peers[rank].received
			e.tell(rank, last)
		}
	}
	e.hasLeft = true
}

// leave is the last meeting. It waits to hear how every other rank has ended.
func (e *endpoint) leave() error {
	e.tellAll(note{Meetings: e.meetings - 1, Ended: true})
	for {
		if err := e.trouble(); err != nil || e.ended == e.size-1 {
			return err
		}
	}
}

// Close waits until every rank has ended.
func (e *endpoint) Close(cause error) {
	if cause != nil {
		kind := slices.IndexFunc(knownFailures, func(known error) bool { return errors.Is(cause, known) })
		e.tellAll(note{Ended: true, Failure: cmp.Or(cause.Error(), "failure"), Kind: kind + 1})
	}
	for i := range e.requests {
		if e.transfers[i].receives != 0 {
			C.cancel(&e.requests[i])
		}
	}
	// To drop a message any sooner would let its sender think it delivered.
	for e.ended < e.size-1 {
		e.readMessages(C.TAG_NOTE)
	}
	for done := false; !done; {
		done = e.notesAreSent() && (len(e.requests) == 0 || C.poll_all(&e.requests[0], C.int(len(e.requests)), 0) != 0)
		e.readMessages(-1)
	}
	e.turns.end()
	comm := e.comm
	C.MPI_Comm_free(&comm)
	for _, pins := range []*runtime.Pinner{&e.pins, &e.landingPin, &e.notePins, &e.signaturePin} {
		pins.Unpin()
	}
}

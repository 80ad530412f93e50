package collective

// In process, a receiver reads straight from the sender's buffer, so a message
// is copied once, and a partial reduction not at all. At each meeting a rank
// writes one notice: its signature and, if they fit, the step's messages. A small
// collective thus costs one cache line in each direction for each step.

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// InProcess is the transport whose ranks are goroutines of this process. It
// also reports ranks that wait for each other in a cycle of Send and Recv.
var InProcess Transport = inProcess{}

type inProcess struct{}

// maxFlat is the most ranks that meet by each reading all notices. More ranks
// count themselves in, and the last one reads the notices for all.
const maxFlat = 4

type world struct {
	ctx     context.Context
	members []*member
	// crowded means that there are more ranks than processors.
	crowded bool
	_       cacheLine
	sleep   dormitory
	drained sync.Once

	_        cacheLine
	arrivals atomic.Uint64
	_        cacheLine
	released atomic.Uint64
	bell     bell
	_        cacheLine
}

type cacheLine [64]byte

// A member is what other ranks see of a rank. Each group of fields has a cache
// line to itself, because they are written at different times.
type member struct {
	// notices alternate, since a rank may be one meeting ahead of a reader.
	notices [2]*notice
	// bell wakes the ranks that wait for anything that this rank writes.
	bell      bell
	mailboxes sync.Map // by sender
	_         cacheLine
	// offered counts the rank's free-running sends in all its calls so far.
	offered atomic.Uint64
	_       cacheLine
	// finished is the last meeting after which the rank has read all it was lent.
	finished atomic.Uint64
	_        cacheLine
	// reading is set while the rank may be reading another's buffers.
	reading atomic.Bool
	_       cacheLine
}

// A notice has 512 bytes, which the allocator aligns to cache lines.
type notice struct {
	meeting   atomic.Uint64
	signature Signature
	// lender is the call whose sends may be read in place. If it is nil, the send
	// with tag t is in inline, at t-first times the call's Longest.
	lender *Call
	// first is instead the value of offered when a free-running call began.
	first  uint64
	inline [464]byte
}

// A local is the endpoint of one goroutine.
type local struct {
	*world
	me       *member
	rank     int
	meetings uint64
	inCall   bool
	// lent lists the sends that peers may still be reading.
	lent               []Transfer
	borrowed           bool
	outgoing, incoming port
	// futileSpins counts the waits since one last ended while the rank was spinning.
	futileSpins uint
	// doing names the wait in progress, for the report of a deadlock.
	doing activity
	_     cacheLine
}

func (inProcess) Connect(ctx context.Context, ranks int) ([]Endpoint, error) {
	w := &world{ctx: ctx, members: make([]*member, ranks), crowded: ranks > runtime.GOMAXPROCS(0)}
	w.sleep.beds = make([]sleeper, ranks)
	endpoints := make([]Endpoint, ranks)
	for rank := range ranks {
		w.members[rank] = &member{notices: [2]*notice{new(notice), new(notice)}}
		w.sleep.beds[rank].wake = make(chan struct{}, 1)
		endpoints[rank] = &local{world: w, me: w.members[rank], rank: rank}
	}
	return endpoints, nil
}

func (l *local) Rank() int { return l.rank }

func (l *local) Step(call *Call, sends, receives []Transfer) error {
	free := call.Signature.FreeRunning()
	if !l.inCall || !free {
		l.stopReading()
		if err := l.meet(call, sends); err != nil {
			return err
		}
	}
	if free && len(sends) > 0 {
		l.me.offered.Add(uint64(len(sends)))
		l.ring(&l.me.bell)
	}
	for i := range receives {
		r := &receives[i]
		peer := l.members[r.Peer]
		n := peer.notices[l.meetings&1]
		var data []byte
		if n.lender == nil {
			data = n.inline[(int(r.Tag)-int(n.first))*call.Longest:][:r.Length]
		} else {
			if free {
				if err := l.await(&peer.offered, n.first+uint64(r.Tag)+1, &peer.bell); err != nil {
					return err
				}
			}
			if err := l.startReading(); err != nil {
				return err
			}
			data = n.lender.Sends[r.Tag].Data
		}
		if r.Lent {
			r.Data = data
		} else {
			copyBlock(r.Data, data)
		}
	}
	return nil
}

// meet posts the rank's notice and waits for all the others.
func (l *local) meet(call *Call, sends []Transfer) error {
	l.meetings++
	l.inCall, l.borrowed, l.lent = true, false, nil
	l.doing = activity{call: call}
	n := l.me.notices[l.meetings&1]
	n.signature = call.Signature
	switch {
	case call.Signature.FreeRunning():
		n.lender, n.first, l.lent = call, l.me.offered.Load(), call.Sends
	case len(sends)*call.Longest > len(n.inline):
		n.lender, l.lent = call, sends
	case len(sends) > 0:
		n.lender, n.first = nil, uint64(sends[0].Tag)
		for i := range sends {
			copy(n.inline[i*call.Longest:], sends[i].Data)
		}
	}
	if len(l.members) <= maxFlat {
		n.meeting.Store(l.meetings)
		l.ring(&l.me.bell)
	} else if l.arrivals.Add(1) < l.meetings*uint64(len(l.members)) {
		return l.await(&l.released, l.meetings, &l.bell)
	}
	for rank, peer := range l.members {
		if rank == l.rank {
			continue
		}
		theirs := peer.notices[l.meetings&1]
		if len(l.members) <= maxFlat {
			if err := l.await(&theirs.meeting, l.meetings, &peer.bell); err != nil {
				return err
			}
		}
		if theirs.signature != call.Signature {
			return call.Signature.Mismatch(l.rank, theirs.signature, rank)
		}
	}
	if len(l.members) > maxFlat {
		l.released.Store(l.meetings)
		l.ring(&l.bell)
	}
	return nil
}

func (l *local) Finish() error {
	l.inCall = false
	if l.borrowed {
		l.me.finished.Store(l.meetings)
		l.ring(&l.me.bell)
		l.stopReading()
	}
	for i := range l.lent {
		peer := l.members[l.lent[i].Peer]
		if err := l.await(&peer.finished, l.meetings, &peer.bell); err != nil {
			return err
		}
	}
	return nil
}

// startReading and Close form a handshake: either the reader sees that the run
// has failed, or the lender sees the reader and waits before it reuses its buffers.
func (l *local) startReading() error {
	if l.borrowed && l.me.reading.Load() {
		return nil
	}
	l.borrowed = true
	l.me.reading.Store(true)
	return l.ctx.Err()
}

func (l *local) stopReading() {
	if l.me.reading.Load() {
		l.me.reading.Store(false)
	}
}

func (l *local) Close(cause error) {
	l.stopReading()
	if cause == nil {
		return
	}
	l.drained.Do(func() {
		for _, peer := range l.members {
			for peer.reading.Load() {
				runtime.Gosched()
			}
		}
	})
}

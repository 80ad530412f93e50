package collective

import (
	"sync/atomic"

	"github.com/wormplan/wormplan/schedule"
)

// A mailbox carries plain messages from one goroutine to another. A short one is
// copied into a ring of letters, so that its sender need not wait. A long one is
// read in place.
type mailbox struct {
	letters [4]*letter
	_       cacheLine
	// taken counts the messages that the receiver is done with.
	taken atomic.Uint64
	_     cacheLine
	// sent and knownTaken are the sender's own.
	sent, knownTaken uint64
	_                cacheLine
}

// A letter has 256 bytes, which the allocator aligns to cache lines.
type letter struct {
	number atomic.Uint64
	data   []byte
	inline [224]byte
}

// A port remembers the mailbox that a rank used last in one direction.
type port struct {
	receiver, sender *member
	box              *mailbox
}

func (p *port) open(receiver, sender *member) *mailbox {
	if p.receiver != receiver || p.sender != sender {
		box, ok := receiver.mailboxes.Load(sender)
		if !ok {
			box, _ = receiver.mailboxes.LoadOrStore(sender, &mailbox{letters: [4]*letter{{}, {}, {}, {}}})
		}
		*p = port{receiver, sender, box.(*mailbox)}
	}
	return p.box
}

func (l *local) SendRecv(to int, send []byte, from int, recv []byte) error {
	var lent *mailbox
	if to != schedule.None {
		l.doing = activity{to: to, from: schedule.None}
		box := l.outgoing.open(l.members[to], l.me)
		if room := uint64(len(box.letters)); box.sent-box.knownTaken >= room {
			if err := l.await(&box.taken, box.sent-room+1, &l.members[to].bell); err != nil {
				return err
			}
			box.knownTaken = box.taken.Load()
		}
		next := box.letters[box.sent%uint64(len(box.letters))]
		if len(send) <= len(next.inline) {
			next.data = append(next.inline[:0], send...)
		} else {
			next.data, lent = send, box
		}
		box.sent++
		next.number.Store(box.sent)
		l.ring(&l.me.bell)
	}
	if from != schedule.None {
		if err := l.receive(from, recv); err != nil {
			return err
		}
	}
	if lent == nil {
		return nil
	}
	l.doing = activity{to: to, from: schedule.None}
	return l.await(&lent.taken, lent.sent, &l.members[to].bell)
}

func (l *local) receive(from int, recv []byte) error {
	l.doing = activity{from: from}
	box := l.incoming.open(l.me, l.members[from])
	taken := box.taken.Load()
	next := box.letters[taken%uint64(len(box.letters))]
	if err := l.await(&next.number, taken+1, &l.members[from].bell); err != nil {
		return err
	}
	if len(next.data) != len(recv) {
		return WrongLength(from, len(next.data), l.rank, len(recv))
	}
	if len(recv) > len(next.inline) {
		if err := l.startReading(); err != nil {
			return err
		}
	}
	copyBlock(recv, next.data)
	box.taken.Store(taken + 1)
	l.ring(&l.me.bell)
	l.stopReading()
	return nil
}

package collective

import (
	"context"
	"errors"
	"fmt"

	"github.com/wormplan/wormplan/schedule"
)

// A Transport moves bytes between the ranks of a run. Package transporttest
// holds the tests that every transport must pass.
type Transport interface {
	// Connect starts a run, and returns the endpoints of the ranks that live in
	// this process. Once ctx ends, their methods stop waiting and return an error.
	// With no ranks, it only tells other processes that this one cannot take part.
	Connect(ctx context.Context, ranks int) ([]Endpoint, error)
}

// An Endpoint is one rank's end of a transport. One goroutine uses it.
type Endpoint interface {
	Rank() int
	// Step offers sends, and returns when receives have arrived. Both are runs
	// of the call's lists. The first step of a call, and every step if the call
	// is in lock step, starts only when all ranks have come to it with equal
	// signatures. If they have not, the error is from [Signature.Mismatch].
	Step(call *Call, sends, receives []Transfer) error
	// Finish ends a call. Until it returns, the data of all sends stays unchanged.
	Finish() error
	// SendRecv sends to one rank while it receives from another. Either may be
	// [schedule.None]. Messages between two ranks keep their order, and one of
	// the wrong length gives an error from [WrongLength].
	SendRecv(to int, send []byte, from int, recv []byte) error
	// Close ends the rank's part in the run. A cause that is not nil, which is
	// also that of the context, must reach the ranks in other processes. After
	// Close, no rank reads this rank's buffers.
	Close(cause error)
}

// A Call is one rank's part in one collective.
type Call struct {
	Signature       Signature
	Sends, Receives []Transfer
	// Buffers hold the data of all transfers that the transport does not lend.
	Buffers [3][]byte
	// Longest is the length in bytes that no transfer of any rank exceeds.
	Longest int
}

// A Transfer is one message as a transport sees it.
type Transfer struct {
	Peer int32
	// Tag is the transfer's index among the Sends of the sender's call.
	Tag int32
	// Route is the planned path of nodes, for a fabric that can follow it.
	Route []int32
	// Data is what to send, or where to receive.
	Data []byte
	// Length is the message's size in bytes.
	Length int
	// Lent marks a receive that is only read. The transport sets Data to memory
	// of its choice, aligned to 8 bytes or as the sender's, that stays unchanged
	// until the next Step or Finish. That saves a copy in shared memory.
	Lent bool
}

// A Signature sums up what ranks must agree on in a call. It holds no pointer,
// so a transport may send its bytes.
type Signature struct {
	// Few and whole words keep it in registers, which shows in a small call's time.
	length int64
	// call has the root in its high half, and the kind, operator and mode in its low bytes.
	call uint64
	// digests has the table's in its high half and the element type's in its low.
	digests uint64
}

const freeRunningBit = 1 << 16

func (s Signature) kind() kindCode { return kindCode(s.call) }
func (s Signature) op() opCode     { return opCode(s.call >> 8) }
func (s Signature) root() int      { return int(s.call >> 32) }

// FreeRunning reports whether ranks wait for each other at the first step only.
func (s Signature) FreeRunning() bool { return s.call&freeRunningBit != 0 }

// Leaving reports whether this is the call, with no transfers, that each rank
// makes when its function has returned.
func (s Signature) Leaving() bool { return s.kind() == leaveCode }

// ErrMismatch is wrapped by the error of a run whose ranks make calls that do
// not fit together.
var ErrMismatch = errors.New("the ranks disagree")

// Mismatch returns the error for a rank with this signature and a peer with another.
func (s Signature) Mismatch(rank int, other Signature, peer int) error {
	if rank > peer {
		return other.Mismatch(peer, s, rank)
	}
	var detail string
	switch {
	case s.kind() != other.kind() || s.root() != other.root():
		detail = fmt.Sprintf("rank %d %v, and rank %d %v", rank, s, peer, other)
	case uint32(s.digests) != uint32(other.digests):
		detail = fmt.Sprintf("rank %d %v with another element type than rank %d", rank, s, peer)
	case s.length != other.length:
		detail = fmt.Sprintf("rank %d %v with length %d, and rank %d with length %d", rank, s, s.length, peer, other.length)
	case s.op() != other.op():
		detail = fmt.Sprintf("rank %d %v with another operator than rank %d", rank, s, peer)
	case s.digests != other.digests:
		detail = fmt.Sprintf("rank %d %v with another table than rank %d", rank, s, peer)
	default:
		detail = fmt.Sprintf("of ranks %d and %d, only one is free-running", rank, peer)
	}
	return fmt.Errorf("%w: %s", ErrMismatch, detail)
}

// String says what a rank with this signature does.
func (s Signature) String() string {
	switch s.kind() {
	case leaveCode:
		return "has returned"
	case meetCode:
		return "calls Meet"
	}
	if kind := schedule.Kinds[s.kind()]; kind.Rooted() {
		return fmt.Sprintf("calls %s (root %d)", kind, s.root())
	}
	return "calls " + string(schedule.Kinds[s.kind()])
}

// WrongLength returns the error for a message that does not fit its receiver's buffer.
func WrongLength(from, sent, to, expected int) error {
	return fmt.Errorf("%w: rank %d sends %d bytes, and rank %d expects %d", ErrMismatch, from, sent, to, expected)
}

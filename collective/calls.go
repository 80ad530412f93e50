package collective

import (
	"errors"
	"fmt"

	"github.com/wormplan/wormplan/schedule"
)

func move[T any](c *Comm, kind kindCode, root int, send, recv []T, length int) error {
	if err := begin[T](c); err != nil {
		return err
	}
	return c.dispatch(&request{kind, root, bytesOf(send), bytesOf(recv), length, 1, nil})
}

func reduce[T any](c *Comm, kind kindCode, root int, send, recv []T, parts int, op Op[T]) error {
	if err := begin[T](c); err != nil {
		return err
	}
	if op.kernel == nil {
		return c.misuse(kind, errors.New("the operator is the zero Op"))
	}
	return c.dispatch(&request{kind, root, bytesOf(send), bytesOf(recv), len(send), parts, op.kernel})
}

// Broadcast copies the root's data into every other rank's.
func Broadcast[T any](c *Comm, data []T, root int) error {
	return move(c, broadcastCode, root, data, data, len(data))
}

// Scatter gives rank i block i of the root's send, which has Size() blocks as
// long as recv. Other ranks may pass nil for send.
func Scatter[T any](c *Comm, send, recv []T, root int) error {
	return move(c, scatterCode, root, send, recv, len(recv))
}

// Gather puts rank i's send into block i of the root's recv. Other ranks may
// pass nil for recv.
func Gather[T any](c *Comm, send, recv []T, root int) error {
	return move(c, gatherCode, root, send, recv, len(send))
}

// Allgather puts rank i's send into block i of every rank's recv.
func Allgather[T any](c *Comm, send, recv []T) error {
	return move(c, allgatherCode, 0, send, recv, len(send))
}

// Alltoall puts block j of rank i's send into block i of rank j's recv. Both
// buffers have Size() blocks of equal length.
func Alltoall[T any](c *Comm, send, recv []T) error {
	if len(send)%c.size != 0 && c.ready() == nil {
		return c.misuse(alltoallCode, fmt.Errorf("the send buffer has length %d, which is no multiple of the %d ranks", len(send), c.size))
	}
	return move(c, alltoallCode, 0, send, recv, len(send)/c.size)
}

// ManyToMany runs a table that copies blocks among some of the ranks: traffic,
// a multicast, or any table with a list of senders or receivers. Every rank
// calls it, since any may have to relay. The buffers hold the blocks that
// [Table.Blocks] lists, each of blockLength elements.
func ManyToMany[T any](c *Comm, t *Table, send, recv []T, blockLength int) error {
	if err := begin[T](c); err != nil {
		return err
	}
	err := t.Err()
	switch {
	case err != nil:
	case t.pattern.Kind.Combines():
		err = fmt.Errorf("the table for %v combines data", t)
	case t.Ranks() != c.size:
		err = fmt.Errorf("the table for %v has %d ranks, and the communicator has %d", t, t.Ranks(), c.size)
	case blockLength < 0:
		err = fmt.Errorf("a block cannot have length %d", blockLength)
	default:
		s := c.signature(&request{kind: codeOf(t.pattern.Kind), root: t.pattern.Root, length: blockLength})
		return c.run(t, s, bytesOf(send), bytesOf(recv), blockLength, 1, nil)
	}
	return c.fail(fmt.Errorf("rank %d: many-to-many: %w", c.rank, err))
}

// Reduce sets the root's recv to the combination of every rank's send, element
// by element. Other ranks may pass nil for recv.
func Reduce[T any](c *Comm, send, recv []T, op Op[T], root int) error {
	return reduce(c, reduceCode, root, send, recv, 1, op)
}

// ReduceScatter combines every rank's send, and leaves in each rank's recv its
// [Span] of the result. The length of send need not be a multiple of Size().
func ReduceScatter[T any](c *Comm, send, recv []T, op Op[T]) error {
	return reduce(c, reduceScatterCode, 0, send, recv, c.size, op)
}

// Allreduce sets every rank's recv to the combination of every rank's send.
// All ranks get the same bits.
func Allreduce[T any](c *Comm, send, recv []T, op Op[T]) error {
	return reduce(c, allreduceCode, 0, send, recv, 1, op)
}

// Scan sets rank i's recv to the combination of the send of ranks 0 to i.
func Scan[T any](c *Comm, send, recv []T, op Op[T]) error {
	return reduce(c, scanCode, 0, send, recv, 1, op)
}

// Barrier returns when every rank has called it.
func Barrier(c *Comm) error { return move[byte](c, barrierCode, 0, nil, nil, 0) }

// Send sends data to a rank, and may wait until that rank receives it. Messages
// from one rank to another arrive in order. It needs no table.
func Send[T any](c *Comm, data []T, to int) error {
	return SendRecv(c, data, to, nil, schedule.None)
}

// Recv fills data with the next message from a rank, which must be as long.
func Recv[T any](c *Comm, data []T, from int) error {
	return SendRecv(c, nil, schedule.None, data, from)
}

// SendRecv does a [Send] and a [Recv] at once, so that ranks in a ring cannot
// block each other. A rank of [schedule.None], which is -1, leaves out that half.
func SendRecv[T any](c *Comm, send []T, to int, recv []T, from int) error {
	if err := begin[T](c); err != nil {
		return err
	}
	for _, peer := range [...]int{to, from} {
		if peer < schedule.None || peer >= c.size {
			return c.fail(fmt.Errorf("rank %d: there is no rank %d: the ranks are 0 to %d", c.rank, peer, c.size-1))
		}
	}
	if (to == c.rank) != (from == c.rank) {
		return c.fail(fmt.Errorf("rank %d: a message to oneself must be sent and received in one SendRecv", c.rank))
	}
	in, out := bytesOf(send), bytesOf(recv)
	if overlap(in, out) {
		in = append(c.scratch(len(in))[:0], in...)
	}
	if err := c.endpoint.SendRecv(to, in, from, out); err != nil {
		return c.fail(err)
	}
	return nil
}

package collective

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A Program is one rank's slice of a table, with a place for every message.
// It is what a [Comm] runs, and what a runtime in another language needs.
//
// A place that has been sent is never written again. So a receiver may read
// the sender's memory at any time until the call ends.
type Program struct {
	// Steps is the number of steps that all ranks go through. A TDM plan's
	// empty slots do not count.
	Steps int
	// Sends, Receives and Folds are in order of step. A step's folds come
	// after its transfers.
	Sends, Receives []Move
	Folds           []Fold
	// Copies take the rank's own data from input to output.
	Copies []Copy
	// InputBlocks and OutputBlocks are the lengths of the caller's buffers.
	// ScratchSlots is the number of chunks that the rank needs beside them.
	InputBlocks, OutputBlocks, ScratchSlots int
}

// A Move is one end of a transfer.
type Move struct {
	Step, Peer int32
	// Tag is the transfer's index among the Sends of the rank that sends it.
	Tag   int32
	Place Place
	// Route is the path of nodes. The caller must not change it.
	Route []int32
}

// A Fold sets Result to the combination of Left and Right, in that order.
type Fold struct {
	Step                int32
	Result, Left, Right Place
}

// A Copy takes a whole block of the input to a block of the output.
type Copy struct {
	From, To int32
	// Part is as in a [Place].
	Part int32
}

// A Place is where a rank keeps one message. Chunk c of C in a block of n
// elements is the elements from c*n/C up to (c+1)*n/C.
type Place struct {
	Area Area
	// Index is a block of Input or Output, a slot of Scratch, or for Arrival an
	// index into Receives.
	Index int32
	Chunk int32
	// Part is the rank whose [Span] gives the block's length, where blocks differ.
	Part int32
}

// An Area is a kind of memory.
type Area uint8

const (
	Input   Area = iota // the caller's send buffer
	Output              // the caller's receive buffer
	Scratch             // the runtime's memory, for partial results and relayed messages
	Arrival             // the transport's memory, which lasts through the step's folds
)

// Span returns the elements, from start up to end, that belong to a rank when
// n are shared among ranks as evenly as they can be.
func Span(n, ranks, rank int) (start, end int) {
	return int(int64(rank) * int64(n) / int64(ranks)), int(int64(rank+1) * int64(n) / int64(ranks))
}

// Blocks returns whom each block of a rank's send buffer is for, and whom each
// block of its receive buffer is from. Both lists are sorted. A block that is
// for many ranks, or combined from many, has [schedule.None].
func (t *Table) Blocks(rank int) (to, from []int) {
	c := t.Collective()
	if rank < 0 || rank >= len(c.Ranks) {
		return nil, nil
	}
	if c.Kind == schedule.Traffic {
		for _, d := range c.Demands {
			if d.Src == rank {
				to = append(to, slices.Repeat([]int{d.Dst}, d.Count)...)
			} else if d.Dst == rank {
				from = append(from, slices.Repeat([]int{d.Src}, d.Count)...)
			}
		}
		return to, from
	}
	everyone := t.pattern.Starts(schedule.Message{Origin: schedule.None})
	origins, targets := everyone, everyone
	if len(c.Senders) > 0 {
		origins = c.Senders
	}
	if len(c.Receivers) > 0 {
		targets = c.Receivers
	}
	switch c.Kind {
	case schedule.Broadcast, schedule.Scatter:
		origins = []int{c.Root}
	case schedule.Gather, schedule.Reduce:
		targets = []int{c.Root}
	}
	if _, sends := slices.BinarySearch(origins, rank); sends {
		if to = []int{schedule.None}; c.Kind.Personalised() || c.Kind == schedule.Reduce || c.Kind == schedule.ReduceScatter {
			to = slices.Clone(targets)
		}
	}
	if _, receives := slices.BinarySearch(targets, rank); receives {
		if from = []int{schedule.None}; !c.Kind.Combines() {
			from = slices.Clone(origins)
		}
	}
	return to, from
}

// Program compiles the table for one rank. If the ranks are free-running, each
// send stands in the first step in which its message is ready.
func (t *Table) Program(rank int, freeRunning bool) (*Program, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	if rank < 0 || rank >= t.Ranks() {
		return nil, fmt.Errorf("there is no rank %d: the ranks are 0 to %d", rank, t.Ranks()-1)
	}
	return compile(t, rank, t.timetable(freeRunning)), nil
}

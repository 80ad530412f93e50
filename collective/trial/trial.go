// Package trial runs a table with real data, and checks every element that every
// rank ends with against a serial computation.
package trial

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// ElementSize is the size in bytes of the elements that a trial moves.
const ElementSize = 8

// MaxBytes limits the data of a trial, over all ranks.
const MaxBytes = 2 << 30

// DefaultLength returns a block length that leaves no chunk empty, and that
// makes 1 KiB unless the plan is so large that this would be slow.
func DefaultLength(t *collective.Table) int {
	const usual, budget = 1 << 10 / ElementSize, 128 << 20
	return max(t.Collective().Chunks, min(usual, budget/bytesPerElement(t)))
}

// bytesPerElement estimates the memory that a trial needs for each element of a block.
func bytesPerElement(t *collective.Table) int {
	transfers, _ := schedule.Size(t.Steps())
	return ElementSize * 3 * (transfers/max(1, t.Collective().Chunks) + t.Ranks() + 1)
}

// Run carries out the table's collective on blocks of length elements, and
// returns the first wrong result. A reduction is run as a sum and, if the table
// keeps the order of ranks, again with an operator that does not commute.
func Run(ctx context.Context, t *collective.Table, length int, o collective.Options) error {
	if err := t.Err(); err != nil {
		return err
	}
	if most := MaxBytes / bytesPerElement(t); length < 0 || length > most {
		return fmt.Errorf("a block of this plan may have from 0 to %d bytes, which keeps all ranks' data within %d GiB", most*ElementSize, MaxBytes>>30)
	}
	switch kind := t.Collective().Kind; {
	case kind == schedule.Barrier:
		return o.Run(ctx, t, barrier(o.Transport == nil || o.Transport == collective.InProcess))
	case !kind.Combines():
		return o.Run(ctx, t, func(c *collective.Comm) error { return copies(c, t, length) })
	}
	err := o.Run(ctx, t, reduction(t, length, collective.Sum[uint64](), func(a, b uint64) uint64 { return a + b }))
	if err == nil && t.InOrder() {
		err = o.Run(ctx, t, reduction(t, length, collective.Ordered(compose), compose))
	}
	return err
}

// datum gives every element of every block a value of its own.
func datum(origin, target, block, index int) uint64 {
	var x uint64
	for _, part := range [...]int{origin, target, block, index} {
		x = (x + uint64(part) + 2) * 0x9e3779b97f4a7c15
		x ^= x >> 29
	}
	return x
}

// compose treats a value as the map x -> high*x + low, modulo 2³². Composing such
// maps is associative, and does not commute.
func compose(a, b uint64) uint64 {
	scaleA, scaleB := a>>32|1, b>>32|1
	return scaleA*scaleB<<32 | (scaleB*a+b)&math.MaxUint32
}

func copies(c *collective.Comm, t *collective.Table, length int) error {
	spec := t.Collective()
	fill := func(peers []int, ends func(peer int) (origin, target int)) []uint64 {
		data := make([]uint64, 0, len(peers)*length)
		for i, peer := range peers {
			origin, target := ends(peer)
			if spec.Kind.Spreads() {
				target = schedule.None
			}
			first, _ := slices.BinarySearch(peers, peer)
			for index := range length {
				data = append(data, datum(origin, target, i-first, index))
			}
		}
		return data
	}
	to, from := t.Blocks(c.Rank())
	send := fill(to, func(peer int) (int, int) { return c.Rank(), peer })
	want := fill(from, func(peer int) (int, int) { return peer, c.Rank() })
	recv := make([]uint64, len(want))
	var err error
	switch {
	case t.Narrowed():
		err = collective.ManyToMany(c, t, send, recv, length)
	case spec.Kind == schedule.Broadcast:
		copy(recv, send)
		err = collective.Broadcast(c, recv, spec.Root)
	case spec.Kind == schedule.Scatter:
		err = collective.Scatter(c, send, recv, spec.Root)
	case spec.Kind == schedule.Gather:
		err = collective.Gather(c, send, recv, spec.Root)
	case spec.Kind == schedule.Allgather:
		err = collective.Allgather(c, send, recv)
	default:
		err = collective.Alltoall(c, send, recv)
	}
	if err != nil {
		return err
	}
	return compare(recv, want)
}

func reduction(t *collective.Table, length int, op collective.Op[uint64], serial func(a, b uint64) uint64) func(*collective.Comm) error {
	spec, ranks := t.Collective(), t.Ranks()
	if spec.Kind == schedule.ReduceScatter {
		length *= ranks
	}
	input := func(rank int) []uint64 {
		data := make([]uint64, length)
		for i := range data {
			data[i] = datum(rank, schedule.None, 0, i)
		}
		return data
	}
	// prefixes()[r] combines the ranks 0 to r.
	prefixes := sync.OnceValue(func() [][]uint64 {
		all := make([][]uint64, ranks)
		for rank := range all {
			all[rank] = input(rank)
			for i := 0; rank > 0 && i < length; i++ {
				all[rank][i] = serial(all[rank-1][i], all[rank][i])
			}
		}
		return all
	})
	return func(c *collective.Comm) error {
		send, want := input(c.Rank()), prefixes()[ranks-1]
		switch {
		case spec.Kind == schedule.Scan:
			want = prefixes()[c.Rank()]
		case spec.Kind == schedule.ReduceScatter:
			start, end := collective.Span(length, ranks, c.Rank())
			want = want[start:end]
		case spec.Kind == schedule.Reduce && c.Rank() != spec.Root:
			want = nil
		}
		recv := make([]uint64, len(want))
		var err error
		switch spec.Kind {
		case schedule.Reduce:
			err = collective.Reduce(c, send, recv, op, spec.Root)
		case schedule.ReduceScatter:
			err = collective.ReduceScatter(c, send, recv, op)
		case schedule.Allreduce:
			err = collective.Allreduce(c, send, recv, op)
		default:
			err = collective.Scan(c, send, recv, op)
		}
		if err != nil {
			return err
		}
		return compare(recv, want)
	}
}

// barrier can count the ranks that have entered only if they share memory.
func barrier(shared bool) func(*collective.Comm) error {
	var entered atomic.Int64
	return func(c *collective.Comm) error {
		entered.Add(1)
		if err := collective.Barrier(c); err != nil {
			return err
		}
		if n := int(entered.Load()); shared && n < c.Size() {
			return fmt.Errorf("left the barrier when only %d of %d ranks had entered", n, c.Size())
		}
		return nil
	}
}

func compare(got, want []uint64) error {
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("element %d of the result is %#x, and should be %#x", i, got[i], want[i])
		}
	}
	return nil
}

// Package transporttest holds the tests that every [collective.Transport] must pass.
package transporttest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/trial"
	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/schedule"
)

// Run tests a transport with a number of ranks, which must be at least 2. If the
// ranks live in several processes, each of them calls it.
func Run(t *testing.T, transport collective.Transport, ranks int) {
	for i, mode := range []string{"lock step", "free-running"} {
		s := suite{collective.Options{Transport: transport, Ranks: ranks, FreeRunning: i == 1}}
		t.Run(mode, func(t *testing.T) {
			t.Run("collectives", s.collectives)
			t.Run("buffers are free after a call", s.reuse)
			t.Run("plain messages", s.messages)
			t.Run("no allocation", s.allocation)
			t.Run("failures", s.failures)
		})
	}
}

type suite struct{ collective.Options }

func table(t *testing.T, r randomplan.Recipe) *collective.Table {
	table, err := collective.FromPlan(randomplan.New(r))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func (s suite) tables(t *testing.T) collective.Set {
	var set collective.Set
	for _, kind := range schedule.Kinds {
		set = collective.Join(set, table(t, randomplan.Recipe{Collective: schedule.Collective{Kind: kind}, Ranks: s.Ranks}))
	}
	return set
}

func (s suite) collectives(t *testing.T) {
	last := s.Ranks - 1
	collectives := []schedule.Collective{
		{Kind: schedule.Barrier},
		{Kind: schedule.Broadcast, Receivers: []int{last}},
		{Kind: schedule.Allgather, Senders: []int{last}, Receivers: []int{0, 1}, Chunks: 2},
		{Kind: schedule.Alltoall, Senders: []int{0, 1}, Receivers: []int{1, last}},
		{Kind: schedule.Traffic, Chunks: 2, Demands: []schedule.Demand{{Src: 0, Dst: last, Count: 3}, {Src: 1, Dst: 0, Count: 1}}},
	}
	for _, kind := range schedule.Kinds {
		if kind != schedule.Traffic && kind != schedule.Barrier {
			collectives = append(collectives, schedule.Collective{Kind: kind}, schedule.Collective{Kind: kind, Chunks: 3})
		}
		if kind.Rooted() {
			collectives[len(collectives)-1].Root = last
		}
	}
	for i, c := range collectives {
		for j, switching := range []schedule.Switching{schedule.Wormhole, schedule.StoreForward, schedule.TDM} {
			recipe := randomplan.Recipe{Collective: c, Ranks: s.Ranks, Switching: switching, Shuffled: j == 1, Seed: uint64(3*i + j)}
			table := table(t, recipe)
			for _, length := range []int{0, 2, 700} {
				if err := trial.Run(t.Context(), table, length, s.Options); err != nil {
					t.Fatalf("%+v, length %d: %v", recipe, length, err)
				}
			}
		}
	}
}

func (s suite) reuse(t *testing.T) {
	err := s.Run(t.Context(), s.tables(t), func(c *collective.Comm) error {
		for round := range 40 {
			data := slices.Repeat([]int{round * c.Rank()}, []int{1, 2000}[round%2])
			want := slices.Repeat([]int{round * c.Size() * (c.Size() - 1) / 2}, len(data))
			sum := make([]int, len(data))
			if err := collective.Allreduce(c, data, sum, collective.Sum[int]()); err != nil {
				return err
			}
			if !slices.Equal(sum, want) {
				return fmt.Errorf("round %d: wrong sum", round)
			}
			clear(data)
			clear(sum)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (s suite) messages(t *testing.T) {
	err := s.Run(t.Context(), nil, func(c *collective.Comm) (err error) {
		next, previous := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
		for i, length := range slices.Repeat([]int{0, 1, 1, 1, 1, 1, 28, 29, 20000}, 2) {
			expect := func(data []int, want int, failure error) {
				if err = errors.Join(err, failure); !slices.Equal(data, slices.Repeat([]int{want}, length)) {
					err = errors.Join(err, fmt.Errorf("message %d is wrong", i))
				}
			}
			data := slices.Repeat([]int{i + c.Rank()}, length)
			switch {
			case i >= 9:
				expect(data, i+previous, collective.SendRecv(c, data, next, data, previous))
				expect(data, i+previous, collective.SendRecv(c, data, c.Rank(), data, c.Rank()))
			case c.Rank() == 0:
				expect(data, i, collective.Send(c, data, 1))
			case c.Rank() == 1:
				expect(data, i, collective.Recv(c, data, 0))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (s suite) allocation(t *testing.T) {
	const rounds = 50
	err := s.Run(t.Context(), s.tables(t), func(c *collective.Comm) error {
		blocks := make([]float64, 2*100*c.Size())
		round := func(i int) {
			n := 1 + 99*(i%2)
			collective.Allreduce(c, blocks[:n], blocks[:n], collective.Sum[float64]())
			collective.Alltoall(c, blocks[:n*c.Size()], blocks[n*c.Size():][:n*c.Size()])
			collective.Broadcast(c, blocks[:n], 0)
			collective.SendRecv(c, blocks[:n], (c.Rank()+1)%c.Size(), blocks[n:2*n], (c.Rank()+c.Size()-1)%c.Size())
			collective.Barrier(c)
		}
		var before, after runtime.MemStats
		for i := range rounds + 2 {
			if i == 2 && c.Rank() == 0 {
				runtime.ReadMemStats(&before)
			}
			round(i)
		}
		if c.Rank() == 0 {
			runtime.ReadMemStats(&after)
		}
		// The count is the whole process's, so it includes a little of Go's own.
		if allocations := after.Mallocs - before.Mallocs; allocations >= rounds {
			return fmt.Errorf("%d allocations in %d rounds", allocations, rounds)
		}
		return collective.Barrier(c)
	})
	if err != nil {
		t.Fatal(err)
	}
}

// failures has the last rank go wrong while the others make a large allreduce.
func (s suite) failures(t *testing.T) {
	const length = 5000
	allreduce := func(c *collective.Comm, length int, op collective.Op[int]) error {
		return collective.Allreduce(c, make([]int, length), make([]int, length), op)
	}
	usual := func(c *collective.Comm) error { return allreduce(c, length, collective.Sum[int]()) }
	receive := func(c *collective.Comm) error { return collective.Recv(c, make([]int, 1), c.Size()-1) }
	send := func(c *collective.Comm) error { return collective.Send(c, make([]int, 100_000), c.Size()-1) }
	// The message is for rank 0, and the ranks between have nothing to receive.
	receiveFirst := func(c *collective.Comm) error {
		if c.Rank() == 0 {
			return receive(c)
		}
		return collective.Barrier(c)
	}
	sendFirst := func(data ...int) func(*collective.Comm) error {
		return func(c *collective.Comm) error { return errors.Join(collective.Send(c, data, 0), collective.Barrier(c)) }
	}
	leave := func(*collective.Comm) error { return nil }
	add := collective.Commutative(func(a, b int) int { return a + b })
	gather := func(chunks int) func(*collective.Comm) error {
		table := table(t, randomplan.Recipe{Collective: schedule.Collective{Kind: schedule.Gather, Chunks: chunks}, Ranks: s.Ranks})
		return func(c *collective.Comm) error { return collective.ManyToMany[int](c, table, nil, nil, 0) }
	}
	var cancel context.CancelFunc
	for _, f := range []struct {
		name, want   string
		others, last func(*collective.Comm) error
	}{
		{"error", "out of coffee", usual, func(*collective.Comm) error { return errors.New("out of coffee") }},
		{"late error", "at last", usual, func(*collective.Comm) error { time.Sleep(20 * time.Millisecond); return errors.New("at last") }},
		{"panic", "panicked: boom", usual, func(*collective.Comm) error { panic("boom") }},
		{"goexit", "without returning", usual, func(*collective.Comm) error { runtime.Goexit(); return nil }},
		{"cancel", "context canceled", usual, func(c *collective.Comm) error { cancel(); return usual(c) }},
		{"early return", "has returned", usual, leave},
		{"early return from a receiver", "has returned", receive, leave},
		{"early return from a sender", "has returned", send, leave},
		{"collective", "calls barrier", usual, collective.Barrier},
		{"receive against collective", "disagree", receive, collective.Barrier},
		{"table", "another table", gather(1), gather(2)},
		{"length", "with length 4999", usual, func(c *collective.Comm) error { return allreduce(c, length-1, collective.Sum[int]()) }},
		{"operator", "another operator", usual, func(c *collective.Comm) error { return allreduce(c, length, add) }},
		{"type", "another element type", usual, func(c *collective.Comm) error {
			return collective.Allreduce(c, make([]uint, length), make([]uint, length), collective.Sum[uint]())
		}},
		{"buffer", "must have 5000", usual, func(c *collective.Comm) error {
			return collective.Allreduce(c, make([]int, length), nil, collective.Sum[int]())
		}},
		{"short message", "sends 0 bytes", receiveFirst, sendFirst()},
		{"long message", "sends 16 bytes", receiveFirst, sendFirst(1, 2)},
	} {
		t.Run(f.name, func(t *testing.T) {
			var ctx context.Context
			ctx, cancel = context.WithCancel(t.Context())
			defer cancel()
			check := func(who string, err error) {
				if err == nil || !strings.Contains(err.Error(), f.want) {
					t.Errorf("%s got %v, want an error with %q", who, err, f.want)
				}
			}
			check("Run", s.Run(ctx, s.tables(t), func(c *collective.Comm) error {
				if c.Rank() == c.Size()-1 {
					return f.last(c)
				}
				check(fmt.Sprint("rank ", c.Rank()), f.others(c))
				check("a later call", collective.Barrier(c))
				return nil
			}))
		})
	}
}

package collective_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/trial"
	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/schedule"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tableOf(kind schedule.Kind, ranks int, changes ...func(*randomplan.Recipe)) *collective.Table {
	recipe := randomplan.Recipe{Collective: schedule.Collective{Kind: kind}, Ranks: ranks}
	for _, change := range changes {
		change(&recipe)
	}
	return must(collective.FromPlan(randomplan.New(recipe)))
}

func shuffled(r *randomplan.Recipe) { r.Shuffled = true }
func chunked(r *randomplan.Recipe)  { r.Chunks = 3 }
func rootOne(r *randomplan.Recipe)  { r.Root = 1 }

func run(t *testing.T, tables collective.Tables, body func(*collective.Comm) error) {
	t.Helper()
	if err := collective.Run(t.Context(), tables, body); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func equal[T comparable](what string, err error, got, want []T) error {
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s gives %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
	return err
}

func series(length int, value func(i int) int) []int {
	data := make([]int, length)
	for i := range data {
		data[i] = value(i)
	}
	return data
}

func TestRandomPlansDeliver(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := randomplan.Recipe{Ranks: 1 + random.IntN(11), Shuffled: random.IntN(2) == 0, Seed: seed}
		r.Kind = schedule.Kinds[int(seed)%len(schedule.Kinds)]
		r.Switching = []schedule.Switching{schedule.Wormhole, schedule.StoreForward, schedule.TDM}[random.IntN(3)]
		some := func() []int { return random.Perm(r.Ranks)[:random.IntN(r.Ranks)] }
		if r.Kind != schedule.Barrier {
			r.Chunks = 1 + random.IntN(4)
		}
		if r.Kind.Rooted() {
			r.Root = random.IntN(r.Ranks)
		}
		switch r.Kind {
		case schedule.Broadcast, schedule.Scatter:
			r.Receivers = some()
		case schedule.Gather:
			r.Senders = some()
		case schedule.Allgather, schedule.Alltoall:
			r.Senders, r.Receivers = some(), some()
		case schedule.Traffic:
			for range 8 {
				r.Demands = append(r.Demands, schedule.Demand{Src: random.IntN(r.Ranks), Dst: random.IntN(r.Ranks), Count: random.IntN(3)})
			}
		}
		table, length := must(collective.FromPlan(randomplan.New(r))), random.IntN(1<<random.IntN(9))
		for _, free := range []bool{false, true} {
			if err := trial.Run(t.Context(), table, length, collective.Options{FreeRunning: free}); err != nil {
				t.Fatalf("%+v, length %d, free-running %v: %v", r, length, free, err)
			}
		}
	}
}

func TestInPlace(t *testing.T) {
	const ranks = 5
	var set collective.Set
	for _, kind := range schedule.Kinds {
		set = collective.Join(set, tableOf(kind, ranks))
	}
	sum := collective.Sum[int]()
	run(t, set, func(c *collective.Comm) (err error) {
		me := c.Rank()
		for _, n := range []int{1, 100, 100} {
			all := series(ranks*n, func(i int) int { return i })
			data := make([]int, ranks*n)
			own := data[me*n:][:n]
			check := func(what string, failure error, got, want []int) {
				err = errors.Join(err, equal(what, failure, got, want))
			}
			copy(own, all[me*n:])
			check("allgather", collective.Allgather(c, own, data), data, all)
			check("scatter", collective.Scatter(c, data, own, 0), own, all[me*n:][:n])
			check("scatter to the front", collective.Scatter(c, data, data[1:][:n], 0), data[1:][:n], all[me*n:][:n])
			check("allgather from the front", collective.Allgather(c, data[1:][:n], data), data, all)
			check("alltoall", collective.Alltoall(c, data, data), data, series(ranks*n, func(i int) int { return me*n + i%n }))
			copy(data, all)
			check("scan", collective.Scan(c, data, data, sum), data, series(ranks*n, func(i int) int { return (me + 1) * i }))
			copy(data, all)
			check("allreduce", collective.Allreduce(c, data, data, sum), data, series(ranks*n, func(i int) int { return ranks * i }))
			check("reduce-scatter", collective.ReduceScatter(c, data, data[:n], sum), data[:n], series(n, func(i int) int { return ranks * ranks * (me*n + i) }))
		}
		return err
	})
}

func TestComposedFormsAtAnyLength(t *testing.T) {
	const ranks = 5
	broadcast, allgather := tableOf(schedule.Broadcast, ranks, chunked, rootOne), tableOf(schedule.Allgather, ranks, chunked)
	reduceScatter := tableOf(schedule.ReduceScatter, ranks, chunked)
	set := collective.Set{
		{Table: tableOf(schedule.Scatter, ranks, rootOne, func(r *randomplan.Recipe) { r.Switching = schedule.StoreForward }), Then: allgather},
		{Table: tableOf(schedule.Gather, ranks, rootOne), Then: broadcast},
		{Table: reduceScatter},
	}
	for _, allreduce := range []collective.Choice{{Table: reduceScatter, Then: allgather}, {Table: tableOf(schedule.Reduce, ranks, rootOne), Then: broadcast}} {
		run(t, append(set, allreduce), func(c *collective.Comm) (err error) {
			for _, n := range []int{0, 1, 3, 5, 17, 20003} {
				mine := func() []int { return series(n, func(i int) int { return c.Rank()*n + i }) }
				total := series(n, func(i int) int { return ranks*(ranks-1)/2*n + ranks*i })
				start, end := collective.Span(n, ranks, c.Rank())
				a, b, all, sum, part := mine(), mine(), make([]int, ranks*n), make([]int, n), make([]int, end-start)
				err = errors.Join(err,
					equal("broadcast", collective.Broadcast(c, a, 1), a, series(n, func(i int) int { return n + i })),
					equal("allgather", collective.Allgather(c, mine(), all), all, series(ranks*n, func(i int) int { return i })),
					equal("allreduce", collective.Allreduce(c, mine(), sum, collective.Sum[int]()), sum, total),
					equal("allreduce in place", collective.Allreduce(c, b, b, collective.Sum[int]()), b, total),
					equal("reduce-scatter", collective.ReduceScatter(c, mine(), part, collective.Sum[int]()), part, total[start:end]))
			}
			return err
		})
	}
}

func TestFloatsAgreeToTheBit(t *testing.T) {
	table := tableOf(schedule.Allreduce, 9, shuffled, chunked)
	var results sync.Map
	for round := range 6 {
		err := collective.Options{FreeRunning: round%2 == 1}.Run(t.Context(), table, func(c *collective.Comm) error {
			var data [101]float32
			random := rand.New(rand.NewPCG(uint64(c.Rank()), 0))
			for i := range data {
				data[i] = float32(math.Ldexp(random.NormFloat64(), random.IntN(20)))
			}
			err := collective.Allreduce(c, data[:], data[:], collective.Sum[float32]())
			first, _ := results.LoadOrStore("first", data)
			return equal("the sum", err, data[:], new(first.([101]float32))[:])
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func checkOp[T collective.Number](t *testing.T, op collective.Op[T], want func(a, b T) T, value func(int) T) {
	t.Helper()
	run(t, tableOf(schedule.Allreduce, 2), func(c *collective.Comm) error {
		send, recv, expected := make([]T, 77), make([]T, 77), make([]T, 77)
		for i := range send {
			send[i], expected[i] = value([]int{i, 90 - i}[c.Rank()]), want(value(i), value(90-i))
		}
		return equal(fmt.Sprintf("%T", op), collective.Allreduce(c, send, recv, op), recv, expected)
	})
}

func checkReal[T collective.Real](t *testing.T) {
	value := func(i int) T { return T(i*i*i) / 3 }
	checkOp(t, collective.Sum[T](), func(a, b T) T { return a + b }, value)
	checkOp(t, collective.Product[T](), func(a, b T) T { return a * b }, value)
	checkOp(t, collective.Min[T](), func(a, b T) T { return min(a, b) }, value)
	checkOp(t, collective.Max[T](), func(a, b T) T { return max(a, b) }, value)
}

func TestOperators(t *testing.T) {
	type metres float64
	for _, check := range []func(*testing.T){checkReal[float64], checkReal[float32], checkReal[int64], checkReal[int32], checkReal[uint8], checkReal[metres]} {
		check(t)
	}
	checkOp(t, collective.Sum[complex64](), func(a, b complex64) complex64 { return a + b }, func(i int) complex64 { return complex(float32(i), 1) })
	same := func(i int) int { return i }
	checkOp(t, collective.And[int](), func(a, b int) int { return a & b }, same)
	checkOp(t, collective.Or[int](), func(a, b int) int { return a | b }, same)
	checkOp(t, collective.Xor[int](), func(a, b int) int { return a ^ b }, same)
}

func TestOrderIsHonouredOrRefused(t *testing.T) {
	const ranks = 7
	type digits struct{ value, scale int }
	join := collective.Ordered(func(a, b digits) digits { return digits{a.value*b.scale + b.value, a.scale * b.scale} })
	body := func(c *collective.Comm) error {
		data := []digits{{c.Rank() + 1, 10}}
		return equal("the result", collective.Allreduce(c, data, data, join), data, []digits{{1234567, 1e7}})
	}
	outOfOrder := tableOf(schedule.Allreduce, ranks, shuffled)
	wantError(t, collective.Run(t.Context(), outOfOrder, body), "does not commute")
	run(t, collective.Join(outOfOrder, tableOf(schedule.Allreduce, ranks)), body)
}

func TestBadArgumentsFailTheRun(t *testing.T) {
	two, sum := []int{1, 2}, collective.Sum[int]()
	set := collective.Join(tableOf(schedule.Alltoall, 3), tableOf(schedule.Gather, 3), tableOf(schedule.Scan, 3))
	for want, body := range map[string]func(*collective.Comm) error{
		"no multiple of the 3 ranks":  func(c *collective.Comm) error { return collective.Alltoall(c, two, two) },
		"length 2, and must have 6":   func(c *collective.Comm) error { return collective.Gather(c, two, two, 0) },
		"no rank 3 to be the root":    func(c *collective.Comm) error { return collective.Reduce(c, two, two, sum, 3) },
		"the zero Op":                 func(c *collective.Comm) error { return collective.Scan(c, two, two, collective.Op[int]{}) },
		"elements of type string":     func(c *collective.Comm) error { return collective.Broadcast(c, []string{"a"}, 0) },
		"type struct { P [1]*int }":   func(c *collective.Comm) error { return collective.Send(c, []struct{ P [1]*int }{}, 0) },
		"there is no rank 5":          func(c *collective.Comm) error { return collective.Send(c, two, 5) },
		"a message to oneself":        func(c *collective.Comm) error { return collective.Recv(c, two, c.Rank()) },
		"combines data":               func(c *collective.Comm) error { return collective.ManyToMany(c, set[2].Table, two, two, 2) },
		"the table is nil":            func(c *collective.Comm) error { return collective.ManyToMany(c, nil, two, two, 2) },
		"rank 0 receives from rank 1": func(c *collective.Comm) error { return collective.Recv(c, two, (c.Rank()+1)%3) },
		"panicked: in the operator": func(c *collective.Comm) error {
			return collective.Scan(c, make([]int, 999), make([]int, 999), collective.Ordered(func(a, b int) int { panic("in the operator") }))
		},
	} {
		wantError(t, collective.Run(t.Context(), set, body), want)
	}
	var kept *collective.Comm
	run(t, tableOf(schedule.Barrier, 1), func(c *collective.Comm) error { kept = c; return nil })
	wantError(t, collective.Barrier(kept), "after its rank has returned")
}

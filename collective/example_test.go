package collective_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/examples/tables"
)

// The package tables was written by "wormplan search mesh:3x3 allreduce -o tables/allreduce.go".
func Example() {
	err := collective.Run(context.Background(), tables.Allreduce, func(c *collective.Comm) error {
		x := []float64{float64(c.Rank()), 1}
		err := collective.Allreduce(c, x, x, collective.Sum[float64]())
		if c.Rank() == 0 {
			fmt.Println(x)
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// [36 9]
	// <nil>
}

func ExampleAlltoall() {
	collective.Run(context.Background(), tables.Alltoall, func(c *collective.Comm) error {
		send, recv := make([]int, c.Size()), make([]int, c.Size())
		for to := range send {
			send[to] = 10*c.Rank() + to
		}
		err := collective.Alltoall(c, send, recv)
		if c.Rank() == 2 {
			fmt.Println(recv)
		}
		return err
	})
	// Output: [2 12 22 32 42 52 62 72 82]
}

func ExampleCommutative() {
	type best struct{ score, rank int }
	higher := collective.Commutative(func(a, b best) best {
		if b.score > a.score || b.score == a.score && b.rank < a.rank {
			return b
		}
		return a
	})
	collective.Run(context.Background(), tables.Allreduce, func(c *collective.Comm) error {
		x := []best{{c.Rank() * (10 - c.Rank()), c.Rank()}}
		err := collective.Allreduce(c, x, x, higher)
		if c.Rank() == 0 {
			fmt.Printf("%+v\n", x[0])
		}
		return err
	})
	// Output: {score:25 rank:5}
}

// From 64 KiB up, this set broadcasts by a scatter and then an allgather.
func ExampleSet() {
	set := collective.Set{
		{Table: tables.Broadcast},
		{MinBytes: 64 << 10, Table: tables.Scatter, Then: tables.Allgather},
	}
	collective.Run(context.Background(), set, func(c *collective.Comm) error {
		data := make([]byte, 1<<20)
		if c.Rank() == 0 {
			data[len(data)-1] = 42
		}
		err := collective.Broadcast(c, data, 0)
		if c.Rank() == 8 {
			fmt.Println(data[len(data)-1])
		}
		return err
	})
	// Output: 42
}

func ExampleErrNoTable() {
	collective.Run(context.Background(), tables.Broadcast, func(c *collective.Comm) error {
		if err := collective.Broadcast(c, []int{1}, 4); errors.Is(err, collective.ErrNoTable) && c.Rank() == 0 {
			fmt.Println(err)
		}
		return nil
	})
	// Output: no table for broadcast with root 4: make one with `wormplan search mesh:3x3 broadcast --root 4 -o tables/broadcast4.go`, adding any other flags that changed the network
}

func ExampleLoad() {
	table, err := collective.Load("testdata/version1.json")
	fmt.Println(table, table.Ranks(), err)
	// Output: allreduce on mesh:3x3 9 <nil>
}

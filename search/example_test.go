package search_test

import (
	"context"
	"fmt"
	"log"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func ExampleRun() {
	p, err := problem.Request{Network: "mesh:4x4", Collective: "alltoall"}.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := search.Run(context.Background(), p, search.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(plan.Steps), "steps, optimal:", plan.Optimal())
	// Output: 16 steps, optimal: true
}

// A search can stop at a plan that is good enough, and go on from it later.
func ExampleRun_inStages() {
	p, err := problem.Request{Network: "hypercube:4", Collective: "alltoall"}.Build()
	if err != nil {
		log.Fatal(err)
	}
	draft, err := search.Run(context.Background(), p, search.Options{Steps: 20})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := search.Run(context.Background(), p, search.Options{From: draft})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(draft.Steps) <= 20, len(plan.Steps))
	// Output: true 8
}

// A ring of 16 ranks fits into a hypercube so that every message takes one hop.
func ExamplePlace() {
	p, err := problem.Request{Network: "hypercube:4", Collective: "traffic", Permutation: "shift"}.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := search.Place(context.Background(), p, search.Options{})
	if err != nil {
		log.Fatal(err)
	}
	transfers, hops := schedule.Size(plan.Steps)
	fmt.Println(len(plan.Steps), "step,", transfers, "transfers,", hops, "hops")
	// Output: 1 step, 16 transfers, 16 hops
}

func ExampleRepair() {
	request := problem.Request{Network: "mesh:4x4", Collective: "allgather"}
	intact, err := request.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := search.Run(context.Background(), intact, search.Options{})
	if err != nil {
		log.Fatal(err)
	}
	request.FailLinks = []string{"5:6"}
	damaged, err := request.Build()
	if err != nil {
		log.Fatal(err)
	}
	mended, err := search.Repair(context.Background(), damaged, plan, search.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("valid without the link:", damaged.Check(mended.Steps) == nil)
	// Output: valid without the link: true
}

package main

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/wormhole/flit"
)

func init() {
	register(Suite{Name: "simulation", Title: "Plans against the classical algorithms, in simulated cycles", Run: runSimulation})
}

// simulatedSearch budgets in work, so that the simulated figures repeat on any machine.
func simulatedSearch(env Env) search.Options {
	return search.Options{Islands: 2, Generations: 50, Time: env.Time}
}

var faultyMesh = problem.Request{Network: "mesh:8x8", FailLinks: []string{"10:11", "27:35", "44:45", "49:57"}, FailNodes: []string{"21"}}

// networkFlags names a request's network as the command line does.
func networkFlags(r problem.Request) string {
	text := r.Network
	for _, link := range r.FailLinks {
		text += " --fail-link " + link
	}
	for _, node := range r.FailNodes {
		text += " --fail-node " + node
	}
	return text
}

func networkLabel(r problem.Request) string {
	if len(r.FailLinks)+len(r.FailNodes) > 0 {
		return r.Network + " with faults"
	}
	return r.Network
}

func runSimulation(ctx context.Context, env Env, page *Page) error {
	contest := classic.Contest{Sizes: []int64{16, 1 << 10, 64 << 10}, Router: flit.Default()}
	contest.Search = func(ctx context.Context, p *problem.Problem) (*schedule.Plan, error) {
		return search.Run(ctx, p, simulatedSearch(env))
	}
	networks := []problem.Request{
		{Network: "mesh:8x8"}, {Network: "torus:8x8"}, {Network: "hypercube:6"},
		{Network: "spidergon:32"}, {Network: "fattree:4,3"}, faultyMesh,
	}
	summary := NewTable("Collective")
	tables := make([]*Table, len(contest.Sizes))
	for i, size := range contest.Sizes {
		summary.Header = append(summary.Header, units.FormatBytes(size))
		tables[i] = NewTable("Collective", "Network", "Plan's cycles", "Plan's chunks", "Best classical algorithm", "Its cycles", "Speed-up")
	}
	speedups := make([][]float64, len(contest.Sizes))
	summarise := func(label string, last int) {
		row := []any{label}
		for _, all := range speedups {
			row = append(row, stat.GeometricMean(all[len(all)-last:], nil))
		}
		summary.Add(row...)
	}
	for _, collective := range []string{"broadcast", "allgather", "alltoall"} {
		for _, request := range networks {
			fmt.Fprintln(env.Log, collective, networkLabel(request))
			request.Collective = collective
			p, err := request.Build()
			if err != nil {
				return err
			}
			c, err := classic.Compare(ctx, p, contest)
			if err != nil {
				return err
			}
			for i, ours := range c.Plan.Times {
				best := c.Best(i)
				tables[i].Add(collective, networkLabel(request), ours.Cycles, ours.Chunks, best.Name, best.Times[i].Cycles, c.Speedup(i))
				speedups[i] = append(speedups[i], c.Speedup(i))
			}
		}
		summarise(collective, len(networks))
	}
	summarise("**all**", len(speedups[0]))

	router := contest.Router
	page.Text("Each row is `wormplan compare NETWORK COLLECTIVE --generations %d --islands %d`, with all ports and the default routers: "+
		"a start-up of %d cycles, %d cycles a hop, flits of %d bytes, and %d virtual channels of %d flits. "+
		"The plan runs in lock step. Its rival is the fastest [classical algorithm](../docs/simulation.md) in its best form, chosen afresh for each row. "+
		"The network with faults is `%s`.",
		simulatedSearch(env).Generations, simulatedSearch(env).Islands, router.Startup, router.RouterDelay, router.FlitBytes, router.VirtualChannels, router.Buffer, networkFlags(faultyMesh))
	page.Heading("Speed-up, as a geometric mean")
	const aim = 2
	long, verdict := stat.GeometricMean(speedups[len(speedups)-1], nil), "meets"
	if long < aim {
		verdict = "falls short of"
	}
	page.Text("On long messages the plans are %.2f times as fast, which %s the aim of %d. Below 1, the classical algorithm is faster.", long, verdict, aim)
	page.Table(summary)
	for i, size := range slices.Backward(contest.Sizes) {
		page.Heading("Messages of " + units.FormatBytes(size))
		page.Table(tables[i])
	}
	return nil
}

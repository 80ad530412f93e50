package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Suite{Name: "optima", Title: "Published optima beside ours", Seconds: 10, Run: runOptima})
}

// A theorem gives the fewest steps of a collective on a family, by size.
type theorem struct {
	title, formula, source string
	network                string // a format for the size
	collective             string
	routing                schedule.Routing
	sizes                  []int
	steps                  func(size int) int
}

var theorems = []theorem{
	{
		"Ring of n, alltoall", "ceil(floor(n^2/4)/2)", "known from optical rings; for n = 4k >= 8, Lam, Huang and Sadayappan 1997",
		"ring:%d", "alltoall", schedule.AnyRoute, []int{8, 9, 12, 15, 16, 24, 32},
		func(n int) int { return ceilDiv(n*n/4, 2) },
	},
	{
		"Torus of n x n, alltoall", "n^3/8 for n = 4k >= 8", "Lam, Huang and Sadayappan 1997",
		"torus:%dx%[1]d", "alltoall", schedule.AnyRoute, []int{8, 12, 16},
		func(n int) int { return n * n * n / 8 },
	},
	{
		"Binary tree of n nodes, alltoall", "the largest channel load", "Gargano, Hell and Pérennes 1997",
		"tree:%d", "alltoall", schedule.AnyRoute, []int{7, 15, 31, 63},
		func(n int) int { return n / 2 * (n - n/2) }, // in a full tree, a link of the root
	},
	{
		"Torus of 5^k x 5^k, broadcast", "log5 of the node count", "Peters and Syska 1996",
		"torus:%dx%[1]d", "broadcast", schedule.AnyRoute, []int{5, 25},
		func(n int) int { return int(math.Round(math.Log(float64(n*n)) / math.Log(5))) },
	},
	{
		"Hypercube of dimension d, broadcast on e-cube routes", "ceil(d / log2(d+1)) for d <= 7", "Ho and Kao; d = 5 is left out, as the last section explains",
		"hypercube:%d", "broadcast", schedule.DimensionOrder, []int{3, 4, 6, 7}, cubeBroadcast,
	},
	{
		"Hypercube of dimension d, broadcast with detours", "ceil(d / log2(d+1)) for d <= 12 except 10", "Ko, Latifi and Srimani 2000",
		"hypercube:%d", "broadcast", schedule.AnyRoute, []int{5, 7, 8, 9, 11, 12}, cubeBroadcast,
	},
	{
		"Hypercube of dimension d, scatter", "ceil((2^d - 1)/d)", "classical",
		"hypercube:%d", "scatter", schedule.AnyRoute, []int{3, 4, 5, 6, 7, 8}, cubeScatter,
	},
	{
		"Hypercube of dimension d, allgather", "ceil((2^d - 1)/d)", "classical",
		"hypercube:%d", "allgather", schedule.AnyRoute, []int{3, 4, 5, 6, 7, 8}, cubeScatter,
	},
	{
		"Hypercube of dimension d, alltoall", "2^(d-1)", "classical",
		"hypercube:%d", "alltoall", schedule.AnyRoute, []int{3, 4, 5, 6, 7, 8},
		func(d int) int { return 1 << (d - 1) },
	},
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func cubeBroadcast(d int) int { return int(math.Ceil(float64(d) / math.Log2(float64(d+1)))) }

func cubeScatter(d int) int { return ceilDiv(1<<d-1, d) }

func runOptima(ctx context.Context, env Env, page *Page) error {
	var total tally
	details := &Page{}
	env.WithoutClassics = true
	for _, t := range theorems {
		var cases []sweep.Case
		for _, size := range t.sizes {
			request := problem.Request{Network: fmt.Sprintf(t.network, size), Collective: t.collective, Routing: t.routing}
			cases = append(cases, newCase(request, "--routing="+string(t.routing)))
		}
		rows, err := env.Search(ctx, cases)
		if err != nil {
			return err
		}
		table := NewTable("Network", "Published", "Ours", "Our bound", "Seconds")
		for i, row := range rows {
			published := t.steps(t.sizes[i])
			if row.Steps < published || row.Bound > published {
				return fmt.Errorf("%s contradicts the published optimum of %d", row, published)
			}
			table.Add(row.Network, published, total.add(row, published), row.Bound, row.Seconds)
		}
		details.Heading(t.title)
		details.Text("Published: `%s` (%s).", t.formula, t.source)
		details.Table(table)
	}
	details.Heading("Why dimension 5 is left out on e-cube routes")
	details.Text("The formula gives 2 steps, but no such plan exists. An e-cube route changes the lowest bit first or never. " +
		"So from root 0, the first step informs at most one odd node and leaves at most five even nodes informed. " +
		"In the second, each of the five reaches at most one odd node, and the odd one at most four more: 10 of the 16 in all. " +
		"A broadcast therefore needs 3 steps, which `wormplan bound` does not prove.")
	page.Text("The search reaches the published optimum in **%d of %d** cases, and its own bound proves %d of them. "+
		"Each is one run of at most %v, with all ports and full duplex. The search knows none of these formulas, "+
		"which are taken from the papers' abstracts.", total.equal, total.equal+total.more, total.optimal, env.Time)
	page.Text("The classical algorithms are kept out here. With them, as by default, every square torus of side 4k gets its optimal alltoall " +
		"from a [construction](../docs/search.md#classical-plans).")
	page.blocks = slices.Concat(page.blocks, details.blocks)
	return nil
}

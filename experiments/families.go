package main

import (
	"context"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/problem"
)

func init() {
	register(Suite{Name: "families", Title: "Every network family", Seconds: 5, Run: runFamilies})
}

// familyNetworks has each family at up to three sizes, of at most 64 ranks.
var familyNetworks = strings.Fields(`
	hypercube:3 hypercube:5 hypercube:6
	mesh:4x4 mesh:4x4x4 mesh:8x8
	torus:4x4 torus:6x6 torus:8x8
	ring:8 ring:16 ring:32
	oneway-torus:3x3 oneway-torus:4x4 oneway-torus:6x6
	oneway-ring:8 oneway-ring:16
	spidergon:12 spidergon:16 spidergon:32
	octagon
	circulant:13,1,5 circulant:25,1,7 circulant:64,1,4,15
	petersen heawood levi
	kautz:3,2 kautz:2,4 kautz:3,3
	debruijn:2,3 debruijn:2,5 debruijn:4,3
	complete:8 complete:32
	star:8 star:32
	tree:7 tree:15 tree:31
	fattree:2,3 fattree:4,2 fattree:4,3
	leafspine:4,2,4 leafspine:8,4,8
	clos:3,3,4 clos:4,4,8
	omega:8 omega:16 omega:64
	butterfly:8 butterfly:16 butterfly:64
	dragonfly:2,2,1 dragonfly:1,4,2 dragonfly:2,3,2
	dgx1`)

var familyCollectives = []string{"broadcast", "allgather", "scatter", "alltoall"}

func runFamilies(ctx context.Context, env Env, page *Page) error {
	var cases []sweep.Case
	for _, network := range familyNetworks {
		for _, collective := range familyCollectives {
			request := problem.Request{Network: network, Collective: collective}
			cases = append(cases, newCase(request, ""))
			request.Ports = 1
			cases = append(cases, newCase(request, "--ports 1"))
		}
	}
	rows, err := env.Search(ctx, cases)
	if err != nil {
		return err
	}
	header := []string{"Network", "Ranks"}
	for _, collective := range familyCollectives {
		header = append(header, collective, collective+", one port")
	}
	all, open := NewTable(header...), NewTable("Problem", "Steps", "Bound")
	var seconds []float64
	for network := range slices.Chunk(rows, 2*len(familyCollectives)) {
		cells := []any{network[0].Network, network[0].Ranks}
		for _, row := range network {
			cells = append(cells, stepsAndBound(row))
			if row.Optimal {
				seconds = append(seconds, row.Seconds)
			} else {
				open.Add("`"+row.Label.String()+"`", row.Steps, row.Bound)
			}
		}
		all.Add(cells...)
	}
	page.Text("**%d of %d** problems (%.1f%%) are proved optimal by one run of at most %v.",
		len(seconds), len(rows), 100*float64(len(seconds))/float64(len(rows)), env.Time)
	slices.Sort(seconds)
	proved := Series{Name: "proved optimal", Line: true}
	for i, s := range seconds {
		proved.Add(max(s, 1e-4), 100*float64(i+1)/float64(len(rows)))
	}
	err = page.Chart("families", Chart{
		Title: "Problems proved optimal, by time", XLabel: "seconds", YLabel: "% of the problems", LogX: true, Series: []Series{proved},
	})
	page.Heading("Steps")
	page.Text("A plain number equals the bound. Elsewhere the bound follows in brackets.")
	page.Table(all)
	if len(open.Rows) > 0 {
		page.Heading("Open problems")
		page.Text("Here either a shorter plan or a higher bound exists.")
		page.Table(open)
	}
	return err
}

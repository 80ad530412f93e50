package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
)

func init() {
	register(Suite{Name: "tables", Title: "Ready Go tables", Seconds: 10, Run: runTables})
}

// readyNetworks get a table set each, in the Go package results/tables.
var readyNetworks = []struct{ symbol, network string }{
	{"Ring8", "ring:8"}, {"Ring16", "ring:16"},
	{"Mesh4x4", "mesh:4x4"}, {"Mesh8x8", "mesh:8x8"},
	{"Torus4x4", "torus:4x4"}, {"Torus8x8", "torus:8x8"}, {"Torus4x4x4", "torus:4x4x4"},
	{"Hypercube3", "hypercube:3"}, {"Hypercube4", "hypercube:4"}, {"Hypercube5", "hypercube:5"}, {"Hypercube6", "hypercube:6"},
	{"Spidergon16", "spidergon:16"}, {"DGX1", "dgx1"},
}

var readyCollectives = strings.Fields("broadcast scatter gather allgather alltoall reduce reduce-scatter allreduce scan barrier")

func runTables(ctx context.Context, env Env, page *Page) error {
	table := NewTable(slices.Concat([]string{"Variable", "Network"}, readyCollectives)...)
	for _, ready := range readyNetworks {
		var cases []sweep.Case
		for _, collective := range readyCollectives {
			cases = append(cases, newCase(problem.Request{Network: ready.network, Collective: collective}, ""))
		}
		rows, err := env.Search(ctx, cases)
		if err != nil {
			return err
		}
		cells := []any{"`" + ready.symbol + "`", ready.network}
		var choices []export.Choice
		for _, row := range rows {
			plan, err := env.Plan(row)
			if err != nil {
				return err
			}
			cells, choices = append(cells, stepsAndBound(row)), append(choices, export.Choice{Name: row.Collective, Plan: plan})
		}
		table.Add(cells...)
		err = files.Write(filepath.Join(env.Out, "tables", strings.ToLower(ready.symbol)+".go"), func(w io.Writer) error {
			return export.WriteGoSet(w, choices, export.Options{Package: "tables", Symbol: ready.symbol})
		})
		if err != nil {
			return err
		}
	}
	page.Text("Package `github.com/wormplan/wormplan/results/tables` has a table set for each of these networks: " +
		"wormhole switching, all ports, full duplex, and rank 0 as the root. Pass one to `collective.Run`.")
	page.Text("The cells are steps, after one run of at most %v. A plain number is proved optimal; elsewhere the bound follows in brackets.", env.Time)
	page.Table(table)
	return nil
}

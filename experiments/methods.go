package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wormplan/wormplan/experiments/rivals"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func init() {
	register(Suite{Name: "methods", Title: "Evolution against simpler searches", Seconds: 8, Flags: addRWAFlag, Run: runMethods})
}

const methodSeeds = 5

// A method finds a plan in a given time on each of its cores.
type method struct {
	name  string
	cores int
	run   func(ctx context.Context, p *problem.Problem, seed int64, limit time.Duration) ([]schedule.Step, error)
}

var methods = []method{
	{"Evolution", 2, func(ctx context.Context, p *problem.Problem, seed int64, limit time.Duration) ([]schedule.Step, error) {
		plan, err := search.Run(ctx, p, search.Options{Seed: seed, Islands: 2, Time: limit, WithoutClassics: true})
		if err != nil {
			return nil, err
		}
		return plan.Steps, nil
	}},
	{"One long search", 1, rivals.LongSearch},
	{"Restarts", 1, rivals.Restarts},
	{"Textbook GA", 1, rivals.TextbookGA},
}

// hardInstances are min-RWA instances that a quick search leaves above their bounds.
var hardInstances = []string{"Y.4.60.1", "Y.4.100.1", "Z.10x10.60", "Z.5x20.100"}

func runMethods(ctx context.Context, env Env, page *Page) error {
	instances, _, err := readInstances(rwaDir)
	if err != nil {
		return err
	}
	instances = slices.DeleteFunc(instances, func(in instance) bool { return !slices.Contains(hardInstances, in.name) })
	for _, network := range []string{"torus:10x10", "levi"} {
		instances = append(instances, instance{name: network + " alltoall", request: problem.Request{Network: network, Collective: "alltoall"}})
	}
	table, totals := NewTable("Problem"), make([]float64, len(methods))
	for _, m := range methods {
		table.Header = append(table.Header, m.name)
	}
	for _, in := range instances {
		p, err := in.request.Build()
		if err != nil {
			return err
		}
		row := []any{in.name}
		for i, m := range methods {
			steps, err := m.overSeeds(ctx, p, env.Time)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", m.name, in.name, err)
			}
			fmt.Fprintln(env.Log, in.name, m.name, steps)
			mean := 0.0
			for _, count := range steps {
				mean += float64(count) / methodSeeds
			}
			totals[i] += mean
			row = append(row, fmt.Sprintf("%.1f (%d to %d)", mean, slices.Min(steps), slices.Max(steps)))
		}
		table.Add(row...)
	}
	total := []any{"Total"}
	for _, sum := range totals {
		total = append(total, fmt.Sprintf("%.1f", sum))
	}
	table.Add(total...)
	page.Text("Steps after %v of CPU time, as the mean and range over seeds 1 to %d. Evolution spends that time on two cores, "+
		"and pays for the bound and the final check out of it.", env.Time, methodSeeds)
	page.Table(table)
	page.Text("All four start from the same construction. The long search is evolution's own mutation with its starting traits " +
		"and the bound's prices, and no population, so it tries neither other traits nor symmetry. Restarts is that search, begun " +
		"afresh four times. The textbook GA is generational, with tournaments, uniform crossover, random mutation and a count of " +
		"conflicts as its fitness. The `Y` and `Z` problems are from the [min-RWA benchmark](rwa.md); `Z.5x20.100` and the last two have symmetry.")
	return nil
}

// overSeeds returns the steps that each seed reaches in cpu time.
func (m method) overSeeds(ctx context.Context, p *problem.Problem, cpu time.Duration) ([]int, error) {
	counts := make([]int, methodSeeds)
	var runs errgroup.Group
	runs.SetLimit(max(1, runtime.GOMAXPROCS(0)/m.cores))
	for i := range counts {
		runs.Go(func() error {
			steps, err := m.run(ctx, p, int64(i+1), cpu/time.Duration(m.cores))
			if err != nil {
				return err
			}
			counts[i] = len(steps)
			return p.Check(steps)
		})
	}
	return counts, runs.Wait()
}

package costcheck

import (
	"context"
	"slices"
	"time"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/calibrate"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// The sizes that a profile is fitted to, and those that it is then judged on.
var (
	FitSizes   = []int{8, 1 << 10, 16 << 10, 256 << 10, 4 << 20}
	CheckSizes = []int{32, 128, 512, 2 << 10, 4 << 10, 8 << 10, 32 << 10, 64 << 10, 128 << 10, 512 << 10, 1 << 20, 2 << 20}
)

// Runtime times every collective on a network in process, and returns the
// profile of FitSizes with the samples of CheckSizes. A time is the median
// of several passes, since a machine has both slow and fast spells.
func Runtime(ctx context.Context, network string, passes int, each time.Duration) (*cost.Profile, []calibrate.Sample, error) {
	tables, err := tablesFor(ctx, network, problem.AllPorts, bench.Operations...)
	if err != nil {
		return nil, nil, err
	}
	config := bench.Config{Tables: tables, Sizes: slices.Sorted(slices.Values(slices.Concat(FitSizes, CheckSizes))), Time: each}
	config.Operations = slices.DeleteFunc(slices.Clone(bench.Operations), func(name string) bool { return name == bench.PingPong || name == bench.SendRecv })
	var report *bench.Report
	times := map[int][]float64{} // by row
	for range passes {
		if report, err = bench.Run(ctx, config); err != nil {
			return nil, nil, err
		}
		for i, row := range report.Rows {
			times[i] = append(times[i], row.Median)
		}
	}
	for i := range report.Rows {
		report.Rows[i].Median = slices.Sorted(slices.Values(times[i]))[passes/2]
	}
	report.Network = network
	runs, err := calibrate.FromBench(ctx, report)
	if err != nil {
		return nil, nil, err
	}
	unseen := func(s calibrate.Sample) bool { return slices.Contains(CheckSizes, int(s.Bytes)) }
	check := slices.DeleteFunc(slices.Clone(runs.Samples), func(s calibrate.Sample) bool { return !unseen(s) })
	runs.Samples = slices.DeleteFunc(runs.Samples, unseen)
	machine, err := calibrate.Fit(runs)
	return machine, check, err
}

// tablesFor returns a table for each operation that is a collective.
func tablesFor(ctx context.Context, network string, ports int, operations ...string) (collective.Set, error) {
	return bench.Tables(operations, false, func(kind schedule.Kind) (*schedule.Plan, error) {
		p, err := problem.Request{Network: network, Collective: string(kind), Ports: ports}.Build()
		if err != nil {
			return nil, err
		}
		return search.Run(ctx, p, search.Options{Generations: 10})
	})
}

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/calibrate"
	"github.com/wormplan/wormplan/cost/predict"
	"github.com/wormplan/wormplan/cost/tune"
	"github.com/wormplan/wormplan/experiments/costcheck"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/wormhole/flit"
)

func init() {
	register(Suite{Name: "cost", Title: "How well the cost models predict", Seconds: 0.5, Run: runCostSuite})
}

type costSuite struct {
	Env
	ctx context.Context
	// details follows the summary on the page.
	details *Page
	summary *Table
	// machines holds the runtime's profile for each rank count.
	machines map[int]*cost.Profile
}

func runCostSuite(ctx context.Context, env Env, page *Page) error {
	s := costSuite{env, ctx, &Page{}, NewTable("Claim", "Target", "Measured", "Met"), map[int]*cost.Profile{}}
	for _, part := range []func() error{s.runtime, s.simulator, s.waits, s.examples} {
		if err := part(); err != nil {
			return err
		}
	}
	page.Table(s.summary)
	page.blocks = append(page.blocks, s.details.blocks...)
	return nil
}

func (s costSuite) judge(claim string, target, measured float64) {
	s.summary.Add(claim, fmt.Sprintf("%.0f%%", 100*target), fmt.Sprintf("%.1f%%", 100*measured), map[bool]string{true: "yes", false: "no"}[measured <= target])
}

func (s costSuite) runtime() error {
	sizes := func(list []int) string {
		var texts []string
		for _, size := range list {
			texts = append(texts, units.FormatBytes(int64(size)))
		}
		return strings.Join(texts, ", ")
	}
	s.details.Heading("The runtime")
	s.details.Text("Every collective runs in process. A profile is fitted to %s, and judged on %s. A time is the median of seven passes.",
		sizes(costcheck.FitSizes), sizes(costcheck.CheckSizes))
	table := NewTable("Network", "Times", "Median error", "Worst error", "Worst case")
	for _, c := range []struct {
		network string
		ranks   int
	}{{"complete:2", 2}, {"hypercube:3", 8}} {
		fmt.Fprintln(s.Log, "timing the runtime on", c.network)
		machine, unseen, err := costcheck.Runtime(s.ctx, c.network, 7, 5*time.Millisecond)
		if err != nil {
			return err
		}
		s.machines[c.ranks] = machine
		median, worst := calibrate.Errors(machine, unseen)
		table.Add(c.network, len(unseen), fmt.Sprintf("%.1f%%", 100*median), signedPercent(worst.Error(machine)), worst.Name+", "+units.FormatBytes(worst.Bytes))
		s.judge(fmt.Sprintf("Median error on the runtime, %d ranks", c.ranks), 0.20, median)
	}
	s.details.Table(table)
	return nil
}

func signedPercent(fraction float64) string { return fmt.Sprintf("%+.1f%%", 100*fraction) }

func (s costSuite) simulator() error {
	s.details.Heading("The simulator, and tune")
	s.details.Text("The profile is fitted to single messages of five sizes. Every candidate is then simulated from 8 B to 16 MiB, " +
		"at each power of two, between them, and on both sides of each change of winner. The loss is how much slower the pick is than the best candidate, at worst.")
	table := NewTable("Problem", "Plans", "Winners", "Simulations", "Worst model error", "Worst loss", "Best gain over untuned")
	var modelError, regret float64
	for _, request := range []problem.Request{
		{Network: "mesh:4x4", Collective: "broadcast"}, {Network: "torus:4x4", Collective: "allreduce"},
		{Network: "ring:8", Collective: "allreduce", Ports: 1}, {Network: "hypercube:3", Collective: "allgather"},
		{Network: "spidergon:8", Collective: "alltoall"}, {Network: "mesh:3x3", Collective: "reduce"},
	} {
		name := request.Network + " " + request.Collective
		if request.Ports > 0 {
			name += fmt.Sprint(" --ports ", request.Ports)
		}
		fmt.Fprintln(s.Log, "tuning", name)
		t, err := costcheck.Tune(s.ctx, request, flit.Default(), tune.Options{Chunks: []int{1, 2, 3, 4, 8, 16}, Search: search.Options{Time: s.Time}})
		if err != nil {
			return err
		}
		table.Add(name, t.Plans(), len(t.Winners), t.Simulations, fmt.Sprintf("%.2f%%", 100*t.ModelError), fmt.Sprintf("%.1f%%", 100*t.Regret), fmt.Sprintf("%.2fx", t.Gain))
		modelError, regret = max(modelError, t.ModelError), max(regret, t.Regret)
	}
	s.details.Table(table)
	s.judge("Worst error on the simulator's cycles", 0.02, modelError)
	s.judge("Worst loss of tune's pick in the simulator", 0.05, regret)
	return nil
}

func (s costSuite) waits() error {
	fmt.Fprintln(s.Log, "running nine programs of timed waits")
	s.details.Heading("Predict, on timed waits")
	s.details.Text("The programs' computation and input are timed waits, and their messages go through the runtime. " +
		"The model sees only the runs at 1 and 2 ranks. A cell is the fastest of three runs, and the prediction's error.")
	table := NewTable("Pattern", "Data")
	for _, ranks := range costcheck.ScalingRanks {
		table.Header = append(table.Header, fmt.Sprint("Ranks: ", ranks))
	}
	// The programs are asleep nearly all the time, so they can run side by side.
	var all sync.WaitGroup
	count := len(predict.Patterns) * len(predict.Strategies)
	scalings, failures := make([]costcheck.Scaling, count), make([]error, count)
	for _, pattern := range predict.Patterns {
		for _, data := range predict.Strategies {
			i := len(table.Rows)
			table.Add(pattern, data)
			all.Go(func() { scalings[i], failures[i] = costcheck.Scale(s.ctx, pattern, data, s.machines[8], 3) })
		}
	}
	all.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	worst := 0.0
	for row, scaling := range scalings {
		for i, ranks := range costcheck.ScalingRanks {
			table.Rows[row] = append(table.Rows[row], cost.FormatSeconds(scaling.Measured[i])+", "+signedPercent(scaling.Error(i)))
			if ranks > 2 {
				worst = max(worst, math.Abs(scaling.Error(i)))
			}
		}
	}
	s.details.Table(table)
	s.judge("Worst error of predict at 4 to 32 ranks, nine programs", 0.15, worst)
	return nil
}

func (s costSuite) examples() error {
	cores := runtime.GOMAXPROCS(0)
	s.details.Heading("Predict, on the example programs")
	s.details.Text("These compute for real, so ranks beyond the %d cores share them, as `--cores %[1]d` tells the model. "+
		"It sees only the runs at 1 and 2 ranks. A cell is the fastest run, and the prediction's error. There is no target.", cores)
	table := NewTable("Program")
	for _, ranks := range costcheck.ExampleRanks {
		table.Header = append(table.Header, fmt.Sprint("Ranks: ", ranks))
	}
	for _, name := range []string{"cg", "kmeans", "samplesort"} {
		fmt.Fprintln(s.Log, "running", name)
		runs, err := costcheck.RunExample(s.ctx, name, s.Work)
		if err != nil {
			return err
		}
		given := slices.DeleteFunc(slices.Clone(runs), func(run *collective.Measurement) bool { return len(run.Ranks) > 2 })
		program, err := predict.FromRuns(predict.SPMD, predict.Partitioned, given)
		if err != nil {
			return err
		}
		program.Cores = cores
		row := []any{name}
		for _, run := range predict.Fastest(runs) {
			machine := s.machines[2]
			if len(run.Ranks) > cores {
				machine = s.machines[8]
			}
			predicted := program.Estimate(machine, len(run.Ranks)).Seconds
			row = append(row, cost.FormatSeconds(run.Seconds)+", "+signedPercent(predicted/run.Seconds-1))
		}
		table.Add(row...)
	}
	s.details.Table(table)
	return nil
}

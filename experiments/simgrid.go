package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/export"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func init() {
	register(Suite{Name: "simgrid", Title: "Plans against SMPI's alltoall algorithms, in SimGrid", Run: runSimGrid})
}

//go:embed simgrid/alltoall.c
var simGridDriver []byte

var (
	simGridSizes = []int64{1 << 10, 256 << 10}
	// These are SMPI's names for all at once, in batches, pairwise, shift and Bruck.
	smpiAlltoalls = []string{"basic_linear", "mvapich2_scatter_dest", "pair", "pair_mpi_barrier", "ring", "ring_mpi_barrier", "bruck"}
)

func runSimGrid(ctx context.Context, env Env, page *Page) error {
	version, err := exec.CommandContext(ctx, "smpirun", "-version").Output()
	if err != nil {
		return fmt.Errorf("%w: it needs SimGrid: %w", errSkipped, err)
	}
	page.Text("%s runs the plan, exported with `--to mpi`, and SMPI's own algorithms, all on the platform from `--to simgrid`: "+
		"links of 1 GB/s and 100 ns, with the plan's routes. Times are simulated microseconds for one alltoall, and every result is checked. "+
		"The pairwise algorithms need a power of two of ranks.", strings.TrimSpace(string(version)))
	page.Text("SimGrid shares a link fairly among flows and has no blocked worms. " +
		"Sending everything at once (`basic_linear`) thus costs little more than the busiest link's load, which the plan's routes have already balanced for it.")
	for _, request := range []problem.Request{
		{Network: "mesh:8x4"}, {Network: "torus:8x4"},
		{Network: "mesh:6x5", FailLinks: []string{"7:8", "14:20", "21:22"}, FailNodes: []string{"10"}},
	} {
		fmt.Fprintln(env.Log, networkLabel(request))
		request.Collective = "alltoall"
		p, err := request.Build()
		if err != nil {
			return err
		}
		plan, err := search.Run(ctx, p, simulatedSearch(env))
		if err != nil {
			return err
		}
		table, err := judgeInSimGrid(ctx, env.Work, plan)
		if err != nil {
			return err
		}
		page.Heading(networkLabel(request))
		page.Text("`%s`: %d ranks, %d steps (bound %d).", networkFlags(request), len(plan.Collective.Ranks), len(plan.Steps), plan.Bound.Steps)
		page.Table(table)
	}
	return nil
}

func judgeInSimGrid(ctx context.Context, folder string, plan *schedule.Plan) (*Table, error) {
	if err := writeSimGridInputs(folder, plan); err != nil {
		return nil, err
	}
	for _, build := range [][]string{{"library"}, {"lockstep", "-DPLAN"}, {"free", "-DPLAN", "-DWORMPLAN_FREE_RUNNING"}} {
		if _, err := runInFolder(ctx, folder, "smpicc", append([]string{"-O2", "alltoall.c", "-o"}, build...)...); err != nil {
			return nil, err
		}
	}
	ranks := len(plan.Collective.Ranks)
	runs := [][]string{{"**plan**", "./lockstep"}, {"plan, free-running", "./free"}}
	for _, name := range smpiAlltoalls {
		if ranks&(ranks-1) == 0 || !strings.HasPrefix(name, "pair") {
			runs = append(runs, []string{"`" + name + "`", "--cfg=smpi/alltoall:" + name, "./library"})
		}
	}
	table := NewTable("Algorithm")
	var sizes []string
	for _, size := range simGridSizes {
		table.Header = append(table.Header, units.FormatBytes(size), "Over the plan's")
		sizes = append(sizes, fmt.Sprint(size))
	}
	var planTimes []float64
	for _, run := range runs {
		output, err := runInFolder(ctx, folder, "smpirun", slices.Concat([]string{"-np", fmt.Sprint(ranks), "-platform", "net.simgrid.xml"}, run[1:], sizes)...)
		if err != nil {
			return nil, err
		}
		row := []any{run[0]}
		for i, field := range strings.Fields(output) {
			microseconds, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return nil, err
			}
			if len(table.Rows) == 0 {
				planTimes = append(planTimes, microseconds)
			}
			row = append(row, fmt.Sprintf("%.0f", microseconds), microseconds/planTimes[i])
		}
		if len(row) != len(table.Header) {
			return nil, fmt.Errorf("%s did not finish: it printed %q", run[0], output)
		}
		table.Add(row...)
	}
	return table, nil
}

func writeSimGridInputs(folder string, plan *schedule.Plan) error {
	checked, err := export.Check(plan)
	if err != nil {
		return err
	}
	for _, name := range []string{"plan.c", "net.simgrid.xml"} {
		format, err := export.ForPath(name)
		if err != nil {
			return err
		}
		if _, err := checked.Save(format, export.Options{Path: filepath.Join(folder, name)}); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, "alltoall.c"), simGridDriver, 0o644)
}

func runInFolder(ctx context.Context, folder, program string, args ...string) (string, error) {
	var complaints strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stderr = folder, &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", command, err, &complaints)
	}
	return string(output), nil
}

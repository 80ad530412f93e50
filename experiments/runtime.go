package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/internal/mpirun"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Suite{Name: "runtime", Title: "The runtime beside Open MPI", Seconds: 0.04, Run: runtimeSuite})
}

// timingRounds is how often the two sides of a comparison take turns.
const timingRounds = 7

// A timing's key is its operation and size.
type timingKey struct {
	operation string
	bytes     int
}

// A timingRatio compares two times in microseconds, row by row. Each side has a time for each round.
type timingRatio struct {
	title       string
	rows        []timingKey
	ours, their map[timingKey][]float64
}

func runtimeSuite(ctx context.Context, env Env, page *Page) error {
	for _, program := range []string{"mpirun", "mpicc"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w: %w", errSkipped, err)
		}
	}
	r := newToolRun(ctx, env, "mpi")
	summary := NewTable("Comparison", "Ranks", "Measure", "Target", "Measured", "Met")
	var details []*timingRatio
	var library string
	for _, ranks := range []int{2, 8, 16} {
		fmt.Fprintln(env.Log, ranks, "ranks")
		network := fmt.Sprint("complete:", ranks)
		plans := r.plans(network)
		shared := newTimingRatio(fmt.Sprintf("In process, over Open MPI's own: %d ranks", ranks))
		// A worst ratio hangs on one cell, and so needs rounds more than a mean does.
		rounds := 1
		if ranks == 2 {
			rounds = timingRounds
		}
		for range rounds {
			each := env.Time / time.Duration(min(rounds, 3))
			overMPI := r.bench(mpirun.Command(ctx, ranks, slices.Concat([]string{r.tool, "bench", "--transport", "mpi"}, plans)...), each)
			for _, row := range overMPI.Rows {
				shared.addTheirs(timingKey{row.Operation, row.Bytes}, row.Library.Median)
			}
			shared.addOurs(r.bench(exec.CommandContext(ctx, r.tool, "bench", network, "--composed", "--operations", strings.Join(benchCollectives(), ",")), each))
			library = overMPI.Library
		}
		if r.err != nil {
			return r.err
		}
		details = append(details, shared)
		if mean, worst, where := shared.summary(); ranks == 2 {
			summary.Add("In process / Open MPI", ranks, "worst ratio, at "+where, "at most 1.10", worst, yesOrNo(worst <= 1.1))
		} else {
			summary.Add("In process / Open MPI", ranks, "speed-up, geometric mean", "at least 2", 1/mean, yesOrNo(1/mean >= 2))
		}
		if ranks == 16 {
			continue // it would double the suite's time
		}
		exported := r.againstExports(ranks)
		if r.err != nil {
			return r.err
		}
		details = append(details, exported)
		mean, worst, where := exported.summary()
		summary.Add("MPI transport / C", ranks, fmt.Sprintf("worst ratio, at %s (geometric mean %.2f)", where, mean), "at most 1.25", worst, yesOrNo(worst <= 1.25))
	}
	page.Table(summary)
	page.Text("The library is %s, over shared memory. Where it has more ranks than the %d cores, it is given `mpi_yield_when_idle`. "+
		"A time is the median over batches of a call's mean time on the slowest rank, with an untimed barrier before each call. "+
		"Where the measure is a worst ratio, the two sides take turns for %d rounds, and a cell is the round with the median ratio. "+
		"Open MPI's calls are timed in C. Data is float64, and reductions are sums.", library, runtime.NumCPU(), timingRounds)
	page.Text("Plans are for the complete network, and ranks keep step. Open MPI picks an algorithm by size; in process, " +
		"each cell is likewise the fastest of the plain plan and its composed forms. A cell below reads: ratio (our time / their time, in µs).")
	for _, detail := range details {
		page.Heading(detail.title)
		page.Table(detail.table())
	}
	return r.err
}

func yesOrNo(met bool) string { return map[bool]string{true: "yes", false: "no"}[met] }

func benchCollectives() []string {
	return slices.DeleteFunc(slices.Clone(bench.Operations), func(name string) bool { return name == bench.PingPong || name == bench.SendRecv })
}

// plans writes each collective's plan and its C function, and returns the flags that time those plans.
func (r *toolRun) plans(network string) []string {
	flags := []string{"--operations", strings.Join(benchCollectives(), ",")}
	for _, name := range benchCollectives() {
		stem := filepath.Join(r.work, name)
		r.output(exec.CommandContext(r.ctx, r.tool, "search", network, name, "--generations", "10", "--islands", "1", "-o", stem+".json", "-o", stem+".c"))
		flags = append(flags, "--plan", stem+".json")
	}
	return flags
}

func (r *toolRun) bench(cmd *exec.Cmd, each time.Duration) (report bench.Report) {
	cmd.Args = append(cmd.Args, "--json", "--time", each.String())
	if text := r.output(cmd); r.err == nil {
		r.err = json.Unmarshal(text, &report)
	}
	return report
}

// againstExports times each plan on the MPI transport and as C, by turns.
func (r *toolRun) againstExports(ranks int) *timingRatio {
	t := newTimingRatio(fmt.Sprintf("The MPI transport, over the same plan as C: %d ranks", ranks))
	var sizes []string
	for _, size := range bench.DefaultSizes {
		if size >= 4<<10 {
			sizes = append(sizes, fmt.Sprint(size))
		}
	}
	for round := range timingRounds {
		for _, name := range benchCollectives() {
			if name == string(schedule.Barrier) {
				continue
			}
			stem := filepath.Join(r.work, name)
			if round == 0 {
				r.output(exec.CommandContext(r.ctx, "mpicc", "-O2", "-DWORMPLAN_SELF_TEST", "-o", stem, stem+".c"))
			}
			t.addOurs(r.bench(mpirun.Command(r.ctx, ranks, r.tool, "bench", "--transport", "mpi", "--no-library",
				"--plan", stem+".json", "--operations", name, "--sizes", strings.Join(sizes, ",")), r.env.Time))
			for line := range strings.Lines(string(r.output(mpirun.Command(r.ctx, ranks, append([]string{stem}, sizes...)...)))) {
				key, time := timingKey{operation: name}, 0.0
				if _, err := fmt.Sscanf(line, "%d bytes %f us", &key.bytes, &time); err == nil {
					t.addTheirs(key, time)
				}
			}
		}
	}
	return t
}

func newTimingRatio(title string) *timingRatio {
	return &timingRatio{title: title, ours: map[timingKey][]float64{}, their: map[timingKey][]float64{}}
}

func (t *timingRatio) addOurs(report bench.Report) {
	for _, row := range report.Rows {
		key := timingKey{row.Operation, row.Bytes}
		if t.ours[key] == nil {
			t.rows = append(t.rows, key)
		}
		t.ours[key] = append(t.ours[key], row.Median)
	}
}

func (t *timingRatio) addTheirs(key timingKey, time float64) {
	t.their[key] = append(t.their[key], time)
}

// times returns both sides' times from the round with the median ratio. The
// machine's speed drifts between rounds, so only times of one round compare.
func (t *timingRatio) times(key timingKey) (ours, their float64) {
	var rounds [][2]float64
	for i, time := range t.ours[key] {
		rounds = append(rounds, [2]float64{time, t.their[key][i]})
	}
	slices.SortFunc(rounds, func(a, b [2]float64) int { return cmp.Compare(a[0]/a[1], b[0]/b[1]) })
	middle := rounds[len(rounds)/2]
	return middle[0], middle[1]
}

// summary returns the geometric mean of the ratios, and the worst with its place.
func (t *timingRatio) summary() (mean, worst float64, where string) {
	for _, key := range t.rows {
		ours, their := t.times(key)
		ratio := ours / their
		if mean += math.Log(ratio) / float64(len(t.rows)); ratio > worst {
			worst, where = ratio, key.operation+" of "+units.FormatBytes(int64(key.bytes))
		}
	}
	return math.Exp(mean), worst, where
}

// table has a row for each operation. A barrier has no size, and stands in the first column.
func (t *timingRatio) table() *Table {
	table := NewTable("Operation")
	for i, key := range t.rows {
		if size := units.FormatBytes(int64(key.bytes)); key.bytes > 0 && !slices.Contains(table.Header, size) {
			table.Header = append(table.Header, size)
		}
		if i == 0 || key.operation != t.rows[i-1].operation {
			table.Add(key.operation)
		}
		digits := func(time float64) string {
			return fmt.Sprintf("%.*f", min(2, max(0, 2-int(math.Log10(time)))), time)
		}
		ours, their := t.times(key)
		row := &table.Rows[len(table.Rows)-1]
		*row = append(*row, fmt.Sprintf("%.2f (%s / %s)", ours/their, digits(ours), digits(their)))
	}
	return table
}

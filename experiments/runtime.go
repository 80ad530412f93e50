package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/internal/mpirun"
	"github.com/wormplan/wormplan/internal/units"
)

func init() {
	register(Suite{Name: "runtime", Title: "The runtime beside Open MPI", Seconds: 0.04, Run: runtimeSuite})
}

// A timing's key is its operation and size.
type timingKey struct {
	operation string
	bytes     int
}

// A timingRatio compares two times in microseconds, row by row.
type timingRatio struct {
	title       string
	rows        []timingKey
	ours, their map[timingKey]float64
}

func runtimeSuite(ctx context.Context, env Env, page *Page) error {
	for _, program := range []string{"mpirun", "mpicc"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w: %w", errSkipped, err)
		}
	}
	work, err := filepath.Abs(env.Work)
	if err != nil {
		return err
	}
	r := runtimeRun{ctx: ctx, env: env, work: work, tool: filepath.Join(work, "wormplan")}
	r.err = os.MkdirAll(work, 0o755)
	r.output(exec.CommandContext(ctx, "go", "build", "-tags", "mpi", "-o", r.tool, "github.com/wormplan/wormplan/cmd/wormplan"))
	summary := NewTable("Comparison", "Ranks", "Measure", "Target", "Measured", "Met")
	var details []timingRatio
	var library string
	for _, ranks := range []int{2, 8, 16} {
		fmt.Fprintln(env.Log, ranks, "ranks")
		network := fmt.Sprint("complete:", ranks)
		plans := r.plans(network)
		overMPI := r.bench(mpirun.Command(ctx, ranks, slices.Concat([]string{r.tool, "bench", "--transport", "mpi"}, plans)...))
		inProcess := r.bench(exec.CommandContext(ctx, r.tool, "bench", network, "--composed", "--operations", strings.Join(benchCollectives(), ",")))
		if r.err != nil {
			return r.err
		}
		library = overMPI.Library
		shared := timingRatio{title: fmt.Sprintf("In process, over Open MPI's own: %d ranks", ranks), their: map[timingKey]float64{}}
		shared.rows, shared.ours = medians(inProcess, 0)
		for _, row := range overMPI.Rows {
			shared.their[timingKey{row.Operation, row.Bytes}] = row.Library.Median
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
		exported := timingRatio{title: fmt.Sprintf("The MPI transport, over the same plan as C: %d ranks", ranks)}
		exported.rows, exported.ours = medians(overMPI, 4<<10)
		exported.their = r.timeExports(ranks, exported.rows)
		details = append(details, exported)
		mean, worst, where := exported.summary()
		summary.Add("MPI transport / C", ranks, fmt.Sprintf("worst ratio, at %s (geometric mean %.2f)", where, mean), "at most 1.25", worst, yesOrNo(worst <= 1.25))
	}
	page.Table(summary)
	page.Text("The library is %s, over shared memory. Where it has more ranks than the %d cores, it is given `mpi_yield_when_idle`. "+
		"A time is the median over batches of a call's mean time on the slowest rank, with an untimed barrier before each call. "+
		"Open MPI's calls are timed in C. Data is float64, and reductions are sums.", library, runtime.NumCPU())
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

// A runtimeRun runs programs until one fails.
type runtimeRun struct {
	ctx        context.Context
	env        Env
	work, tool string
	err        error
}

func (r *runtimeRun) output(cmd *exec.Cmd) (text []byte) {
	if r.err == nil {
		cmd.Stderr = r.env.Log
		if text, r.err = cmd.Output(); r.err != nil {
			r.err = fmt.Errorf("%v: %w", cmd, r.err)
		}
	}
	return text
}

// plans writes each collective's plan and its C function, and returns the flags that time those plans.
func (r *runtimeRun) plans(network string) []string {
	flags := []string{"--operations", strings.Join(benchCollectives(), ",")}
	for _, name := range benchCollectives() {
		stem := filepath.Join(r.work, name)
		r.output(exec.CommandContext(r.ctx, r.tool, "search", network, name, "--generations", "10", "--islands", "1", "-o", stem+".json", "-o", stem+".c"))
		flags = append(flags, "--plan", stem+".json")
	}
	return flags
}

func (r *runtimeRun) bench(cmd *exec.Cmd) (report bench.Report) {
	cmd.Args = append(cmd.Args, "--json", "--time", r.env.Time.String())
	if text := r.output(cmd); r.err == nil {
		r.err = json.Unmarshal(text, &report)
	}
	return report
}

func (r *runtimeRun) timeExports(ranks int, rows []timingKey) map[timingKey]float64 {
	times := map[timingKey]float64{}
	for _, name := range benchCollectives() {
		program := []string{filepath.Join(r.work, name)}
		for _, row := range rows {
			if row.operation == name {
				program = append(program, fmt.Sprint(row.bytes))
			}
		}
		if len(program) == 1 {
			continue
		}
		r.output(exec.CommandContext(r.ctx, "mpicc", "-O2", "-DWORMPLAN_SELF_TEST", "-o", program[0], program[0]+".c"))
		for line := range strings.Lines(string(r.output(mpirun.Command(r.ctx, ranks, program...)))) {
			key, time := timingKey{operation: name}, 0.0
			if _, err := fmt.Sscanf(line, "%d bytes %f us", &key.bytes, &time); err == nil {
				times[key] = time
			}
		}
	}
	return times
}

func medians(report bench.Report, fromBytes int) (rows []timingKey, times map[timingKey]float64) {
	times = map[timingKey]float64{}
	for _, row := range report.Rows {
		if key := (timingKey{row.Operation, row.Bytes}); row.Bytes >= fromBytes {
			rows, times[key] = append(rows, key), row.Median
		}
	}
	return rows, times
}

// summary returns the geometric mean of the ratios, and the worst with its place.
func (t timingRatio) summary() (mean, worst float64, where string) {
	for _, key := range t.rows {
		ratio := t.ours[key] / t.their[key]
		if mean += math.Log(ratio) / float64(len(t.rows)); ratio > worst {
			worst, where = ratio, key.operation+" of "+units.FormatBytes(int64(key.bytes))
		}
	}
	return math.Exp(mean), worst, where
}

// table has a row for each operation. A barrier has no size, and stands in the first column.
func (t timingRatio) table() *Table {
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
		row := &table.Rows[len(table.Rows)-1]
		*row = append(*row, fmt.Sprintf("%.2f (%s / %s)", t.ours[key]/t.their[key], digits(t.ours[key]), digits(t.their[key])))
	}
	return table
}

package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

func init() { register(newBenchCommand) }

type benchFlags struct {
	problem               *problemFlags
	how                   *runtimeFlags
	plans                 []string
	operations, sizes     []string
	time                  time.Duration
	memory                int64
	generations           int
	composed, json, asCSV bool
	noLibrary             bool
	output                string
}

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench [NETWORK]",
		GroupID: groupUse,
		Short:   "Time the runtime's collectives at each message size",
		Long: "Bench makes a plan for each collective on NETWORK, runs it on the runtime library, and prints\n" +
			"microseconds a call for each size. The default network is complete, with a rank for each processor\n" +
			"or MPI process. Under MPI, the library's own collective is timed beside ours.",
		Example: `  wormplan bench
  wormplan bench hypercube:3 --operations allreduce,alltoall --sizes 8,4KiB,1MiB -o bench.csv
  wormplan bench --plan plan.json
  mpirun -n 16 wormplan bench torus:4x4 --transport mpi`,
		Args: cobra.MaximumNArgs(1),
	}
	f := &benchFlags{problem: addNetworkFlags(cmd), how: addRuntimeFlags(cmd), memory: 2 << 30, generations: 10}
	f.problem.addModelFlags(cmd)
	flags := cmd.Flags()
	flags.Var(&f.problem.chunks, "chunks", "cut each message into `C` messages")
	flags.StringArrayVar(&f.plans, "plan", nil, "time the plan in `FILE`, instead of making plans (repeatable)")
	flags.StringSliceVar(&f.operations, "operations", nil, "a `list` from "+strings.Join(bench.Operations, ", ")+" (default: all)")
	flags.StringSliceVar(&f.sizes, "sizes", nil, "a `list` of block sizes (default: eight, from 8 to 4MiB)")
	flags.DurationVar(&f.time, "time", 50*time.Millisecond, "about how long to measure each row")
	flags.Var(byteSize(&f.memory), "memory", "leave out a row whose buffers, over all ranks, exceed `SIZE`")
	flags.Var(number(1, 1<<30, func(n int) { f.generations = n }), "generations", "search for each plan for at most `N` generations (default 10)")
	flags.BoolVar(&f.composed, "composed", false, "also time the composed forms, such as reduce-scatter then allgather, and show the fastest")
	flags.BoolVar(&f.noLibrary, "no-library", false, "under MPI, do not time the library's own collective")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.BoolVar(&f.asCSV, "csv", false, "print CSV")
	flags.StringVarP(&f.output, "output", "o", "", "write to `FILE`; the endings .json and .csv pick those forms")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.MarkFlagsMutuallyExclusive("plan", "composed")
	completeFlag(cmd, "operations", bench.Operations...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := f.config(args)
		if err != nil {
			return exitError{err, exitUsage}
		}
		return f.how.with(func(job runtimeJob) error {
			network := append(args, fmt.Sprint("complete:", job.ranks))[0]
			if config.Options = job.Options; !f.noLibrary {
				config.Library = job.library
			}
			if len(f.plans) > 0 {
				network, err = f.loadTables(&config)
			} else {
				err = f.makeTables(cmd.Context(), &config, network)
			}
			if err != nil {
				return err
			}
			report, err := bench.Run(cmd.Context(), config)
			if err != nil || !job.prints {
				return err
			}
			report.Transport, report.Network = f.how.transport, network
			return writeOutput(cmd, f.output, f.printer(report))
		})
	}
	return cmd
}

func (f *benchFlags) config(args []string) (bench.Config, error) {
	config := bench.Config{Time: f.time, Memory: int(f.memory)}
	if len(args) > 0 && len(f.plans) > 0 {
		return config, fmt.Errorf("give either a network or --plan, not both")
	}
	if f.time <= 0 || f.memory == 0 {
		return config, fmt.Errorf("--time and --memory must be more than 0")
	}
	for _, name := range f.operations {
		operation, err := bench.ParseOperation(name)
		if err != nil {
			return config, err
		}
		if !slices.Contains(config.Operations, operation) {
			config.Operations = append(config.Operations, operation)
		}
	}
	for _, text := range f.sizes {
		size, err := units.ParseBytes(text)
		if err != nil {
			return config, err
		}
		config.Sizes = append(config.Sizes, int(size))
	}
	return config, nil
}

func (f *benchFlags) loadTables(config *bench.Config) (network string, err error) {
	for _, path := range f.plans {
		plan, _, err := loadPlan(path)
		if err != nil {
			return "", err
		}
		table, err := collective.FromPlan(plan)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		config.Tables, network = collective.Join(config.Tables, table), plan.Network.Name
	}
	return network, nil
}

// makeTables limits each search by work alone, so that all processes of a job find the same plans.
func (f *benchFlags) makeTables(ctx context.Context, config *bench.Config, network string) error {
	p, err := f.problem.build(network, string(schedule.Gather))
	if err != nil {
		return err
	}
	if config.Operations == nil {
		config.Operations = slices.DeleteFunc(slices.Clone(bench.Operations), func(name string) bool {
			kind := schedule.Kind(name)
			return p.Machine.Switching == schedule.TDM && slices.Contains(schedule.Kinds, kind) && !kind.Personalised()
		})
	}
	config.Ranks = len(p.Pattern.Ranks)
	config.Tables, err = bench.Tables(config.Operations, f.composed, func(kind schedule.Kind) (*schedule.Plan, error) {
		spec := p.Spec()
		if spec.Collective.Kind = kind; kind == schedule.Barrier {
			spec.Collective.Chunks = 1
		}
		part, err := problem.On(p.Net, spec.Model, spec.Collective)
		if err != nil {
			return nil, err
		}
		return search.Run(ctx, part, search.Options{Islands: 1, Generations: f.generations})
	})
	return err
}

func (f *benchFlags) printer(report *bench.Report) func(io.Writer) error {
	switch ending := strings.ToLower(filepath.Ext(f.output)); {
	case f.json || !f.asCSV && ending == ".json":
		return report.WriteJSON
	case f.asCSV || ending == ".csv":
		return report.WriteCSV
	}
	return report.WriteText
}

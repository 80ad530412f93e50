package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/search"
)

func init() { register(newSweepCommand) }

type sweepFlags struct {
	collectives, axes []string
	seeds, shard, dir string
	json              bool
	common            *problemFlags
	options           sweep.Options
}

func newSweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:     "sweep NETWORK... -c COLLECTIVE,... -o DIR",
		Short:   "Search networks x collectives x flags on all cores, into one CSV",
		GroupID: groupPlan,
		Long: `Search every combination of networks, collectives and flags. DIR gets results.csv,
with a row for each problem, and the best plan of each under plans/.

The same command resumes a sweep that was stopped. A problem that fails gets a
row that says why, and the others carry on; the exit code is then 1.`,
		Example: `  wormplan sweep mesh:4x4 torus:4x4 -c broadcast,alltoall --vary ports=1,all -o study
  wormplan sweep torus:12x12 -c alltoall --seeds 1-64 --time 10m --shard 3/16 -o hard
  wormplan sweep merge hard`,
		Args: func(cmd *cobra.Command, args []string) error {
			return exactArgs("NETWORK")(cmd, args[:min(1, len(args))])
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&f.collectives, "collectives", "c", nil, "the collectives, as a `list`")
	flags.StringArrayVar(&f.axes, "vary", nil, "try each of `FLAG=VALUE,...`, as in ports=1,all (repeatable)")
	flags.StringVar(&f.seeds, "seeds", "1", "search each problem with a `list` of seeds, as in 1-8")
	flags.StringVar(&f.shard, "shard", "", "make only part `I/N` of the runs, from 1/N; 'sweep merge' joins the parts")
	flags.StringVarP(&f.dir, "output", "o", "", "write to, and resume from, the folder `DIR`")
	flags.BoolVar(&f.json, "json", false, "print the rows as JSON")
	addBatchFlags(cmd, &f.options.Search, &f.options.Jobs, search.DefaultTime)
	f.common = addProblemFlags(cmd)
	cmd.MarkFlagRequired("collectives")
	cmd.MarkFlagRequired("output")
	cmd.AddCommand(newMergeCommand())
	return cmd
}

func (f *sweepFlags) run(cmd *cobra.Command, networks []string) error {
	cases, err := f.cases(cmd, networks)
	if err == nil {
		f.options.Seeds, err = sweep.ParseSeeds(f.seeds)
	}
	if err == nil && cmd.Flags().Changed("shard") {
		f.options.Shard, err = sweep.ParseShard(f.shard)
	}
	if err != nil {
		return exitError{err, exitUsage}
	}
	if !f.json {
		f.options.Progress = func(run sweep.Row, done, total int) {
			fmt.Fprintf(cmd.OutOrStdout(), "[%d/%d] seed %d, %s\n", done, total, run.Seed, run)
		}
	}
	rows, err := sweep.Run(cmd.Context(), f.dir, cases, f.options)
	if errors.Is(err, context.Canceled) {
		return errors.New("the sweep was interrupted: run the same command to resume it")
	} else if err != nil {
		return err
	}
	if f.shard != "" {
		return reportRows(cmd, rows, f.json, "runs", "When every shard is done: wormplan sweep merge "+f.dir)
	}
	return reportRows(cmd, rows, f.json, "problems", "Wrote "+filepath.Join(f.dir, sweep.TableFile))
}

func newMergeCommand() *cobra.Command {
	var dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "merge DIR... [-o DIR]",
		Short:   "Join shards and seeds, keeping the best verified plan of each problem",
		Example: "  wormplan sweep merge hard\n  wormplan sweep merge laptop cluster -o all",
		RunE: func(cmd *cobra.Command, sources []string) error {
			if dir == "" && len(sources) == 1 {
				dir = sources[0]
			}
			if dir == "" || len(sources) == 0 {
				return usageErrorf("name one sweep's folder, or several and -o DIR: %s", cmd.UseLine())
			}
			rows, err := sweep.Merge(dir, sources...)
			if err != nil {
				return err
			}
			return reportRows(cmd, rows, asJSON, "problems", "Wrote "+filepath.Join(dir, sweep.TableFile))
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "merge into the folder `DIR` (default: the only one given)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the rows as JSON")
	return cmd
}

func reportRows(cmd *cobra.Command, rows []sweep.Row, asJSON bool, unit, next string) error {
	var optimal int
	var failed []sweep.Row
	for _, row := range rows {
		if row.Error != "" {
			failed = append(failed, row)
		}
		if row.Optimal {
			optimal++
		}
	}
	if !asJSON {
		fmt.Fprintf(cmd.OutOrStdout(), "%d of %d %s are optimal. %s\n", optimal, len(rows), unit, next)
	} else if err := printJSON(cmd, rows); err != nil {
		return err
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d %s failed, first %s: %s", len(failed), len(rows), unit, failed[0].Label, failed[0].Error)
	}
	return nil
}

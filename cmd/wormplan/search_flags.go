package main

import (
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/search"
)

// addSearchFlags adds --time, --generations, --seed and --islands. The time
// limits what subject names, such as "each search".
func addSearchFlags(cmd *cobra.Command, o *search.Options, limit time.Duration, subject string) {
	addBudgetFlags(cmd, o, limit, subject)
	addSeedFlag(cmd, o)
}

// addBatchFlags adds the budget of a command that runs many searches at a time.
func addBatchFlags(cmd *cobra.Command, each *search.Options, jobs *int, limit time.Duration) {
	addBudgetFlags(cmd, each, limit, "each search")
	each.Islands = 1
	cmd.Flags().Lookup("islands").Usage = "evolve `N` populations in each search, a core for each (default 1)"
	cmd.Flags().VarP(number(1, math.MaxInt16, func(n int) { *jobs = n }), "jobs", "j", "run `N` searches at a time (default: enough to fill the cores)")
}

func addSeedFlag(cmd *cobra.Command, o *search.Options) {
	cmd.Flags().Int64Var(&o.Seed, "seed", 1, "the `number` that picks the random choices")
}

func addBudgetFlags(cmd *cobra.Command, o *search.Options, limit time.Duration, subject string) {
	flags := cmd.Flags()
	o.Time = limit
	flags.Var(duration(&o.Time, time.Nanosecond), "time", "stop "+subject+" after this `duration`")
	flags.Var(number(1, math.MaxInt32, func(n int) {
		if o.Generations = n; !flags.Changed("time") {
			o.Time = 0
		}
	}), "generations", "stop a search after `N` generations; without --time, the clock then plays no part")
	flags.Var(number(1, search.MaxIslands, func(n int) { o.Islands = n }), "islands", "evolve `N` populations in parallel (default: the number of cores)")
}

// duration is a flag's value for a time such as 500ms.
func duration(d *time.Duration, least time.Duration) *checkedValue {
	return &checkedValue{d.String(), func(text string) (err error) {
		if *d, err = time.ParseDuration(text); err != nil {
			return errors.New("it must be a time with a unit, such as 500ms, 10s or 2m")
		} else if *d < 0 {
			return errors.New("it cannot be negative")
		} else if *d < least {
			return errors.New("it must be above zero")
		}
		return nil
	}}
}

// lessTimeSince counts what a command has done since start against its time limit, if it has one.
func lessTimeSince(start time.Time, o search.Options) search.Options {
	if o.Time > 0 {
		o.Time = max(1, o.Time-time.Since(start))
	}
	return o
}

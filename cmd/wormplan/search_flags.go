package main

import (
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/search"
)

// addBatchFlags adds the budget of a command that makes many searches.
func addBatchFlags(cmd *cobra.Command, each *search.Options, jobs *int, limit time.Duration) {
	addLimitFlags(cmd, each, limit)
	each.Islands = 1
	cmd.Flags().Var(number(1, search.MaxIslands, func(n int) { each.Islands = n }), "islands", "give each search `N` islands, a core for each (default 1)")
	cmd.Flags().VarP(number(1, math.MaxInt16, func(n int) { *jobs = n }), "jobs", "j", "run `N` searches at a time (default: enough to fill the cores)")
}

// addLimitFlags adds the flags that end a search.
func addLimitFlags(cmd *cobra.Command, o *search.Options, limit time.Duration) {
	o.Time = limit
	cmd.Flags().Var(&checkedValue{limit.String(), func(text string) (err error) {
		if o.Time, err = time.ParseDuration(text); o.Time <= 0 {
			return errors.New("it must be a time above 0, such as 500ms, 10s or 2m")
		}
		return err
	}}, "time", "stop a search after this `duration`")
	cmd.Flags().Var(number(1, math.MaxInt32, func(n int) {
		if o.Generations = n; !cmd.Flags().Changed("time") {
			o.Time = 0
		}
	}), "generations", "stop a search after `N` generations; without --time, the clock then plays no part")
}

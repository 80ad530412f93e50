package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// newCase makes a case of a request, whose flags are given as the page shows them.
func newCase(request problem.Request, flags string) sweep.Case {
	return sweep.Case{
		Label: sweep.Label{Network: request.Network, Collective: request.Collective, Flags: flags},
		Build: request.Build,
	}
}

// Search runs the cases one after another, each on all cores and with seed 1, as
// "wormplan search" does. It resumes, and returns a verified row for each case.
func (e Env) Search(ctx context.Context, cases []sweep.Case) ([]sweep.Row, error) {
	rows, err := sweep.Run(ctx, e.sweepDir(), cases, sweep.Options{
		Search:   search.Options{Time: e.Time, Islands: runtime.GOMAXPROCS(0), WithoutClassics: e.WithoutClassics},
		Progress: func(run sweep.Row, done, total int) { fmt.Fprintf(e.Log, "[%d/%d] %s\n", done, total, run) },
	})
	for _, row := range rows {
		if err == nil && row.Error != "" {
			err = fmt.Errorf("%s: %s", row.Label, row.Error)
		}
	}
	return rows, err
}

// Plan reads the plan of a row that Search returned.
func (e Env) Plan(row sweep.Row) (*schedule.Plan, error) {
	return schedule.ReadFile(filepath.Join(e.sweepDir(), row.Plan))
}

// sweepDir keeps budgets apart, so that no page shows a plan that had more time than it says.
func (e Env) sweepDir() string {
	return filepath.Join(e.Work, fmt.Sprintf("%gs-%d-cores", e.Time.Seconds(), runtime.GOMAXPROCS(0)))
}

// tally counts rows by how they stand against published step counts.
type tally struct{ fewer, equal, more, optimal int }

// add counts a row, and returns its steps, in bold if they are fewer.
func (t *tally) add(row sweep.Row, published int) string {
	if row.Optimal {
		t.optimal++
	}
	switch {
	case row.Steps < published:
		t.fewer++
		return fmt.Sprintf("**%d**", row.Steps)
	case row.Steps == published:
		t.equal++
		return fmt.Sprint(row.Steps)
	}
	t.more++
	return fmt.Sprintf("%d (+%d)", row.Steps, row.Steps-published)
}

// stepsAndBound shows a row's steps, and its bound too if that is lower.
func stepsAndBound(row sweep.Row) string {
	if row.Optimal {
		return fmt.Sprint(row.Steps)
	}
	return fmt.Sprintf("**%d** (%d)", row.Steps, row.Bound)
}

package main

import (
	"context"
	"fmt"
	"time"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/faults"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
)

func init() {
	register(Suite{Name: "repair", Title: "Mending a plan after a link fails", Seconds: 10, Run: runRepair})
}

func runRepair(ctx context.Context, env Env, page *Page) error {
	page.Text("Each link fails in turn, and `search.Repair` mends the intact plan. Its steps are compared with those of a fresh search "+
		"of at most %v, made once for each symmetry class. A transfer is kept if its path and its step are the same.", env.Time)
	table := NewTable("Problem", "Links", "As short as fresh", "Most extra steps, %", "Fewest transfers kept, %", "Most seconds")
	for _, collective := range []string{"allgather", "alltoall"} {
		request := problem.Request{Network: "mesh:8x8", Collective: collective}
		worst, err := repairEachLink(ctx, env, request)
		if err != nil {
			return err
		}
		table.Add(request.Network+" "+collective, worst.links, worst.asShort, 100*worst.extra, 100*(1-worst.changed), worst.seconds)
	}
	page.Table(table)
	return nil
}

// A repairRecord holds the worst of each measure over the links.
type repairRecord struct {
	links, asShort          int
	extra, changed, seconds float64
}

func repairEachLink(ctx context.Context, env Env, request problem.Request) (worst repairRecord, err error) {
	p, err := request.Build()
	if err != nil {
		return worst, err
	}
	classes := faults.Classify(p, faults.Links(p))
	cases := []sweep.Case{newCase(request, "")}
	for _, class := range classes {
		request.FailLinks = []string{fmt.Sprintf("%d:%d", class.Faults[0].A, class.Faults[0].B)}
		cases = append(cases, newCase(request, "--fail-link "+request.FailLinks[0]))
	}
	rows, err := env.Search(ctx, cases)
	if err != nil {
		return worst, err
	}
	intact, err := env.Plan(rows[0])
	if err != nil {
		return worst, err
	}
	for i, class := range classes {
		for _, fault := range class.Faults {
			start := time.Now()
			damaged, err := fault.Apply(p)
			if err != nil {
				return worst, err
			}
			mended, err := search.Repair(ctx, damaged, intact, search.Options{})
			if err != nil {
				return worst, err
			}
			worst.seconds = max(worst.seconds, time.Since(start).Seconds())
			change, fresh := faults.Compare(intact, mended), rows[1+i].Steps
			worst.changed = max(worst.changed, 1-float64(change.Kept)/float64(change.Before()))
			worst.extra = max(worst.extra, float64(len(mended.Steps)-fresh)/float64(fresh))
			if worst.links++; len(mended.Steps) <= fresh {
				worst.asShort++
			}
		}
	}
	return worst, nil
}

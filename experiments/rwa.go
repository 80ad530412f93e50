package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/topology/netfile"
)

func init() {
	register(Suite{Name: "rwa", Title: "The min-RWA benchmark", Seconds: 60, Flags: addRWAFlag, Run: runRWA})
}

var rwaDir string

func addRWAFlag(flags *pflag.FlagSet) {
	flags.StringVar(&rwaDir, "rwa", "", "the `DIR` of the min-RWA instances and their records.tsv")
}

// An instance is a min-RWA problem with its published number of wavelengths.
type instance struct {
	name    string
	request problem.Request
	record  int
}

// readInstances returns the instances of records.tsv whose files are in dir,
// and the number of the others.
func readInstances(dir string) (present []instance, absent int, err error) {
	if dir == "" {
		return nil, 0, fmt.Errorf("%w: it needs --rwa DIR (see results/README.md)", errSkipped)
	}
	path := filepath.Join(dir, "records.tsv")
	records, err := netfile.ReadRecords(path)
	if err != nil {
		return nil, 0, err
	}
	for _, r := range records {
		request := problem.Request{Network: filepath.Join(dir, r.Network), Collective: "traffic", Traffic: filepath.Join(dir, r.Traffic)}
		if exists(request.Network) && exists(request.Traffic) {
			present = append(present, instance{r.Instance, request, r.Steps})
		}
	}
	if len(present) == 0 {
		return nil, 0, fmt.Errorf("%s: none of its instances has its files in %s", path, dir)
	}
	return present, len(records) - len(present), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func runRWA(ctx context.Context, env Env, page *Page) error {
	instances, absent, err := readInstances(rwaDir)
	if err != nil {
		return err
	}
	var cases []sweep.Case
	for _, in := range instances {
		cases = append(cases, sweep.Case{Label: sweep.Label{Network: in.name, Collective: "traffic"}, Build: in.request.Build})
	}
	rows, err := env.Search(ctx, cases)
	if err != nil {
		return err
	}

	var total tally
	var records, steps, bounds int
	var seconds float64
	table := NewTable("Instance", "Requests", "Record", "Ours", "Bound", "Seconds", "Saved plan")
	ours, floor := Series{Name: "ours"}, Series{Name: "our bound"}
	for i, row := range rows {
		record := instances[i].record
		link, err := saveRecord(env, row, record)
		if err != nil {
			return err
		}
		table.Add(row.Network, row.Transfers, record, total.add(row, record), row.Bound, row.Seconds, link)
		records, steps, bounds, seconds = records+record, steps+row.Steps, bounds+row.Bound, seconds+row.Seconds
		ours.Add(float64(record), 100*float64(row.Steps-record)/float64(record))
		floor.Add(float64(record), 100*float64(row.Bound-record)/float64(record))
	}
	table.Add("Total", "", records, steps, bounds, seconds, "")

	page.Text("Routing and wavelength assignment is `traffic` with a step for each wavelength. The instances and the records " +
		"are those of Fang, Lü, Su, Wang, Zhang and Zhang 2020 (HUST-Smart/DNILS-RWA); later records may exist.")
	page.Text("On %d instances, one run of at most %v each **beats the record on %d**, equals it on %d and misses it on %d. "+
		"It proves %d optimal. The search is not told the record.", len(rows), env.Time, total.fewer, total.equal, total.more, total.optimal)
	if absent > 0 {
		page.Text("Not run, for want of their files: %d more.", absent)
	}
	err = page.Chart("rwa", Chart{
		Title: "Wavelengths against the record (lower is better)", XLabel: "the record", YLabel: "difference, %", Series: []Series{floor, ours},
	})
	page.Table(table)
	return err
}

// saveRecord stores a plan that beats the record, unless an earlier run stored
// one as short, and returns a link to whichever is stored.
func saveRecord(env Env, row sweep.Row, record int) (link string, err error) {
	name := "rwa/" + row.Network + assignmentEnding
	path := filepath.Join(env.Out, name)
	var stored assignment
	if exists(path) {
		if stored, err = readAssignment(path); err != nil {
			return "", err
		}
	}
	if row.Steps < record && (stored.steps == nil || row.Steps < len(stored.steps)) {
		plan, err := env.Plan(row)
		if err != nil {
			return "", err
		}
		stored = assignmentOf(plan, record)
		if err := files.Write(path, stored.write); err != nil {
			return "", err
		}
	}
	if stored.steps == nil {
		return "", nil
	}
	return fmt.Sprintf("[%d](%s)", len(stored.steps), name), nil
}

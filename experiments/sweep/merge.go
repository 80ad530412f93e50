package sweep

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/schedule"
)

// Merge copies the runs of the sources into dir, which may be one of them, and
// writes the table and the best plans of all that dir then holds. Every plan
// and proof is checked again on the way.
func Merge(dir string, sources ...string) ([]Row, error) {
	into := store(dir)
	for _, source := range sources {
		if err := into.absorb(store(source)); err != nil {
			return nil, err
		}
	}
	var names []string
	for _, run := range into.list("*") {
		names = append(names, path.Base(path.Dir(run)))
	}
	rows, err := into.summarise(slices.Compact(names))
	if err != nil {
		return nil, err
	}
	// A case that one machine could not build, for want of a file, say, may have run on another.
	solved := map[Label]bool{}
	for _, row := range rows {
		solved[row.Label] = solved[row.Label] || row.Plan != ""
	}
	rows = slices.DeleteFunc(rows, func(row Row) bool { return row.Plan == "" && solved[row.Label] })
	slices.SortStableFunc(rows, func(a, b Row) int { return a.place - b.place })
	return rows, into.writeTable(rows)
}

func (s store) absorb(source store) error {
	paths := source.list("*")
	if len(paths) == 0 {
		return fmt.Errorf("%s holds no runs of a sweep", source)
	}
	if source == s {
		return nil
	}
	for _, path := range paths {
		theirs, err := source.load(path)
		if err != nil {
			return err
		}
		ours, err := s.load(path)
		if err == nil && ours.plan != nil && theirs.plan != nil {
			// The same run, cut short by two clocks: keep the better half of each.
			proof := strongest(ours.plan.Bound, theirs.plan.Bound)
			if ours.better(theirs) {
				theirs = ours
			}
			theirs.plan.Bound = proof
		} else if err == nil && ours.plan != nil {
			continue
		}
		if err := s.save(theirs); err != nil {
			return err
		}
	}
	return nil
}

func strongest(a, b schedule.Bound) schedule.Bound {
	if b.Steps > a.Steps {
		return b
	}
	return a
}

// summarise returns a row for each named problem, and writes its best plan.
func (s store) summarise(names []string) ([]Row, error) {
	rows := []Row{}
	for _, name := range names {
		if name == "" {
			continue
		}
		row, err := s.best(name)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// best joins the shortest plan of a problem's runs with the highest bound.
func (s store) best(name string) (Row, error) {
	var best run
	var proof schedule.Bound
	var worst int
	var failure string
	paths := s.list(name)
	for i, path := range paths {
		r, err := s.load(path)
		if err != nil {
			return Row{}, err
		}
		if i == 0 || r.better(best) {
			best = r
		}
		if r.plan != nil {
			proof, worst = strongest(r.plan.Bound, proof), max(worst, r.Steps)
		}
		failure = cmp.Or(failure, r.Error)
	}
	row := best.Row
	row.Runs, row.Error, row.place = len(paths), failure, best.Place
	if best.plan == nil {
		return row, nil
	}
	best.plan.Bound = proof
	row.Bound, row.Optimal, row.WorstSteps = proof.Steps, best.plan.Optimal(), worst
	row.Plan = path.Join("plans", name+planEnding)
	return row, files.Write(s.file(row.Plan), best.plan.Write)
}

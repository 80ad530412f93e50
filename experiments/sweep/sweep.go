// Package sweep searches many problems with many seeds, into a folder:
//
//	results.csv        a row for each problem
//	plans/NAME.json    its best plan, with the best bound
//	runs/NAME/         a record and a plan for each finished run
//
// Each run has files of its own, replaced atomically. So a sweep that is killed
// resumes, and shards can share a folder without locks.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/search"
)

// MaxRuns limits cases times seeds.
const MaxRuns = 1 << 20

// A Label is what the table calls a problem.
type Label struct {
	Network    string `json:"network"`
	Collective string `json:"collective"`
	Flags      string `json:"flags"`
}

func (l Label) String() string {
	return strings.TrimSpace(l.Network + " " + l.Collective + " " + l.Flags)
}

// A Case is one problem of a sweep. An error from Build becomes its row.
type Case struct {
	Label
	Build func() (*problem.Problem, error)
}

// Options adjust a sweep.
type Options struct {
	// Search is the budget of each run. Its Islands default to 1, so that results
	// do not depend on the machine.
	Search search.Options
	// Seeds are tried on every case. The default is seed 1.
	Seeds []int64
	// Jobs is the number of runs at a time. By default they fill the cores.
	Jobs  int
	Shard Shard
	// Progress, if not nil, hears of each run as it ends, one call at a time.
	Progress func(run Row, done, total int)
}

// A Shard is part Index of Count, from 1. The zero value is the whole sweep.
type Shard struct{ Index, Count int }

// ParseShard reads "i/n".
func ParseShard(text string) (Shard, error) {
	left, right, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(strings.TrimSpace(left))
	count, _ := strconv.Atoi(strings.TrimSpace(right))
	if index < 1 || index > count {
		return Shard{}, fmt.Errorf("a shard is i/n with i from 1 to n, not %q", text)
	}
	return Shard{index, count}, nil
}

// Run makes the runs that dir lacks, and returns a row for each case.
//
// A shard returns a row for each of its runs instead, and leaves the table and
// the best plans to [Merge]. If ctx ends, the runs under way are dropped, and Run
// returns what is finished along with the context's error.
func Run(ctx context.Context, dir string, cases []Case, o Options) ([]Row, error) {
	if len(o.Seeds) == 0 {
		o.Seeds = []int64{1}
	}
	if len(cases)*len(o.Seeds) > MaxRuns {
		return nil, ErrTooMany
	}
	// Better to learn now than after the first search that nothing can be saved.
	if err := os.MkdirAll(store(dir).file("runs"), 0o755); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", dir, err)
	}
	o.Search.Islands = cmp.Or(o.Search.Islands, 1)
	var mine []int
	for i := max(0, o.Shard.Index-1); i < len(cases)*len(o.Seeds); i += max(1, min(o.Shard.Count, MaxRuns)) {
		mine = append(mine, i)
	}
	var lock sync.Mutex
	finished, names := []Row{}, make([]string, len(cases))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(o.Jobs, max(1, runtime.GOMAXPROCS(0)/o.Search.Islands)))
	for _, i := range mine {
		place, options := i/len(o.Seeds), o.Search
		options.Seed = o.Seeds[i%len(o.Seeds)]
		group.Go(func() error {
			r, err := store(dir).obtain(ctx, cases[place], place, options)
			if err != nil {
				return err
			}
			lock.Lock()
			defer lock.Unlock()
			names[place], finished = r.problemName(), append(finished, r.Row)
			if o.Progress != nil {
				o.Progress(r.Row, len(finished), len(mine))
			}
			return nil
		})
	}
	stopped := group.Wait()
	if o.Shard.Count > 0 {
		return finished, stopped
	}
	rows, err := store(dir).summarise(names)
	if err == nil {
		err = store(dir).writeTable(rows)
	}
	return rows, cmp.Or(stopped, err)
}

// obtain returns the stored run, or makes and stores it. A failure is always
// tried again, since its cause may be gone.
func (s store) obtain(ctx context.Context, c Case, place int, o search.Options) (run, error) {
	r := run{Row: Row{Label: c.Label, Seed: o.Seed, Runs: 1}, Place: place, Budget: budgetName(o)}
	if ctx.Err() != nil {
		return r, ctx.Err()
	}
	p, err := c.Build()
	if err == nil {
		r.Digest = digest(p.Spec())
		if old, err := s.load(r.path()); err == nil && old.plan != nil {
			return old, nil
		}
		start := time.Now()
		r.plan, err = search.Run(ctx, p, o)
		r.Seconds = time.Since(start).Seconds()
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
	}
	if err == nil {
		err = r.verify()
	}
	if err != nil {
		r.plan, r.Error = nil, err.Error()
	}
	return r, s.save(r)
}

func budgetName(o search.Options) string {
	return fmt.Sprintf("t%gs-g%d-s%d-i%d", o.Time.Seconds(), o.Generations, o.Steps, o.Islands)
}

package classic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// MaxCompared is the most ranks that [Compare] takes. Several algorithms move
// a message between every pair of them.
const MaxCompared = 1024

// A Contest sets the terms of a comparison.
type Contest struct {
	// Sizes are the bytes in a block of data, before it is cut into chunks.
	Sizes  []int64
	Router flit.Config
	// Chunks lists the chunk counts to plan for; the fastest at each size counts.
	// The default is the problem's own, and more for a collective of one block.
	Chunks []int
	// Search finds a plan.
	Search func(context.Context, *problem.Problem) (*schedule.Plan, error)
}

// A Comparison holds the simulated cycles of our plans and of each classical algorithm.
type Comparison struct {
	Sizes      []int64 `json:"sizes"`
	Plan       Entry   `json:"plan"`
	Algorithms []Entry `json:"algorithms"`
	// Winners has the fastest of them all at each size; on a tie, the classical one.
	Winners []Winner `json:"winners"`
	// Skipped says which algorithms could not run, and why.
	Skipped []string `json:"skipped,omitempty"`
}

// An Entry is one contestant.
type Entry struct {
	Name string `json:"name"`
	// Steps is its length as a valid plan, with the first of the chunk counts, or 0 if it is none.
	Steps int `json:"steps,omitempty"`
	// Times has its best time for each size.
	Times []Time `json:"times"`
}

// A Time is a number of cycles, and the form that achieved it.
type Time struct {
	Cycles      int64 `json:"cycles"`
	Chunks      int   `json:"chunks"`
	FreeRunning bool  `json:"free_running"`
}

// A Winner names the fastest contestant at one size.
type Winner struct {
	Name   string `json:"name"`
	Cycles int64  `json:"cycles"`
}

// Best returns the fastest classical algorithm at the size with the given index.
func (c *Comparison) Best(size int) Entry {
	return slices.MinFunc(c.Algorithms, func(a, b Entry) int { return cmp.Compare(a.Times[size].Cycles, b.Times[size].Cycles) })
}

// Speedup returns how many times as fast our plan is as the best classical algorithm.
func (c *Comparison) Speedup(size int) float64 {
	return float64(c.Best(size).Times[size].Cycles) / float64(c.Plan.Times[size].Cycles)
}

// pieceCounts are those tried for a pipelined algorithm.
var pieceCounts = []int{1, 4, 16, 64, 256}

// Compare simulates our plans for p, in lock step, beside every classical
// algorithm. Each algorithm gets its best form: with barriers or without, in
// the best of several piece counts, and on routers that cannot deadlock.
func Compare(ctx context.Context, p *problem.Problem, contest Contest) (*Comparison, error) {
	if err := cmp.Or(contest.Router.Check(), checkComparable(p)); err != nil {
		return nil, err
	}
	contest.Router.Datelines, contest.Router.FreeRunning = true, false
	if len(contest.Chunks) == 0 {
		contest.Chunks = chunkCounts(p)
	}
	c := &Comparison{Sizes: contest.Sizes, Plan: contest.newEntry("wormplan")}
	for i, chunks := range contest.Chunks {
		collective := p.Pattern.Collective
		collective.Chunks = chunks
		chunked, err := problem.On(p.Net, p.Machine.Model, collective)
		if err != nil {
			return nil, err
		}
		steps, err := contest.timePlan(ctx, chunked, &c.Plan)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			p, c.Plan.Steps = chunked, steps
		}
	}
	algorithms := For(p)
	entries, refusals := make([]Entry, len(algorithms)), make([]error, len(algorithms))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, a := range slices.Backward(algorithms) { // the slowest to simulate come last
		workers.Go(func() (err error) {
			entries[i], err = contest.timeAlgorithm(ctx, p, a)
			if errors.Is(err, ErrNoRoute) || errors.Is(err, ErrTooLarge) {
				refusals[i], err = err, nil
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if refusals[i] != nil {
			c.Skipped = append(c.Skipped, fmt.Sprintf("%s: %v", entry.Name, refusals[i]))
		} else {
			c.Algorithms = append(c.Algorithms, entry)
		}
	}
	if len(c.Algorithms) == 0 {
		return nil, fmt.Errorf("no classical algorithm can run here (%s)", c.Skipped[0])
	}
	for size := range c.Sizes {
		winner := c.Best(size)
		if c.Speedup(size) > 1 {
			winner = c.Plan
		}
		c.Winners = append(c.Winners, Winner{winner.Name, winner.Times[size].Cycles})
	}
	return c, nil
}

func checkComparable(p *problem.Problem) error {
	switch members := newGroup(p, 1).size; {
	case p.Machine.Switching == schedule.TDM:
		return errors.New("the classical algorithms need flow control, which a TDM network lacks")
	case members < 2 || p.Pattern.Len() == 0:
		return errors.New("there is nothing to send, so nothing to compare")
	case members > MaxCompared:
		return fmt.Errorf("a comparison may have at most %d ranks, not %d", MaxCompared, members)
	}
	return nil
}

// chunkCounts lets our plan cut a single block into pieces, as its rivals do.
func chunkCounts(p *problem.Problem) []int {
	counts := []int{p.Pattern.Chunks}
	switch kind := p.Pattern.Kind; {
	case p.Pattern.Chunks > 1:
	case kind == schedule.Broadcast || kind == schedule.Reduce || kind == schedule.Scan:
		counts = append(counts, 4, 16, 64)
	case kind == schedule.Allreduce:
		counts = append(counts, len(p.Pattern.Ranks))
	}
	return counts
}

func (c Contest) newEntry(name string) Entry {
	return Entry{Name: name, Times: slices.Repeat([]Time{{Cycles: math.MaxInt64}}, len(c.Sizes))}
}

func (e *Entry) offer(size int, t Time) {
	if t.Cycles < e.Times[size].Cycles {
		e.Times[size] = t
	}
}

func (c Contest) timePlan(ctx context.Context, p *problem.Problem, entry *Entry) (steps int, err error) {
	plan, err := c.Search(ctx, p)
	if err != nil {
		return 0, err
	}
	if err := p.Check(plan.Steps); err != nil {
		return 0, fmt.Errorf("invalid plan: %w", err)
	}
	for i, size := range c.Sizes {
		result, err := flit.RunPlan(ctx, p.Machine, plan, size, c.Router)
		if err != nil {
			return 0, err
		}
		entry.offer(i, Time{Cycles: result.Cycles, Chunks: p.Pattern.Chunks})
	}
	return len(plan.Steps), nil
}

func (c Contest) timeAlgorithm(ctx context.Context, p *problem.Problem, a Algorithm) (Entry, error) {
	entry := c.newEntry(a.Name)
	if steps, ok := newGroup(p, p.Pattern.Chunks).plan(a, NewRouter(p.Machine), math.MaxInt); ok {
		entry.Steps = len(steps)
	}
	counts := pieceCounts[:1]
	if a.Pipelined {
		counts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(pieceCounts, c.Chunks))))
	}
	for _, pieces := range counts {
		s, err := a.Generate(p, pieces)
		if err == nil {
			err = s.Check()
		}
		for i := 0; i < len(c.Sizes) && err == nil; i++ {
			err = c.timeSchedule(ctx, p, s, &entry, i)
		}
		if err != nil {
			return entry, err
		}
	}
	return entry, nil
}

func (c Contest) timeSchedule(ctx context.Context, p *problem.Problem, s *Schedule, entry *Entry, size int) error {
	packets := s.Packets(c.Sizes[size], c.Router)
	modes := []bool{false, true}
	for _, free := range modes[:min(len(modes), len(packets))] { // one step has no barrier to drop
		router := c.Router
		router.FreeRunning = free
		result, err := flit.Run(ctx, p.Machine, packets, router)
		if err != nil {
			return err
		}
		entry.offer(size, Time{result.Cycles, s.Collective.Chunks, free})
	}
	return nil
}

// Package tune picks, for each message size, the quickest way to carry out a
// collective on a machine: which of its equal forms, cut into how many chunks.
//
// It searches for a plan of each part of each form at each chunk count. The
// parts of a form are priced apart, so each may have a chunk count of its own.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// Options say where to look. The zero value gives the defaults.
type Options struct {
	// Smallest and Largest are the block sizes that matter: 8 B and 16 MiB by default.
	Smallest, Largest int64
	// Chunks lists the chunk counts to try. The default is 1, 2, 3, 4, 6, 8, 12
	// and so on to 64, and the number of ranks, as far as a plan keeps within
	// 2^17 transfers.
	Chunks []int
	// Search steers each search, but its Time is shared among all of them.
	Search search.Options
}

// A Part is a plan with its cost.
type Part struct {
	Plan  *schedule.Plan
	Shape *cost.Shape
	// ByCluster marks a plan that crosses slow links only between one rank of each cluster.
	ByCluster bool
}

// A Candidate is a form with a plan for each of its parts.
type Candidate struct {
	Form  cost.Form
	Parts []*Part
}

// Block returns the block size of a part, given that of the whole.
func (c Candidate) Block(part int, bytes int64) int64 {
	return int64(c.Form.Block(part, len(c.Parts[0].Plan.Collective.Ranks), float64(bytes)))
}

// Time returns how long the candidate takes on blocks of so many bytes.
func (c Candidate) Time(machine *cost.Profile, bytes int64) (total float64) {
	for i, part := range c.Parts {
		total += machine.Time(part.Shape.Work(float64(c.Block(i, bytes))))
	}
	return total
}

// Steps returns the steps of all parts together.
func (c Candidate) Steps() (steps int) {
	for _, part := range c.Parts {
		steps += len(part.Plan.Steps)
	}
	return steps
}

// String gives each part with its chunk count, as in "scatter/1 + allgather/4".
func (c Candidate) String() string {
	names := make([]string, len(c.Parts))
	for i, part := range c.Parts {
		names[i] = fmt.Sprintf("%s/%d", c.Form[i], part.Plan.Collective.Chunks)
		if part.ByCluster {
			names[i] += " by cluster"
		}
	}
	return strings.Join(names, " + ")
}

// A Winner is the candidate to use from a block size on.
type Winner struct {
	From int64
	Candidate
}

// A Result holds the winners and what they were chosen from.
type Result struct {
	// Winners are in order of size. The first starts at the smallest.
	Winners []Winner
	Forms   []cost.Form
	// Parts holds the plans of each collective, in order of chunks.
	Parts map[schedule.Kind][]*Part
}

// Run tunes the collective of p, whose own chunk count it ignores. If ctx ends,
// it chooses among the plans that it has by then.
func Run(ctx context.Context, p *problem.Problem, machine *cost.Profile, o Options) (*Result, error) {
	if o.Largest == 0 {
		o.Smallest, o.Largest = 8, 16<<20
	}
	if o.Smallest < 1 || o.Largest < o.Smallest {
		return nil, fmt.Errorf("the sizes must rise from at least 1 byte, not from %d to %d", o.Smallest, o.Largest)
	}
	// A profile that does not fit the problem fails before any search.
	if _, err := machine.Shape(&schedule.Plan{Spec: p.Spec()}); err != nil {
		return nil, err
	}
	r := &Result{Forms: cost.Forms(p.Pattern.Kind), Parts: map[schedule.Kind][]*Part{}}
	if len(p.Pattern.Senders)+len(p.Pattern.Receivers) > 0 {
		r.Forms = r.Forms[:1] // the equalities need every rank
	}
	problems, err := r.problems(p, o.Chunks)
	if err != nil {
		return nil, err
	}
	fast, err := machine.Clusters(p.Net)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(o.Search.Time)
	for i, sub := range problems {
		if ctx.Err() != nil && len(r.Parts[p.Pattern.Kind]) > 0 {
			break
		}
		options := o.Search
		if options.Time > 0 {
			// A search that meets its bound early leaves its share to the rest.
			options.Time = max(time.Millisecond, time.Until(deadline)/time.Duration(len(problems)-i))
		}
		if err := r.addParts(ctx, sub, machine, clusterPhases(sub, fast), options); err != nil {
			return nil, fmt.Errorf("%s in %d chunks: %w", sub.Pattern.Kind, sub.Pattern.Chunks, err)
		}
	}
	r.Forms = slices.DeleteFunc(r.Forms, func(form cost.Form) bool {
		return slices.ContainsFunc(form, func(kind schedule.Kind) bool { return len(r.Parts[kind]) == 0 })
	})
	r.choose(machine, o.Smallest, o.Largest)
	return r, nil
}

// addParts adds the shortest plan for p and, given phases, the plan by cluster.
func (r *Result) addParts(ctx context.Context, p *problem.Problem, machine *cost.Profile, phases []phase, o search.Options) error {
	if phases != nil {
		o.Time /= 2
	}
	plan, err := search.Run(ctx, p, o)
	if err != nil {
		return err
	}
	parts := []*Part{{Plan: plan}}
	if phases != nil {
		clustered := *plan
		if clustered.Steps = byCluster(ctx, p, phases, o); clustered.Steps != nil {
			parts = append(parts, &Part{Plan: &clustered, ByCluster: true})
		}
	}
	for _, part := range parts {
		if part.Shape, err = machine.Shape(part.Plan); err != nil {
			return err
		}
	}
	r.Parts[p.Pattern.Kind] = append(r.Parts[p.Pattern.Kind], parts...)
	return nil
}

// maxTransfers keeps the default chunk counts to tables that compile quickly.
const maxTransfers = 1 << 17

// problems lists what to search, in order of chunks. A part that the network
// cannot carry, or that is beyond the limits, rules out only its own form.
func (r *Result) problems(p *problem.Problem, chunks []int) ([]*problem.Problem, error) {
	ranks, chosen := len(p.Pattern.Ranks), len(chunks) > 0
	switch {
	case p.Pattern.Kind == schedule.Barrier:
		return nil, errors.New("a barrier carries no data, so there is nothing to tune: search for it instead")
	case !chosen:
		chunks = []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, ranks}
	}
	var problems []*problem.Problem
	for i, count := range slices.Compact(slices.Sorted(slices.Values(chunks))) {
		for _, kind := range slices.Concat(r.Forms...) {
			c := p.Pattern.Collective
			if c.Kind, c.Chunks = kind, count; !kind.Rooted() {
				c.Root = 0
			}
			if !chosen && i > 0 && transfers(p, kind)*count > maxTransfers {
				continue
			}
			sub, err := problem.On(p.Net, p.Machine.Model, c)
			if err == nil {
				problems = append(problems, sub)
			} else if kind == p.Pattern.Kind && (chosen || i == 0) {
				return nil, err
			}
		}
	}
	return problems, nil
}

// transfers estimates the size of a plan in one chunk.
func transfers(p *problem.Problem, kind schedule.Kind) int {
	switch ranks := len(p.Pattern.Ranks); kind {
	case schedule.Traffic:
		return p.Pattern.Len() / p.Pattern.Chunks
	case schedule.Allgather, schedule.Alltoall, schedule.ReduceScatter:
		return ranks * ranks
	default:
		return 2 * ranks
	}
}

// Best returns the quickest candidate for blocks of so many bytes. Of equals it
// takes the plainer form and the fewer chunks.
func (r *Result) Best(machine *cost.Profile, bytes int64) (best Candidate) {
	for _, form := range r.Forms {
		c := Candidate{form, make([]*Part, len(form))}
		for i, kind := range form {
			parts := r.Parts[kind]
			works := make([]cost.Work, len(parts))
			for j, part := range parts {
				works[j] = part.Shape.Work(form.Block(i, len(part.Plan.Collective.Ranks), float64(bytes)))
			}
			j, _ := machine.Cheapest(works)
			c.Parts[i] = parts[j]
		}
		if best.Form == nil || c.Time(machine, bytes) < best.Time(machine, bytes) {
			best = c
		}
	}
	return best
}

const (
	// margin is the gain that is worth a further table.
	margin = 0.02
	// stride is the ratio between the sizes that are looked at.
	stride = 1.02
)

// choose walks up the sizes and keeps the winner until another beats it by the
// margin. The change is then dated back to where the two break even.
func (r *Result) choose(machine *cost.Profile, smallest, largest int64) {
	r.Winners = []Winner{{smallest, r.Best(machine, smallest)}}
	sizes := []int64{smallest} // since the last change
	for size := smallest; size < largest; {
		size = min(largest, int64(math.Ceil(float64(size)*stride)))
		sizes = append(sizes, size)
		current, best := r.Winners[len(r.Winners)-1], r.Best(machine, size)
		if current.Time(machine, size) <= best.Time(machine, size)*(1+margin) {
			continue
		}
		first := len(sizes) - 1
		for first > 1 && best.Time(machine, sizes[first-1]) < current.Time(machine, sizes[first-1]) {
			first--
		}
		r.Winners, sizes = append(r.Winners, Winner{sizes[first], best}), sizes[first:]
	}
}

// Pick returns the winner that a runtime would take for blocks of so many bytes.
func (r *Result) Pick(bytes int64) Winner {
	i := len(r.Winners) - 1
	for i > 0 && r.Winners[i].From > bytes {
		i--
	}
	return r.Winners[i]
}

// Plain returns the collective itself in the fewest chunks: what a user has without tuning.
func (r *Result) Plain() Candidate { return Candidate{r.Forms[0], r.Parts[r.Forms[0][0]][:1]} }

// Plans returns the number of plans that were priced.
func (r *Result) Plans() (count int) {
	for _, parts := range r.Parts {
		count += len(parts)
	}
	return count
}

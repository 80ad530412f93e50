package faults

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// A Fault is the loss of one link between the nodes A < B or, if A == B, of that node.
type Fault struct{ A, B int }

// IsNode reports whether the fault is the loss of a node.
func (f Fault) IsNode() bool { return f.A == f.B }

// Compare orders faults by their nodes.
func (f Fault) Compare(other Fault) int { return cmp.Or(f.A-other.A, f.B-other.B) }

// Name returns "link A:B" or "node A".
func (f Fault) Name(net *schedule.Network) string {
	if f.IsNode() {
		return "node " + net.NodeName(f.A)
	}
	return "link " + net.NodeName(f.A) + ":" + net.NodeName(f.B)
}

// Apply returns what the fault leaves of p.
func (f Fault) Apply(p *problem.Problem) (*problem.Problem, error) {
	links, nodes := [][2]int{{f.A, f.B}}, []int(nil)
	if f.IsNode() {
		links, nodes = nil, []int{f.A}
	}
	net, err := p.Net.WithFaults(links, nodes)
	if err != nil {
		return nil, err
	}
	return Damage(p, net)
}

// Links returns a fault for each pair of nodes that a channel joins.
func Links(p *problem.Problem) []Fault {
	var list []Fault
	for _, c := range p.Net.Channels {
		if _, back := p.Net.Find(c.To, c.From); c.From < c.To || !back {
			list = append(list, Fault{min(c.From, c.To), max(c.From, c.To)})
		}
	}
	return list
}

// Nodes returns a fault for each node that still works.
func Nodes(p *problem.Problem) []Fault {
	var list []Fault
	for node := range p.Net.Nodes {
		if !slices.Contains(p.Net.Failed, node) {
			list = append(list, Fault{node, node})
		}
	}
	return list
}

// A Class is a set of faults that symmetries of the problem map onto each other,
// so that they all cost the same.
type Class struct {
	Faults []Fault
	// Plan is for the first fault. If it is nil, Err says why.
	Plan *schedule.Plan
	Err  error

	// Faults[i] is the image of Faults[origins[i].fault] under origins[i].symmetry.
	origins []origin
}

// A Survey holds what each single fault does to a problem.
type Survey struct {
	Intact *schedule.Plan
	// Classes are ranked: those without a plan first, then by falling steps.
	Classes []Class

	problem *problem.Problem
	options search.Options
}

// Options adjust a survey.
type Options struct {
	// Search is the budget of each search. Its Islands default to 1.
	Search search.Options
	// Jobs is the number of searches at a time. By default they fill the cores.
	Jobs int
	// Progress, if not nil, hears of each search as it ends, one call at a time.
	Progress func(done, total int)
}

// NewSurvey searches the intact problem, and afresh for one fault of each class
// among the candidates. Every plan that it returns has passed the checker.
func NewSurvey(ctx context.Context, p *problem.Problem, candidates []Fault, o Options) (*Survey, error) {
	o.Search.Islands = cmp.Or(o.Search.Islands, 1)
	s := &Survey{Classes: Classify(p, candidates), problem: p, options: o.Search}
	var lock sync.Mutex
	done := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(o.Jobs, max(1, runtime.GOMAXPROCS(0)/o.Search.Islands)))
	start := func(job func() error) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := job()
			lock.Lock()
			defer lock.Unlock()
			if done++; o.Progress != nil {
				o.Progress(done, len(s.Classes)+1)
			}
			return cmp.Or(err, ctx.Err())
		})
	}
	start(func() (err error) {
		s.Intact, err = search.Run(ctx, p, o.Search)
		return err
	})
	for i := range s.Classes {
		class := &s.Classes[i]
		start(func() error {
			var damaged *problem.Problem
			if damaged, class.Err = class.Faults[0].Apply(p); class.Err == nil {
				class.Plan, class.Err = search.Run(ctx, damaged, o.Search)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("the survey was not finished: %w", err)
	}
	slices.SortStableFunc(s.Classes, func(a, b Class) int { return cmp.Compare(b.severity(), a.severity()) })
	return s, nil
}

func (c Class) severity() int {
	if c.Plan == nil {
		return math.MaxInt
	}
	return len(c.Plan.Steps)
}

package search

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/schedule"
)

// A form is one way to do an allreduce: the parts of each chunk are combined at
// a core of ranks, the core exchanges its partials, and the result spreads out.
//
// With one core rank for all chunks that is reduce then broadcast; with one for
// each chunk, reduce-scatter then allgather; with every rank, a pure exchange.
type form struct {
	inward, outward *evolution
	exchange        []schedule.Step
}

func (f *form) length() int {
	return f.inward.best.Steps() + len(f.exchange) + f.outward.best.Steps()
}

func (f *form) lowest() int { return f.inward.floor + len(f.exchange) + f.outward.floor }

func (r *run) solveAllreduce() error {
	everyone := r.problem.Pattern.Needs(schedule.Message{Target: schedule.None})
	central := r.centralRanks()
	var forms []*form
	var failure error
	consider := func(core []int, owners []int) {
		if r.over() {
			return
		}
		f, err := r.newForm(core, owners)
		if failure = cmp.Or(failure, err); err == nil {
			forms = append(forms, f)
			r.offerForm(f)
		}
	}
	if r.problem.Pattern.Chunks > 1 {
		consider(nil, central)
	}
	consider(nil, central[:1])
	if steps, ok := r.exchange(everyone, r.budgetOfSteps()); ok {
		r.offer(steps)
	}
	if r.problem.Pattern.Kind == schedule.Barrier {
		r.disseminate()
	}
	for _, core := range r.cores(central) {
		consider(core, nil)
	}
	if r.best == nil {
		return failure
	}
	r.offerClassics()
	return r.raceForms(forms)
}

// budgetOfSteps returns the most steps that a plan may have to be of interest.
func (r *run) budgetOfSteps() int {
	if r.best == nil {
		return math.MaxInt32
	}
	return r.length
}

// raceForms evolves, a few generations at a time, each half of each form that
// might still beat the best plan.
func (r *run) raceForms(forms []*form) error {
	for round := 1; !r.over(); round++ {
		forms = slices.DeleteFunc(forms, func(f *form) bool { return f.lowest() >= r.length })
		if len(forms) == 0 {
			break
		}
		slices.SortStableFunc(forms, func(a, b *form) int { return a.length() - b.length() })
		for place, f := range forms {
			for _, half := range []*evolution{f.inward, f.outward} {
				until := r.generations + max(1, min(4*round, 16)>>place)
				if err := half.evolve(func() bool { return r.over() || r.generations >= until }); err != nil {
					return err
				}
				r.offerForm(f)
			}
		}
	}
	r.proveToTheEnd()
	return nil
}

// proveToTheEnd gives the prover whatever is left when the search has nothing more to try.
func (r *run) proveToTheEnd() {
	for ; !r.over() && !r.prover.Done(); r.generations++ {
		r.prover.Improve(r.ctx, fullSlice)
	}
}

func (r *run) offerForm(f *form) {
	if inward, outward := f.inward.best, f.outward.best; f.length() < r.budgetOfSteps() {
		r.offer(slices.Concat(inward.Decode(), f.exchange, outward.Decode()))
	}
}

var errNoExchange = errors.New("the core cannot exchange its partials")

// newForm returns the form with the given core, or else the one whose chunks go
// round the owners.
func (r *run) newForm(core, owners []int) (*form, error) {
	f, pat := &form{}, r.problem.Pattern
	if core != nil {
		var ok bool
		if f.exchange, ok = r.exchange(core, r.budgetOfSteps()-3); !ok {
			return nil, errNoExchange
		}
	}
	sources := make([]genome.Source, pat.Chunks)
	for chunk := range sources {
		sources[chunk] = genome.Source{Message: pat.Flows()[0].Message(chunk), Ranks: core}
		if core == nil {
			owner := chunk * min(len(owners), pat.Chunks) / pat.Chunks
			sources[chunk].Ranks = owners[owner : owner+1]
		}
	}
	for _, half := range []**evolution{&f.inward, &f.outward} {
		task, err := genome.NewSpread(r.problem.Machine, sources, pat.Needs(sources[0].Message), half == &f.inward)
		if err != nil {
			return nil, err
		}
		*half = r.newEvolution(task, task.Floor())
		if err := (*half).construct(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// centralRanks sorts the ranks with the best connected and most central first.
func (r *run) centralRanks() []int {
	const probes = 16
	net, nodes := r.problem.Net, r.problem.Pattern.Ranks
	farthest := make([]int32, len(nodes))
	for probe, i := nodes[0], 0; i < min(probes, len(nodes)); i++ {
		distance := net.DistancesFrom(probe)
		for rank, node := range nodes {
			farthest[rank] = max(farthest[rank], distance[node])
		}
		// Probes alternate between the rim and an even spread.
		if probe = nodes[i*len(nodes)/probes]; i%2 == 0 {
			probe = slices.MaxFunc(nodes, func(a, b int) int { return int(distance[a] - distance[b]) })
		}
	}
	ranks := slices.Clone(r.problem.Pattern.Needs(schedule.Message{Target: schedule.None}))
	width := func(rank int) int {
		width := min(net.Width(net.Out(nodes[rank])), net.Width(net.In(nodes[rank])))
		return min(width, cmp.Or(r.problem.Machine.Ports, width))
	}
	slices.SortStableFunc(ranks, func(a, b int) int {
		if r.problem.Machine.Switching == schedule.StoreForward {
			return cmp.Or(int(farthest[a]-farthest[b]), width(b)-width(a))
		}
		return cmp.Or(width(b)-width(a), int(farthest[a]-farthest[b]))
	})
	return ranks
}

// cores proposes sets of ranks, between one and all, to hold an exchange.
func (r *run) cores(central []int) [][]int {
	var cores [][]int
	ranks := len(central)
	add := func(core []int) {
		core = slices.Sorted(slices.Values(core))
		if len(core) > 1 && len(core) < ranks && !slices.ContainsFunc(cores, func(c []int) bool { return slices.Equal(c, core) }) {
			cores = append(cores, core)
		}
	}
	// A large problem cannot afford to construct many forms.
	if ranks*r.problem.Pattern.Chunks > 1<<13 {
		return nil
	}
	for _, size := range []int{64, 32, 27, 16, 9, 8, 6, 5, 4, 3, 2} {
		if size >= ranks {
			continue
		}
		first, spread := make([]int, size), make([]int, size)
		for i := range size {
			first[i], spread[i] = i, (2*i+1)*ranks/(2*size)
		}
		add(first)
		add(spread)
		if size <= 5 {
			add(central[:size])
		}
	}
	return cores
}

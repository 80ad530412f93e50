package search

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"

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
	// offered is the length at which it was last offered, and overlap the steps
	// that were then saved by letting its parts run into each other.
	offered, overlap int
}

func (f *form) length() int {
	return f.inward.best.Steps() + len(f.exchange) + f.outward.best.Steps()
}

func (f *form) lowest() int { return f.inward.floor + len(f.exchange) + f.outward.floor }

func (f *form) settled() bool { return f.length() <= f.lowest() }

func (r *run) solveAllreduce() error {
	const coreWork = 15e6
	defer r.leaveTimeToCheck()()
	central, chunks := r.centralRanks(), r.problem.Pattern.Chunks
	start := time.Now()
	first, err := r.newForm(nil, owning(central[:min(chunks, len(central))], chunks))
	if err != nil {
		return err
	}
	forms, building := []*form{first}, time.Since(start)
	r.offerForm(first)
	consider := func(exchange []schedule.Step, holders func(chunk int) []int) {
		// A construction cannot be broken off, so none starts that would end too late.
		if deadline, limited := r.ctx.Deadline(); r.over() || limited && time.Until(deadline) < building {
			return
		}
		if f, err := r.newForm(exchange, holders); err == nil {
			forms = append(forms, f)
			r.offerForm(f)
		}
	}
	r.prover.Improve(r.ctx, fullSlice)
	for _, owners := range otherOwners(central, chunks) {
		consider(nil, owning(owners, chunks))
	}
	if steps, ok := r.exchange(slices.Sorted(slices.Values(central)), r.length, r.layoutWork()); ok {
		r.offer(steps)
	}
	if r.problem.Pattern.Kind == schedule.Barrier {
		r.disseminate()
	}
	for _, core := range r.cores(central) {
		if r.over() {
			break
		}
		if steps, ok := r.exchange(core, r.length-3, coreWork); ok {
			consider(steps, func(int) []int { return core })
		}
	}
	if r.ctx.Err() == nil {
		r.offerClassics()
	}
	if err := r.raceForms(slices.Clone(forms)); err != nil {
		return err
	}
	r.polishForm(slices.MinFunc(forms, byLength))
	r.proveToTheEnd()
	return nil
}

// leaveTimeToCheck brings the deadline forward by about the time that it takes
// to put a large plan together and check it. It returns what undoes that.
func (r *run) leaveTimeToCheck() (restore func()) {
	const perBuffer = time.Microsecond
	whole := r.ctx
	deadline, limited := whole.Deadline()
	if !limited {
		return func() {}
	}
	needed := perBuffer * time.Duration(len(r.problem.Pattern.Ranks)*r.problem.Pattern.Chunks)
	ctx, cancel := context.WithDeadline(whole, deadline.Add(-min(needed, time.Until(deadline)/2)))
	r.ctx = ctx
	return func() {
		cancel()
		r.ctx = whole
	}
}

// owning deals the chunks to owners in runs that differ in length by one at most.
func owning(owners []int, chunks int) func(chunk int) []int {
	return func(chunk int) []int { return owners[chunk*len(owners)/chunks:][:1] }
}

// otherOwners proposes who might own the chunks, if not as many of the most
// central ranks as there are chunks: ranks far apart, fewer, or a single one.
func otherOwners(central []int, chunks int) (choices [][]int) {
	ranks := len(central)
	if chunks > 1 && chunks < ranks {
		choices = append(choices, evenlySpread(chunks, ranks))
	}
	if owners := min(chunks, ranks) / 2; owners > 1 {
		choices = append(choices, central[:owners])
	}
	if chunks > 1 {
		choices = append(choices, central[:1])
	}
	return choices
}

func evenlySpread(count, ranks int) []int {
	spread := make([]int, count)
	for i := range spread {
		spread[i] = (2*i + 1) * ranks / (2 * count)
	}
	return spread
}

func byLength(a, b *form) int { return a.length() - b.length() }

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
		forms = slices.DeleteFunc(forms, func(f *form) bool { return f.settled() || f.lowest()-f.overlap >= r.length })
		if len(forms) == 0 {
			break
		}
		r.prover.Improve(r.ctx, fullSlice/4)
		slices.SortStableFunc(forms, byLength)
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
	return nil
}

// proveToTheEnd gives the prover whatever is left when the search has nothing more to try.
func (r *run) proveToTheEnd() {
	for !r.over() && !r.prover.Done() {
		r.prover.Improve(r.ctx, fullSlice)
		r.generations++
		r.report(0)
	}
}

func (r *run) offerForm(f *form) {
	if f.length() == f.offered {
		return
	}
	// No part can hide more than the whole of itself behind another.
	if f.offered = f.length(); max(f.inward.best.Steps(), f.outward.best.Steps()) < r.budgetOfSteps() {
		r.offerJoined(f)
	}
}

func (r *run) polishForm(f *form) {
	if f.length()-f.overlap <= r.length {
		inward, outward := f.inward.best, f.outward.best
		f.inward.polish()
		f.outward.polish()
		if inward != f.inward.best || outward != f.outward.best {
			r.offerJoined(f)
		}
	}
}

// offerJoined offers a form's parts one after the other, and then with every
// transfer as early as it can go, so that a chunk that is ready need not wait for the rest.
func (r *run) offerJoined(f *form) {
	inward := f.inward.best.Decode()
	steps := slices.Concat(inward, f.exchange, f.outward.best.Decode())
	r.offer(steps)
	if r.problem.Pattern.Chunks == 1 || r.over() {
		return
	}
	var groups []schedule.Step
	for i, step := range steps {
		if i < len(inward) || i >= len(inward)+len(f.exchange) {
			groups = slices.AppendSeq(groups, slices.Chunk(step, 1))
			continue
		}
		// The members of an exchange must all send before any of them receives.
		byChunk := make([]schedule.Step, r.problem.Pattern.Chunks)
		for _, t := range step {
			byChunk[t.Chunk] = append(byChunk[t.Chunk], t)
		}
		groups = append(groups, slices.DeleteFunc(byChunk, func(group schedule.Step) bool { return group == nil })...)
	}
	r.offerOverlapped(f, groups)
	// Taken chunk by chunk, with the owners in turn, the later ones combine while the earlier ones spread.
	slices.SortStableFunc(groups, func(a, b schedule.Step) int {
		return cmp.Compare(bits.Reverse32(uint32(a[0].Chunk)), bits.Reverse32(uint32(b[0].Chunk)))
	})
	r.offerOverlapped(f, groups)
}

func (r *run) offerOverlapped(f *form, groups []schedule.Step) {
	s := r.newSequencer(f.length(), r.layoutWork()/8)
	for _, group := range groups {
		if !s.Advance(group[0].Chunk, group) {
			return
		}
	}
	f.overlap = max(f.overlap, f.length()-len(s.Steps()))
	r.offer(s.Steps())
}

// newForm returns the form in which each chunk is combined at its holders, who then do the exchange.
func (r *run) newForm(exchange []schedule.Step, holders func(chunk int) []int) (*form, error) {
	f, pat := &form{exchange: exchange}, r.problem.Pattern
	sources := make([]genome.Source, pat.Chunks)
	for chunk := range sources {
		sources[chunk] = genome.Source{Message: pat.Flows()[0].Message(chunk), Ranks: holders(chunk)}
	}
	build := func(backward bool) (*evolution, error) {
		task, err := genome.NewSpread(r.problem.Machine, sources, pat.Needs(sources[0].Message), backward)
		if err != nil {
			return nil, err
		}
		half := r.newEvolution(task, task.Floor())
		return half, half.construct()
	}
	var both sync.WaitGroup
	var inwardErr, outwardErr error
	both.Go(func() { f.inward, inwardErr = build(true) })
	f.outward, outwardErr = build(false)
	both.Wait()
	return f, cmp.Or(inwardErr, outwardErr)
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
		add(evenlySpread(size, size))
		add(evenlySpread(size, ranks))
		if size <= 5 {
			add(central[:size])
		}
	}
	return cores
}

package rivals

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wormplan/wormplan/genome"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

const textbookPopulation, tournament = 30, 3

// A candidate gives every message a step and a shortest path.
type candidate struct {
	genes     []timedTransfer
	conflicts int
}

type timedTransfer struct {
	*schedule.Transfer
	step     int
	channels []int32
}

type textbook struct {
	*problem.Problem
	rng        *rand.Rand
	steps      int
	distanceTo map[int][]int32
	load       []int16
}

// TextbookGA is a plain generational genetic algorithm, whose fitness is the
// count of conflicts and which has no local search. Whenever a candidate has
// none, the population starts again from it with one step fewer.
func TextbookGA(ctx context.Context, p *problem.Problem, seed int64, limit time.Duration) ([]schedule.Step, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	task, err := genome.NewTask(p)
	if err != nil {
		return nil, err
	}
	first, err := genome.NewWorker(task, uint64(seed)).Construct(ctx, genome.Plain(task), 0)
	if err != nil {
		return nil, err
	}
	t := &textbook{Problem: p, rng: rand.New(rand.NewPCG(uint64(seed), 0)), distanceTo: map[int][]int32{}}
	best := first.Decode()
	for len(best) > 1 {
		t.steps = len(best) - 1
		population := make([]candidate, textbookPopulation)
		for i := range population {
			population[i] = t.squeeze(best)
		}
		elite := slices.MinFunc(population, byConflicts)
		for ; elite.conflicts > 0; elite = slices.MinFunc(population, byConflicts) {
			if ctx.Err() != nil {
				return best, nil
			}
			next := []candidate{elite}
			for len(next) < len(population) {
				next = append(next, t.child(t.pick(population), t.pick(population)))
			}
			population = next
		}
		best = make([]schedule.Step, t.steps)
		for _, g := range elite.genes {
			best[g.step] = append(best[g.step], *g.Transfer)
		}
		best = schedule.DropEmpty(best)
	}
	return best, nil
}

func byConflicts(a, b candidate) int { return a.conflicts - b.conflicts }

// squeeze scatters a plan's last step over the others.
func (t *textbook) squeeze(steps []schedule.Step) candidate {
	var genes []timedTransfer
	for s, step := range steps {
		for i := range step {
			g := timedTransfer{Transfer: &step[i], step: s}
			for hop := range g.Hops() {
				channel, _ := t.Net.Find(int(g.Path[hop]), int(g.Path[hop+1]))
				g.channels = append(g.channels, int32(channel))
			}
			if s == t.steps {
				g = t.mutate(g)
			}
			genes = append(genes, g)
		}
	}
	return t.evaluate(genes)
}

func (t *textbook) pick(population []candidate) candidate {
	var entrants [tournament]candidate
	for i := range entrants {
		entrants[i] = population[t.rng.IntN(len(population))]
	}
	return slices.MinFunc(entrants[:], byConflicts)
}

func (t *textbook) child(a, b candidate) candidate {
	genes := slices.Clone(a.genes)
	for i := range genes {
		if t.rng.Uint32()&1 == 0 {
			genes[i] = b.genes[i]
		}
	}
	i := t.rng.IntN(len(genes))
	genes[i] = t.mutate(genes[i])
	return t.evaluate(genes)
}

// mutate gives a message a random step and a random shortest path.
func (t *textbook) mutate(g timedTransfer) timedTransfer {
	from, to := g.From(), g.To()
	if t.distanceTo[to] == nil {
		t.distanceTo[to] = t.Net.DistancesTo(to)
	}
	g = timedTransfer{Transfer: &schedule.Transfer{Message: g.Message, Path: []int32{int32(from)}}, step: t.rng.IntN(t.steps)}
	for distance := t.distanceTo[to]; from != to; {
		nearer := slices.DeleteFunc(slices.Clone(t.Net.Out(from)), func(arc topology.Arc) bool { return distance[arc.Node] != distance[from]-1 })
		arc := nearer[t.rng.IntN(len(nearer))]
		g.Path, g.channels, from = append(g.Path, arc.Node), append(g.channels, arc.Channel), int(arc.Node)
	}
	return g
}

func (t *textbook) evaluate(genes []timedTransfer) candidate {
	c, channels := candidate{genes: genes}, t.Net.Channels
	t.load = append(t.load[:0], make([]int16, t.steps*len(channels))...)
	for _, g := range genes {
		load := t.load[g.step*len(channels):]
		for _, channel := range g.channels {
			if load[channel]++; int(load[channel]) > channels[channel].Capacity {
				c.conflicts++
			}
		}
	}
	return c
}

package genome

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// A Symmetry deals out random folds of a task. Which of them is any good is left
// to selection. It is safe for concurrent use.
type Symmetry struct {
	*Task
	pairs        *pairIndex
	generators   []topology.Permutation
	translations []topology.Permutation
	seed         uint64
	groups       [24]func() *group
}

// maxSymmetricNodes is the size beyond which symmetry costs more than it saves.
const maxSymmetricNodes = 1 << 12

// NewSymmetry finds the symmetries of a task, or returns nil if it has none.
func NewSymmetry(t *Task, seed uint64) *Symmetry {
	if t.Len() < 2 || t.Net.Nodes > maxSymmetricNodes || len(t.Routes) > 0 || !t.messagesFollowRanks() ||
		slices.ContainsFunc(t.Limits, func(limit wormhole.Limit) bool { return len(limit.Channels) == 0 }) {
		return nil
	}
	s := &Symmetry{Task: t, seed: seed}
	generators := t.Net.Automorphisms(t.colours())
	if len(generators) == 0 {
		return nil
	}
	s.pairs = newPairIndex(t)
	s.translations = slices.DeleteFunc(t.Net.Translations(), s.breaksTask)
	s.generators = slices.Concat(slices.DeleteFunc(generators, s.breaksTask), s.translations)
	if len(s.generators) == 0 {
		return nil
	}
	for i := range s.groups {
		s.groups[i] = sync.OnceValue(func() *group { return s.grow(i) })
	}
	return s
}

// messagesFollowRanks reports whether a message's name says which rank has it at the start.
func (t *Task) messagesFollowRanks() bool {
	return t.messages[0].Origin != schedule.None || t.messages[0].Target != schedule.None
}

// colours tells apart nodes that no symmetry of the task can exchange.
func (t *Task) colours() []int {
	colours := make([]int, t.Net.Nodes)
	for _, node := range t.Ranks {
		colours[node] = 1
	}
	for _, d := range t.deliveries {
		colours[d.from] += 2
		colours[d.to] += 2 * 46021 // a prime, so that sums seldom agree by chance
	}
	return colours
}

func (s *Symmetry) breaksTask(p topology.Permutation) bool {
	for _, node := range s.Ranks {
		if !s.IsRank(int(p[node])) {
			return true
		}
	}
	for from, row := range s.pairs.rows {
		for to, r := range row {
			if r.count != s.pairs.of(p[from], p[to]).count {
				return true
			}
		}
	}
	return s.routing == schedule.DimensionOrder && !s.keepsDimensions(p)
}

// keepsDimensions reports whether p turns or mirrors each dimension of the grid by itself.
func (t *Task) keepsDimensions(p topology.Permutation) bool {
	size, stride := t.Net.GridSize(), 1
	for _, side := range t.Net.Grid.Sides {
		image := func(node int) int { return int(p[node]) / stride % side }
		for node := range size {
			x := node / stride % side
			if int(p[node]) >= size || image(node) != image(x*stride) {
				return false
			}
			if gap := image(node) - image(max(x-1, 0)*stride); gap*gap > 1 && (!t.Net.Grid.Wraps || gap*gap != (side-1)*(side-1)) {
				return false
			}
		}
		stride *= side
	}
	return true
}

// grow builds the i-th group by adding random symmetries for as long as the
// group stays free. The first is the family's translations, if it has any.
func (s *Symmetry) grow(i int) *group {
	rng := rand.New(rand.NewPCG(s.seed, uint64(i)))
	g := generate(s.Task, nil)
	extend := func(more ...topology.Permutation) bool {
		larger := generate(s.Task, slices.Concat(g.generators, more))
		grew := larger != nil && len(larger.elements) > len(g.elements)
		if grew {
			g = larger
		}
		return grew
	}
	if i < 4 && !extend(s.translations...) {
		for _, p := range s.translations {
			extend(p)
		}
	}
	const tries = 24
	for try := 0; try < tries && (i > 0 || len(s.translations) == 0); try++ {
		p := s.randomElement(rng)
		for power, base := rng.IntN(4), p; power > 0; power-- {
			p = compose(p, base)
		}
		if s.fixesTwoRanks(p) {
			continue
		}
		// A symmetry's conjugates are its like, and together they often give the
		// translations of a network that does not say what they are.
		like := []topology.Permutation{p}
		for range 6 * (i % 2) {
			like = append(like, conjugate(p, s.randomElement(rng)))
		}
		extend(like...)
	}
	if len(g.elements) == 1 {
		return nil
	}
	g.findOrbits(s.pairs)
	return g
}

func (s *Symmetry) randomElement(rng *rand.Rand) topology.Permutation {
	p := identity(s.Net.Nodes)
	for range 16 + 4*len(s.generators) + rng.IntN(2) {
		generator := s.generators[rng.IntN(len(s.generators))]
		for i, node := range p {
			p[i] = generator[node]
		}
	}
	return p
}

func conjugate(p, by topology.Permutation) topology.Permutation {
	image := make(topology.Permutation, len(p))
	for node := range p {
		image[by[node]] = by[p[node]]
	}
	return image
}

// Fold returns a random fold whose plans can have from fewest to most steps, or
// nil if it finds none. The first draw, numbered 0, is the natural one: the
// translations, with every step symmetric.
func (s *Symmetry) Fold(w *Worker, draw, fewest, most int) *Fold {
	const tries = 32
	for try := range tries {
		g := s.groups[0]()
		if draw > 0 && (len(s.translations) == 0 || w.rng.IntN(2) == 0) || try > tries/2 {
			// Groups are dear on a large network, so they come into play one by one.
			g = s.groups[w.rng.IntN(min(len(s.groups), 1+(draw+try/4)*64/(64+s.Net.Nodes)))]()
		}
		if g == nil {
			continue
		}
		var generators []int32
		count := len(g.elements) * 2
		if s.StepsAreIndependent() && draw+try > 0 {
			count = [...]int{1, 1, 2, 2, 2, 2, 3, 3, 4, count}[w.rng.IntN(10)]
		}
		for range min(count, 24) {
			generator := int32(w.rng.IntN(len(g.elements)))
			for power, base := w.rng.IntN(6)-1, generator; power > 0 && count < 4; power-- {
				generator = g.product(generator, base)
			}
			generators = append(generators, generator)
		}
		h := g.subgroup(generators)
		index := len(g.elements) / len(h)
		// Early tries hold out for a fold that can meet the bound exactly.
		if most/index*index < fewest || try < tries/2 && fewest%index != 0 || index > 1 && !s.StepsAreIndependent() {
			continue
		}
		w.Work += 3 * (len(h) + index) * s.Resources()
		if f := newFold(g, h); f != nil && (!s.StepsAreIndependent() || w.hasRoom(f)) {
			return f
		}
	}
	return nil
}

// hasRoom reports whether a sample of a fold's deliveries each have a shortest
// route that does not meet its own image. Most folds fail this, and would
// otherwise take long to lose.
func (w *Worker) hasRoom(f *Fold) bool {
	const samples, walks = 48, 8
	free := slices.Clone(f.capacity)
	for range samples {
		d, found := f.deliveries[w.rng.IntN(len(f.deliveries))], false
		for walk := 0; walk < walks && !found; walk++ {
			found = w.walk(f, d, free)
		}
		if !found {
			return false
		}
	}
	return true
}

// walk tries one random shortest route in a base step that has free room by row.
func (w *Worker) walk(f *Fold, d delivery, free []int32) bool {
	rowOf := f.rowOf[w.rng.IntN(f.Index())]
	anchor, at := f.ends(d)
	distance := f.unit.from(anchor)
	w.others = w.others[:0]
	for stuck := false; at != anchor && !stuck; {
		arcs := f.inward(at)
		stuck = true
		for i, first := 0, w.rng.IntN(len(arcs)); i < len(arcs) && stuck; i++ {
			arc := arcs[(first+i)%len(arcs)]
			row := rowOf[arc.Channel]
			if limits := f.LimitsOf(int(arc.Channel)); len(limits) > 0 {
				row = rowOf[limits[0]]
			}
			if distance[arc.Node] == distance[at]-1 && free[row] > 0 && f.allows(anchor, arc.Node, at) {
				free[row]--
				w.others, at, stuck = append(w.others, row), arc.Node, false
			}
		}
		w.Work += 40
	}
	for _, row := range w.others {
		free[row]++
	}
	return at == anchor
}

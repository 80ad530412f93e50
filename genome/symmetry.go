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

// Average gives resources that are images of each other their mean price. Some
// best prices are symmetric, so this only takes noise away.
func (s *Symmetry) Average(prices []int32) {
	var images [][]int32
	for _, p := range s.generators {
		images = append(images, s.resourceImages(p))
	}
	done := make([]bool, len(prices))
	for first := range prices {
		var orbit []int32
		if !done[first] {
			orbit, done[first] = []int32{int32(first)}, true
		}
		sum := 0
		for i := 0; i < len(orbit); i++ {
			sum += int(prices[orbit[i]])
			for _, image := range images {
				if r := image[orbit[i]]; !done[r] {
					orbit, done[r] = append(orbit, r), true
				}
			}
		}
		for _, r := range orbit {
			prices[r] = int32(sum / len(orbit))
		}
	}
}

// grow builds the i-th group by adding random symmetries for as long as the
// group stays free. The first is the family's translations, if it has any.
func (s *Symmetry) grow(i int) *group {
	rng := rand.New(rand.NewPCG(s.seed, uint64(i)))
	g := generate(s.Task, nil)
	extend := func(more ...topology.Permutation) bool {
		if !slices.ContainsFunc(more, g.mayGrowBy) {
			return false
		}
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
	tolerated := [...]int{2, 6, 16, 28}[draw%4]
	for try := range tries {
		g := s.groups[0]()
		if draw > 0 && (len(s.translations) == 0 || w.rng.IntN(2) == 0) || try > tries/2 {
			// Groups are dear on a large network, so they come into play one by one.
			g = s.groups[w.rng.IntN(min(len(s.groups), 1+(draw+try/4)*64/(64+s.Net.Nodes)))]()
		}
		if g == nil {
			continue
		}
		h := []int32(identity(len(g.elements)))
		if s.StepsAreIndependent() && draw+try > 0 && w.rng.IntN(16) > 0 {
			h = g.randomSubgroup(w.rng)
			w.Work += 150 * len(h)
		}
		index := len(g.elements) / len(h)
		// Early tries hold out for a fold that can meet the bound exactly, and mostly
		// for symmetric steps, without which a fold is as hard as the whole.
		if most/index*index < fewest || try < tries/2 && fewest%index != 0 || index == len(g.elements) && try < tries/2 && draw%3 != 2 || index > 1 && !s.StepsAreIndependent() {
			continue
		}
		w.Work += 4 * s.Resources()
		if f := newFold(g, h); f != nil && (!s.StepsAreIndependent() || w.hasRoom(f, tolerated)) {
			w.Work += 4 * index * s.Resources()
			return f.withPositions(g, h)
		}
	}
	return nil
}

// Loosen returns the fold by f's subgroup alone, or nil if that is f or nothing.
// It is larger than f, but its plans can have any number of steps.
func (s *Symmetry) Loosen(f *Fold) *Fold {
	if f.Index() == 1 || len(f.subgroup) == 1 {
		return nil
	}
	g := generate(s.Task, f.subgroup)
	g.findOrbits(s.pairs)
	all := identity(len(g.elements))
	return newFold(g, all).withPositions(g, all)
}

// hasRoom reports whether at most tolerated of 64 random shortest routes meet
// their own images. The kernel cannot see that coming, so a fold in which it is
// common is hopeless, and would take long to lose.
func (w *Worker) hasRoom(f *Fold, tolerated int) bool {
	free := slices.Clone(f.capacity)
	for range 64 {
		if w.meetsItself(f, f.deliveries[w.rng.IntN(len(f.deliveries))], free) {
			if tolerated--; tolerated < 0 {
				return false
			}
		}
	}
	return true
}

// meetsItself tries a random shortest route in a base step that has free room by row.
func (w *Worker) meetsItself(f *Fold, d delivery, free []int32) (met bool) {
	rowOf := f.rowOf[0]
	anchor, at := f.ends(d)
	w.others = w.others[:0]
	for distance := f.unit.from(anchor); at != anchor; {
		arcs := f.inward(at)
		arc := arcs[w.rng.IntN(len(arcs))]
		if w.Work += 20; distance[arc.Node] != distance[at]-1 || !f.allows(anchor, arc.Node, at) {
			continue
		}
		row := rowOf[arc.Channel]
		if limits := f.LimitsOf(int(arc.Channel)); len(limits) > 0 {
			row = rowOf[limits[0]]
		}
		free[row]--
		w.others, at, met = append(w.others, row), arc.Node, met || free[row] < 0
	}
	for _, row := range w.others {
		free[row]++
	}
	return met
}

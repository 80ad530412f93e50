package rewrite

import (
	"slices"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/schedule"
)

// A Machine prices programs.
type Machine struct {
	Profile *cost.Profile
	Ranks   int
	// Shapes holds the plan behind each collective. One that is absent is
	// priced by its textbook algorithm.
	Shapes map[schedule.Kind]*cost.Shape
}

// Time returns how long p takes if each rank starts with a vector of so many bytes.
func (m Machine) Time(p Program, bytes float64) float64 {
	total, holding := 0.0, data{bytes: bytes}
	for _, stage := range p {
		total += m.Profile.Time(m.work(stage, holding))
		holding = stage.after(holding, m.Ranks)
	}
	return total
}

func (m Machine) work(s Stage, d data) cost.Work {
	busy := m.Ranks
	if d.rootOnly {
		busy = 1
	}
	switch s.Kind {
	case Map, Local:
		return cost.LocalWork(d.bytes*s.Function.Cost, busy)
	case Power:
		return cost.LocalWork(d.bytes*s.Op.weight(m.Ranks)*doublings(m.Ranks), busy)
	case scatter, reduceScatter, alltoall:
		d.bytes /= float64(m.Ranks)
	}
	work := cost.Textbook(s.Kind, m.Ranks, d.bytes)
	if shape := m.Shapes[s.Kind]; shape != nil {
		work = shape.Work(d.bytes)
	}
	if s.Op != nil {
		work = work.WithOperator(s.Op.weight(m.Ranks))
	}
	return work
}

// A Step is one line of a derivation: a rule, and the program that it leaves.
type Step struct {
	Rule *Rule
	// At is the index of the first stage that the rule consumed.
	At      int
	Program Program
	Time    float64
}

// A Derivation leads from a program to the cheapest equal one that was found.
// Its first step is the program itself, with no rule.
type Derivation []Step

// Best returns the last step.
func (d Derivation) Best() Step { return d[len(d)-1] }

// Splitting rules apply without end, so the search has limits.
const (
	// window is the longest run of stages that is rewritten as a whole.
	window = 5
	// maxGrowth is by how many stages a run may grow on the way.
	maxGrowth = 3
	// maxPrograms is how many forms of one run are looked at, nearest first.
	maxPrograms = 20_000
)

// Cheapest rewrites p for the machine. It lists the equal forms of every short
// run of stages breadth first, through dearer forms too, picks the best way to
// cover p with runs, and repeats while that helps.
func Cheapest(p Program, m Machine, bytes float64) Derivation {
	s := rewriter{m, Rules(), map[string][]form{}}
	derivation := Derivation{{Program: p, Time: m.Time(p, bytes)}}
	for {
		before := derivation.Best()
		for _, edit := range s.improve(before.Program, bytes) {
			program, _ := edit.rule.Apply(derivation.Best().Program, edit.at)
			derivation = append(derivation, Step{edit.rule, edit.at, program, m.Time(program, bytes)})
		}
		if !cheaper(derivation.Best().Time, before.Time) {
			return derivation
		}
	}
}

// cheaper ignores rounding, which must not pass for a gain.
func cheaper(a, b float64) bool { return a < b*(1-1e-9) }

type rewriter struct {
	Machine
	rules []*Rule
	known map[string][]form
}

type edit struct {
	rule *Rule
	at   int
}

// A form is a program with the edit that made it from an earlier form.
type form struct {
	edit
	program Program
	parent  int
}

// improve returns the edits that make the best cover of p.
func (s rewriter) improve(p Program, bytes float64) []edit {
	type prefix struct {
		program Program
		time    float64
		edits   []edit
	}
	best := make([]prefix, len(p)+1) // best[i] is the cheapest form of p[:i]
	for end := 1; end <= len(p); end++ {
		kept := best[end-1]
		kept.program = append(slices.Clip(kept.program), p[end-1])
		kept.time = s.Time(kept.program, bytes)
		for start := max(0, end-window); start < end; start++ {
			forms, head := s.forms(p[start:end]), best[start]
			whole := slices.Clone(head.program)
			for i, f := range forms {
				whole = append(whole[:len(head.program)], f.program...)
				if time := s.Time(whole, bytes); cheaper(time, kept.time) {
					kept = prefix{slices.Clone(whole), time, slices.Concat(head.edits, path(forms, i, len(head.program)))}
				}
			}
		}
		best[end] = kept
	}
	return best[len(p)].edits
}

// forms lists the programs that equal run, in order of the rules that they take.
func (s rewriter) forms(run Program) []form {
	key := run.String()
	if forms, ok := s.known[key]; ok {
		return forms
	}
	forms, seen := []form{{program: run}}, map[string]bool{key: true}
	for i := 0; i < len(forms) && len(forms) < maxPrograms; i++ {
		for at := range forms[i].program {
			for _, rule := range s.rules {
				next, ok := rule.Apply(forms[i].program, at)
				if !ok || len(next) > len(run)+maxGrowth {
					continue
				}
				if text := next.String(); !seen[text] {
					seen[text] = true
					forms = append(forms, form{edit{rule, at}, next, i})
				}
			}
		}
	}
	s.known[key] = forms
	return forms
}

// path returns the edits that lead to forms[i], for a run that starts at stage offset.
func path(forms []form, i, offset int) []edit {
	var edits []edit
	for ; i > 0; i = forms[i].parent {
		edits = append(edits, edit{forms[i].rule, offset + forms[i].at})
	}
	slices.Reverse(edits)
	return edits
}

// Blocked returns the pairs of neighbouring stages that no rule can merge only
// because of a side condition, each with the rules in question.
func Blocked(p Program) map[int][]*Rule {
	blocked, rules := map[int][]*Rule{}, Rules()
	for at := range p {
		var refused []*Rule
		fired := false
		for _, rule := range rules {
			if len(rule.left) == 2 && rule.matches(p, at) {
				refused = append(refused, rule)
				fired = fired || rule.allows(p[at:])
			}
		}
		if !fired && len(refused) > 0 {
			blocked[at] = refused
		}
	}
	return blocked
}

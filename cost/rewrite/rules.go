package rewrite

import (
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A Rule replaces a run of stages by an equal one.
type Rule struct {
	Name string `json:"name"`
	// Law is the equality, with ⊕ and ⊗ for operators and f for a function.
	Law string `json:"law"`
	// Condition is what the law asks of the operators.
	Condition string `json:"condition,omitempty"`

	// left holds, for each stage that the rule consumes, the kinds that fit.
	left [][]schedule.Kind
	// holds tests the side condition on the operators of the first and last stage consumed.
	holds func(first, last *Operator) bool
	right func(matched Program) Program
}

// Apply returns p with the rule applied at stage i, or false if it does not fire there.
func (r *Rule) Apply(p Program, i int) (Program, bool) {
	if !r.matches(p, i) || !r.allows(p[i:]) {
		return nil, false
	}
	end := i + len(r.left)
	return slices.Concat(p[:i], r.right(p[i:end]), p[end:]), true
}

func (r *Rule) matches(p Program, i int) bool {
	return i+len(r.left) <= len(p) && slices.EqualFunc(r.left, p[i:i+len(r.left)], func(kinds []schedule.Kind, s Stage) bool {
		return slices.Contains(kinds, s.Kind)
	})
}

func (r *Rule) allows(p Program) bool { return r.holds == nil || r.holds(p[0].Op, p[len(r.left)-1].Op) }

// A condition is a side condition, in words and as a test.
type condition struct {
	text  string
	holds func(first, last *Operator) bool
}

var (
	always      = condition{}
	associative = condition{"⊕ is associative", func(a, b *Operator) bool { return either(a, b).Associative }}
	commutative = condition{"⊕ is associative and commutative", func(a, b *Operator) bool {
		return either(a, b).Associative && either(a, b).Commutative
	}}
	sameCommutative = condition{"both stages use one ⊕, which is associative and commutative", func(a, b *Operator) bool {
		return a == b && commutative.holds(a, b)
	}}
	distributive = condition{"⊗ and ⊕ are associative, and ⊗ distributes over ⊕", func(a, b *Operator) bool {
		return a.Associative && b.Associative && slices.Contains(a.Over, b.Name)
	}}
)

func either(a, b *Operator) *Operator {
	if a != nil {
		return a
	}
	return b
}

// Rules returns every rule. An equality that pays in either direction is two rules.
func Rules() []*Rule { return slices.Concat(forms(), cancellations(), fusions(), motions()) }

const (
	broadcast     = schedule.Broadcast
	scatter       = schedule.Scatter
	gather        = schedule.Gather
	allgather     = schedule.Allgather
	alltoall      = schedule.Alltoall
	reduce        = schedule.Reduce
	reduceScatter = schedule.ReduceScatter
	allreduce     = schedule.Allreduce
	scan          = schedule.Scan
)

type kinds = []schedule.Kind

// plain makes a rule between fixed runs of collectives that share at most one operator.
func plain(name string, when condition, left, right kinds) *Rule {
	build := func(run kinds, op *Operator) Program {
		program := Program{}
		for _, kind := range run {
			stage := Stage{Kind: kind}
			if kind.Combines() {
				stage.Op = op
			}
			program = append(program, stage)
		}
		return program
	}
	symbol := &Operator{Name: "⊕"}
	rule := &Rule{
		Name: name, Law: build(left, symbol).String() + "  =  " + build(right, symbol).String(),
		Condition: when.text, holds: when.holds,
		right: func(m Program) Program { return build(right, m[0].Op) },
	}
	for _, kind := range left {
		rule.left = append(rule.left, kinds{kind})
	}
	return rule
}

func forms() []*Rule {
	var rules []*Rule
	for _, form := range []struct {
		whole schedule.Kind
		parts kinds
		when  condition
	}{
		{broadcast, kinds{scatter, allgather}, always},
		{allgather, kinds{gather, broadcast}, always},
		{allreduce, kinds{reduce, broadcast}, associative},
		{allreduce, kinds{reduceScatter, allgather}, commutative},
		{reduce, kinds{reduceScatter, gather}, commutative},
		{reduceScatter, kinds{reduce, scatter}, commutative},
	} {
		name := string(form.whole)
		rules = append(rules,
			plain("split "+name, form.when, kinds{form.whole}, form.parts),
			plain("join into "+name, form.when, form.parts, kinds{form.whole}))
	}
	return rules
}

func cancellations() []*Rule {
	return []*Rule{
		plain("cancel scatter and gather", always, kinds{scatter, gather}, nil),
		plain("cancel gather and scatter", always, kinds{gather, scatter}, nil),
		plain("cancel two exchanges", always, kinds{alltoall, alltoall}, nil),
		plain("drop a second broadcast", always, kinds{broadcast, broadcast}, kinds{broadcast}),
		plain("drop a broadcast before scatter", always, kinds{broadcast, scatter}, kinds{scatter}),
	}
}

func fusions() []*Rule {
	fusion := func(name, law string, when condition, first, second kinds, right func(Program) Program) *Rule {
		return &Rule{Name: name, Law: law, Condition: when.text, holds: when.holds, left: [][]schedule.Kind{first, second}, right: right}
	}
	power := func(op *Operator, times Count) Stage { return Stage{Kind: Power, Op: op, Times: times} }
	inPairs := func(m Program) Program {
		op := &Operator{Name: "fused[" + m[0].Op.Name + "," + m[1].Op.Name + "]", Associative: true, Inner: m[0].Op, Outer: m[1].Op}
		return Program{{Kind: Map, Function: pair}, {Kind: m[1].Kind, Op: op}, {Kind: Map, Function: firstOfPair}}
	}
	inTriples := func(m Program) Program {
		op := &Operator{Name: "counted[" + m[0].Op.Name + "]", Associative: true, Inner: m[0].Op, Outer: m[0].Op, Counted: true}
		return Program{{Kind: Map, Function: triple}, {Kind: m[1].Kind, Op: op}, {Kind: Map, Function: firstOfTriple}}
	}
	reductions := kinds{reduce, allreduce, reduceScatter}
	return []*Rule{
		fusion("fuse broadcast with scan", "broadcast ; scan(⊕)  =  broadcast ; power(⊕, rank+1)",
			associative, kinds{broadcast}, kinds{scan},
			func(m Program) Program { return Program{m[0], power(m[1].Op, RanksSoFar)} }),
		fusion("fuse broadcast with reduce", "broadcast ; reduce(⊕)  =  power(⊕, ranks)",
			associative, kinds{broadcast}, kinds{reduce},
			func(m Program) Program { return Program{power(m[1].Op, AllRanks)} }),
		fusion("fuse scan with reduce by weights", "scan(⊕) ; reduce(⊕)  =  power(⊕, ranks-rank) ; reduce(⊕)",
			sameCommutative, kinds{scan}, reductions,
			func(m Program) Program { return Program{power(m[0].Op, RanksToCome), m[1]} }),
		fusion("fuse scan with reduce in pairs", "scan(⊗) ; reduce(⊕)  =  map(pair) ; reduce(fused[⊗,⊕]) ; map(first)",
			distributive, kinds{scan}, kinds{reduce, allreduce}, inPairs),
		fusion("fuse scan with reduce in triples", "scan(⊕) ; reduce(⊕)  =  map(triple) ; reduce(counted[⊕]) ; map(first3)",
			sameCommutative, kinds{scan}, kinds{reduce, allreduce}, inTriples),
		fusion("fuse scan with scan in pairs", "scan(⊗) ; scan(⊕)  =  map(pair) ; scan(fused[⊗,⊕]) ; map(first)",
			distributive, kinds{scan}, kinds{scan}, inPairs),
		fusion("fuse scan with scan in triples", "scan(⊕) ; scan(⊕)  =  map(triple) ; scan(counted[⊕]) ; map(first3)",
			sameCommutative, kinds{scan}, kinds{scan}, inTriples),
	}
}

// motions carry a map across a collective that only moves data, to where
// there is less of it or out of the way of another rule.
func motions() []*Rule {
	movers := kinds{broadcast, scatter, gather, allgather, alltoall}
	swap := func(m Program) Program { return Program{m[1], m[0]} }
	return []*Rule{
		{Name: "map earlier", Law: "move ; map(f)  =  map(f) ; move", left: [][]schedule.Kind{movers, {Map}}, right: swap},
		{Name: "map later", Law: "map(f) ; move  =  move ; map(f)", left: [][]schedule.Kind{{Map}, movers}, right: swap},
	}
}

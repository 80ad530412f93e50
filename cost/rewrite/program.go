// Package rewrite finds the cheapest program of collectives that equals a given one.
//
// A program is a list of stages, and every rank starts with a vector of the
// same length. Rank 0 is the root. After a gather or a reduce only the root
// holds data. Two programs are equal if the second gives every value that the
// first defines, for all inputs and any number of ranks.
package rewrite

import (
	"fmt"
	"math"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// A Program is a list of stages that run one after another.
type Program []Stage

// A Stage is a collective or a local computation.
type Stage struct {
	// Kind is a collective, or Map, Local or Power.
	Kind schedule.Kind
	// Op belongs to the reductions, to scan and to Power.
	Op *Operator
	// Function belongs to Map and Local.
	Function *Function
	// Times belongs to Power.
	Times Count
}

// The stages that do not communicate.
const (
	// Map applies a function to each element, in the same way on every rank.
	Map schedule.Kind = "map"
	// Local is any work on a rank's vector that keeps its length. No rule looks into it.
	Local schedule.Kind = "local"
	// Power combines each element with itself by repeated doubling.
	Power schedule.Kind = "power"
)

// A Count says how many copies of an element a Power stage combines.
type Count string

const (
	AllRanks    Count = "ranks"
	RanksSoFar  Count = "rank+1"
	RanksToCome Count = "ranks-rank"
)

// A Function is the work of a Map or Local stage.
type Function struct {
	Name string
	// Cost is its time for a byte, in multiples of the machine's time to combine one.
	Cost float64
	// Growth is the size of its output over that of its input.
	Growth float64
	// Meaning defines a function that a rule brings in.
	Meaning string
}

// The functions that pack and unpack the operands of fused operators.
var (
	pair          = &Function{"pair", 1, 2, "pair(x) = (x, x)"}
	triple        = &Function{"triple", 1, 3, "triple(x) = (x, x, 1)"}
	firstOfPair   = &Function{"first", 0.5, 1.0 / 2, "first(s, r) = s"}
	firstOfTriple = &Function{"first3", 1.0 / 3, 1.0 / 3, "first3(s, r, n) = s"}
)

// An Operator combines two elements. The rules know only what it declares.
type Operator struct {
	Name                     string
	Associative, Commutative bool
	// Over names each operator ⊕ for which a∘(b⊕c) = (a∘b)⊕(a∘c).
	Over []string
	// Cost is its time for a byte, in multiples of the machine's time to combine one.
	Cost float64
	// A fused operator does the work of a scan with Inner and of a scan or
	// reduction with Outer. It works on pairs, or on triples if Counted.
	Inner, Outer *Operator
	Counted      bool
}

// Builtins returns the operators that need no declaration. Their laws are
// those of integers that do not overflow.
func Builtins() []*Operator {
	operator := func(name string, over ...string) *Operator {
		return &Operator{Name: name, Associative: true, Commutative: true, Over: over, Cost: 1}
	}
	return []*Operator{
		operator("+", "min", "max"), operator("*", "+"),
		operator("min", "min", "max"), operator("max", "min", "max"),
		operator("and", "and", "or", "xor"), operator("or", "and", "or"), operator("xor"),
	}
}

// weight returns the operator's time for a byte, in multiples of the time to combine one.
func (o *Operator) weight(ranks int) float64 {
	switch {
	case o.Inner == nil:
		return o.Cost
	case o.Counted:
		return o.Outer.Cost * (3 + doublings(ranks)) / 3
	}
	return (2*o.Inner.Cost + o.Outer.Cost) / 2
}

// doublings bounds the combinations that make up to n copies of an element.
func doublings(n int) float64 { return 2 * math.Floor(math.Log2(float64(n))) }

func (o *Operator) meaning() string {
	switch {
	case o.Inner == nil:
		return ""
	case o.Counted:
		return fmt.Sprintf("%s((s, r, n), (t, u, m)) = (s %[2]s power(%[2]s, m)(r) %[2]s t, r %[2]s u, n + m)", o.Name, o.Outer.Name)
	}
	return fmt.Sprintf("%s((s, r), (t, u)) = (s %s (r %s t), r %[3]s u)", o.Name, o.Outer.Name, o.Inner.Name)
}

func (s Stage) String() string {
	switch {
	case s.Kind == Power:
		return fmt.Sprintf("power(%s, %s)", s.Op.Name, s.Times)
	case s.Op != nil:
		return string(s.Kind) + "(" + s.Op.Name + ")"
	case s.Function != nil:
		return string(s.Kind) + "(" + s.Function.Name + ")"
	}
	return string(s.Kind)
}

func (p Program) String() string {
	if len(p) == 0 {
		return "nothing"
	}
	names := make([]string, len(p))
	for i, stage := range p {
		names[i] = stage.String()
	}
	return strings.Join(names, " ; ")
}

// Glossary defines whatever the rules have brought into the program, a line each.
func (p Program) Glossary() []string {
	var lines []string
	seen := map[string]bool{"": true}
	add := func(line string) {
		if !seen[line] {
			seen[line] = true
			lines = append(lines, line)
		}
	}
	for _, stage := range p {
		if stage.Function != nil {
			add(stage.Function.Meaning)
		}
		if stage.Op != nil {
			add(stage.Op.meaning())
		}
		if stage.Kind == Power || stage.Op != nil && stage.Op.Counted {
			add("power(op, n)(x) = x op x op ... op x, with n copies of x, by repeated doubling")
		}
	}
	return lines
}

func (s Stage) communicates() bool { return s.Kind != Map && s.Kind != Local && s.Kind != Power }

// data describes what the ranks hold between two stages.
type data struct {
	bytes    float64
	rootOnly bool
}

// after returns what the ranks hold once the stage has run.
func (s Stage) after(d data, ranks int) data {
	switch s.Kind {
	case schedule.Scatter, schedule.ReduceScatter:
		d.bytes /= float64(ranks)
	case schedule.Gather, schedule.Allgather:
		d.bytes *= float64(ranks)
	case Map:
		d.bytes *= s.Function.Growth
	}
	if s.communicates() {
		d.rootOnly = s.Kind == schedule.Gather || s.Kind == schedule.Reduce
	}
	return d
}

// needsEveryRank reports whether the stage reads the data of ranks beside the root.
func (s Stage) needsEveryRank() bool {
	return s.communicates() && s.Kind != schedule.Broadcast && s.Kind != schedule.Scatter
}

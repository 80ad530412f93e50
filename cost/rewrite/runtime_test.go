package rewrite

// These tests run programs on the runtime, with real data.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/schedule"
)

// A value is a 2x2 matrix. Most operators treat it as four numbers.
type value [4]int64

// An element is a value or, between the stages of a fusion, a pair or a triple.
type element struct {
	s, r value
	n    int
}

func elementwise(f func(a, b int64) int64) func(a, b value) value {
	return func(a, b value) value { return value{f(a[0], b[0]), f(a[1], b[1]), f(a[2], b[2]), f(a[3], b[3])} }
}

const declarations = "operator matmul associative distributes over + ; operator last associative ; operator minus ; operator gap commutative ;"

var meanings = map[string]func(a, b value) value{
	"+": elementwise(func(a, b int64) int64 { return a + b }), "*": elementwise(func(a, b int64) int64 { return a * b }),
	"min": elementwise(func(a, b int64) int64 { return min(a, b) }), "max": elementwise(func(a, b int64) int64 { return max(a, b) }),
	"and": elementwise(func(a, b int64) int64 { return a & b }), "or": elementwise(func(a, b int64) int64 { return a | b }),
	"xor": elementwise(func(a, b int64) int64 { return a ^ b }), "minus": elementwise(func(a, b int64) int64 { return a - b }),
	"gap":  elementwise(func(a, b int64) int64 { return max(a-b, b-a) }),
	"last": func(_, b value) value { return b },
	"matmul": func(a, b value) value {
		return value{a[0]*b[0] + a[1]*b[2], a[0]*b[1] + a[1]*b[3], a[2]*b[0] + a[3]*b[2], a[2]*b[1] + a[3]*b[3]}
	},
}

var operatorNames = []string{"+", "*", "min", "max", "and", "or", "xor", "matmul", "last", "minus", "gap"}

func power[T any](combine func(a, b T) T, x T, n int) T {
	if n == 1 {
		return x
	}
	half := power(combine, x, n/2)
	if n%2 == 0 {
		return combine(half, half)
	}
	return combine(combine(half, half), x)
}

// combiner follows the definitions that Program.Glossary prints.
func combiner(op *Operator) func(a, b element) element {
	if op.Inner == nil {
		return func(a, b element) element { return element{s: meanings[op.Name](a.s, b.s)} }
	}
	inner, outer := meanings[op.Inner.Name], meanings[op.Outer.Name]
	if op.Counted {
		return func(a, b element) element {
			return element{outer(outer(a.s, power(outer, a.r, b.n)), b.s), outer(a.r, b.r), a.n + b.n}
		}
	}
	return func(a, b element) element { return element{s: outer(a.s, inner(a.r, b.s)), r: inner(a.r, b.r)} }
}

func apply(s Stage, x element, rank, ranks int) element {
	switch {
	case s.Kind == Power:
		return power(combiner(s.Op), x, map[Count]int{AllRanks: ranks, RanksSoFar: rank + 1, RanksToCome: ranks - rank}[s.Times])
	case s.Kind == Local:
		return element{s: value{x.s[1], x.s[0], x.s[2] + int64(rank), x.s[3]}}
	case s.Function == pair:
		return element{s: x.s, r: x.s}
	case s.Function == triple:
		return element{x.s, x.s, 1}
	case s.Function == firstOfPair || s.Function == firstOfTriple:
		return element{s: x.s}
	}
	return element{s: value{x.s[3] % 7, x.s[0] % 5, 1 - x.s[1]%3, x.s[2] % 4}}
}

func runStage(c *collective.Comm, s Stage, in []element, holds bool) ([]element, error) {
	out := make([]element, int(s.after(data{bytes: float64(len(in))}, c.Size()).bytes))
	var op collective.Op[element]
	if s.Op != nil {
		op = collective.Ordered(combiner(s.Op))
	}
	switch s.Kind {
	case broadcast:
		return in, collective.Broadcast(c, in, 0)
	case scatter:
		return out, collective.Scatter(c, in, out, 0)
	case gather:
		return out, collective.Gather(c, in, out, 0)
	case allgather:
		return out, collective.Allgather(c, in, out)
	case alltoall:
		return out, collective.Alltoall(c, in, out)
	case reduce:
		return out, collective.Reduce(c, in, out, op, 0)
	case reduceScatter:
		return out, collective.ReduceScatter(c, in, out, op)
	case allreduce:
		return out, collective.Allreduce(c, in, out, op)
	case scan:
		return out, collective.Scan(c, in, out, op)
	}
	for i := 0; holds && i < len(in); i++ {
		in[i] = apply(s, in[i], c.Rank(), c.Size())
	}
	return in, nil
}

// A bench is a set of random tables with random input.
type bench struct {
	tables collective.Set
	input  [][]element
}

func newBench(t *testing.T, random *rand.Rand, ranks, length int) bench {
	var b bench
	for _, kind := range (kinds{broadcast, scatter, gather, allgather, alltoall, reduce, reduceScatter, allreduce, scan}) {
		recipe := randomplan.Recipe{Collective: schedule.Collective{Kind: kind, Chunks: 1 + random.IntN(2)}, Ranks: ranks, Seed: random.Uint64()}
		table, err := collective.FromPlan(randomplan.New(recipe))
		require.NoError(t, err)
		b.tables = collective.Join(b.tables, table)
	}
	for range ranks {
		vector := make([]element, length)
		for i := range vector {
			vector[i].s = value{random.Int64N(7) - 3, random.Int64N(7) - 3, random.Int64N(7) - 3, random.Int64N(7) - 3}
		}
		b.input = append(b.input, vector)
	}
	return b
}

// run returns the vectors of the ranks that end with data.
func (b bench) run(t *testing.T, p Program) [][]element {
	results := make([][]element, len(b.input))
	require.NoError(t, collective.Run(context.Background(), b.tables, func(c *collective.Comm) (err error) {
		vector, holding := slices.Clone(b.input[c.Rank()]), data{}
		for _, stage := range p {
			if vector, err = runStage(c, stage, vector, c.Rank() == 0 || !holding.rootOnly); err != nil {
				return err
			}
			holding = stage.after(holding, c.Size())
		}
		if c.Rank() == 0 || !holding.rootOnly {
			results[c.Rank()] = vector
		}
		return nil
	}), "%v", p)
	return slices.DeleteFunc(results, func(vector []element) bool { return vector == nil })
}

func (b bench) agree(t *testing.T, original, rewritten Program) bool {
	want, got := b.run(t, original), b.run(t, rewritten)
	return len(got) >= len(want) && slices.EqualFunc(want, got[:len(want)], slices.Equal)
}

func stageText(kind schedule.Kind, op string) string {
	switch {
	case kind == Map || kind == Local:
		return string(kind) + "(f)"
	case kind.Combines():
		return fmt.Sprintf("%s(%s)", kind, op)
	}
	return string(kind)
}

// leftSides returns every program that has the shape of the rule's left side.
func leftSides(t *testing.T, rule *Rule) (programs []Program) {
	texts := []string{""}
	for _, choices := range rule.left {
		var longer []string
		for _, text := range texts {
			for _, kind := range choices {
				for _, op := range operatorNames {
					longer = append(longer, text+";"+stageText(kind, op))
				}
			}
		}
		texts = slices.Compact(slices.Sorted(slices.Values(longer)))
	}
	for _, text := range texts {
		p, err := Parse(declarations + text)
		require.NoError(t, err)
		programs = append(programs, p)
	}
	return programs
}

func TestBothSidesOfEveryRuleAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var benches []bench
	for _, ranks := range []int{2, 3, 5, 8} {
		benches = append(benches, newBench(t, random, ranks, 2*ranks))
	}
	for _, rule := range Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			fired, broken := 0, false
			for _, left := range leftSides(t, rule) {
				right, ok := rule.Apply(left, 0)
				if !ok {
					broken = broken || slices.ContainsFunc(benches, func(b bench) bool { return !b.agree(t, left, rule.right(left)) })
					continue
				}
				fired++
				for _, b := range benches {
					require.True(t, b.agree(t, left, right), "%v  differs from  %v  on %d ranks", left, right, len(b.input))
				}
			}
			require.Positive(t, fired)
			require.Equal(t, rule.Condition != "", broken, "a rule has a side condition exactly if it is false without one")
		})
	}
}

func TestTheCheapestProgramIsEqualAndNoDearer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	all := kinds{broadcast, broadcast, scatter, gather, allgather, alltoall, reduce, reduceScatter, allreduce, scan, scan, Map, Local}
	lawful := []string{"+", "+", "max", "xor", "and", "last"} // none of these can overflow
	b, improved := newBench(t, random, 2, 256), 0
	for tried := 0; tried < 60; {
		var stages []string
		for range 2 + random.IntN(6) {
			stages = append(stages, stageText(all[random.IntN(len(all))], lawful[random.IntN(len(lawful))]))
		}
		p, err := Parse(declarations + strings.Join(stages, ";"))
		if err != nil {
			require.ErrorContains(t, err, "only the root holds")
			continue
		}
		tried++
		d := Cheapest(p, Machine{Profile: cost.Typical(), Ranks: 64}, float64(int(8)<<random.IntN(20)))
		require.LessOrEqual(t, d.Best().Time, d[0].Time)
		require.True(t, b.agree(t, p, d.Best().Program), "%v  differs from  %v", p, d.Best().Program)
		improved += min(1, len(d)-1)
	}
	require.Greater(t, improved, 20)
}

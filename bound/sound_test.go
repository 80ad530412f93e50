package bound_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/bound/internal/proof"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

var problems = flag.Int("problems", 200, "random problems for each comparison with the SAT solver")

// prove runs a prover to its end, and verifies what it finds.
func prove(t testing.TB, p *problem.Problem) schedule.Bound {
	t.Helper()
	prover := bound.NewProver(p)
	require.NoError(t, bound.Verify(p, prover.Bound()), describe(p))
	prover.Improve(t.Context(), math.MaxInt)
	require.True(t, prover.Done())
	require.NoError(t, bound.Verify(p, prover.Bound()), describe(p))
	return prover.Bound()
}

func describe(p *problem.Problem) string {
	text, _ := json.Marshal(p.Spec())
	return string(text)
}

// tiny reports whether a SAT solver can refute a bound's step count quickly.
func tiny(p *problem.Problem, steps int) bool {
	return steps*p.Pattern.Len() <= 40 && steps <= 7 && (p.Pattern.Len() <= 3 || p.Pattern.Kind.Personalised() || steps <= 4)
}

func TestNoPlanBeatsTheBound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	tried, met := 0, 0
	arguments := map[schedule.Argument]int{}
	for tried < *problems {
		p := randomProblem(rng, 6, schedule.Kinds)
		b := prove(t, p)
		// Whatever the checker accepts must be sound too, not only what the prover finds.
		check := proof.NewChecker(p)
		for range 40 {
			if other, err := check.Check(randomProof(rng, p)); err == nil && other.Steps > b.Steps {
				b = other
			}
		}
		// The oracle knows nothing of trees of combinations, on which parity rests.
		if !tiny(p, b.Steps) || b.Proof.Argument == schedule.ByParity {
			continue
		}
		tried++
		arguments[b.Proof.Argument]++
		for steps := 1; steps < b.Steps; steps++ {
			// A period may fit where a longer one does not.
			if steps == b.Steps-1 || p.Machine.Switching == schedule.TDM {
				require.False(t, fits(p, steps), "%d steps fit, against %+v for %s", steps, b, describe(p))
			}
		}
		if fits(p, b.Steps) {
			met++
		}
	}
	t.Logf("%d of %d bounds are met; arguments: %v", met, tried, arguments)
	require.Greater(t, met, tried*2/3, "the bounds are weak, or the oracle finds nothing")
}

// Three one-port ranks can all hear from each other in two steps, but no plan
// of two steps gives them the same tree of combinations.
func TestParityAgainstEveryPlan(t *testing.T) {
	p := build(t, problem.Request{Network: "complete:3", Collective: "allreduce", Ports: 1})
	require.Equal(t, 3, prove(t, p).Steps)
	require.True(t, fits(p, 2))
	steps := []schedule.Step{nil}
	for to := range int32(3) {
		for _, step := range steps {
			for choice := range int32(4) {
				steps = append(steps, append(slices.Clone(step), schedule.Transfer{
					Message: p.Pattern.Flows()[0].Message(0),
					Op:      schedule.Op(choice % 2),
					Path:    []int32{(to + 1 + choice/2) % 3, to},
				}))
			}
		}
	}
	steps = slices.DeleteFunc(steps, func(step schedule.Step) bool { return p.Machine.Check([]schedule.Step{step}) != nil })
	require.Greater(t, len(steps), 50)
	for _, first := range steps {
		for _, second := range steps {
			require.Error(t, p.Check([]schedule.Step{first, second}))
		}
	}
}

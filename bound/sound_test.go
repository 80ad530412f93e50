package bound_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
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

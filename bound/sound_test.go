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
	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

var problems = flag.Int("problems", 150, "random problems for each comparison with the SAT solver")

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

// tiny reports whether a SAT solver can refute a step count quickly. That is a
// pigeonhole problem, and the pigeons are the deliveries.
func tiny(p *problem.Problem, steps int) bool {
	deliveries := 0
	for _, flow := range p.Pattern.Flows() {
		m := flow.Message(0)
		deliveries += int(flow.Count) * (len(p.Pattern.Starts(m)) + len(p.Pattern.Needs(m)) - 1)
	}
	return deliveries <= 10 && steps <= 8 || deliveries <= 20 && steps <= 3
}

func TestNoPlanBeatsTheBound(t *testing.T) {
	for name, wanted := range map[string]func(m *wormhole.Machine) bool{
		"wormhole":      func(m *wormhole.Machine) bool { return m.Switching == schedule.Wormhole },
		"store-forward": func(m *wormhole.Machine) bool { return m.Switching == schedule.StoreForward },
		"tdm":           func(m *wormhole.Machine) bool { return m.Switching == schedule.TDM && !m.Timing.Drain },
		"drain":         func(m *wormhole.Machine) bool { return m.Timing.Drain },
	} {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			tried, met := 0, 0
			arguments := map[schedule.Argument]int{}
			for tried < *problems {
				p := randomproblem.New(rng, 6, schedule.Kinds)
				if !wanted(p.Machine) {
					continue
				}
				b := boldest(t, rng, p)
				// The oracle knows nothing of trees of combinations, on which parity rests.
				if !tiny(p, b.Steps) || b.Proof.Argument == schedule.ByParity {
					continue
				}
				tried++
				arguments[b.Proof.Argument]++
				for steps := b.Steps - 1; steps > 0; steps-- {
					require.False(t, fits(p, steps), "%d steps fit, against %+v for %s", steps, b, describe(p))
					// Only a period that wraps may fit where a longer one does not.
					if name != "tdm" {
						break
					}
				}
				if b.Steps > 0 && fits(p, b.Steps) {
					met++
				}
			}
			t.Logf("%d of %d bounds are met; arguments: %v", met, tried, arguments)
			require.Greater(t, met, tried*2/3, "the bounds are weak, or the oracle finds nothing")
		})
	}
}

// Three half-duplex links to a switch carry one whole transfer in a step, but
// one and a half packets in a slot.
func TestAnOddLinkIsNotWastedUnderTDM(t *testing.T) {
	request := problem.Request{Network: "star:4", Switches: []string{"0"}, Collective: "alltoall", HalfDuplex: true}
	require.Equal(t, 6, prove(t, problemtest.Build(t, request)).Steps)
	request.Switching = schedule.TDM
	p := problemtest.Build(t, request)
	require.True(t, fits(p, 4))
	require.Equal(t, 4, prove(t, p).Steps)
}

// boldest returns the prover's bound, or a higher one from a random proof:
// whatever the checker accepts must be sound too.
func boldest(t *testing.T, rng *rand.Rand, p *problem.Problem) schedule.Bound {
	best, check := prove(t, p), proof.NewChecker(p)
	for range 40 {
		if b, err := check.Check(randomProof(rng, p)); err == nil && b.Steps > best.Steps {
			best = b
		}
	}
	return best
}

// Three one-port ranks can all hear from each other in two steps, but no plan
// of two steps gives them the same tree of combinations.
func TestParityAgainstEveryPlan(t *testing.T) {
	p := problemtest.Build(t, problem.Request{Network: "complete:3", Collective: "allreduce", Ports: 1})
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

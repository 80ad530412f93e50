package bound_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

// With TestNoPlanBeatsTheBound, this puts the solver's optimum between the bound and the search's plan.
func TestSearchStaysAboveTheOptimum(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for tried := 0; tried < *problems; {
		p := randomproblem.New(rng, 6, schedule.Kinds)
		b := prove(t, p)
		if !tiny(p, b.Steps) {
			continue
		}
		plan, err := search.Run(t.Context(), p, search.Options{Seed: 1, Islands: 1, Generations: 3})
		if err != nil {
			// Random routing rules, or a limit that one route takes twice, often leave no plan at all.
			m := p.Machine
			require.True(t, m.MaxHops+len(m.Routes)+len(p.Net.Limits) > 0 || m.Routing != schedule.AnyRoute, "%v for %s", err, describe(p))
			continue
		}
		tried++
		require.NoError(t, bound.Verify(p, plan.Bound), describe(p))
		require.LessOrEqual(t, b.Steps, len(plan.Steps), describe(p))
		require.True(t, fits(p, len(plan.Steps)), describe(p))
	}
}

package bound_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/wormplan/wormplan/bound/internal/proof"
	"github.com/wormplan/wormplan/internal/randomproblem"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// splitFlow returns the fewest steps if messages could split over their allowed paths.
func splitFlow(p *problem.Problem) (float64, error) {
	m, flows, paths := p.Machine, p.Pattern.Flows(), randomproblem.AllowedPaths(p)
	// The columns are the steps, a slack for each resource, and the paths in use.
	rows := m.Resources() + len(flows)
	columns := [][]float64{make([]float64, rows)}
	for resource := range m.Resources() {
		columns[0][resource] = -float64(m.Capacity(resource))
		columns = append(columns, make([]float64, rows))
		columns[resource+1][resource] = 1
	}
	totals := make([]float64, rows)
	for i, flow := range flows {
		totals[m.Resources()+i] = float64(flow.Count)
		for _, path := range paths {
			if int(path[0]) == m.Ranks[flow.Origin] && int(path[len(path)-1]) == m.Ranks[flow.Target] {
				column := make([]float64, rows)
				column[m.Resources()+i] = 1
				eachHold(m, path, func(resource, _ int) { column[resource] += float64(max(1, m.Timing.Flits)) })
				columns = append(columns, column)
			}
		}
	}
	if len(columns) <= rows {
		return 0, lp.ErrInfeasible
	}
	a, objective := mat.NewDense(rows, len(columns), nil), make([]float64, len(columns))
	for j, column := range columns {
		a.SetCol(j, column)
	}
	objective[0] = 1
	steps, _, err := lp.Simplex(objective, a, totals, 1e-9, nil)
	return steps, err
}

func TestFlowReachesTheLinearProgram(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	byPrices := 0
	for tried := 0; tried < 150; {
		spec := randomproblem.New(rng, 7, []schedule.Kind{schedule.Alltoall, schedule.Traffic, schedule.Gather}).Spec()
		// Many chunks make a small error in the flow show as a whole step.
		spec.Collective.Chunks, spec.Model.Timing.Drain = 37, false
		p, err := problem.New(spec)
		if err != nil || p.Machine.Switching == schedule.StoreForward {
			continue
		}
		steps, err := splitFlow(p)
		if err != nil {
			continue
		}
		tried++
		b, want := prove(t, p), int(math.Ceil(steps-1e-6))
		require.GreaterOrEqual(t, b.Steps, want, describe(p))
		if b.Proof.Argument == schedule.ByPrices {
			require.Equal(t, want, b.Steps, describe(p))
			byPrices++
		}
	}
	require.Positive(t, byPrices)
}

func TestNoCutIsMissed(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		spec := randomproblem.New(rng, 8, schedule.Kinds).Spec()
		spec.Network.Limits, spec.Model = nil, schedule.Model{}
		if spec.Collective.Kind != schedule.Barrier {
			spec.Collective.Chunks = 11
		}
		p, err := problem.New(spec)
		require.NoError(t, err)
		found, check := prove(t, p), proof.NewChecker(p)
		for set := range 1 << p.Net.Nodes {
			cut := schedule.Proof{Argument: schedule.ByCut}
			for node := range p.Net.Nodes {
				if set>>node&1 == 1 {
					cut.Nodes = append(cut.Nodes, node)
				}
			}
			if b, err := check.Check(cut); err == nil && b.Steps > found.Steps {
				t.Fatalf("found %+v and missed %+v for %s", found, b, describe(p))
			}
		}
	}
}

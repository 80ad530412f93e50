package costcheck

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/cost/predict"
)

// The clock is virtual, so the programs run on the real runtime with no noise.
func TestPredictIsWithin15PercentForAllNineCombinations(t *testing.T) {
	for _, pattern := range predict.Patterns {
		for _, data := range predict.Strategies {
			synctest.Test(t, func(t *testing.T) {
				s, err := Scale(t.Context(), pattern, data, cost.Typical(), 2)
				require.NoError(t, err)
				for i, ranks := range ScalingRanks {
					assert.InDelta(t, 0, s.Error(i), 0.15, "%s, %s, %d ranks", pattern, data, ranks)
				}
				t.Logf("%s, %s: measured %.3f, predicted %.3f", pattern, data, s.Measured, s.Predicted)
			})
		}
	}
}

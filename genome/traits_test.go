package genome

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/problemtest"
	"github.com/wormplan/wormplan/problem"
)

func TestAColderSearchMustHaveClearlyFewerConflicts(t *testing.T) {
	task, err := NewTask(problemtest.Build(t, problem.Request{Network: "ring:4", Collective: "alltoall"}))
	require.NoError(t, err)
	first := Blank(Plain(task), 2)
	cold, hot := first.With(first.Traits), first.With(first.Traits)
	cold.Traits.Heat /= 2
	hot.Traits.Heat *= 2
	require.Equal(t, 1, cold.Handicap(80).Cmp(first.Handicap(100)))
	require.Equal(t, -1, cold.Handicap(70).Cmp(first.Handicap(100)))
	require.Equal(t, 1, hot.Handicap(101).Cmp(first.Handicap(100)), "more heat earns no credit")
}

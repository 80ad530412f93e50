package genome

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAColderSearchMustHaveClearlyFewerConflicts(t *testing.T) {
	hot := Traits{Heat: 32, Thrift: 512, Memory: 14, Clash: 16}
	cold := hot
	cold.Heat /= 2
	require.Equal(t, -1, hot.Handicap(99).Cmp(hot.Handicap(100)))
	require.Equal(t, -1, hot.Handicap(100).Cmp(cold.Handicap(80)))
	require.Equal(t, 1, hot.Handicap(100).Cmp(cold.Handicap(70)))
}

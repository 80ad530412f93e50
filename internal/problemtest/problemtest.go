// Package problemtest states problems in tests.
package problemtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
)

// Build returns the problem of a request, or fails the test.
func Build(t testing.TB, request problem.Request) *problem.Problem {
	t.Helper()
	p, err := request.Build()
	require.NoError(t, err)
	return p
}

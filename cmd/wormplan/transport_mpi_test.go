//go:build mpi

package main

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/internal/mpirun"
)

func TestUnderMPI(t *testing.T) {
	mpirun.Require(t, "mpirun")
	t.Chdir(t.TempDir())
	require.NoError(t, exec.Command("wormplan", "search", "ring:3", "gather", "--root", "2", "-o", "plan.json").Run())
	under := func(ranks int, args ...string) *exec.Cmd {
		return mpirun.Command(t.Context(), ranks, append([]string{"wormplan", "--transport", "mpi"}, args...)...)
	}
	output, err := under(3, "run", "plan.json").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Regexp(t, `^Ran gather on ring:3 with 3 ranks \(mpi\).*\n.* correct.\n$`, string(output))
	output, err = under(2, "run", "plan.json").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "start it with mpirun -n 3")

	for rows, source := range map[int][]string{len(bench.Operations): nil, 3: {"--plan", "plan.json"}} {
		output, err = under(3, append(source, "bench", "--sizes", "100KiB", "--time", "1ms", "--json")...).Output()
		require.NoError(t, err)
		var report bench.Report
		require.NoError(t, json.Unmarshal(output, &report))
		require.Len(t, report.Rows, rows)
		for _, row := range report.Rows {
			require.Positive(t, row.Library.Median, row.Operation)
		}
	}
}

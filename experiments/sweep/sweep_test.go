package sweep

import (
	"context"
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
)

var quick = search.Options{Generations: 20}

func alltoalls(networks ...string) (cases []Case) {
	for _, network := range networks {
		request := problem.Request{Network: network, Collective: "alltoall"}
		cases = append(cases, Case{Label{network, "alltoall", ""}, request.Build})
	}
	return cases
}

func mustRun(t *testing.T, dir string, cases []Case, o Options) []Row {
	t.Helper()
	o.Search = quick
	rows, err := Run(t.Context(), dir, cases, o)
	require.NoError(t, err)
	return rows
}

func readTable(t *testing.T, dir string) [][]string {
	text, err := files.ReadText(filepath.Join(dir, TableFile))
	require.NoError(t, err)
	table, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return table
}

// editPlan changes the plan of the only run in dir.
func editPlan(t *testing.T, dir string, edit func(*schedule.Plan)) {
	paths := store(dir).list("*")
	require.Len(t, paths, 1)
	path := store(dir).file(paths[0] + planEnding)
	plan, err := schedule.ReadFile(path)
	require.NoError(t, err)
	edit(plan)
	require.NoError(t, files.Write(path, plan.Write))
}

func TestAFailureIsOneRowOfPlainText(t *testing.T) {
	dir := t.TempDir()
	broken := Case{Label{"=cmd(), \"x\"\n", "alltoall", "--ports=1"}, func() (*problem.Problem, error) { return nil, errors.New("@no such file") }}
	rows := mustRun(t, dir, append([]Case{broken}, alltoalls("ring:4")...), Options{Seeds: []int64{1, 2}})
	require.Equal(t, []int{2, 2, 12, 2}, []int{rows[1].Steps, rows[1].Bound, rows[1].Transfers, rows[1].Runs})
	table := readTable(t, dir)
	require.Len(t, table, 3)
	require.Equal(t, "'=cmd(), \"x\"\n|alltoall|'--ports=1|||||||||||||'@no such file", strings.Join(table[1], "|"))
	require.FileExists(t, filepath.Join(dir, table[2][14]))
}

func TestResumeMakesOnlyTheMissingRuns(t *testing.T) {
	dir, cases := t.TempDir(), alltoalls("ring:4", "ring:5", "ring:6")
	ctx, interrupt := context.WithCancel(t.Context())
	first, err := Run(ctx, dir, cases, Options{Search: quick, Jobs: 1, Progress: func(Row, int, int) { interrupt() }})
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, first, 1)
	require.Len(t, store(dir).list("*"), 1)

	rows := mustRun(t, dir, cases, Options{})
	require.Len(t, rows, 3)
	require.Equal(t, first[0], rows[0], "a repeated run would differ in its seconds")
}

func TestResumeRedoesADamagedRun(t *testing.T) {
	dir := t.TempDir()
	want := mustRun(t, dir, alltoalls("ring:5"), Options{})[0].Steps
	editPlan(t, dir, func(plan *schedule.Plan) { plan.Steps = plan.Steps[1:] })
	row := mustRun(t, dir, alltoalls("ring:5"), Options{})[0]
	require.Empty(t, row.Error)
	require.Equal(t, want, row.Steps)
}

func TestAnEditedNetworkIsANewProblem(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "net.edges")
	for edges, steps := range map[string]int{"0 1\n1 2\n": 2, "0 1\n1 2\n2 0\n": 1} {
		require.NoError(t, os.WriteFile(path, []byte(edges), 0o644))
		rows := mustRun(t, dir, alltoalls(path), Options{})
		require.Len(t, rows, 1)
		require.Equal(t, steps, rows[0].Steps)
	}
}

func TestMergedShardsEqualTheWhole(t *testing.T) {
	cases, seeds := alltoalls("ring:6", "nonesuch:3", "mesh:2x3"), []int64{1, 2, 3}
	want := mustRun(t, t.TempDir(), cases, Options{Seeds: seeds})
	var dirs []string
	runs := 0
	for i := range 4 {
		dirs = append(dirs, t.TempDir())
		runs += len(mustRun(t, dirs[i], cases, Options{Seeds: seeds, Shard: Shard{i + 1, 4}}))
	}
	require.Equal(t, 9, runs)
	got, err := Merge(dirs[0], dirs...)
	require.NoError(t, err)
	require.Len(t, got, 3)
	for i := range got {
		got[i].Seconds = want[i].Seconds
	}
	require.Equal(t, want, got)
}

func TestMergeKeepsTheBestVerifiedPlanAndBound(t *testing.T) {
	edits := []func(*schedule.Plan){
		func(plan *schedule.Plan) {
			plan.Steps = append(plan.Steps[1:], plan.Steps[0][:1], plan.Steps[0][1:])
		},
		func(plan *schedule.Plan) { plan.Bound = schedule.Bound{} },
		func(plan *schedule.Plan) { plan.Steps = plan.Steps[1:] },
		func(plan *schedule.Plan) { plan.Bound.Steps++ },
	}
	for name, seedStride := range map[string]int{"one seed": 0, "many seeds": 1} {
		t.Run(name, func(t *testing.T) {
			var dirs []string
			for i, edit := range edits {
				dirs = append(dirs, t.TempDir())
				mustRun(t, dirs[i], alltoalls("ring:5"), Options{Seeds: []int64{int64(1 + i*seedStride)}})
				editPlan(t, dirs[i], edit)
			}
			into := t.TempDir()
			rows, err := Merge(into, dirs...)
			require.NoError(t, err)
			require.Len(t, rows, 1)
			require.Equal(t, []int{3, 3}, []int{rows[0].Steps, rows[0].Bound})
			plan, err := schedule.ReadFile(filepath.Join(into, rows[0].Plan))
			require.NoError(t, err)
			p, err := problem.Of(plan)
			require.NoError(t, err)
			require.NoError(t, bound.Verify(p, plan.Bound))
			require.True(t, plan.Optimal())
			if seedStride > 0 {
				require.Contains(t, rows[0].Error, "invalid plan")
				require.Equal(t, 4, rows[0].WorstSteps)
			}
		})
	}
}

func TestParsing(t *testing.T) {
	combinations, err := Combinations([]string{"ports=1, all", `--ranks="0,2",`, "ports=2"})
	require.NoError(t, err)
	require.Len(t, combinations, 6)
	require.Equal(t, [][]string{{"--ports=1", "--ranks=0,2"}, {"--ports=1"}, {"--ports=all", "--ranks=0,2"}}, combinations[:3])
	for _, bad := range []string{"ports", "ports=", "=1", `ranks="0`} {
		_, err := Combinations([]string{bad})
		require.Error(t, err, bad)
	}

	seeds, err := ParseSeeds("7, 1-3,2")
	require.NoError(t, err)
	require.Equal(t, []int64{1, 2, 3, 7}, seeds)
	for _, bad := range []string{"", "3-1", "-1", "a", "0-3", "1-9223372036854775807"} {
		_, err := ParseSeeds(bad)
		require.Error(t, err, bad)
	}
	for _, bad := range []string{"", "0/4", "5/4", "1", "1/x"} {
		_, err := ParseShard(bad)
		require.Error(t, err, bad)
	}
}

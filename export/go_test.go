package export

import (
	"bytes"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

const outsideProgram = `package main

import (
	"context"
	"fmt"

	"example.com/outside/tables"
	"github.com/wormplan/wormplan/collective"
)

func main() {
	fmt.Println(collective.Run(context.Background(), collective.Join(tables.RingScan, tables.Tuned), func(c *collective.Comm) error {
		x := []int{1, 2, 3}
		collective.Scan(c, x, x, collective.Sum[int]())
		collective.Allreduce(c, x[:1], x[:1], collective.Sum[int]())
		collective.Allreduce(c, x[1:], x[1:], collective.Sum[int]())
		if c.Rank() == 0 {
			fmt.Println(x)
		}
		return nil
	}))
}
`

func TestOutsideModuleRunsGeneratedTablesWithNoDownload(t *testing.T) {
	dir := t.TempDir()
	repo, err := filepath.Abs("..")
	require.NoError(t, err)
	plan := func(collective string) *schedule.Plan {
		return randomPlan(t, problem.Request{Network: "ring:4", Collective: collective}, 1)
	}
	scan, set := Options{Path: filepath.Join(dir, "tables", "ring-scan.go")}, Options{Path: filepath.Join(dir, "tables", "tuned.go")}
	var tuned bytes.Buffer
	require.NoError(t, WriteGoSet(&tuned, []Choice{
		{Name: "*/\n\"small`", Plan: plan("allreduce")},
		{MinBytes: 16, Plan: plan("reduce-scatter"), Then: plan("allgather")},
		{Plan: plan("allgather")},
	}, set))
	require.Equal(t, 3, bytes.Count(tuned.Bytes(), []byte("collective.Decode")), "equal plans are stored once")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "tables"), 0o755))
	for path, text := range map[string]string{
		scan.Path: mustExport(t, plan("scan"), "go", scan), set.Path: tuned.String(), filepath.Join(dir, "main.go"): outsideProgram,
		filepath.Join(dir, "go.mod"): "module example.com/outside\n\ngo 1.26.0\n\nrequire github.com/wormplan/wormplan v0.0.0\n\n" +
			"replace github.com/wormplan/wormplan => \"" + filepath.ToSlash(repo) + "\"\n",
	} {
		if path == scan.Path || path == set.Path {
			formatted, err := format.Source([]byte(text))
			require.NoError(t, err)
			require.Equal(t, text, string(formatted))
			require.Regexp(t, `^// Code generated .* DO NOT EDIT\.\n`, text)
		}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	goTool := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOFLAGS=", "GOWORK=off", "GOMODCACHE="+t.TempDir())
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	require.Empty(t, goTool("vet", "./..."))
	require.Equal(t, "[10 20 30]\n<nil>\n", goTool("run", "."))
}

func TestGoNames(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("app", 0o755))
	require.NoError(t, os.WriteFile("app/main.go", []byte("// Doc.\npackage main\n"), 0o644))
	spec := &randomplan.Of(schedule.ReduceScatter, 2).Spec
	for want, o := range map[string]Options{
		"tables.Complete2ReduceScatter": {},
		"myplans.Table8x8Mesh":          {Path: "my-plans/8x8_mesh.go"},
		"main.Plan":                     {Path: "app/plan.go"},
		"tables.A":                      {Path: "go/a.go"},
		"p.q":                           {Path: "a/b.go", Package: "p", Symbol: "q"},
	} {
		pkg, symbol, err := goNames(spec, o)
		require.NoError(t, err)
		require.Equal(t, want, pkg+"."+symbol)
	}
	for _, o := range []Options{{Package: "a-b"}, {Symbol: "func"}, {Symbol: "collective"}} {
		_, _, err := goNames(spec, o)
		require.ErrorContains(t, err, "cannot name")
	}
}

func TestGoSetRefuses(t *testing.T) {
	broken := randomplan.Of(schedule.Gather, 3)
	broken.Steps = nil
	for want, choices := range map[string][]Choice{
		"at least one plan": nil,
		"invalid plan":      {{Plan: broken}},
		"no composed form":  {{Plan: randomplan.Of(schedule.Scan, 3), Then: randomplan.Of(schedule.Scan, 3)}},
	} {
		require.ErrorContains(t, WriteGoSet(&bytes.Buffer{}, choices, Options{}), want)
	}
}

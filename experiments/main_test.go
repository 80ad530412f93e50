package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

// runSuite runs the command in an empty folder and returns the suite's page.
func runSuite(t *testing.T, name string, flags ...string) (string, error) {
	t.Chdir(t.TempDir())
	cmd := newCommand()
	cmd.SetArgs(append(flags, name))
	cmd.SetErr(io.Discard)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		return "", err
	}
	page, err := os.ReadFile(filepath.Join("results", name+".md"))
	return string(page), err
}

func TestPageCarriesItsCommandTableAndChart(t *testing.T) {
	var folder string
	register(Suite{
		Name: "demo", Title: "A demonstration", Seconds: 5,
		Flags: func(flags *pflag.FlagSet) { flags.StringVar(&folder, "demo-data", "", "`DIR` of data") },
		Run: func(_ context.Context, env Env, page *Page) error {
			if folder == "" {
				return fmt.Errorf("%w: no data", errSkipped)
			}
			require.Equal(t, 250*time.Millisecond, env.Time)
			table := NewTable("Name", "Value")
			table.Add("a|b", 1.0/3)
			page.Table(table)
			series := Series{Name: "growth", Line: true}
			series.Add(1, 1)
			series.Add(2, 100)
			return page.Chart("demo", Chart{Title: "Growth", LogY: true, Series: []Series{series}})
		},
	})
	defer delete(suites, "demo")

	page, err := runSuite(t, "demo", "--seconds", "0.25", "--demo-data", "/some/where")
	require.NoError(t, err)
	require.Contains(t, page, "# A demonstration\n\nMade by `go run ./experiments demo --seconds 0.25 --demo-data DIR` on ")
	require.Contains(t, page, "| Name | Value |\n|---|---|\n| a\\|b | 0.33 |\n\n![Growth](demo.svg)\n")
	require.FileExists(t, "results/demo.svg")

	_, err = runSuite(t, "demo")
	require.ErrorIs(t, err, errSkipped)
	require.NoFileExists(t, "results/demo.md")
}

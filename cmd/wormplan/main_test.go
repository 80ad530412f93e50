package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts the test binary on PATH under the name wormplan.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"wormplan": main})
}

// TestScript runs testdata/script/*.txtar. Beside testscript's own language:
//
//	exits 3 wormplan search ...   run a program and require that exit code
//	[!tool:iverilog] skip         a failure instead if WORMPLAN_REQUIRE_TOOLS=1
//	$REPO                         the root of the module
//
// WORMPLAN_UPDATE=1 rewrites the files that a failing cmp compares with.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Condition:     hasTool,
		UpdateScripts: os.Getenv("WORMPLAN_UPDATE") == "1",
		Setup: func(env *testscript.Env) error {
			here, err := os.Getwd()
			env.Setenv("REPO", here+"/../..")
			return err
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

func hasTool(condition string) (bool, error) {
	program, ok := strings.CutPrefix(condition, "tool:")
	if !ok {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("WORMPLAN_REQUIRE_TOOLS") == "1" {
		return false, err
	}
	return err == nil, nil
}

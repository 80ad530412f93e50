package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestDocs runs the ```sh blocks of each page, in order, in an empty folder.
func TestDocs(t *testing.T) {
	present, err := hasTool("tool:bash")
	require.NoError(t, err)
	if !present {
		t.Skip("needs bash")
	}
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	top, err := filepath.Glob("../../*.md")
	require.NoError(t, err)
	for _, page := range append(top, pages...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			shell := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-x", "-c", shellScript(string(text)))
			shell.Dir = t.TempDir()
			output, err := shell.CombinedOutput()
			require.NoError(t, err, "the output ends:\n%s", output[max(0, len(output)-2000):])
		})
	}
}

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	// These lines work on a checkout, and CI runs them there.
	needsCheckout = regexp.MustCompile(`(?m)^(\w+=\S* +)*(go |git |cd wormplan\b|\.ci/|staticcheck |gofmt )(.*\\\n)*.*\n`)
	// A command that is meant to fail says so in a comment: "# exit 3".
	meantToFail = regexp.MustCompile(`(?m)^(.*?) +# exits? (\d)\b.*$`)
)

func shellScript(page string) string {
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		commands := strings.ReplaceAll(block[1], "go run ./cmd/wormplan", "wormplan")
		commands = needsCheckout.ReplaceAllString(commands, "")
		fmt.Fprint(&script, meantToFail.ReplaceAllString(commands, `code=0; $1 || code=$$?; test $$code = $2`))
	}
	return script.String()
}

func TestShellScriptOfPage(t *testing.T) {
	page := "```sh\ngo test \\\n  ./...\ngo run ./cmd/wormplan topo ring:4\n```\n```text\nsbatch job\n```\n" +
		"```sh\ncat > a <<EOF\n0 1\nEOF\nwormplan verify a   # exit 1: not a plan\n```\n"
	require.Equal(t, "wormplan topo ring:4\ncat > a <<EOF\n0 1\nEOF\ncode=0; wormplan verify a || code=$?; test $code = 1\n", shellScript(page))
}

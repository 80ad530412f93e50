package main

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandIsGroupedShownAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	for _, cmd := range newRootCommand().Commands() {
		assert.NotEmpty(t, cmd.GroupID, cmd.Name())
		assert.Contains(t, cmd.Example, "wormplan "+cmd.Name())
		assert.Contains(t, string(manual), "`"+cmd.Name())
	}
}

var exampleWord = regexp.MustCompile(`'[^']*'|\S+`)

// The examples name the user's files and run for long, so they are parsed, not run.
func TestExamplesAreWellFormed(t *testing.T) {
	for _, owner := range append(newRootCommand().Commands(), newRootCommand(), newMergeCommand()) {
		for line := range strings.Lines(owner.Example) {
			_, call, _ := strings.Cut(line, "wormplan ")
			words := exampleWord.FindAllString(call, -1)
			for i, word := range words {
				words[i] = strings.Trim(word, "'")
			}
			cmd, args, err := newRootCommand().Find(words)
			require.NoError(t, err, line)
			require.NoError(t, cmd.ParseFlags(args), line)
			assert.NoError(t, errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()), line)
		}
	}
}

func TestCommandsThatSearchShareTheirFlags(t *testing.T) {
	root := newRootCommand()
	for _, name := range []string{"search", "repair", "faults", "compare", "tune", "rewrite"} {
		cmd := root.Commands()[slices.IndexFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name })]
		assert.NoError(t, cmd.ParseFlags([]string{"--time=1s", "--generations=2", "--seed=3", "--islands=4", "--json"}), name)
		for bad, want := range map[string]string{"10": "a time with a unit", "0s": "above zero", "-1s": "negative"} {
			assert.ErrorContains(t, cmd.Flags().Set("time", bad), want, name)
		}
	}
}

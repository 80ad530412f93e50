package main

import (
	"os"
	"slices"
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

func TestCommandsThatSearchShareTheirFlags(t *testing.T) {
	root := newRootCommand()
	for _, name := range []string{"search", "repair", "faults", "compare", "tune", "rewrite"} {
		cmd := root.Commands()[slices.IndexFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name })]
		assert.NoError(t, cmd.ParseFlags([]string{"--time=1s", "--generations=2", "--seed=3", "--islands=4", "--json"}), name)
		for bad, want := range map[string]string{"10": "a time with a unit", "0s": "above zero", "-1s": "above zero"} {
			assert.ErrorContains(t, cmd.Flags().Set("time", bad), want, name)
		}
	}
}

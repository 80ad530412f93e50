// Wormplan finds the shortest conflict-free plan for a collective operation on
// an interconnection network. Run "wormplan --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit codes, beside 0.
const (
	exitFailure    = 1
	exitUsage      = 2
	exitNotReached = 3
)

// An exitError is an error with an exit code other than exitFailure.
type exitError struct {
	error
	code int
}

func usageErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

// The groups of commands in the help text.
const (
	groupPlan    = "plan"
	groupInspect = "inspect"
	groupUse     = "use"
	groupCost    = "cost"
)

var commands []func() *cobra.Command

// register adds a command to the tool. Each command's file calls it from init.
func register(newCommand func() *cobra.Command) { commands = append(commands, newCommand) }

// endsAtOnce annotates a command that has nothing to save on Ctrl-C.
var endsAtOnce = map[string]string{"interrupt": "end"}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the program at once.
	context.AfterFunc(ctx, stop)
	signal.Ignore(syscall.SIGPIPE)
	stdout := &lastingWriter{to: os.Stdout}
	root := newRootCommand()
	root.SetOut(stdout)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if maps.Equal(cmd.Annotations, endsAtOnce) {
			signal.Reset(os.Interrupt, syscall.SIGTERM)
		}
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		err, started = stdout.failure(), true
	}
	if err == nil {
		return
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	exit := exitError{err, exitFailure}
	if !errors.As(err, &exit) && !started {
		exit.code = exitUsage
	}
	fmt.Fprintln(os.Stderr, "wormplan:", err)
	if exit.code == exitUsage {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	os.Exit(exit.code)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "wormplan",
		Short: "Find the shortest conflict-free plan for a collective operation on any network",
		Example: `  wormplan search mesh:8x8 alltoall -o plan.json -o tables/mesh.go
  wormplan verify plan.json
  wormplan run plan.json`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupPlan, Title: "Make plans:"},
		&cobra.Group{ID: groupInspect, Title: "Check and inspect:"},
		&cobra.Group{ID: groupUse, Title: "Export and run:"},
		&cobra.Group{ID: groupCost, Title: "Model costs:"},
	)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

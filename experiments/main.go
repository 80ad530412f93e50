// Experiments remakes the pages under results/:
//
//	go run ./experiments [SUITE...]
//
// A suite is one file that calls register from init and fills one Page.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wormplan/wormplan/internal/files"
)

// A Suite is an experiment that writes the page results/NAME.md.
type Suite struct {
	Name, Title string
	// Seconds is the time for each search, unless --seconds says otherwise.
	Seconds float64
	// Flags, if not nil, adds the suite's own flags. A word in back quotes in a
	// flag's usage stands for its value on the page, which keeps local paths out.
	Flags func(*pflag.FlagSet)
	Run   func(ctx context.Context, env Env, page *Page) error
}

// An Env is what a suite runs with.
type Env struct {
	// Time is the time for each search.
	Time time.Duration
	// Out is the results folder.
	Out string
	// Work is the suite's scratch folder. It outlasts a kill, so that a suite can resume.
	Work string
	// WithoutClassics keeps the classical algorithms out of each search.
	WithoutClassics bool
	// Log takes progress.
	Log io.Writer
}

// errSkipped, wrapped, says that a suite lacks an input. Its old page stays.
var errSkipped = errors.New("skipped")

var suites = map[string]Suite{}

func register(suite Suite) { suites[suite.Name] = suite }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if newCommand().ExecuteContext(ctx) != nil {
		os.Exit(1)
	}
}

type settings struct {
	seconds   float64
	out, work string
	keep      bool
}

func newCommand() *cobra.Command {
	var s settings
	names := slices.Sorted(maps.Keys(suites))
	ownFlags := map[string]*pflag.FlagSet{}
	cmd := &cobra.Command{
		Use:          "experiments [SUITE...]",
		Long:         "Remake the pages under results/. The suites, all of which run by default:\n",
		ValidArgs:    names,
		Args:         cobra.OnlyValidArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, chosen []string) error {
			all := len(chosen) == 0
			if all {
				chosen = names
			}
			for _, name := range chosen {
				err := s.run(cmd, suites[name], ownFlags[name])
				if all && errors.Is(err, errSkipped) {
					cmd.PrintErrf("%s: %v\n", name, err)
				} else if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&s.seconds, "seconds", 0, "time for each search (default: the suite's own)")
	flags.StringVar(&s.out, "out", "results", "folder for the pages")
	flags.StringVar(&s.work, "work", ".experiments", "folder for unfinished runs, from which they resume")
	flags.BoolVar(&s.keep, "keep", false, "keep finished runs too, so that the next run only redraws the page")
	for _, name := range names {
		cmd.Long += fmt.Sprintf("\n  %-12s %s", name, suites[name].Title)
		ownFlags[name] = pflag.NewFlagSet(name, pflag.ContinueOnError)
		if add := suites[name].Flags; add != nil {
			add(ownFlags[name])
		}
		flags.AddFlagSet(ownFlags[name])
	}
	return cmd
}

func (s settings) run(cmd *cobra.Command, suite Suite, ownFlags *pflag.FlagSet) error {
	command := "go run ./experiments " + suite.Name
	if s.seconds > 0 && s.seconds != suite.Seconds {
		suite.Seconds = s.seconds
		command += fmt.Sprint(" --seconds ", s.seconds)
	}
	ownFlags.VisitAll(func(own *pflag.Flag) {
		flag := cmd.Flags().Lookup(own.Name) // suites may share a flag
		if _, placeholder, quoted := strings.Cut(flag.Usage, "`"); flag.Changed && quoted {
			command += " --" + flag.Name + " " + strings.Split(placeholder, "`")[0]
		} else if flag.Changed {
			command += " --" + flag.Name + "=" + flag.Value.String()
		}
	})
	env := Env{
		Time: time.Duration(suite.Seconds * float64(time.Second)),
		Out:  s.out, Work: filepath.Join(s.work, suite.Name), Log: cmd.ErrOrStderr(),
	}
	page := &Page{dir: s.out}
	page.Text("# %s", suite.Title)
	page.Text("Made by `%s` on %s.", command, hardware())
	// A search that is interrupted still returns a plan, which must not be published.
	if err := errors.Join(suite.Run(cmd.Context(), env, page), context.Cause(cmd.Context())); err != nil {
		return err
	}
	path := filepath.Join(s.out, suite.Name+".md")
	if err := files.Write(path, page.write); err != nil {
		return err
	}
	cmd.PrintErrln("wrote", path)
	if s.keep {
		return nil
	}
	return os.RemoveAll(env.Work)
}

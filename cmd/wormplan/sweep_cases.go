package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wormplan/wormplan/experiments/sweep"
	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
)

// cases lists networks x collectives x flags, each problem once.
func (f *sweepFlags) cases(cmd *cobra.Command, networks []string) ([]sweep.Case, error) {
	if f.dir == "" || len(f.collectives) == 0 {
		return nil, errors.New("-o needs a folder, and -c at least one collective")
	}
	variants, err := f.variants(cmd)
	if err != nil {
		return nil, fmt.Errorf("--vary: %w", err)
	}
	if len(networks)*len(f.collectives)*len(variants) > sweep.MaxRuns {
		return nil, sweep.ErrTooMany
	}
	var cases []sweep.Case
	listed := map[sweep.Label]bool{}
	for _, network := range networks {
		for _, collective := range f.collectives {
			kind, err := pattern.ParseKind(strings.TrimSpace(collective))
			if err != nil {
				return nil, err
			}
			for _, v := range variants {
				if network == "-" || v.values.Traffic == "-" || v.values.Routes == "-" {
					return nil, errors.New("a sweep reads its files many times, so it cannot take one from standard input")
				}
				label := sweep.Label{Network: network, Collective: string(kind), Flags: v.text}
				build := func() (*problem.Problem, error) { return v.build(network, string(kind)) }
				if !listed[label] {
					cases, listed[label] = append(cases, sweep.Case{Label: label, Build: build}), true
				}
			}
		}
	}
	return cases, nil
}

// A flagVariant is one setting of the problem flags.
type flagVariant struct {
	*problemFlags
	text string
}

// variants parses each combination of --vary, after the problem flags that were
// set on the command itself, just as search would parse them.
func (f *sweepFlags) variants(cmd *cobra.Command) ([]flagVariant, error) {
	combinations, err := sweep.Combinations(f.axes)
	if err != nil {
		return nil, err
	}
	var lock sync.Mutex
	note := func(text string) {
		lock.Lock()
		defer lock.Unlock()
		f.common.values.Note(text)
	}
	var variants []flagVariant
	for _, varied := range combinations {
		scratch := &cobra.Command{}
		parsed := addProblemFlags(scratch)
		parsed.values.Note = note
		args := slices.Concat(givenFlags(cmd, scratch.Flags()), varied)
		if err := scratch.Flags().Parse(args); err != nil {
			return nil, err
		}
		variants = append(variants, flagVariant{parsed, strings.Join(args, " ")})
	}
	return variants, nil
}

// givenFlags returns, as arguments, those flags of cmd that were set and are among known.
func givenFlags(cmd *cobra.Command, known *pflag.FlagSet) []string {
	var args []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if known.Lookup(flag.Name) == nil {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}

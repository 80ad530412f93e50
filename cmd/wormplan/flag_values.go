package main

// Flag values that check themselves as they are parsed, so that a bad one is a usage error.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/topology"
)

// A checkedValue is a flag's text with the function that checks and stores it.
type checkedValue struct {
	text  string
	store func(text string) error
}

func (v *checkedValue) String() string { return v.text }

func (v *checkedValue) Type() string { return "value" }

func (v *checkedValue) Set(text string) error {
	v.text = text
	return v.store(strings.ToLower(strings.TrimSpace(text)))
}

func number(least, most int, store func(int)) *checkedValue {
	return &checkedValue{store: func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		store(n)
		return nil
	}}
}

func portCount(ports *int) *checkedValue {
	count := number(1, topology.MaxCapacity, func(n int) { *ports = n })
	return &checkedValue{store: func(text string) error {
		if text == "all" {
			*ports = problem.AllPorts
		} else if err := count.Set(text); err != nil {
			return fmt.Errorf("%w, or all", err)
		}
		return nil
	}}
}

func choice(initial string, options []string, store func(string)) *checkedValue {
	return &checkedValue{initial, func(text string) error {
		if !slices.Contains(options, text) {
			return fmt.Errorf("choose from %s", strings.Join(options, ", "))
		}
		store(text)
		return nil
	}}
}

// addChoice adds a flag that takes one of options, and its shell completion.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, usage string, options ...T) {
	words := texts(options)
	cmd.Flags().Var(choice(string(*value), words, func(text string) { *value = T(text) }), name, usage+": "+strings.Join(words, ", "))
	completeFlag(cmd, name, words...)
}

func completeFlag(cmd *cobra.Command, name string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func texts[T ~string](values []T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return words
}

// A chunkRange is the value of --chunks: a number, or a range such as 1-6.
type chunkRange struct{ first, last int }

func (c *chunkRange) Type() string { return "chunks" }

func (c *chunkRange) String() string {
	if c.first == c.last {
		return strconv.Itoa(c.first)
	}
	return fmt.Sprintf("%d-%d", c.first, c.last)
}

func (c *chunkRange) Set(text string) error {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	if err := cmp.Or(
		number(1, pattern.MaxTransfers, func(n int) { c.first = n }).Set(first),
		number(c.first, pattern.MaxTransfers, func(n int) { c.last = n }).Set(last),
	); err != nil {
		return fmt.Errorf("it must be a number from 1 to %d, or a rising range such as 1-6", pattern.MaxTransfers)
	}
	return nil
}

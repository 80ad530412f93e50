package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/internal/units"
)

// typicalMachine describes [cost.Typical].
const typicalMachine = "a typical cluster (1 µs a step, 10 GB/s)"

// machineFlag is the path of a machine profile, or empty.
type machineFlag struct{ path string }

func addMachineFlag(cmd *cobra.Command, usage string) *machineFlag {
	f := &machineFlag{}
	cmd.Flags().StringVar(&f.path, "machine", "", usage)
	return f
}

// load reads the profile. Without a path it returns the typical one.
func (f *machineFlag) load() (*cost.Profile, error) {
	if f.path == "" {
		return cost.Typical(), nil
	}
	text, err := files.ReadText(f.path)
	if err != nil {
		return nil, err
	}
	return cost.ParseProfile(f.path, text)
}

func (f *machineFlag) String() string {
	if f.path == "" {
		return typicalMachine
	}
	return f.path
}

// byteSize is a flag's value for a size such as 4KiB.
func byteSize(bytes *int64) *checkedValue {
	return &checkedValue{strings.ReplaceAll(units.FormatBytes(*bytes), " ", ""), func(text string) (err error) {
		*bytes, err = units.ParseBytes(text)
		return err
	}}
}

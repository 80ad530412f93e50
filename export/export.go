// Package export writes plans in the forms that other tools take.
//
// Each [Format] lives in a file of its own and registers itself. No format ever
// sees a plan that fails the checker. To write one output, call [Format.Write].
// To write several, call [Check] once and then [Checked.Save] for each.
package export

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// A Format is one form of output.
type Format struct {
	// Name is what --to takes.
	Name string
	// Endings are the file endings that choose the format, in lower case and
	// with their dots. The longest match wins, so ".trace.json" beats ".json".
	Endings []string
	// Summary says what the output is, in a few words.
	Summary string

	// usage tells how to use the output, and which guarantee holds there.
	usage func(*Checked, Options) string
	// accepts, if set, says why no plan for a problem could take this form.
	accepts func(*schedule.Spec, Options) error
	// write produces a format that is one file. The writer is buffered and
	// keeps its first error, so write need not look at what each call returns.
	write func(*bufio.Writer, *Checked, Options) error
	// files takes the place of write in a format that is several files.
	files func(*Checked, Options) ([]file, error)
}

// A file is one of a format's several outputs.
type file struct {
	path    string
	content []byte
}

// Options adjust an output. The zero value gives the defaults, and a format
// ignores what does not apply to it.
type Options struct {
	// Path is where the output goes. Formats take default names from it.
	Path string
	// Package is the package of generated Go.
	Package string
	// Symbol names the table in generated source, or prefixes its identifiers.
	Symbol string
	// Step is the one step that a picture shows. Nil means all of them.
	Step *int
	// InPlace makes a GPU program for calls whose input and output share a buffer.
	InPlace bool
}

// fileName returns the output's path for use in instructions, or a stand-in
// when it goes to a stream.
func (o Options) fileName(standIn string) string {
	if o.Path == "" || o.Path == "-" {
		return standIn
	}
	return o.Path
}

var formats = map[string]*Format{}

// register adds a format. Each format's file calls it from init.
func register(f Format) { formats[f.Name] = &f }

// Formats lists every format in order of name.
func Formats() []*Format {
	return slices.SortedFunc(maps.Values(formats), func(a, b *Format) int { return strings.Compare(a.Name, b.Name) })
}

// ByName finds a format by its name, in any letter case.
func ByName(name string) (*Format, error) {
	if f, ok := formats[strings.ToLower(name)]; ok {
		return f, nil
	}
	return nil, fmt.Errorf("unknown format %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
}

// ForPath finds the format that a file's ending stands for.
func ForPath(path string) (*Format, error) {
	name := strings.ToLower(filepath.Base(path))
	var best *Format
	var longest int
	var all, near []string
	for _, f := range Formats() {
		for _, ending := range f.Endings {
			// The added dot lets "trace.json" count as ending in ".trace.json".
			if len(ending) > longest && strings.HasSuffix("."+name, ending) && strings.Contains(name, ".") {
				best, longest = f, len(ending)
			}
			if all = append(all, ending); filepath.Ext(ending) == filepath.Ext(name) {
				near = append(near, ending)
			}
		}
	}
	if best != nil {
		return best, nil
	}
	if len(near) > 0 {
		all = near
	}
	return nil, fmt.Errorf("cannot tell the format of %q from its ending: use one of %s", path, strings.Join(all, ", "))
}

// Accepts returns the reason why no plan for spec can take this form, if that
// is known beforehand. Writing may still refuse a plan for its size or shape.
func (f *Format) Accepts(spec *schedule.Spec, o Options) error {
	if f.accepts == nil {
		return nil
	}
	return f.refusal(f.accepts(spec, o))
}

// Streams reports whether the format is one file, which a writer can take.
func (f *Format) Streams() bool { return f.write != nil }

// Write checks a plan and writes it in this format.
func (f *Format) Write(w io.Writer, plan *schedule.Plan, o Options) error {
	c, err := Check(plan)
	if err != nil {
		return err
	}
	return c.Write(w, f, o)
}

func (f *Format) refusal(reason error) error {
	if reason == nil {
		return nil
	}
	return fmt.Errorf("cannot export to %s: %w", f.Name, reason)
}

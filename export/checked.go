package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// A Checked is a plan that has passed the checker. The plan must not change
// while it is in use.
type Checked struct {
	plan    *schedule.Plan // with its Spec in normal form
	problem *problem.Problem
}

// Check runs the checker once, for any number of outputs.
func Check(plan *schedule.Plan) (*Checked, error) {
	p, err := problem.Of(plan)
	if err != nil {
		return nil, fmt.Errorf("invalid plan: %w", err)
	}
	normal := *plan
	normal.Spec = p.Spec()
	return &Checked{&normal, p}, nil
}

// Plan returns the plan, with its Spec in normal form.
func (c *Checked) Plan() *schedule.Plan { return c.plan }

// Problem returns the problem that the plan solves.
func (c *Checked) Problem() *problem.Problem { return c.problem }

// Write writes the plan to w, in a format that is one file.
func (c *Checked) Write(w io.Writer, f *Format, o Options) error {
	if err := f.Accepts(&c.plan.Spec, o); err != nil {
		return err
	}
	if !f.Streams() {
		return f.refusal(errors.New("it is several files, so it needs a path to write to"))
	}
	out := bufio.NewWriterSize(w, 1<<16)
	if err := f.write(out, c, o); err != nil {
		return f.refusal(err)
	}
	return out.Flush()
}

// Save writes the plan to o.Path and returns the paths of the files that it
// wrote. Each is replaced atomically, and a plan that is refused touches none.
func (c *Checked) Save(f *Format, o Options) ([]string, error) {
	if f.Streams() {
		if err := files.Write(o.Path, func(w io.Writer) error { return c.Write(w, f, o) }); err != nil {
			return nil, err
		}
		return []string{o.Path}, nil
	}
	if err := f.Accepts(&c.plan.Spec, o); err != nil {
		return nil, err
	}
	outputs, err := f.files(c, o)
	if err != nil {
		return nil, f.refusal(err)
	}
	var paths []string
	for _, output := range outputs {
		err := files.Write(output.path, func(w io.Writer) error {
			_, err := w.Write(output.content)
			return err
		})
		if err != nil {
			return paths, err
		}
		paths = append(paths, output.path)
	}
	return paths, nil
}

// Usage tells how to use the output, and which guarantee holds there.
func (c *Checked) Usage(f *Format, o Options) string { return f.usage(c, o) }

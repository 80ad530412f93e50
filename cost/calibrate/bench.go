package calibrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/topology"
)

func readBenchJSON(ctx context.Context, name, text string) (Runs, error) {
	var report bench.Report
	err := json.Unmarshal([]byte(text), &report)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		name = fmt.Sprintf("%s:%d", name, 1+strings.Count(text[:syntax.Offset], "\n"))
	}
	if err == nil && report.Rows == nil {
		err = errors.New(`it has no "rows"`)
	}
	if err != nil {
		return Runs{}, fmt.Errorf(`%s: not the output of "wormplan bench --json": %w`, name, err)
	}
	runs, err := FromBench(ctx, &report)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return runs, err
}

// FromBench turns a report into samples. A report gives only the steps and
// chunks of a plan, so the plan is searched for again on the report's network.
// Where that gives no plan of as many steps, its shape is guessed.
func FromBench(ctx context.Context, report *bench.Report) (Runs, error) {
	r := newRowReader(ctx)
	r.net, _ = topology.Generate(report.Network) // nil if it came from a file
	for i, row := range report.Rows {
		if err := r.add(row, report.Ranks); err != nil {
			return Runs{}, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return r.finish(), nil
}

type rowReader struct {
	Runs
	ctx      context.Context
	net      *topology.Network
	shapes   map[ran][]*cost.Shape
	pingPong []Sample
}

// finish falls back on ping-pong only if no plan was timed, since a plain
// message takes another way through the runtime.
func (r *rowReader) finish() Runs {
	if len(r.Samples) == 0 {
		r.Samples = r.pingPong
	}
	return r.Runs
}

// A ran is all that a row says of its plan.
type ran struct {
	form                 string
	ranks, chunks, steps int
}

func newRowReader(ctx context.Context) *rowReader {
	return &rowReader{Runs: Runs{Unit: cost.Microseconds}, ctx: ctx, shapes: map[ran][]*cost.Shape{}}
}

func (r *rowReader) add(row bench.Row, ranks int) error {
	switch {
	case row.Operation == bench.SendRecv:
		return nil
	case !(leastTime <= row.Median && row.Median <= mostTime):
		return fmt.Errorf("%s cannot take %g microseconds", row.Operation, row.Median)
	case row.Operation == bench.PingPong && row.Bytes >= 0:
		r.pingPong = append(r.pingPong, Sample{
			Name: row.Operation, Bytes: int64(row.Bytes), Time: row.Median, Guessed: true,
			Ways: []cost.Work{cost.Textbook(schedule.Broadcast, 2, float64(row.Bytes))},
		})
		return nil
	case ranks < 2 || ranks > maxRanks || row.Steps < 1 || row.Chunks < 1 || row.Bytes < 0:
		return fmt.Errorf("%s cannot have %d ranks, %d steps, %d chunks and %d bytes", row.Operation, ranks, row.Steps, row.Chunks, row.Bytes)
	}
	var form cost.Form
	for name := range strings.SplitSeq(row.Form, "+") {
		kind, err := pattern.ParseKind(name)
		if err != nil {
			return err
		}
		form = append(form, kind)
	}
	key := ran{form.String(), ranks, row.Chunks, row.Steps}
	if r.shapes[key] == nil {
		r.shapes[key] = r.findShapes(form, key)
	}
	var work cost.Work
	for i, shape := range r.shapes[key] {
		work = work.Then(shape.Work(form.Block(i, ranks, float64(row.Bytes))))
	}
	r.Samples = append(r.Samples, Sample{
		Name: fmt.Sprintf("%s on %d ranks", form, ranks), Bytes: int64(row.Bytes), Time: row.Median, Ways: []cost.Work{work},
	})
	return nil
}

func (r *rowReader) findShapes(form cost.Form, key ran) []*cost.Shape {
	for _, ports := range []int{0, 1} {
		if shapes, steps := r.search(form, key, schedule.Model{Ports: ports}); steps == key.steps {
			return shapes
		}
	}
	var shapes []*cost.Shape
	for i, kind := range form {
		shapes = append(shapes, cost.GuessShape(kind, key.ranks, key.chunks, (key.steps+i)/len(form)))
	}
	return shapes
}

// searchAgain is the effort that "wormplan bench" spends on a plan by default, with a limit in time.
var searchAgain = search.Options{Generations: 10, Time: 500 * time.Millisecond}

func (r *rowReader) search(form cost.Form, key ran, model schedule.Model) (shapes []*cost.Shape, steps int) {
	if r.net == nil || len(r.net.Terminals()) != key.ranks {
		return nil, 0
	}
	for _, kind := range form {
		p, err := problem.On(r.net, model, schedule.Collective{Kind: kind, Chunks: key.chunks})
		if err != nil {
			return nil, 0
		}
		plan, err := search.Run(r.ctx, p, searchAgain)
		if err != nil {
			return nil, 0
		}
		shape, _ := new(cost.Profile).Shape(plan) // only TDM and link classes can fail
		shapes, steps = append(shapes, shape), steps+len(plan.Steps)
	}
	return shapes, steps
}

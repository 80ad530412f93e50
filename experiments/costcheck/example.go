package costcheck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/collective"
)

// ExampleRanks are the rank counts at which the example programs are measured.
var ExampleRanks = []int{1, 2, 4, 8}

// runsVariable names the file that an example's test writes its runs to.
const runsVariable = "WORMPLAN_RUNS"

// MeterExample runs body under a meter at each of ExampleRanks. The examples
// are main packages, so a test in each calls this, and [RunExample] runs that test.
func MeterExample(ctx context.Context, body func(*collective.Comm) error) (runs []*collective.Measurement, err error) {
	path, repeats := os.Getenv(runsVariable), 1
	if path != "" {
		repeats = 15
	}
	for _, ranks := range ExampleRanks {
		tables, err := tablesFor(ctx, fmt.Sprint("complete:", ranks), 1, bench.Operations...)
		if err != nil {
			return nil, err
		}
		// Repeats share a communicator, so that only the first compiles the tables.
		err = collective.Run(ctx, tables, func(c *collective.Comm) (err error) {
			for i := 0; i < repeats && err == nil; i++ {
				meter := collective.NewMeter(c)
				err = body(c)
				run, stopped := meter.Stop()
				if err = errors.Join(err, stopped); run != nil {
					runs = append(runs, run)
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if path == "" {
		return runs, nil
	}
	text, err := json.Marshal(runs)
	return runs, errors.Join(err, os.WriteFile(path, text, 0o644))
}

// RunExample returns repeated runs of the program in examples/NAME, with folder as scratch space.
func RunExample(ctx context.Context, name, folder string) (runs []*collective.Measurement, err error) {
	path, err := filepath.Abs(filepath.Join(folder, name+".json"))
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return nil, err
	}
	test := exec.CommandContext(ctx, "go", "test", "-count=1", "-run=^TestMetered$", "github.com/wormplan/wormplan/examples/"+name)
	test.Env = append(os.Environ(), runsVariable+"="+path)
	if output, err := test.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &runs)
	}
	return runs, err
}

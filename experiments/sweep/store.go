package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// A store is a sweep's folder.
type store string

// A run is the outcome of one search: a verified plan, or an error.
type run struct {
	Row
	// Place is the case's index in its sweep, which orders a merged table.
	Place int `json:"place"`
	// Digest identifies the problem, so that an edited network file is a new
	// one. It is empty if the problem could not be built.
	Digest string `json:"digest"`
	Budget string `json:"budget"`

	plan *schedule.Plan
}

const recordEnding, planEnding = ".run", ".json"

func digest(values ...any) string {
	text, _ := json.Marshal(values) // plain data cannot fail
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes text fit for a file name on any system.
func slug(text string) string {
	return fmt.Sprintf("%.80s", strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(text), "-"), "-"))
}

func (r run) problemName() string {
	short := r.Label
	short.Network = path.Base(short.Network)
	return fmt.Sprintf("%s-%.8s", slug(short.String()), digest(r.Label, r.Digest))
}

// path is the place of the run's files in a store, without their endings.
func (r run) path() string {
	return path.Join("runs", r.problemName(), slug(fmt.Sprintf("seed%d-%s", uint64(r.Seed), r.Budget)))
}

// verify checks the run's plan and proof, and takes the row's figures from them.
func (r *run) verify() error {
	p, err := problem.Of(r.plan)
	if err != nil {
		return fmt.Errorf("invalid plan: %w", err)
	}
	if digest(p.Spec()) != r.Digest {
		return errors.New("the plan is for another problem")
	}
	if err := bound.Verify(p, r.plan.Bound); err != nil {
		return fmt.Errorf("invalid bound: %w", err)
	}
	r.Nodes, r.Ranks = p.Net.Nodes, len(p.Pattern.Ranks)
	r.Steps, r.WorstSteps = len(r.plan.Steps), len(r.plan.Steps)
	r.Bound, r.Optimal = r.plan.Bound.Steps, r.plan.Optimal()
	r.Transfers, r.Hops = schedule.Size(r.plan.Steps)
	return nil
}

// better reports whether r has a shorter plan than other. Any plan beats none.
func (r run) better(other run) bool {
	if r.plan == nil || other.plan == nil {
		return r.plan != nil
	}
	return cmp.Or(r.Steps-other.Steps, r.Hops-other.Hops, cmp.Compare(r.Seed, other.Seed)) < 0
}

func (s store) file(path string) string { return filepath.Join(string(s), filepath.FromSlash(path)) }

// save writes the record last, so that a record always has its plan.
func (s store) save(r run) error {
	if r.plan != nil {
		if err := files.Write(s.file(r.path()+planEnding), r.plan.Write); err != nil {
			return err
		}
	}
	return files.Write(s.file(r.path()+recordEnding), func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
}

// load reads a run and trusts none of it: a plan that is missing or fails its
// check makes it a failed run. The error is for a record that cannot be read.
func (s store) load(path string) (run, error) {
	var r run
	text, err := files.ReadText(s.file(path + recordEnding))
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal([]byte(text), &r); err != nil || r.path() != path {
		return r, fmt.Errorf("%s: not the record of a run: delete it", s.file(path+recordEnding))
	}
	if r.Error == "" {
		if r.plan, err = schedule.ReadFile(s.file(path + planEnding)); err == nil {
			if err = r.verify(); err != nil {
				err = fmt.Errorf("%s: %w", s.file(path+planEnding), err)
			}
		}
		if err != nil {
			r.plan, r.Row = nil, Row{Label: r.Label, Seed: r.Seed, Runs: 1, Error: err.Error()}
		}
	}
	return r, nil
}

// list returns the paths of the runs of the problems whose names match pattern.
func (s store) list(pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(string(s)), "runs/"+pattern+"/*"+recordEnding) // names hold nothing that Glob could refuse
	for i := range paths {
		paths[i] = strings.TrimSuffix(paths[i], recordEnding)
	}
	return paths
}

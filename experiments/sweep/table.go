package sweep

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/wormplan/wormplan/internal/files"
)

// TableFile is the name of the table in a sweep's folder.
const TableFile = "results.csv"

// A Row sums up the runs of one problem. Transfers, Hops, Seconds and Seed are
// those of the best run.
type Row struct {
	Label
	Nodes     int     `json:"nodes"`
	Ranks     int     `json:"ranks"`
	Steps     int     `json:"steps"`
	Bound     int     `json:"bound"`
	Optimal   bool    `json:"optimal"`
	Transfers int     `json:"transfers"`
	Hops      int     `json:"hops"`
	Seconds   float64 `json:"seconds"`
	Seed      int64   `json:"seed"`
	Runs      int     `json:"runs"`
	// WorstSteps is the length of the longest plan among the runs.
	WorstSteps int `json:"worst_steps"`
	// Plan is the best plan's path within the folder, or empty if there is none.
	Plan string `json:"plan,omitempty"`
	// Error says why a run failed. Other runs may still have given a plan.
	Error string `json:"error,omitempty"`

	place int
}

// String gives the row as a line of progress.
func (r Row) String() string {
	switch {
	case r.Ranks == 0:
		return fmt.Sprintf("%s: failed: %s", r.Label, r.Error)
	case r.Optimal:
		return fmt.Sprintf("%s: steps %d, optimal, %.2f s", r.Label, r.Steps, r.Seconds)
	}
	return fmt.Sprintf("%s: steps %d, bound %d, %.2f s", r.Label, r.Steps, r.Bound, r.Seconds)
}

func (s store) writeTable(rows []Row) error {
	lines := [][]string{strings.Fields("network collective flags nodes ranks steps bound optimal transfers hops seconds seed runs worst_steps plan error")}
	for _, r := range rows {
		line := []string{inert(r.Network), inert(r.Collective), inert(r.Flags)}
		for _, figure := range []any{r.Nodes, r.Ranks, r.Steps, r.Bound, r.Optimal, r.Transfers, r.Hops, fmt.Sprintf("%.3f", r.Seconds), r.Seed, r.Runs, r.WorstSteps} {
			if r.Plan == "" {
				figure = ""
			}
			line = append(line, fmt.Sprint(figure))
		}
		lines = append(lines, append(line, r.Plan, inert(r.Error)))
	}
	return files.Write(s.file(TableFile), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(lines) })
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

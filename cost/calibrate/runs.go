package calibrate

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/cost"
)

// maxRanks is the most ranks that a run may claim.
const maxRanks = 1 << 24

// Runs are measurements of one machine.
type Runs struct {
	Samples []Sample
	// Unit and Grain are those of a [cost.Profile].
	Unit  string
	Grain int64
	// Notes say what was skipped or guessed.
	Notes []string
}

// Add appends the samples of more, which must be in the same unit.
func (r *Runs) Add(more Runs) {
	r.Unit, r.Grain = more.Unit, more.Grain
	r.Samples, r.Notes = append(r.Samples, more.Samples...), append(r.Notes, more.Notes...)
}

// Read parses the output of "wormplan bench", as JSON or CSV, or the text of
// the OSU micro-benchmarks. OSU does not print the number of ranks, so it comes
// from ranks or, if that is zero, from an mpirun or srun line above the output.
// Errors begin with name.
func Read(ctx context.Context, name, text string, ranks int) (runs Runs, err error) {
	text = strings.ReplaceAll(text, "\u00a0", " ") // as pasted from a web page
	switch {
	case osuTitle.MatchString(text):
		runs, err = readOSU(name, text, ranks)
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		runs, err = readBenchJSON(ctx, name, text)
	case strings.Contains(strings.ToLower(text), timeColumn):
		runs, err = readBenchCSV(ctx, name, text)
	default:
		err = fmt.Errorf(`%s: not the output of "wormplan bench --json", of "wormplan bench --csv" or of an OSU micro-benchmark`, name)
	}
	if err == nil && len(runs.Samples)+len(runs.Notes) == 0 {
		err = fmt.Errorf("%s: it holds no times", name)
	}
	runs.Unit = cost.Microseconds
	return runs, err
}

func lines(text string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

func looksNumeric(field string) bool {
	field = strings.TrimLeft(field, "+-.")
	return field != "" && '0' <= field[0] && field[0] <= '9'
}

// The range of a measured time or bandwidth, which keeps the fit finite.
const leastTime, mostTime = 1e-6, 1e13

// parseTime takes a decimal comma too, unless it could be a thousands separator.
func parseTime(field string) (float64, error) {
	plain := field
	if whole, fraction, comma := strings.Cut(field, ","); comma && len(fraction) != 3 {
		plain = whole + "." + fraction
	}
	value, err := strconv.ParseFloat(plain, 64)
	if err != nil || !(leastTime <= value && value <= mostTime) {
		return 0, fmt.Errorf("%q is not a positive number such as 1234.5", field)
	}
	return value, nil
}

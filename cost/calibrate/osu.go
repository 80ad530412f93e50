package calibrate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

var (
	osuTitle = regexp.MustCompile(`(?i)\bOSU[ _]MPI\S*\s+(.*?)\s+Test\b`)
	// A job's log often shows the command above its output.
	launcher = regexp.MustCompile(`\b(?:mpirun|mpiexec|srun|aprun|jsrun)\b.*?\s(?:-np?|--np|--ntasks)[ =]?(\d+)\b`)
)

// The OSU tests that are not collectives.
const (
	osuLatency   schedule.Kind = "latency"
	osuBandwidth schedule.Kind = "bandwidth"
)

var osuTests = map[string]schedule.Kind{
	"latency": osuLatency, "bandwidth": osuBandwidth,
	"barrier latency": schedule.Barrier, "broadcast latency": schedule.Broadcast,
	"scatter latency": schedule.Scatter, "gather latency": schedule.Gather, "allgather latency": schedule.Allgather,
	"all-to-all personalized exchange latency": schedule.Alltoall,
	"reduce latency": schedule.Reduce, "allreduce latency": schedule.Allreduce, "reduce_scatter latency": schedule.ReduceScatter,
}

// streamed is the size from which osu_bw, which keeps many messages in flight,
// shows the time for a byte and nothing else.
const streamed = 256 << 10

// An osuTable is the output of one benchmark.
type osuTable struct {
	kind   schedule.Kind
	ranks  int
	column int // of the time
}

// readOSU reads the text of any number of OSU benchmarks, among other lines.
func readOSU(name, text string, ranks int) (runs Runs, err error) {
	var table *osuTable
	launched := 0
	for i, line := range lines(text) {
		if match := launcher.FindStringSubmatch(line); match != nil {
			launched, _ = strconv.Atoi(match[1])
			table = nil
		} else if match := osuTitle.FindStringSubmatch(line); match != nil {
			if table, err = newOSUTable(match[1], ranks, launched); table == nil && err == nil {
				runs.Notes = append(runs.Notes, fmt.Sprintf("%s:%d: skipped the %s test, which has no cost model", name, i+1, match[1]))
			}
		} else if table != nil {
			err = table.read(line, &runs)
		}
		if err != nil {
			return Runs{}, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	return runs, nil
}

func newOSUTable(title string, ranks, launched int) (*osuTable, error) {
	t := &osuTable{kind: osuTests[strings.Join(strings.Fields(strings.ToLower(title)), " ")], ranks: launched, column: 1}
	if ranks > 0 {
		t.ranks = ranks
	}
	switch {
	case t.kind == "":
		return nil, nil
	case t.kind == osuLatency || t.kind == osuBandwidth:
	case t.ranks == 0:
		return nil, fmt.Errorf("OSU's output does not say how many ranks ran this %s: give --ranks", t.kind)
	case t.ranks < 2 || t.ranks > maxRanks:
		return nil, fmt.Errorf("a %s needs from 2 to %d ranks, not %d", t.kind, maxRanks, t.ranks)
	case t.kind == schedule.Barrier:
		t.column = 0
	}
	return t, nil
}

func (t *osuTable) read(line string, runs *Runs) error {
	// A collective ends when its slowest rank does. With --full, the columns
	// are the mean, the least and the greatest over the ranks.
	if strings.Contains(strings.ToLower(line), "max latency") && t.column < 2 {
		t.column += 2
	}
	fields := strings.FieldsFunc(line, func(r rune) bool { return r == ';' || r == '|' || unicode.IsSpace(r) })
	if len(fields) == 1 && t.kind != schedule.Barrier {
		fields = strings.Split(fields[0], ",")
	}
	// Warnings from the MPI library land between the rows.
	if len(fields) == 0 || !looksNumeric(fields[0]) || len(fields) > 1 && !looksNumeric(fields[1]) {
		return nil
	}
	if len(fields) <= t.column {
		return fmt.Errorf("the row %q is cut short", strings.TrimSpace(line))
	}
	value, err := parseTime(fields[t.column])
	if err != nil {
		return err
	}
	var size int64
	if t.kind != schedule.Barrier {
		if size, err = units.ParseBytes(fields[0]); err != nil {
			return err
		}
	}
	s := Sample{Name: fmt.Sprintf("OSU %s on %d ranks", t.kind, t.ranks), Bytes: size, Time: value, Guessed: true}
	switch t.kind {
	case osuLatency:
		s.Name, s.Ways = "OSU latency", []cost.Work{cost.Textbook(schedule.Broadcast, 2, float64(size))}
	case osuBandwidth:
		if size < streamed {
			return nil
		}
		// A megabyte a second is a byte a microsecond.
		s.Name, s.Time, s.Ways = "OSU bandwidth", float64(size)/value, []cost.Work{{Bytes: float64(size)}}
	case schedule.ReduceScatter:
		s.Ways = cost.TextbookForms(t.kind, t.ranks, float64(size)/float64(t.ranks))
	default:
		s.Ways = cost.TextbookForms(t.kind, t.ranks, float64(size))
	}
	runs.Samples = append(runs.Samples, s)
	return nil
}

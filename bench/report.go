// Package bench times the runtime's collectives, and holds the table of results.
package bench

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/wormplan/wormplan/internal/units"
)

// A Report is the outcome of a benchmark. Its JSON form is what "wormplan bench
// --json" prints. All times are in microseconds.
type Report struct {
	// Transport is "in-process" or "mpi".
	Transport   string `json:"transport"`
	Network     string `json:"network"`
	Ranks       int    `json:"ranks"`
	Processors  int    `json:"processors"`
	FreeRunning bool   `json:"free_running"`
	// ClockResolution is the least difference between two readings of the clock.
	ClockResolution float64 `json:"clock_resolution_us"`
	// Library names the implementation that is timed beside ours, if any.
	Library string `json:"library,omitempty"`
	Rows    []Row  `json:"rows"`
	// LeftOut names the rows that would have needed too much memory.
	LeftOut []string `json:"left_out,omitempty"`
}

// The operations that are no collective. They need no plan.
const (
	// PingPong is half of a round trip between ranks 0 and 1.
	PingPong = "ping-pong"
	// SendRecv has each rank send to the next while it receives from the one before.
	SendRecv = "sendrecv"
)

// A Row is one operation at one size.
type Row struct {
	// Operation is a collective's name, PingPong or SendRecv.
	Operation string `json:"operation"`
	// Bytes is the block size, as for [collective.Choice.MinBytes].
	Bytes int `json:"bytes"`
	// Steps and Chunks are those of the plan that ran. In a composed form, such
	// as "scatter+allgather", Steps is the sum and Chunks is the first plan's.
	Steps  int    `json:"steps"`
	Chunks int    `json:"chunks"`
	Form   string `json:"form"`
	Timing
	// Library is the time of the report's library for the same operation.
	Library *Timing `json:"library,omitempty"`
}

// A Timing sums up the samples of one row. A sample is the mean time of a call
// in a batch of calls, on the rank that took longest.
type Timing struct {
	WarmUp     int     `json:"warm_up"`
	Iterations int     `json:"iterations"`
	Median     float64 `json:"median_us"`
	Min        float64 `json:"min_us"`
	Max        float64 `json:"max_us"`
	// Spread is the distance between the quartiles, as a share of the median.
	Spread float64 `json:"spread"`
}

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(r)
}

// WriteCSV writes a line for each row, under a header. The last column is empty
// unless a library was timed.
func (r *Report) WriteCSV(w io.Writer) error {
	records := [][]string{{
		"operation", "bytes", "ranks", "transport", "steps", "chunks", "form",
		"warm_up", "iterations", "median_us", "min_us", "max_us", "spread", "library_median_us",
	}}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	for _, row := range r.Rows {
		var library string
		if row.Library != nil {
			library = number(row.Library.Median)
		}
		records = append(records, []string{
			row.Operation, strconv.Itoa(row.Bytes), strconv.Itoa(r.Ranks), r.Transport, strconv.Itoa(row.Steps), strconv.Itoa(row.Chunks), row.Form,
			strconv.Itoa(row.WarmUp), strconv.Itoa(row.Iterations), number(row.Median), number(row.Min), number(row.Max), number(row.Spread), library,
		})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// WriteText writes a table for each operation.
func (r *Report) WriteText(w io.Writer) error {
	mode := "lock step"
	if r.FreeRunning {
		mode = "free-running"
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(out, "%d ranks on %d processors, %s, %s, plans for %s\n", r.Ranks, r.Processors, r.Transport, mode, r.Network)
	fmt.Fprintf(out, "Microseconds a call, on the slowest rank. The clock resolves %.3f.\n", r.ClockResolution)
	if r.Library != "" {
		fmt.Fprintf(out, "The library is %s.\n", r.Library)
	}
	for i, row := range r.Rows {
		if i == 0 || row.Operation != r.Rows[i-1].Operation {
			fmt.Fprintf(out, "\n%s\nsize\tsteps\twarm-up\titerations\tmedian\tmin\tmax\tspread\t", row.Operation)
			if row.Library != nil {
				fmt.Fprint(out, "library\tours/library\t")
			}
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%s\t%d\t%d\t%d\t%.2f\t%.2f\t%.2f\t%.0f%%\t", units.FormatBytes(int64(row.Bytes)), row.Steps, row.WarmUp, row.Iterations, row.Median, row.Min, row.Max, 100*row.Spread)
		if row.Library != nil {
			fmt.Fprintf(out, "%.2f\t%.2f\t", row.Library.Median, row.Median/row.Library.Median)
		}
		if row.Form != row.Operation {
			fmt.Fprint(out, "  ", row.Form)
		}
		fmt.Fprintln(out)
	}
	if len(r.LeftOut) > 0 {
		fmt.Fprintf(out, "\nLeft out for lack of memory: %s.\n", strings.Join(r.LeftOut, ", "))
	}
	return out.Flush()
}

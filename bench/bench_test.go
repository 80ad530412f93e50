package bench

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/schedule"
)

func tablesFor(t *testing.T, ranks int, operations ...string) collective.Set {
	asked := map[schedule.Kind]bool{}
	set, err := Tables(operations, true, func(kind schedule.Kind) (*schedule.Plan, error) {
		require.False(t, asked[kind], "%s is planned twice", kind)
		asked[kind] = true
		return randomplan.Of(kind, ranks), nil
	})
	require.NoError(t, err)
	return set
}

// steadyLibrary claims 10 µs for every call.
type steadyLibrary struct{}

func (steadyLibrary) Library() string { return "steady" }

func (steadyLibrary) TimeLibrary(_ string, _, _ []float64, _, _, iterations int) time.Duration {
	time.Sleep(time.Duration(iterations) * 10 * time.Microsecond)
	return time.Duration(iterations) * 10 * time.Microsecond
}

func TestRunTimesEveryOperation(t *testing.T) {
	report, err := Run(t.Context(), Config{Tables: tablesFor(t, 3, Operations...), Sizes: []int{0, 801}, Time: time.Millisecond, Library: steadyLibrary{}})
	require.NoError(t, err)
	require.Len(t, report.Rows, 2*len(Operations)-1)
	require.Positive(t, report.ClockResolution)
	for _, row := range report.Rows {
		require.Contains(t, []int{0, 808}, row.Bytes)
		require.True(t, row.Min <= row.Median && row.Median <= row.Max && row.WarmUp > 0 && row.Iterations >= minSamples, "%+v", row)
		require.Equal(t, row.Operation == PingPong || row.Operation == SendRecv, row.Steps == 0)
		if row.Operation == PingPong {
			require.InDelta(t, 5, row.Library.Median, 1e-9)
		} else {
			require.InDelta(t, 10, row.Library.Median, 1e-9)
		}
	}

	var text bytes.Buffer
	require.NoError(t, report.WriteJSON(&text))
	var read Report
	require.NoError(t, json.Unmarshal(text.Bytes(), &read))
	require.Equal(t, *report, read)
	text.Reset()
	require.NoError(t, report.WriteCSV(&text))
	records, err := csv.NewReader(&text).ReadAll()
	require.NoError(t, err)
	require.Len(t, records, 1+len(report.Rows))
	require.NoError(t, report.WriteText(&text))
	require.Regexp(t, `(?s)The library is steady.*\nscan\n.*ours/library.*808 B`, text.String())
}

func TestRunKeepsWithinMemory(t *testing.T) {
	report, err := Run(t.Context(), Config{Tables: tablesFor(t, 2, "alltoall"), Sizes: []int{8, 1 << 10}, Time: time.Millisecond, Memory: 4 << 10})
	require.NoError(t, err)
	require.Equal(t, []string{"alltoall at 1 KiB"}, report.LeftOut)
	require.Len(t, report.Rows, 5)
}

func TestRunRefuses(t *testing.T) {
	for want, config := range map[string]Config{
		"at least 2 ranks":     {Tables: tablesFor(t, 1, "scan")},
		"no plan for alltoall": {Tables: tablesFor(t, 2, "scan"), Operations: []string{"alltoall"}},
		"not among all ranks":  {Tables: tablesFor(t, 2, "traffic")},
	} {
		_, err := Run(t.Context(), config)
		require.ErrorContains(t, err, want)
	}
}

func TestParseOperation(t *testing.T) {
	for name, want := range map[string]string{"PingPong": PingPong, "send_recv": SendRecv, "AAS": "alltoall", "traffic": ""} {
		got, err := ParseOperation(name)
		require.Equal(t, want, got)
		require.Equal(t, want == "", err != nil)
	}
}

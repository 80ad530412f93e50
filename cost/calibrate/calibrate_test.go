package calibrate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/search"
	"github.com/wormplan/wormplan/wormhole/flit"
)

// reportOf makes up the report of a machine, each time scaled by noise().
func reportOf(t *testing.T, machine *cost.Profile, network string, sizes []int, noise func() float64) *bench.Report {
	report := &bench.Report{Network: network}
	for _, kind := range []string{"broadcast", "scatter", "allgather", "alltoall", "reduce", "allreduce"} {
		p, err := problem.Request{Network: network, Collective: kind}.Build()
		require.NoError(t, err)
		plan, err := search.Run(t.Context(), p, search.Options{Generations: searchAgain.Generations})
		require.NoError(t, err)
		shape, err := machine.Shape(plan)
		require.NoError(t, err)
		report.Ranks = len(p.Pattern.Ranks)
		for _, size := range sizes {
			row := bench.Row{Operation: kind, Form: kind, Bytes: size, Steps: len(plan.Steps), Chunks: 1}
			row.Median = machine.Time(shape.Work(float64(size))) * noise()
			report.Rows = append(report.Rows, row)
		}
	}
	return report
}

var (
	fiveSizes = []int{8, 1 << 10, 16 << 10, 256 << 10, 4 << 20}
	cluster   = cost.Profile{Rates: cost.Rates{Step: 2, Hop: 0.5, Byte: 1e-4, Combine: 3e-4}}
	laptop    = cost.Profile{Rates: cost.Rates{Step: 1, Transfer: 0.05, SharedByte: 2e-5, Spill: 6e-5}, Cache: 1 << 20}
	eager     = cost.Profile{Rates: cost.Rates{Step: 1, Byte: 1e-4, Handshake: 2}, Eager: 4 << 10}
)

func exact() float64 { return 1 }

func TestFitRecoversAMachine(t *testing.T) {
	for _, machine := range []cost.Profile{cluster, laptop, eager} {
		runs, err := FromBench(t.Context(), reportOf(t, &machine, "ring:6", fiveSizes, exact))
		require.NoError(t, err)
		fitted, err := Fit(runs)
		require.NoError(t, err)
		assert.Equal(t, machine.Rates, fitted.Rates)
		assert.Equal(t, machine.Cache, fitted.Cache)
		assert.Equal(t, machine.Eager, fitted.Eager)
	}
}

func TestFitWithstandsNoiseAndOutliers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	runs, err := FromBench(t.Context(), reportOf(t, &cluster, "ring:6", fiveSizes, func() float64 {
		if random.IntN(10) == 0 {
			return 20
		}
		return 1 + 0.05*random.NormFloat64()
	}))
	require.NoError(t, err)
	fitted, err := Fit(runs)
	require.NoError(t, err)
	unseen, err := FromBench(t.Context(), reportOf(t, &cluster, "ring:6", []int{100, 5000, 1 << 20}, exact))
	require.NoError(t, err)
	median, _ := Errors(fitted, unseen.Samples)
	require.Less(t, median, 0.05)
	require.Greater(t, fitted.Fit.MaxError, 0.9)
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	var text strings.Builder
	require.NoError(t, reportOf(t, &laptop, "complete:4", fiveSizes, exact).WriteCSV(&text))
	clean, err := Read(t.Context(), "b.csv", text.String(), 0)
	require.NoError(t, err)
	fitted, err := Fit(clean)
	require.NoError(t, err)
	require.Less(t, fitted.Fit.MaxError, 0.01, "the guessed shapes are those of the plans")

	saved := "My results\r\n;;\r\n" + strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(strings.ToUpper(text.String()))
	again, err := Read(t.Context(), "b.csv", saved, 0)
	require.NoError(t, err)
	require.Equal(t, clean, again)
}

func osuOutput(title string, time func(size float64) float64) string {
	text := "\n# OSU MPI " + title + " Test v7.4\n# Datatype: MPI_CHAR.\n# Size       Avg Latency(us)\n"
	for size := 4; size <= 4<<20; size *= 16 {
		text += fmt.Sprintf("%-10d%18.2f\n", size, time(float64(size)))
	}
	return text
}

func TestOSU(t *testing.T) {
	machine := cost.Profile{Rates: cost.Rates{Step: 2, Byte: 1e-4, Combine: 2e-4}}
	log := osuOutput("Latency", func(size float64) float64 { return 2 + size*1e-4 }) +
		osuOutput("Bandwidth", func(size float64) float64 { return min(size, 10_000) }) +
		osuOutput("Bi-Directional Bandwidth", func(float64) float64 { return 1 }) +
		"$ mpirun --bind-to core -np 16 ./osu_allreduce\n" +
		osuOutput("Allreduce Latency", func(size float64) float64 {
			_, time := machine.Cheapest(cost.TextbookForms(schedule.Allreduce, 16, size))
			return time
		}) + "3 more processes have sent a help message\n" +
		"# OSU MPI Barrier Latency Test v7.4\n# Avg Latency(us)\n             8.00\n" +
		"# OSU MPI Broadcast Latency Test v7.4\n# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n1  5.00  2.00  8.00  1000\n"
	runs, err := Read(t.Context(), "job.log", log, 0)
	require.NoError(t, err)
	require.Equal(t, []string{"job.log:22: skipped the Bi-Directional Bandwidth test, which has no cost model"}, runs.Notes)
	fitted, err := Fit(runs)
	require.NoError(t, err)
	require.Less(t, fitted.Fit.MaxError, 0.01)
	require.InEpsilon(t, machine.Rates.Combine, fitted.Rates.Combine, 0.01)
}

func TestAddClass(t *testing.T) {
	runs, err := Read(t.Context(), "wan.txt", osuOutput("Latency", func(size float64) float64 { return 5002 + size*0.01 }), 0)
	require.NoError(t, err)
	machine := cluster
	machine.Unit = cost.Microseconds
	for range 2 {
		_, err = AddClass(&machine, cost.Class{Name: "wan", Links: []string{"3:4"}}, runs)
		require.NoError(t, err)
	}
	require.Equal(t, []cost.Class{{Name: "wan", Links: []string{"3:4"}, Hop: 5000, Byte: 0.01}}, machine.Classes)
}

func TestTheSimulatorsProfileIsItsSettings(t *testing.T) {
	runs, err := Simulate(t.Context(), flit.Config{Startup: 33, RouterDelay: 3, Buffer: 1, VirtualChannels: 1, FlitBytes: 8})
	require.NoError(t, err)
	fitted, err := Fit(runs)
	require.NoError(t, err)
	require.Equal(t, cost.Rates{Step: 33, Hop: 3, Byte: 0.125}, fitted.Rates)
}

func TestBadInputIsPlaced(t *testing.T) {
	const osu, csv = "# OSU MPI Latency Test v7.4\n", "operation,bytes,ranks,steps,chunks,form,median_us\n"
	for text, want := range map[string]string{
		"hello":                              "f: not the output of",
		osu:                                  "f: it holds no times",
		osu + "8 1.5\n16 -2":                 `f:3: "-2" is not a positive number`,
		osu + "8 1,500":                      `f:2: "1,500" is not a positive number`,
		osu + "8 1.5\n16":                    `f:3: the row "16" is cut short`,
		osu + "8x 1.5":                       `f:2: the size "8x" has the unknown unit "x"`,
		"\n# OSU MPI Allreduce Latency Test": "f:2: OSU's output does not say how many ranks",
		csv + "scan,8,2,1,1,scan":            `f:2: the column "median_us" is missing`,
		csv + "scan,8,2,1,1,scan,1,5":        "f:2: the row has 8 fields",
		csv + "scan,8 oz,2,1,1,scan,1":       `f:2: the size "8 oz" has the unknown unit`,
		csv + "scan,8,2,1,1,span,1":          `f:2: unknown collective "span"`,
		csv + "scan,8,0,1,1,scan,1":          "f:2: scan cannot have 0 ranks",
		"{\n\"rows\": [,]}":                  "f:2: not the output of",
		`{"ranks": 2, "rows": [{}]}`:         "f: row 1:",
	} {
		_, err := Read(t.Context(), "f", text, 0)
		assert.ErrorContains(t, err, want)
	}
	runs, err := Read(t.Context(), "f", osu+"0 1\n8 1\n16 2", 0)
	require.NoError(t, err)
	_, err = Fit(runs)
	require.ErrorContains(t, err, "at least 3 message sizes, and there are 2")
}

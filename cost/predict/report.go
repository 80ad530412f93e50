package predict

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/cost"
)

// A Report is a prediction over several rank counts.
type Report struct {
	Program    *Program   `json:"program"`
	Estimates  []Estimate `json:"estimates"`
	Saturation Estimate   `json:"saturation"`
	// Measured holds the fastest run at each rank count, with no split of its time.
	Measured []Estimate `json:"measured,omitempty"`
}

// Report predicts a valid program at one or more rising rank counts, beside any runs of it.
func (p *Program) Report(machine *cost.Profile, counts []int, runs []*collective.Measurement) Report {
	r := Report{Program: p, Saturation: p.Saturation(machine)}
	for _, ranks := range counts {
		r.Estimates = append(r.Estimates, p.Estimate(machine, ranks))
	}
	runs = Fastest(runs)
	for _, run := range runs {
		ranks, speedup := len(run.Ranks), runs[0].Seconds/run.Seconds
		r.Measured = append(r.Measured, Estimate{Ranks: ranks, Seconds: run.Seconds, Speedup: speedup, Efficiency: speedup / float64(ranks)})
	}
	return r
}

// Title names the kind of program.
func (r Report) Title() string {
	return fmt.Sprintf("%s with %s data", r.Program.Pattern, r.Program.Data)
}

// MaxRanks is the largest rank count that is looked at.
const MaxRanks = 1 << 16

// Slack is how much slower than the best a run may be for more ranks to count as no help.
const Slack = 0.05

// Saturation returns the fewest ranks whose time is within Slack of the best
// on up to MaxRanks. Beyond 64 ranks it is exact to about 2%.
func (p *Program) Saturation(machine *cost.Profile) Estimate {
	var counts []int
	var times []float64
	best := math.Inf(1)
	for ranks := 1; ranks <= MaxRanks; ranks += 1 << max(0, bits.Len(uint(ranks))-7) {
		counts, times = append(counts, ranks), append(times, p.seconds(machine, ranks))
		best = min(best, times[len(times)-1])
	}
	i := 0
	for times[i] > best*(1+Slack) {
		i++
	}
	return p.Estimate(machine, counts[i])
}

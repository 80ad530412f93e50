// Package calibrate fits a machine profile to measured times.
//
// Time is linear in the rates, so the fit is least squares on relative errors.
// It tries every subset of the rates, keeps those whose solution is positive,
// and takes a further rate only if the data call for it.
package calibrate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wormplan/wormplan/cost"
)

// MaxSamples is the most samples that Fit takes.
const MaxSamples = 10_000

// A Sample is the measured time of one call.
type Sample struct {
	// Name says what was run, such as "allreduce on 8 ranks".
	Name  string
	Bytes int64
	Time  float64
	// Ways holds the work of the plan that ran. If Guessed, the plan is unknown,
	// and the quickest of the ways stands for it.
	Ways    []cost.Work
	Guessed bool
}

// Predict returns the sample's time according to a profile.
func (s Sample) Predict(p *cost.Profile) float64 {
	_, time := p.Cheapest(s.Ways)
	return time
}

// Error returns the signed error of a profile, as a fraction of the measured time.
func (s Sample) Error(p *cost.Profile) float64 { return s.Predict(p)/s.Time - 1 }

// Errors returns the median size of a profile's error on one or more samples,
// and the sample where it is largest.
func Errors(p *cost.Profile, samples []Sample) (median float64, worst Sample) {
	errors := make([]float64, len(samples))
	for i, s := range samples {
		errors[i] = math.Abs(s.Error(p))
	}
	worst = samples[floats.MaxIdx(errors)]
	slices.Sort(errors)
	return (errors[(len(errors)-1)/2] + errors[len(errors)/2]) / 2, worst
}

// Sizes returns the distinct sizes of the samples that carry data, in order.
func Sizes(samples []Sample) []int64 {
	var sizes []int64
	for _, s := range samples {
		if s.Bytes > 0 {
			sizes = append(sizes, s.Bytes)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// Fit returns the profile that best explains the runs, whose times must be positive.
func Fit(runs Runs) (*cost.Profile, error) {
	samples := runs.Samples
	sizes := Sizes(samples)
	if len(sizes) < cost.MinSizes {
		return nil, fmt.Errorf("a profile needs times for at least %d message sizes, and there are %d %v: measure short and long messages", cost.MinSizes, len(sizes), sizes)
	}
	if len(samples) > MaxSamples {
		return nil, fmt.Errorf("a fit takes at most %d times, and there are %d", MaxSamples, len(samples))
	}
	f := fitter{Runs: runs, weights: slices.Repeat([]float64{1}, len(samples)), chosen: make([]int, len(samples))}
	best := &cost.Profile{Unit: f.Unit, Grain: f.Grain}
	eagers, caches := f.thresholds(sizes)
	for range rounds {
		// Time is not linear in the two thresholds, so each is tried out in turn.
		bestScore := math.Inf(1)
		try := func(eager, cache int64) {
			p := &cost.Profile{Unit: f.Unit, Grain: f.Grain, Eager: eager, Cache: cache}
			if score := f.solve(p); score < bestScore {
				best, bestScore = p, score
			}
		}
		for _, cache := range caches {
			try(best.Eager, cache)
		}
		for _, eager := range eagers {
			try(eager, best.Cache)
		}
		if math.IsInf(bestScore, 1) {
			return nil, fmt.Errorf("no profile fits these times")
		}
		f.reweigh(best)
	}
	for _, term := range best.Terms(cost.Work{}) {
		*term.Rate = significant(*term.Rate)
	}
	best.Fit = &cost.Fit{Sizes: sizes, Samples: len(samples)}
	median, worst := Errors(best, samples)
	best.Fit.MedianError, best.Fit.MaxError = math.Round(median*1e4)/1e4, math.Round(math.Abs(worst.Error(best))*1e4)/1e4
	return best, nil
}

// significant rounds to five digits, so that a profile is fit to read.
func significant(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow(10, 4-math.Floor(math.Log10(x)))
	return math.Round(x*scale) / scale
}

const (
	// rounds is how often the weights and the guessed algorithms are revised.
	rounds = 4
	// outlier is the relative error beyond which a sample loses weight.
	outlier = 0.1
	// noiseFloor is a relative error that no further rate is worth removing.
	noiseFloor = 1e-5
	// maxRates is the most rates that a fit uses at once.
	maxRates = 7
	// plainTerms is the number of leading terms that do not depend on knowing the plan.
	plainTerms = 3
)

type fitter struct {
	Runs
	weights []float64
	chosen  []int // the way that stands for each sample
}

func (f *fitter) guessed() bool {
	return !slices.ContainsFunc(f.Samples, func(s Sample) bool { return !s.Guessed })
}

// thresholds returns the values of Eager and Cache that are worth trying, 0 among
// them. A handshake sets in somewhere between two measured sizes, so it is put midway.
func (f *fitter) thresholds(sizes []int64) (eagers, caches []int64) {
	eagers, caches = []int64{0}, []int64{0}
	if f.Unit == cost.Cycles || f.guessed() {
		return eagers, caches
	}
	const maxEager = 1 << 16
	for i := 1; i < len(sizes) && sizes[i-1] < maxEager; i++ {
		if eager := int64(math.Sqrt(float64(sizes[i-1]) * float64(sizes[i]))); eager >= 2*eagers[len(eagers)-1] {
			eagers = append(eagers, eager)
		}
	}
	for cache := int64(1 << 15); cache <= 1<<27; cache *= 2 {
		caches = append(caches, cache)
	}
	return eagers, caches
}

// reweigh applies Huber's weights, so that one disturbed run cannot bend the fit.
func (f *fitter) reweigh(p *cost.Profile) {
	for i, s := range f.Samples {
		f.chosen[i], _ = p.Cheapest(s.Ways)
		f.weights[i] = math.Sqrt(min(1, outlier/math.Abs(s.Error(p))))
	}
}

// solve sets the rates of p and returns the Bayesian information criterion of the fit.
func (f *fitter) solve(p *cost.Profile) float64 {
	terms := p.Terms(cost.Work{})
	n, k := len(f.Samples), len(terms)
	if f.guessed() {
		k = plainTerms
	}
	columns := mat.NewDense(k, n, nil)
	for i, s := range f.Samples {
		amounts := p.Terms(s.Ways[f.chosen[i]])
		for j := range k {
			columns.Set(j, i, amounts[j].Amount/s.Time*f.weights[i])
		}
	}
	norms, absent := make([]float64, k), uint(0)
	for j := range k {
		if norms[j] = floats.Norm(columns.RawRowView(j), 2); norms[j] == 0 {
			absent |= 1 << j
		} else {
			floats.Scale(1/norms[j], columns.RawRowView(j))
		}
	}
	var system normalEquations
	system.gram.SymOuterK(1, columns)
	system.right.MulVec(columns, mat.NewVecDense(n, f.weights))
	total, best := floats.Dot(f.weights, f.weights), math.Inf(1)
	// A threshold's rate is in the fit exactly if the threshold is set.
	thresholds := uint(min(p.Eager, 1) + 2*min(p.Cache, 1))
	for subset := uint(1); subset < 1<<k; subset++ {
		if subset>>(len(terms)-2) != thresholds {
			continue
		}
		// At least one sample is left to judge the fit.
		if subset&absent != 0 || bits.OnesCount(subset) > min(maxRates, n-1) {
			continue
		}
		used, rates, explained := system.solve(subset)
		unknowns := float64(len(used) + bits.OnesCount(thresholds))
		score := float64(n)*math.Log(max((total-explained)/float64(n), noiseFloor*noiseFloor)) + unknowns*math.Log(float64(n))
		// Rates that the data cannot tell apart tie, and the earlier, plainer ones stay.
		if rates != nil && score < best-0.01 {
			best, p.Rates = score, cost.Rates{}
			for i, j := range used {
				*terms[j].Rate = rates[i] / norms[j]
			}
		}
	}
	return best
}

type normalEquations struct {
	gram  mat.SymDense
	right mat.VecDense
}

// solve fits the terms in subset alone, and returns the sum of squares that
// they explain. The rates are nil unless they are well determined and positive.
func (e *normalEquations) solve(subset uint) (used []int, rates []float64, explained float64) {
	var right []float64
	for ; subset != 0; subset &= subset - 1 {
		j := bits.TrailingZeros(subset)
		used, right = append(used, j), append(right, e.right.AtVec(j))
	}
	var gram mat.SymDense
	var factors mat.Cholesky
	var x mat.VecDense
	gram.SubsetSym(&e.gram, used)
	if !factors.Factorize(&gram) || factors.Cond() > 1e9 || factors.SolveVecTo(&x, mat.NewVecDense(len(right), right)) != nil || mat.Min(&x) <= 0 {
		return used, nil, 0
	}
	return used, x.RawVector().Data, floats.Dot(x.RawVector().Data, right)
}

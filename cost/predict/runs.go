package predict

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// ParseRun reads the text that [collective.Meter.Save] writes. Errors begin with name.
func ParseRun(name, text string) (*collective.Measurement, error) {
	var run collective.Measurement
	err := json.Unmarshal([]byte(text), &run)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		name = fmt.Sprintf("%s:%d", name, 1+strings.Count(text[:syntax.Offset], "\n"))
	}
	if err == nil && (len(run.Ranks) == 0 || run.Seconds <= 0) {
		err = errors.New("it has no ranks or no time")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not a run that collective.Meter saved: %w", name, err)
	}
	return &run, nil
}

// Fastest returns the fastest run at each rank count, in order of ranks.
// Disturbances only ever add time.
func Fastest(runs []*collective.Measurement) []*collective.Measurement {
	sorted := slices.SortedFunc(slices.Values(runs), func(a, b *collective.Measurement) int {
		return cmp.Or(len(a.Ranks)-len(b.Ranks), cmp.Compare(a.Seconds, b.Seconds))
	})
	return slices.CompactFunc(sorted, func(a, b *collective.Measurement) bool { return len(a.Ranks) == len(b.Ranks) })
}

// DefaultShrink is that of a merge whose time is linear in its input.
const DefaultShrink = 0.5

// FromRuns describes a program by a run at one rank and a run at more, all on
// the same input. Of further runs it takes the fastest, and the most ranks.
func FromRuns(pattern Pattern, data Data, runs []*collective.Measurement) (*Program, error) {
	fastest := Fastest(runs)
	if len(fastest) < 2 || len(fastest[0].Ranks) != 1 {
		return nil, errors.New("a prediction needs a run at 1 rank and a run at 2 or more")
	}
	one, many := fastest[0].Ranks[0], fastest[len(fastest)-1]
	ranks := len(many.Ranks)
	p := &Program{
		Pattern: pattern, Data: data, Shrink: DefaultShrink,
		Serial: one.Serial.Seconds, Input: one.Input.Seconds, Rounds: one.Input.Count - one.Gaps.Count,
	}

	// Over all ranks, the work is Compute + ranks*Repeated. An error in Repeated
	// grows with the ranks, so it must stand out from the noise.
	work := func(run *collective.Measurement) float64 {
		return total(run, func(r collective.RankMeasurement) float64 {
			if pattern == DivideAndConquer {
				return r.Compute + r.Merge.Seconds
			}
			return r.Compute
		})
	}
	alone, noiseAlone := least(runs, 1, work)
	together, noise := least(runs, ranks, work)
	if together-alone > noiseAlone+noise {
		p.Repeated = min(alone, (together-alone)/float64(ranks-1))
	}
	p.Compute = alone - p.Repeated

	requests := total(many, func(r collective.RankMeasurement) float64 { return float64(r.Input.Count) })
	p.RequestsPerRank = max(0, min(float64(one.Input.Count), (requests-float64(one.Input.Count))/float64(ranks-1)))
	p.Requests = float64(one.Input.Count) - p.RequestsPerRank
	if one.Gaps.Count > 0 && one.Compute > 0 {
		p.Overlap = min(1, mean(one.Gaps)*float64(one.Input.Count)/one.Compute)
	}
	think := one.Gaps
	if one.Tasks.Count > 1 {
		think = one.Tasks
	}
	p.Variation = min(1, (variation(one.Input)+variation(think))/2)

	tasks := total(many, func(r collective.RankMeasurement) float64 { return float64(r.Tasks.Count) })
	if pattern != SPMD && int(tasks) == one.Tasks.Count {
		p.Tasks = one.Tasks.Count
	}
	switch pattern {
	case MasterWorker:
		if p.Tasks == 0 {
			return nil, fmt.Errorf("the runs have %d and %.0f tasks: mark each with Meter.Task, and give both runs the same ones", one.Tasks.Count, tasks)
		}
		p.Merge = many.Ranks[0].Merge.Seconds / tasks
		p.MasterWorks = many.Ranks[0].Tasks.Count > 0
	case DivideAndConquer:
		p.Merge = many.Ranks[0].Merge.Longest
		if one.Merge.Count >= 3 {
			p.Merge, p.Shrink = min(p.Merge, one.Merge.Longest), shrink(one.Merge, min(p.Merge, one.Merge.Longest))
		}
	default:
		p.Serial += one.Merge.Seconds
	}
	p.Exchanges = exchanges(pattern, one, many)
	return p, p.Validate()
}

func total(run *collective.Measurement, of func(collective.RankMeasurement) float64) (sum float64) {
	for _, rank := range run.Ranks {
		sum += of(rank)
	}
	return sum
}

// least returns the least value over the runs with so many ranks, and how far
// it may be off: the way to the next value, or 1% if there is none.
func least(runs []*collective.Measurement, ranks int, of func(*collective.Measurement) float64) (value, noise float64) {
	var values []float64
	for _, run := range runs {
		if len(run.Ranks) == ranks {
			values = append(values, of(run))
		}
	}
	if slices.Sort(values); len(values) == 1 {
		return values[0], values[0] / 100
	}
	return values[0], values[1] - values[0]
}

func mean(t collective.Tally) float64 { return t.Seconds / float64(t.Count) }

// variation returns the squared coefficient of variation.
func variation(t collective.Tally) float64 {
	if t.Count < 2 || t.Seconds <= 0 {
		return 0
	}
	return max(0, t.Squares/t.Seconds/mean(t)-1)
}

// shrink finds the ratio r at which a full tree of merges, with 2^l of them
// that take top*r^l on level l, adds up to the tally.
func shrink(merges collective.Tally, top float64) float64 {
	low, high := 0.0, 1.0
	for range 30 {
		r, sum := (low+high)/2, 0.0
		for level := range bits.Len(uint(merges.Count)) {
			sum += float64(min(1<<level, merges.Count+1-1<<level)) * top * math.Pow(r, float64(level))
		}
		if sum < merges.Seconds {
			low = r
		} else {
			high = r
		}
	}
	return low
}

// exchanges lists the calls of the larger run. Where the run at one rank makes
// them too, the two sizes tell how a block shrinks with the ranks.
func exchanges(pattern Pattern, one collective.RankMeasurement, many *collective.Measurement) []Exchange {
	var list []Exchange
	ranks := float64(len(many.Ranks))
	for _, e := range many.Ranks[0].Exchanges {
		if e.Kind == Send || e.Count <= 0 {
			continue
		}
		exchange := Exchange{Kind: e.Kind, Count: float64(e.Count), Bytes: float64(e.Bytes) / float64(e.Count)}
		if alone := find(one, e.Kind); alone.Count > 0 && alone.Bytes > 0 && e.Bytes > 0 {
			ratio := float64(alone.Bytes) / float64(alone.Count) / exchange.Bytes
			exchange.Split = max(0, math.Round(2*math.Log(ratio)/math.Log(ranks))/2)
			exchange.Bytes *= math.Pow(ranks, exchange.Split)
		}
		list = append(list, exchange)
	}
	count := total(many, func(r collective.RankMeasurement) float64 { return float64(find(r, Send).Count) })
	if count > 0 {
		bytes := total(many, func(r collective.RankMeasurement) float64 { return float64(find(r, Send).Bytes) })
		senders := map[Pattern]float64{MasterWorker: 1, SPMD: ranks, DivideAndConquer: ranks - 1}[pattern]
		list = append(list, Exchange{Kind: Send, Count: count / senders, Bytes: bytes / count})
	}
	return list
}

func find(r collective.RankMeasurement, kind schedule.Kind) collective.Exchange {
	for _, e := range r.Exchanges {
		if e.Kind == kind {
			return e
		}
	}
	return collective.Exchange{}
}

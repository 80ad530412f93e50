package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wormplan/wormplan/schedule"
)

// maxChunkCounts limits the length of a range of chunks.
const maxChunkCounts = 1024

// A tradePoint is the outcome for one number of chunks.
type tradePoint struct {
	outcome
	StepsPerChunk float64 `json:"steps_per_chunk"`
	// Pareto means that no other point is as good in latency and bandwidth, and better in one.
	Pareto bool     `json:"pareto"`
	Files  []string `json:"files,omitempty"`
	plan   *schedule.Plan
}

func (p *tradePoint) dominates(other *tradePoint) bool {
	mine, theirs := p.Steps*other.Chunks, other.Steps*p.Chunks
	return p.Steps <= other.Steps && mine <= theirs && (p.Steps < other.Steps || mine < theirs)
}

// runRange searches once for each number of chunks, and saves the Pareto points.
func (s *searchCommand) runRange(network, collective string) error {
	chunks := s.problem.chunks
	switch {
	case s.from != "" || s.options.Steps > 0 || s.place || s.outputs.takesStdout():
		return usageErrorf("a range of chunks gives several plans, so it does not go with --from, --steps, --optimize-placement or a plan on standard output")
	case chunks.last-chunks.first >= maxChunkCounts:
		return usageErrorf("a range of chunks may have at most %d values", maxChunkCounts)
	}
	points, err := s.searchRange(network, collective)
	if err != nil {
		return err
	}
	paths := s.outputs.paths
	for _, point := range points {
		point.Pareto = !slices.ContainsFunc(points, func(other *tradePoint) bool { return other.dominates(point) })
		if !point.Pareto {
			continue
		}
		for _, path := range paths {
			folder, name := filepath.Split(path)
			stem, ending, _ := strings.Cut(name, ".")
			point.Files = append(point.Files, strings.TrimSuffix(fmt.Sprintf("%s%s-c%d.%s", folder, stem, point.Chunks, ending), "."))
		}
		outputs := *s.outputs
		if outputs.paths = point.Files; outputs.options.Symbol != "" {
			outputs.options.Symbol += fmt.Sprint("C", point.Chunks)
		}
		if err := outputs.write(s.Command, point.plan, io.Discard); err != nil {
			return err
		}
	}
	if s.asJSON {
		fastest := slices.MinFunc(points, func(a, b *tradePoint) int { return a.Steps - b.Steps }).outcome
		fastest.Seconds = time.Since(s.start).Seconds()
		return printJSON(s.Command, struct {
			outcome
			Points []*tradePoint `json:"points"`
		}{fastest, points})
	}
	return s.printTrade(points)
}

// searchRange gives each search an equal share of the time that is left.
func (s *searchCommand) searchRange(network, collective string) (points []*tradePoint, err error) {
	request, err := s.problem.request(network, collective)
	if err != nil {
		return nil, err
	}
	request.Chunks = s.problem.chunks.last // the largest is the first to pass a limit
	largest, err := request.Build()
	if err != nil {
		return nil, err
	}
	if err := s.outputs.validate(largest.Spec()); err != nil {
		return nil, err
	}
	for chunks := s.problem.chunks.first; chunks <= request.Chunks && (points == nil || s.Context().Err() == nil); chunks++ {
		p, err := largest.WithChunks(chunks)
		if err != nil {
			return nil, err
		}
		one := searchCommand{Command: s.Command, outputs: &outputFlags{}, options: s.options, start: time.Now()}
		if s.options.Time > 0 {
			one.options.Time = max(1, (s.options.Time-time.Since(s.start))/time.Duration(request.Chunks-chunks+1))
		}
		plan, err := one.search(s.Context(), p)
		if err != nil {
			return nil, err
		}
		points = append(points, &tradePoint{outcome: newOutcome(plan, time.Since(one.start)), StepsPerChunk: float64(len(plan.Steps)) / float64(chunks), plan: plan})
	}
	return points, nil
}

func (s *searchCommand) printTrade(points []*tradePoint) error {
	table := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "chunks\tsteps\tbound\tsteps/chunk\tPareto")
	for _, point := range points {
		mark := ""
		if point.Pareto {
			mark = strings.TrimSpace("* " + strings.Join(point.Files, ", "))
		}
		fmt.Fprintf(table, "%d\t%d\t%d\t%.3f\t%s\n", point.Chunks, point.Steps, point.Bound, point.StepsPerChunk, mark)
	}
	fmt.Fprintln(table, "Steps set the latency, and steps/chunk the time for each byte. No other plan beats a * in both.")
	return table.Flush()
}

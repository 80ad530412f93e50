// Package predict estimates how a parallel program's time falls as ranks are added.
//
// A [Program] is a handful of quantities, which [FromRuns] takes from runs at
// one and two ranks. All times are in seconds.
package predict

import (
	"fmt"
	"strings"
)

// A Pattern is the way in which a program shares out its work.
type Pattern string

const (
	// MasterWorker hands tasks to workers as they fall idle.
	MasterWorker Pattern = "master-worker"
	// SPMD gives each rank an equal part, with collectives between rounds.
	SPMD Pattern = "spmd"
	// DivideAndConquer halves the problem and the ranks, and merges on the way back.
	DivideAndConquer Pattern = "divide-and-conquer"
)

// Data says where a program's input lives.
type Data string

const (
	// Centralised input is on one server, which answers one request at a time.
	Centralised Data = "centralised"
	// Duplicated input is read whole by every rank, from a copy of its own.
	Duplicated Data = "duplicated"
	// Partitioned input is read in parts, each by the rank that needs it.
	Partitioned Data = "partitioned"
)

// Patterns and Strategies list the choices.
var (
	Patterns   = []Pattern{MasterWorker, SPMD, DivideAndConquer}
	Strategies = []Data{Centralised, Duplicated, Partitioned}
)

// ParsePattern finds a pattern by its name or the start of it.
func ParsePattern(name string) (Pattern, error) { return choose("pattern", name, Patterns) }

// ParseData finds a data strategy by its name or the start of it.
func ParseData(name string) (Data, error) { return choose("data strategy", name, Strategies) }

func choose[T ~string](what, name string, choices []T) (T, error) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "", "/", "", "z", "s").Replace
	for _, choice := range choices {
		if key := plain(strings.ToLower(name)); key != "" && strings.HasPrefix(plain(string(choice)), key) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("unknown %s %q: choose %s, %s or %s", what, name, choices[0], choices[1], choices[2])
}

// A Program is what a prediction rests on.
type Program struct {
	Pattern Pattern `json:"pattern"`
	Data    Data    `json:"data"`

	// Compute is the work that ranks share. Every rank does the Repeated work,
	// and one rank does the Serial work while the others wait.
	Compute  float64 `json:"compute"`
	Repeated float64 `json:"repeated"`
	Serial   float64 `json:"serial"`
	// Tasks is the number of pieces that Compute comes in. Zero means that it
	// divides freely, which a master-worker program's cannot.
	Tasks int `json:"tasks"`
	// Merge is the master's time for one task, or the time of the last merge of
	// divide-and-conquer. Compute includes the latter's merges, not the master's.
	Merge float64 `json:"merge"`
	// Shrink is the time and the message size of a merge, over those of its parent.
	Shrink float64 `json:"shrink"`
	// MasterWorks is true if the master takes tasks too.
	MasterWorks bool `json:"master_works"`

	// Input is the time that one rank takes to read all the input.
	Input float64 `json:"input"`
	// A central server gets Requests, and RequestsPerRank more for each rank.
	// They fall in Rounds, between which all ranks meet.
	Requests        float64 `json:"requests"`
	RequestsPerRank float64 `json:"requests_per_rank"`
	Rounds          int     `json:"rounds"`
	// Overlap is the share of Compute that alternates with requests within a
	// round, so that one rank can compute while another is served.
	Overlap float64 `json:"overlap"`
	// Variation is the squared coefficient of variation of the requests and of
	// the work between them: 0 if all are alike, 1 if they come at random.
	Variation float64 `json:"variation"`

	Exchanges []Exchange `json:"exchanges"`
	// Cores is how many ranks can compute at once, unless it is zero.
	Cores int `json:"cores"`
}

// Validate returns the first reason why nothing can be predicted for p.
func (p *Program) Validate() error {
	if _, err := ParsePattern(string(p.Pattern)); err != nil {
		return err
	}
	if _, err := ParseData(string(p.Data)); err != nil {
		return err
	}
	for _, value := range []float64{
		p.Compute, p.Repeated, p.Serial, float64(p.Tasks), p.Merge, p.Shrink, p.Input,
		p.Requests, p.RequestsPerRank, float64(p.Rounds), p.Overlap, p.Variation, float64(p.Cores),
	} {
		if !(0 <= value && value <= 1e15) {
			return fmt.Errorf("times and counts must be from 0 to 1e15, not %g", value)
		}
	}
	switch {
	case p.Compute+p.Repeated+p.Serial+p.Input == 0:
		return fmt.Errorf("the program has no compute or input time")
	case p.Pattern == MasterWorker && p.Tasks == 0:
		return fmt.Errorf("a master-worker program needs its number of tasks")
	case p.Shrink > 1 || p.Overlap > 1:
		return fmt.Errorf("shrink and overlap are shares, from 0 to 1")
	case p.Pattern == DivideAndConquer && p.Merge > p.Compute+2*p.Repeated:
		return fmt.Errorf("the last merge takes longer than the compute time, which includes it")
	}
	return nil
}

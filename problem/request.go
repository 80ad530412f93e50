package problem

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/topology/netfile"
)

// AllPorts, as [Request.Ports], lets only a rank's channels limit it, even under TDM.
const AllPorts = -1

// A Request states a problem as users do: there is a field for each flag of the
// command line, and nodes go by name. Only Network and Collective are required.
// A list of nodes looks like {"0-7,12", "leaf*"}.
type Request struct {
	// Network is a family such as "mesh:8x8", a file, or "-" for standard input.
	Network string
	// Collective is a name or an alias, such as "alltoall".
	Collective string

	// Options say how to read a network file.
	netfile.Options
	// These change the network, in this order.
	Drop          []string // nodes to leave out altogether
	Switches      []string // nodes that only route
	Concentration int      // ranks to attach to each terminal, which becomes a router
	LinkCapacity  int      // a factor for every capacity
	FailLinks     []string // each "A:B"
	FailNodes     []string

	// Ranks lists the nodes that take part. The default is every terminal.
	Ranks              []string
	Root               string
	Senders, Receivers []string
	Chunks             int
	// The traffic collective takes its demands from one of these three.
	Traffic     string // a file
	Permutation string // see pattern.Permutations
	Demands     []schedule.Demand
	// Quantum is the bandwidth that one message carries, if Traffic lists bandwidths.
	Quantum float64

	Switching schedule.Switching
	// Ports defaults to AllPorts, or to 1 under TDM.
	Ports      int
	HalfDuplex bool
	Routing    schedule.Routing
	Routes     string // a file with a path of nodes a line
	MaxHops    int
	// TDM's timing defaults to the network file's, or else to 1, 0 and 1.
	RouterDelay, LinkDelay, Flits *int
	Drain                         bool

	// Note, if set, is told what was understood, assumed or dropped in reading files.
	Note func(string)
}

// Build reads the files that the request names, and validates the problem.
func (r Request) Build() (*Problem, error) {
	if r.Network == "-" && (r.Traffic == "-" || r.Routes == "-") || r.Traffic == "-" && r.Routes == "-" {
		return nil, fmt.Errorf("only one input can come from standard input")
	}
	source, err := r.load()
	if err != nil {
		return nil, err
	}
	if source.Format != "" {
		r.note(r.Network, fmt.Sprintf("read as %s: %s", source.Format, source.Net.Census()))
	}
	r.note(r.Network, source.Notes...)
	intact, err := r.reshape(source.Net)
	if err != nil {
		return nil, err
	}
	net, err := r.Break(intact)
	if err != nil {
		return nil, err
	}
	collective, err := r.collective(source, net)
	if err != nil {
		return nil, err
	}
	model := r.model(source.Timing)
	if model.Routes, err = r.routes(intact, net); err != nil {
		return nil, err
	}
	return On(net, model, collective)
}

func (r Request) note(file string, notes ...string) {
	if file == "-" {
		file = "stdin"
	}
	for _, note := range notes {
		if r.Note != nil {
			r.Note(file + ": " + note)
		}
	}
}

func defaultTiming() *schedule.Timing { return &schedule.Timing{RouterDelay: 1, Flits: 1} }

func (r Request) model(fromFile *schedule.Timing) schedule.Model {
	m := schedule.Model{Switching: r.Switching, Ports: r.Ports, HalfDuplex: r.HalfDuplex, Routing: r.Routing, MaxHops: r.MaxHops}
	if r.Switching == schedule.TDM {
		m.Ports = cmp.Or(m.Ports, 1)
		m.Timing = *cmp.Or(fromFile, defaultTiming())
	} else if fromFile != nil {
		r.note(r.Network, "Poseidon's timing applies only under --switching tdm; add --drain for its rule on the period")
	}
	if m.Ports == AllPorts {
		m.Ports = 0
	}
	m.Timing = schedule.Timing{
		RouterDelay: *cmp.Or(r.RouterDelay, &m.Timing.RouterDelay),
		LinkDelay:   *cmp.Or(r.LinkDelay, &m.Timing.LinkDelay),
		Flits:       *cmp.Or(r.Flits, &m.Timing.Flits),
		Drain:       r.Drain,
	}
	return m
}

// routes reads the fabric's routes, and leaves out those that a fault cuts.
func (r Request) routes(intact, net *topology.Network) ([][]int32, error) {
	if r.Routes == "" {
		return nil, nil
	}
	routes, err := netfile.ReadRoutes(r.Routes, intact)
	if err != nil {
		return nil, err
	}
	listed := len(routes)
	routes = slices.DeleteFunc(routes, func(path []int32) bool { return !net.HasPath(path) })
	if len(routes) == 0 {
		return nil, fmt.Errorf("%s: the faults cut every route", r.Routes)
	}
	if len(routes) < listed {
		r.note(r.Routes, fmt.Sprintf("the faults cut %d of the %d routes", listed-len(routes), listed))
	}
	return routes, nil
}

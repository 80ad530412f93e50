package netfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// maxCount is the largest number of messages in one demand.
const maxCount = 1 << 23

// Traffic is what a traffic file or a task graph asks for.
type Traffic struct {
	Demands []schedule.Demand
	// Flits is the length of a packet, or 0 if the file does not say.
	Flits int
	// Notes say what was rounded or dropped.
	Notes []string
}

// ReadTraffic reads demands among a number of ranks: rows of source, destination
// and an optional count. With a quantum above zero the third column is a
// bandwidth, and each quantum of it, rounded up, is a message. It also reads
// Poseidon's communication XML, given the sides of the grid that the ranks form.
func ReadTraffic(path string, ranks int, quantum float64, sides ...int) (*Traffic, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	traffic, err := parseTraffic(text, ranks, quantum, sides)
	if err != nil {
		return nil, inFile(path, err)
	}
	return traffic, nil
}

func parseTraffic(text string, ranks int, quantum float64, sides []int) (*Traffic, error) {
	if !(quantum >= 0) || math.IsInf(quantum, 0) {
		return nil, fmt.Errorf("the quantum must be a bandwidth above 0, not %g", quantum)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return parsePoseidonTraffic(text, sides)
	}
	t, err := readTable(text)
	if err != nil {
		return nil, err
	}
	if len(t.rows) > 0 && len(t.rows[0].fields) == 1 && isNumber(t.rows[0].fields[0]) {
		if err := checkDeclared(t.rows[0], t.rows[1:], ranks); err != nil {
			return nil, err
		}
		t.rows = t.rows[1:]
	}
	if len(t.rows) == 0 {
		return nil, errorAt(0, "the file lists no traffic")
	}
	column := t.header.column("count", "messages", "packets", "weight", "bandwidth", "bw", "volume")
	if column < 0 {
		column = max(t.from, t.to) + 1
	}
	var traffic Traffic
	rounding, toSelf := rounding{quantum: quantum}, 0
	for _, r := range t.rows {
		if len(r.fields) > max(3, len(t.header.fields)) {
			return nil, errorAt(r.line, "expected source, destination and count, but this line has %.60q", strings.Join(r.fields, " "))
		}
		src, srcErr := whole(r.line, "source rank", r.field(t.from), ranks-1)
		dst, dstErr := whole(r.line, "destination rank", r.field(t.to), ranks-1)
		if err := cmp.Or(srcErr, dstErr); err != nil {
			return nil, err
		}
		if src == dst {
			toSelf++
			continue
		}
		weight := r.field(column)
		if t.header.field(column) == "" {
			weight = cmp.Or(weight, "1")
		}
		messages, err := rounding.messages(r.line, weight)
		if err != nil {
			return nil, err
		}
		traffic.Demands = append(traffic.Demands, schedule.Demand{Src: src, Dst: dst, Count: messages})
	}
	if toSelf > 0 {
		traffic.Notes = append(traffic.Notes, fmt.Sprintf("dropped %s from a rank to itself", units.Count(toSelf, "flow")))
	}
	if rounding.asked > 0 {
		traffic.Notes = append(traffic.Notes, rounding.String())
	}
	return &traffic, nil
}

// checkDeclared checks the number that opens some files: of requests in a
// min-RWA file, whose rows are pairs, and of tasks in a task graph.
func checkDeclared(first row, rows []row, ranks int) error {
	declared, err := whole(first.line, "opening number", first.fields[0], maxCount)
	switch {
	case err != nil || len(rows) == 0:
		return err
	case len(rows[0].fields) == 2 && declared != len(rows):
		return errorAt(first.line, "the file announces %s but lists %d", units.Count(declared, "request"), len(rows))
	case len(rows[0].fields) > 2 && declared > ranks:
		return errorAt(first.line, "the graph has %d tasks, but there are only %d ranks", declared, ranks)
	}
	return nil
}

// A rounding turns bandwidths into messages, and keeps account of what that adds.
type rounding struct {
	quantum, asked float64
	given, raised  int
}

func (r *rounding) messages(line int, text string) (int, error) {
	weight, err := amount(line, "count", text)
	if err != nil {
		return 0, err
	}
	if r.quantum == 0 {
		if weight != math.Trunc(weight) {
			return 0, errorAt(line, "the count %s is not a whole number: if it is a bandwidth, say with --quantum how much one message carries", text)
		}
		return whole(line, "count", text, maxCount)
	}
	exact := weight / r.quantum
	messages := math.Ceil(exact * (1 - roundingSlack))
	if messages > maxCount {
		return 0, errorAt(line, "a bandwidth of %s is more than %d messages: choose a larger --quantum", text, maxCount)
	}
	if messages > exact*(1+roundingSlack) {
		r.raised++
	}
	r.asked, r.given = r.asked+weight, r.given+int(messages)
	return int(messages), nil
}

func (r *rounding) String() string {
	reserved := float64(r.given) * r.quantum
	return fmt.Sprintf("at a quantum of %g, a total bandwidth of %.10g becomes %s; rounding up %s reserves %.1f%% more",
		r.quantum, r.asked, units.Count(r.given, "message"), units.Count(r.raised, "flow"), max(0, 100*(reserved/r.asked-1)))
}

// ReadRoutes reads a fabric's own routes: a path of node names a line.
func ReadRoutes(path string, net *topology.Network) ([][]int32, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	routes, err := parseRoutes(text, net)
	if err != nil {
		return nil, inFile(path, err)
	}
	return routes, nil
}

func parseRoutes(text string, net *topology.Network) ([][]int32, error) {
	rows, err := readRows(strings.ReplaceAll(text, "->", " "))
	if err != nil {
		return nil, err
	}
	directory, visited := net.Directory(), make([]int, net.Nodes)
	// A title or header names no node.
	first := slices.IndexFunc(rows, func(r row) bool {
		return slices.ContainsFunc(r.fields, func(name string) bool {
			_, err := directory.Node(name)
			return err == nil || isNumber(name)
		})
	})
	if first < 0 {
		return nil, errorAt(0, "the file lists no routes between nodes of %s", net.Name)
	}
	rows = rows[first:]
	routes := make([][]int32, len(rows))
	for i, r := range rows {
		for hop, name := range r.fields {
			node, err := directory.Node(name)
			if err != nil {
				return nil, lineError{err, r.line}
			}
			if visited[node] == r.line {
				return nil, errorAt(r.line, "the route passes node %q twice", name)
			}
			if hop > 0 {
				if _, ok := net.Find(int(routes[i][hop-1]), node); !ok {
					return nil, errorAt(r.line, "no channel leads from %q to %q", r.fields[hop-1], name)
				}
			}
			visited[node], routes[i] = r.line, append(routes[i], int32(node))
		}
		if len(routes[i]) < 2 {
			return nil, errorAt(r.line, "a route needs at least two nodes")
		}
	}
	return routes, nil
}

package netfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/topology"
)

// readEdges reads an edge list or a CSV file of links.
func readEdges(g *graph, text string) error {
	t, err := readTable(text)
	if err != nil {
		return err
	}
	if len(t.rows) == 0 {
		return errorAt(0, "the file lists no links")
	}
	if nodes, ok := announcedNodes(t.rows); ok && len(t.rows) > nodes && !t.firstRowIsLinked() {
		return errorAt(t.rows[0].line, "this line seems to count nodes and links: remove it, or pass --format rwa")
	}
	if len(t.header.fields) == 0 && t.rows[0].column("capacity", "speed", "bandwidth") >= 0 && !t.firstRowIsLinked() {
		return errorAt(t.rows[0].line, `this line seems to be a header, but it lacks the column "source" or "target"`)
	}
	if len(t.preamble) > 0 {
		g.note("the links start on line %d: what is above was taken as a heading", t.rows[0].line)
	}
	for i, r := range t.rows {
		if r.field(t.from) == "" || r.field(t.to) == "" {
			return errorAt(r.line, "a link needs two nodes, but this line has %.60q", strings.Join(r.fields, " "))
		}
		if len(t.header.fields) == 0 {
			t.rows[i] = withoutAttributes(r)
		}
	}
	capacities, stated, err := g.capacities(t)
	if err != nil {
		return err
	}
	g.tidyNumbers(t)
	for i, r := range t.rows {
		g.join(g.node(r.field(t.from)), g.node(r.field(t.to)), capacities[i], true)
	}
	if !g.options.Directed {
		g.pairDirections(stated)
	}
	return nil
}

// tidyNumbers respells nodes such as 3.0 and 3e+00, which spreadsheets and numpy
// write for 3, if all nodes are whole numbers. It points out a lone word among them.
func (g *graph) tidyNumbers(t table) {
	var words []row
	respelt := map[*string]string{}
	for _, r := range t.rows {
		for _, name := range []*string{&r.fields[t.from], &r.fields[t.to]} {
			if strings.Trim(*name, "0123456789") == "" {
				continue
			}
			if value, err := strconv.ParseFloat(*name, 64); err == nil && strings.ContainsAny(*name, ".+") && value == float64(int32(value)) {
				respelt[name] = strconv.Itoa(int(value))
			} else if words = append(words, row{r.line, []string{*name}}); len(words) > 1 {
				return
			}
		}
	}
	if len(words) == 1 {
		g.note("line %d names the node %q, though all other nodes are numbers", words[0].line, words[0].fields[0])
		return
	}
	for name, number := range respelt {
		*name = number
	}
}

// firstRowIsLinked reports whether any later row has an end in common with the first.
func (t table) firstRowIsLinked() bool {
	ends := []string{t.rows[0].field(t.from), t.rows[0].field(t.to)}
	return slices.ContainsFunc(t.rows[1:], func(other row) bool {
		return slices.Contains(ends, other.field(t.from)) || slices.Contains(ends, other.field(t.to))
	})
}

var capacityAttribute = regexp.MustCompile(`['"]capacity['"]: *([^,}]*)`)

// attributeMark stands before a capacity that came from an attribute.
const attributeMark = "capacity="

// withoutAttributes reduces networkx's "0 1 {'capacity': 2, ...}" to what matters here.
func withoutAttributes(r row) row {
	if !strings.HasPrefix(r.field(2), "{") {
		return r
	}
	match := capacityAttribute.FindStringSubmatch(strings.Join(r.fields[2:], " "))
	if r.fields = r.fields[:2]; match != nil {
		r.fields = append(r.fields, attributeMark+strings.TrimSpace(match[1]))
	}
	return r
}

// capacities returns each row's number of parallel links, and whether the file states any.
func (g *graph) capacities(t table) (capacities []int, stated bool, err error) {
	column, meaning := g.weightColumn(t)
	speeds := make([]float64, len(t.rows))
	for i, r := range t.rows {
		text, named := strings.CutPrefix(r.field(column), attributeMark)
		capacity := 1
		switch {
		case meaning == "speed":
			speeds[i], err = speed(r.line, text)
		case text == "" || meaning == "ignore":
		case meaning == "capacity" || named:
			capacity, err = whole(r.line, "capacity", text, topology.MaxCapacity)
			stated = true
		case !isNumber(strings.Replace(text, ",", ".", 1)):
			err = errorAt(r.line, "a link is two nodes, but this line has %.60q: quote names that hold spaces, or pass --weights ignore", strings.Join(r.fields, " "))
		default:
			err = errorAt(r.line, "the number %s after the two nodes could be a capacity, a latency or a volume: "+
				"head its column \"capacity\", or pass --weights capacity, speed or ignore", text)
		}
		if err != nil {
			return nil, false, err
		}
		capacities = append(capacities, capacity)
	}
	if meaning == "speed" {
		return g.multiples(speeds, ""), true, nil
	}
	return capacities, stated, nil
}

// weightColumn finds the column that may weigh the links, and its meaning if that is known.
func (g *graph) weightColumn(t table) (column int, meaning string) {
	column = 2
	if len(t.header.fields) > 0 {
		if column = t.header.column("capacity", "links"); column >= 0 {
			meaning = "capacity"
		} else if column = t.header.column("speed", "bandwidth"); column >= 0 {
			meaning = "speed"
		} else if column = t.header.column("weight"); column < 0 {
			column = max(t.from, t.to) + 1
			if heading := t.header.field(column); heading != "" && g.options.Weights == "" {
				g.note("ignored the column %q: only \"capacity\" or \"speed\" widens a link", heading)
				meaning = "ignore"
			}
		}
	}
	if g.options.Weights != "" {
		meaning = g.options.Weights
	}
	return column, meaning
}

// pairDirections turns channels into links. A link listed both ways is one link.
func (g *graph) pairDirections(stated bool) {
	links, unequal := make(map[[2]int]int, 2*len(g.capacity)), 0
	for ends, capacity := range g.capacity {
		back := [2]int{ends[1], ends[0]}
		if other := g.capacity[back]; !stated {
			capacity = max(capacity, other)
		} else if other > 0 && other < capacity {
			capacity = other
			unequal++
		}
		links[ends], links[back] = capacity, capacity
	}
	if g.capacity = links; unequal > 0 {
		g.note("took the smaller capacity for %s listed with another one each way: --directed keeps both", units.Count(unequal, "link"))
	}
}

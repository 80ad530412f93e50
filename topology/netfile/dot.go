package netfile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/wormplan/wormplan/topology"
)

type dotReader struct {
	*graph
	strict bool
	edges  []edge
	// cables holds the edges that count once however often they are named.
	cables map[[2]dotEnd]bool
	pairs  int
}

type dotEnd struct {
	node int
	port string
}

// A dotScope holds the defaults of a graph or subgraph.
type dotScope struct{ node, edge attributes }

var (
	dotString     = regexp.MustCompile(`"(?:[^"\\]|\\(?s:.))*"`)
	dotErrorPlace = regexp.MustCompile(`(?s)^(\d+):\d+: error: (?:expected.*; got: )?(.*)`)
)

// readDOT reads a Graphviz graph.
func readDOT(g *graph, text string) error {
	if err := checkDOTSize(dotString.ReplaceAllString(text, "")); err != nil {
		return err
	}
	file, err := dot.ParseString(text + "\n")
	if err != nil {
		if place := dotErrorPlace.FindStringSubmatch(err.Error()); place != nil {
			line, _ := strconv.Atoi(place[1])
			return errorAt(min(line, 1+strings.Count(text, "\n")), "not valid DOT at %.80s", place[2])
		}
		return fmt.Errorf("not valid DOT: %.200s", err)
	}
	if len(file.Graphs) != 1 {
		return fmt.Errorf("the file holds %d graphs, not one", len(file.Graphs))
	}
	r := dotReader{graph: g, strict: file.Graphs[0].Strict, cables: map[[2]dotEnd]bool{}}
	if _, err := r.statements(file.Graphs[0].Stmts, dotScope{}); err != nil {
		return err
	}
	return g.addEdges(r.edges)
}

// checkDOTSize keeps the recursion in and after the parser within limits.
func checkDOTSize(unquoted string) error {
	depth := 0
	for _, c := range unquoted {
		if c == '}' {
			depth = max(0, depth-1)
		} else if c == '{' {
			if depth++; depth > maxNesting {
				return tooDeep(0)
			}
		}
	}
	return topology.CheckSize(1, strings.Count(unquoted, "--")+strings.Count(unquoted, "->"))
}

// statements reads a graph or subgraph, and returns the nodes that it mentions.
func (r *dotReader) statements(list []ast.Stmt, scope dotScope) ([]dotEnd, error) {
	var mentioned []dotEnd
	for _, statement := range list {
		var ends []dotEnd
		var err error
		switch s := statement.(type) {
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				scope.node = withDOTAttributes(scope.node, s.Attrs)
			case ast.EdgeKind:
				scope.edge = withDOTAttributes(scope.edge, s.Attrs)
			}
		case *ast.NodeStmt:
			ends = []dotEnd{r.end(s.Node, withDOTAttributes(scope.node, s.Attrs))}
			r.describe(ends[0].node, withDOTAttributes(nil, s.Attrs))
		case *ast.Subgraph:
			ends, err = r.statements(s.Stmts, scope)
		case *ast.EdgeStmt:
			ends, err = r.chain(s, scope)
		}
		if err != nil {
			return nil, err
		}
		for _, end := range ends {
			mentioned = append(mentioned, dotEnd{node: end.node})
		}
	}
	slices.SortFunc(mentioned, func(a, b dotEnd) int { return a.node - b.node })
	return slices.Compact(mentioned), nil
}

// end finds a node. Attributes apply only if this is its first mention, as defaults do.
func (r *dotReader) end(node *ast.Node, a attributes) dotEnd {
	known := len(r.names)
	end := dotEnd{node: r.node(dotText(node.ID))}
	if end.node == known {
		r.describe(end.node, a)
	}
	if node.Port != nil {
		end.port = dotText(node.Port.ID)
	}
	return end
}

func (r *dotReader) vertex(v ast.Vertex, scope dotScope) ([]dotEnd, error) {
	if node, ok := v.(*ast.Node); ok {
		return []dotEnd{r.end(node, scope.node)}, nil
	}
	return r.statements(v.(*ast.Subgraph).Stmts, scope)
}

// chain reads a -- b -- {c d}.
func (r *dotReader) chain(s *ast.EdgeStmt, scope dotScope) ([]dotEnd, error) {
	a := withDOTAttributes(scope.edge, s.Attrs)
	tails, err := r.vertex(s.From, scope)
	mentioned := slices.Clone(tails)
	for hop := s.To; hop != nil && err == nil; hop = hop.To {
		var heads []dotEnd
		heads, err = r.vertex(hop.Vertex, scope)
		r.pairs += len(tails) * len(heads)
		if err := cmp.Or(err, topology.CheckSize(1, r.pairs)); err != nil {
			return nil, err
		}
		for _, tail := range tails {
			for _, head := range heads {
				r.edge(tail, head, hop.Directed, a)
			}
		}
		mentioned, tails = append(mentioned, heads...), heads
	}
	return mentioned, err
}

func (r *dotReader) edge(from, to dotEnd, directed bool, a attributes) {
	if strings.Contains(a["style"], "invis") {
		return // it only steers the layout
	}
	if a["dir"] == "back" {
		from, to = to, from
	}
	oneWay := directed && a["dir"] != "none" && a["dir"] != "both"
	if r.strict {
		from.port, to.port = "", ""
	}
	if r.strict || from.port != "" && to.port != "" {
		if r.cables[[2]dotEnd{from, to}] {
			return
		}
		r.cables[[2]dotEnd{from, to}] = true
		if !oneWay {
			r.cables[[2]dotEnd{to, from}] = true
		}
	}
	r.edges = append(r.edges, edge{0, from.node, to.node, oneWay, a})
}

func withDOTAttributes(defaults attributes, list []*ast.Attr) attributes {
	if len(list) == 0 {
		return defaults
	}
	a := attributes{}
	maps.Copy(a, defaults)
	for _, attribute := range list {
		if key := strings.ToLower(dotText(attribute.Key)); slices.Contains(meaningfulKeys, key) {
			a[key] = dotText(attribute.Val)
		}
	}
	return a
}

var dotEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func dotText(id string) string {
	if len(id) >= 2 && id[0] == '"' {
		return dotEscapes.Replace(id[1 : len(id)-1])
	}
	return id
}

package netfile

import (
	"html"
	"strings"
	"unicode"
)

// An element is a GML list or an XML element.
type element struct {
	name string
	line int
	attributes
	children []*element
	text     []byte // XML only
}

// all returns the children with a name.
func (e *element) all(name string) []*element {
	var found []*element
	for _, child := range e.children {
		if child.name == name {
			found = append(found, child)
		}
	}
	return found
}

// only returns the one child with a name.
func (e *element) only(name string) (*element, error) {
	found := e.all(name)
	if len(found) != 1 {
		return nil, errorAt(e.line, "expected one %q here, but found %d", name, len(found))
	}
	return found[0], nil
}

// readGML reads the Graph Modelling Language. Nodes go by id, since labels repeat.
func readGML(g *graph, text string) error {
	scanner, root := gmlScanner{text, 1}, &element{}
	if err := scanner.list(root, 0); err != nil {
		return err
	}
	body, err := root.only("graph")
	if err != nil {
		return err
	}
	for _, node := range body.all("node") {
		if err := g.declare(node.line, node.attributes["id"], node.attributes); err != nil {
			return err
		}
	}
	var edges []edge
	for _, item := range body.all("edge") {
		e, err := g.declaredEdge(item.line, item.attributes, body.attributes["directed"] == "1")
		if err != nil {
			return err
		}
		edges = append(edges, e)
	}
	return g.addEdges(edges)
}

type gmlScanner struct {
	rest string
	line int
}

// list reads keys and values up to the closing bracket or, at depth 0, the end.
func (s *gmlScanner) list(into *element, depth int) error {
	if depth > maxNesting {
		return tooDeep(s.line)
	}
	into.attributes = attributes{}
	for {
		key := strings.ToLower(s.next())
		switch {
		case key == "" && depth == 0, key == "]" && depth > 0:
			return nil
		case key == "":
			return errorAt(into.line, "the file ends before this %q is closed", into.name)
		case !unicode.IsLetter(rune(key[0])) && key[0] != '_':
			return errorAt(s.line, "expected a key, but found %.40q", key)
		}
		switch value := s.next(); value {
		case "", "]":
			return errorAt(s.line, "the key %.40q has no value", key)
		case "[":
			child := &element{name: key, line: s.line}
			if err := s.list(child, depth+1); err != nil {
				return err
			}
			into.children = append(into.children, child)
		default:
			into.attributes[key] = html.UnescapeString(strings.Trim(value, `"`))
		}
	}
}

// next returns a bracket, a quoted string or a word, or "" at the end.
func (s *gmlScanner) next() string {
	for {
		s.take(len(s.rest) - len(strings.TrimLeftFunc(s.rest, unicode.IsSpace)))
		switch {
		case s.rest == "":
			return ""
		case s.rest[0] == '#':
			s.take(strings.IndexByte(s.rest, '\n'))
		case s.rest[0] == '[' || s.rest[0] == ']':
			return s.take(1)
		case s.rest[0] == '"':
			content, _, _ := strings.Cut(s.rest[1:], `"`)
			return s.take(len(content) + 2)
		default:
			return s.take(strings.IndexFunc(s.rest, func(c rune) bool { return unicode.IsSpace(c) || c == '[' || c == ']' }))
		}
	}
}

// take consumes length bytes, or all that is left if there are not so many or length is -1.
func (s *gmlScanner) take(length int) string {
	if length < 0 || length > len(s.rest) {
		length = len(s.rest)
	}
	taken := s.rest[:length]
	s.rest, s.line = s.rest[length:], s.line+strings.Count(taken, "\n")
	return taken
}

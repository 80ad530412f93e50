package netfile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// parseXML returns an element whose children are the document's roots. Names are in lower case.
func parseXML(text string) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever its prolog says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	open := []*element{{}}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, errorAt(syntax.Line, "the XML is damaged or cut short: %s", syntax.Msg)
		}
		if err != nil {
			return nil, lineError{err, line}
		}
		switch parent := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			e := &element{name: strings.ToLower(token.Name.Local), line: line, attributes: attributes{}}
			for _, a := range token.Attr {
				e.attributes[strings.ToLower(a.Name.Local)] = a.Value
			}
			if parent.children, open = append(parent.children, e), append(open, e); len(open) > maxNesting {
				return nil, tooDeep(line)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.text = append(parent.text, token...)
		}
	}
}

type graphmlReader struct {
	*graph
	keyNames map[string]string
	defaults map[string]attributes // by the kind of element
	links    []*element
}

// readGraphML reads GraphML. Nested graphs are flattened.
func readGraphML(g *graph, text string) error {
	document, err := parseXML(text)
	if err != nil {
		return err
	}
	root, err := document.only("graphml")
	if err != nil {
		return err
	}
	body, err := root.only("graph")
	if err != nil {
		return err
	}
	r := graphmlReader{graph: g, keyNames: map[string]string{}, defaults: map[string]attributes{"node": {}, "edge": {}}}
	r.readKeys(root)
	if err := r.readNodes(body); err != nil {
		return err
	}
	edges := make([]edge, len(r.links))
	for i, link := range r.links {
		a := r.data(link)
		a["source"], a["target"] = link.attributes["source"], link.attributes["target"]
		if edges[i], err = g.declaredEdge(link.line, a, link.attributes["directed"] == "true" || link.attributes["directed"] == "1"); err != nil {
			return err
		}
	}
	return g.addEdges(edges)
}

func (r *graphmlReader) readKeys(root *element) {
	for _, key := range root.all("key") {
		name := strings.ToLower(cmp.Or(key.attributes["attr.name"], key.attributes["id"]))
		r.keyNames[key.attributes["id"]] = name
		for kind, defaults := range r.defaults {
			domain := cmp.Or(key.attributes["for"], "all")
			if value, err := key.only("default"); err == nil && (domain == kind || domain == "all") && slices.Contains(meaningfulKeys, name) {
				defaults[name] = strings.TrimSpace(string(value.text))
			}
		}
	}
}

// readNodes declares a graph's nodes, and keeps its edges for when all are known.
func (r *graphmlReader) readNodes(body *element) error {
	for _, e := range body.children {
		var err error
		switch e.name {
		case "node":
			err = r.declare(e.line, e.attributes["id"], r.data(e))
			for _, nested := range e.all("graph") {
				err = cmp.Or(err, r.readNodes(nested))
			}
		case "edge":
			if e.attributes["directed"] == "" && body.attributes["edgedefault"] == "directed" {
				e.attributes["directed"] = "true"
			}
			r.links = append(r.links, e)
		case "hyperedge":
			err = errorAt(e.line, "a hyperedge is not a link: model it as a switch")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *graphmlReader) data(e *element) attributes {
	a := maps.Clone(r.defaults[e.name])
	for _, data := range e.all("data") {
		a[r.keyNames[data.attributes["key"]]] = strings.TrimSpace(string(data.text))
	}
	return a
}

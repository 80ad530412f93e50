package netfile

import (
	"cmp"
	"fmt"

	"github.com/wormplan/wormplan/topology"
)

// readRWA reads a network of the min-RWA benchmark: the numbers of nodes and of
// channels, then a one-way channel a line.
func readRWA(g *graph, text string) error {
	rows, err := readRows(text)
	if err != nil {
		return err
	}
	nodes, ok := announcedNodes(rows)
	if !ok {
		return fmt.Errorf("a min-RWA network starts with its number of nodes and the number of lines that follow: " +
			"this one is cut short, or else needs --format edges")
	}
	if err := g.numbered(nodes); err != nil {
		return err
	}
	for _, r := range rows[1:] {
		from, fromErr := whole(r.line, "node", r.field(0), nodes-1)
		to, toErr := whole(r.line, "node", r.field(1), nodes-1)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
		if len(r.fields) > 2 {
			return errorAt(r.line, "a channel is two nodes, but this line has %d fields", len(r.fields))
		}
		g.join(from, to, 1, true)
	}
	return nil
}

// announcedNodes reads a first row that counts the nodes and the other rows.
func announcedNodes(rows []row) (nodes int, ok bool) {
	if len(rows) == 0 || len(rows[0].fields) != 2 {
		return 0, false
	}
	nodes, err := whole(0, "", rows[0].fields[0], topology.MaxNodes)
	return nodes, err == nil && nodes > 0 && rows[0].fields[1] == fmt.Sprint(len(rows)-1)
}

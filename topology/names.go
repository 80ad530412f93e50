package topology

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// A Directory finds nodes by the names that users know them by.
type Directory struct {
	net    *schedule.Network
	byName map[string]int
}

// Directory indexes the network's names. Keep the result for repeated use.
func (n *Network) Directory() Directory {
	d := Directory{&n.Network, make(map[string]int, len(n.Names))}
	for node, name := range n.Names {
		d.byName[name] = node
	}
	return d
}

func (d Directory) find(name string) (int, bool) {
	if len(d.net.Names) > 0 {
		node, ok := d.byName[name]
		return node, ok
	}
	node, err := strconv.Atoi(name)
	return node, err == nil && 0 <= node && node < d.net.Nodes
}

// Node returns the node with a name.
func (d Directory) Node(name string) (int, error) {
	node, ok := d.find(name)
	switch {
	case ok:
		return node, nil
	case len(d.net.Names) == 0:
		return 0, fmt.Errorf("%s has no node %q: its nodes are 0 to %d", d.net.Name, name, d.net.Nodes-1)
	}
	return 0, fmt.Errorf("%s has no node %q: its nodes are %s", d.net.Name, name, abridge(d.net.Nodes, d.net.NodeName))
}

// abridge quotes the first few of count names, for a message.
func abridge(count int, name func(i int) string) string {
	const shown = 4
	var quoted []string
	for i := range min(count, shown) {
		quoted = append(quoted, strconv.Quote(name(i)))
	}
	if count > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), count-shown)
	}
	return strings.Join(quoted, ", ")
}

// Nodes returns the nodes in lists, in order. A list is exactly one node's
// name, or else items between commas: names, ranges such as 0-7, and patterns
// such as leaf*.
func (d Directory) Nodes(lists ...string) ([]int, error) {
	var nodes []int
	for _, list := range lists {
		if node, ok := d.find(list); ok {
			nodes = append(nodes, node)
			continue
		}
		for item := range strings.SplitSeq(list, ",") {
			more, err := d.item(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			if nodes = append(nodes, more...); len(nodes) > MaxNodes {
				return nil, fmt.Errorf("a list may have at most %d nodes", MaxNodes)
			}
		}
	}
	return nodes, nil
}

func (d Directory) item(item string) ([]int, error) {
	node, unknown := d.Node(item)
	if unknown == nil {
		return []int{node}, nil
	}
	var nodes []int
	var first, last int
	if fmt.Sscanf(item, "%d-%d", &first, &last); item == fmt.Sprintf("%d-%d", first, last) {
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", item)
		}
		for number := first; number <= last; number++ {
			node, err := d.Node(strconv.Itoa(number))
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, node)
		}
		return nodes, nil
	}
	if pattern, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(item), `\*`, ".*") + "$"); err == nil {
		for node := range d.net.Nodes {
			if pattern.MatchString(d.net.NodeName(node)) {
				nodes = append(nodes, node)
			}
		}
	}
	if len(nodes) == 0 {
		return nil, unknown
	}
	return nodes, nil
}

// Link returns the two nodes of "A:B". Either name may itself hold colons.
func (d Directory) Link(text string) (a, b int, err error) {
	err = fmt.Errorf("%q is not of the form A:B", text)
	for i, c := range text {
		if c != ':' {
			continue
		}
		if a, err = d.Node(text[:i]); err != nil {
			continue
		}
		if b, err = d.Node(text[i+1:]); err == nil {
			break
		}
	}
	return a, b, err
}

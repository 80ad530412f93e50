package collective

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// ErrNoTable is wrapped by the error of a call that no table serves. The
// communicator stays usable after it.
var ErrNoTable = errors.New("no table")

func headerOf(plan *schedule.Plan) header {
	m, net := plan.Model, &plan.Network
	h := header{Collective: plan.Collective, Relays: m.Switching == schedule.StoreForward, Network: net.Name}
	flag := func(applies bool, name, value string) {
		if applies {
			h.Flags = append(h.Flags, "--"+name, value)
		}
	}
	flag(h.Relays, "switching", string(m.Switching))
	flag(m.Ports > 0, "ports", strconv.Itoa(m.Ports))
	flag(m.HalfDuplex, "duplex", "half")
	flag(cmp.Or(m.Routing, schedule.AnyRoute) != schedule.AnyRoute, "routing", string(m.Routing))
	flag(m.MaxHops > 0, "max-hops", strconv.Itoa(m.MaxHops))
	for _, node := range net.Failed {
		name := strconv.Itoa(node)
		if 0 <= node && node < len(net.Names) {
			name = net.Names[node]
		}
		flag(true, "fail-node", name)
	}
	for _, node := range plan.Collective.Ranks {
		if 0 <= node && node < len(net.Names) {
			h.RankNames = append(h.RankNames, net.Names[node])
		}
	}
	byDefault := len(plan.Collective.Ranks) == net.Nodes-len(net.Switches)-len(net.Failed)
	names := make([]string, len(plan.Collective.Ranks))
	for rank, node := range plan.Collective.Ranks {
		byDefault = byDefault && (rank == 0 || node > plan.Collective.Ranks[rank-1])
		names[rank] = h.nodeName(rank)
	}
	if list := strings.Join(names, ","); strings.Count(list, ",") < len(names) {
		flag(!byDefault, "ranks", list)
	} else {
		for _, name := range names {
			flag(!byDefault, "ranks", name)
		}
	}
	return h
}

func (h *header) nodeName(rank int) string {
	if rank < len(h.RankNames) {
		return h.RankNames[rank]
	}
	return strconv.Itoa(h.Collective.Ranks[rank])
}

// missing returns the error for a call that no table serves, with the command
// that makes one on the same network as the communicator's first table. A plan
// holds its network, but not every flag that led to it.
func (c *Comm) missing(kind schedule.Kind, root int) error {
	what, file := string(kind), strings.ReplaceAll(string(kind), "-", "")
	words := []string{"wormplan", "search", fmt.Sprintf("ring:%d", c.size), what}
	rootName := strconv.Itoa(root)
	if len(c.set) > 0 {
		h := &c.set[0].Table.header
		words[2], rootName = h.Network, h.nodeName(root)
		words = append(words, h.Flags...)
	}
	if kind.Rooted() {
		what, file = fmt.Sprintf("%s with root %d", kind, root), file+strconv.Itoa(root)
		words = append(words, "--root", rootName)
	}
	needsQuotes := regexp.MustCompile(`[^\w:,./=-]`)
	for i, word := range words {
		if needsQuotes.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return fmt.Errorf("%w for %s: make one with `%s -o tables/%s.go`, adding any other flags that changed the network", ErrNoTable, what, strings.Join(words, " "), file)
}

// Package pattern treats collectives as data: which messages there are, who
// starts with each and who needs it. It also checks that a plan delivers them.
package pattern

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// MaxTransfers is the largest number of transfers that a pattern may need.
const MaxTransfers = 1 << 23

// A Pattern is a validated collective. Its messages are numbered in order of
// origin, target and chunk. It is immutable.
type Pattern struct {
	// Collective is in normal form: Chunks is at least 1, lists of ranks are
	// sorted, and Demands are sorted, merged and free of self-traffic.
	schedule.Collective
	flows     []Flow
	messages  int
	everyone  []int
	receivers []int
	rankOf    map[int]int
}

// A Flow is the run of messages that share an origin and a target.
type Flow struct {
	Origin, Target int32
	// The flow's chunks are the messages First to First+Count-1.
	First, Count int32
}

var aliases = map[string]schedule.Kind{
	"oab": schedule.Broadcast, "multicast": schedule.Broadcast,
	"oas": schedule.Scatter, "aog": schedule.Gather,
	"aab": schedule.Allgather, "aas": schedule.Alltoall,
}

// ParseKind finds a collective by name or alias, ignoring case, hyphens and underscores.
func ParseKind(name string) (schedule.Kind, error) {
	plain := strings.NewReplacer("-", "", "_", "").Replace
	key := plain(strings.ToLower(name))
	if kind, ok := aliases[key]; ok {
		return kind, nil
	}
	var names []string
	for _, kind := range schedule.Kinds {
		if plain(string(kind)) == key {
			return kind, nil
		}
		names = append(names, string(kind))
	}
	return "", fmt.Errorf("unknown collective %q: choose from %s", name, strings.Join(names, ", "))
}

// New validates a collective and lists its messages.
func New(c schedule.Collective) (*Pattern, error) {
	p := &Pattern{Collective: c, rankOf: make(map[int]int, len(c.Ranks))}
	for rank, node := range c.Ranks {
		if _, twice := p.rankOf[node]; twice {
			return nil, fmt.Errorf("node %d is listed twice among the ranks", node)
		}
		p.rankOf[node] = rank
		p.everyone = append(p.everyone, rank)
	}
	if err := p.normalise(); err != nil {
		return nil, err
	}
	return p, p.listFlows()
}

func (p *Pattern) normalise() error {
	if p.Chunks == 0 {
		p.Chunks = 1
	}
	k := p.Kind
	manyToMany := k == schedule.Allgather || k == schedule.Alltoall
	switch {
	case !slices.Contains(schedule.Kinds, k):
		return fmt.Errorf("unknown collective %q", k)
	case len(p.Ranks) == 0:
		return fmt.Errorf("%s needs at least one rank", k)
	case p.Chunks < 0 || p.Chunks > MaxTransfers:
		return fmt.Errorf("the number of chunks must be from 1 to %d, not %d", MaxTransfers, p.Chunks)
	case k == schedule.Barrier && p.Chunks > 1:
		return fmt.Errorf("a barrier carries no data, so it has no chunks")
	case p.Root != 0 && !k.Rooted():
		return fmt.Errorf("%s has no root", k)
	case len(p.Senders) > 0 && !manyToMany && k != schedule.Gather:
		return fmt.Errorf("%s takes no list of senders", k)
	case len(p.Receivers) > 0 && !manyToMany && k != schedule.Broadcast && k != schedule.Scatter:
		return fmt.Errorf("%s takes no list of receivers", k)
	case len(p.Demands) > 0 && k != schedule.Traffic:
		return fmt.Errorf("%s takes no traffic demands", k)
	}
	named := slices.Concat([]int{p.Root}, p.Senders, p.Receivers)
	for _, d := range p.Demands {
		if d.Count < 0 || d.Count > MaxTransfers {
			return fmt.Errorf("the demand from rank %d to rank %d has count %d: it must be from 0 to %d", d.Src, d.Dst, d.Count, MaxTransfers)
		}
		named = append(named, d.Src, d.Dst)
	}
	for _, rank := range named {
		if rank < 0 || rank >= len(p.Ranks) {
			return fmt.Errorf("there is no rank %d: the ranks are 0 to %d", rank, len(p.Ranks)-1)
		}
	}
	p.Senders, p.Receivers = p.subset(p.Senders), p.subset(p.Receivers)
	p.Demands = mergeDemands(p.Demands)
	return nil
}

// subset sorts a list of ranks, and empties it if it names them all.
func (p *Pattern) subset(ranks []int) []int {
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))
	if len(ranks) == len(p.Ranks) {
		return nil
	}
	return ranks
}

func mergeDemands(demands []schedule.Demand) []schedule.Demand {
	byPair := func(a, b schedule.Demand) int { return cmp.Or(a.Src-b.Src, a.Dst-b.Dst) }
	var merged []schedule.Demand
	for _, d := range slices.SortedFunc(slices.Values(demands), byPair) {
		switch last := len(merged) - 1; {
		case d.Src == d.Dst || d.Count == 0:
		case last >= 0 && byPair(merged[last], d) == 0:
			merged[last].Count += d.Count
		default:
			merged = append(merged, d)
		}
	}
	return merged
}

func (p *Pattern) listFlows() error {
	none, root := []int{schedule.None}, []int{p.Root}
	origins, targets := p.orEveryone(p.Senders), p.orEveryone(p.Receivers)
	p.receivers = targets
	fanOut := max(1, len(p.Ranks)-1) // the transfers that one message needs, at least
	switch p.Kind {
	case schedule.Broadcast:
		origins, targets, fanOut = root, none, len(targets)
	case schedule.Allgather:
		targets, fanOut = none, len(targets)
	case schedule.Scatter:
		origins, fanOut = root, 1
	case schedule.Gather:
		targets, fanOut = root, 1
	case schedule.Alltoall:
		fanOut = 1
	case schedule.Traffic:
		origins, fanOut = nil, 1
	case schedule.Reduce:
		origins, targets = none, root
	case schedule.ReduceScatter:
		origins = none
	default:
		origins, targets = none, none
	}
	blocks := float64(len(origins)) * float64(len(targets))
	for _, d := range p.Demands {
		blocks += float64(d.Count)
	}
	if transfers := blocks * float64(p.Chunks) * float64(fanOut); transfers > MaxTransfers {
		return fmt.Errorf("the problem is too large: %s needs about %.0f transfers, and the limit is %d", p.Kind, transfers, MaxTransfers)
	}
	p.flows = make([]Flow, 0, len(origins)*len(targets)+len(p.Demands))
	for _, origin := range origins {
		for _, target := range targets {
			if origin != target || origin == schedule.None {
				p.addFlow(origin, target, 1)
			}
		}
	}
	for _, d := range p.Demands {
		p.addFlow(d.Src, d.Dst, d.Count)
	}
	return nil
}

func (p *Pattern) addFlow(origin, target, blocks int) {
	p.flows = append(p.flows, Flow{int32(origin), int32(target), int32(p.messages), int32(blocks * p.Chunks)})
	p.messages += blocks * p.Chunks
}

func (p *Pattern) orEveryone(ranks []int) []int {
	if len(ranks) == 0 {
		return p.everyone
	}
	return ranks
}

// Len returns the number of messages.
func (p *Pattern) Len() int { return p.messages }

// Flows returns the messages in runs, sorted by origin and then target.
// The caller must not change it.
func (p *Pattern) Flows() []Flow { return p.flows }

// Message returns the flow's message with the given chunk number.
func (f Flow) Message(chunk int) schedule.Message {
	return schedule.Message{Origin: f.Origin, Target: f.Target, Chunk: int32(chunk)}
}

// Flow finds the flow between two ranks, either of which may be schedule.None.
func (p *Pattern) Flow(origin, target int32) (Flow, bool) {
	if n := int32(len(p.Ranks)); p.Kind == schedule.Alltoall && len(p.flows) == int(n)*int(n-1) &&
		origin != target && 0 <= min(origin, target) && max(origin, target) < n {
		// A full exchange is the largest pattern, and needs no search.
		if target > origin {
			target--
		}
		return p.flows[origin*(n-1)+target], true
	}
	i := sort.Search(len(p.flows), func(i int) bool {
		f := p.flows[i]
		return f.Origin > origin || f.Origin == origin && f.Target >= target
	})
	if i == len(p.flows) || p.flows[i].Origin != origin || p.flows[i].Target != target {
		return Flow{}, false
	}
	return p.flows[i], true
}

// Index returns a message's number, or false if the pattern has no such message.
func (p *Pattern) Index(m schedule.Message) (int, bool) {
	f, ok := p.Flow(m.Origin, m.Target)
	return int(f.First + m.Chunk), ok && 0 <= m.Chunk && m.Chunk < f.Count
}

// Starts returns the sorted ranks that begin with m, or with a part of it.
// The caller must not change the list.
func (p *Pattern) Starts(m schedule.Message) []int {
	if m.Origin == schedule.None {
		return p.everyone
	}
	return p.everyone[m.Origin : m.Origin+1]
}

// Needs returns the sorted ranks that must end with m. They may include its origin.
// The caller must not change the list.
func (p *Pattern) Needs(m schedule.Message) []int {
	if m.Target == schedule.None {
		return p.receivers
	}
	return p.everyone[m.Target : m.Target+1]
}

// RankOf returns the rank that sits on a node, or false if none does.
func (p *Pattern) RankOf(node int) (int, bool) {
	if 0 <= node && node < len(p.Ranks) && p.Ranks[node] == node {
		return node, true
	}
	rank, ok := p.rankOf[node]
	return rank, ok
}

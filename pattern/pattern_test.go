package pattern_test

// The runtime imports this package, so its tests use the standard library only.

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

type collective = schedule.Collective

// onRanks puts rank i of c on node i, for n ranks.
func onRanks(n int, c collective) collective {
	for node := range n {
		c.Ranks = append(c.Ranks, node)
	}
	return c
}

func mustPattern(t *testing.T, c collective) *pattern.Pattern {
	t.Helper()
	p, err := pattern.New(c)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// expectError requires an error that contains want, or none if want is empty.
func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestParseKind(t *testing.T) {
	for name, want := range map[string]schedule.Kind{
		"AllToAll": schedule.Alltoall, "all-to-all": schedule.Alltoall, "AAS": schedule.Alltoall,
		"reduce_scatter": schedule.ReduceScatter, "oab": schedule.Broadcast, "oas": schedule.Scatter,
		"aog": schedule.Gather, "aab": schedule.Allgather,
	} {
		if got, err := pattern.ParseKind(name); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	_, err := pattern.ParseKind("gossip")
	expectError(t, err, `unknown collective "gossip": choose from broadcast, scatter`)
}

func TestIndexNumbersExactlyTheMessages(t *testing.T) {
	for _, c := range []struct {
		collective
		messages int
	}{
		{collective{Kind: schedule.Broadcast, Root: 2, Chunks: 2}, 2},
		{collective{Kind: schedule.Scatter, Root: 1}, 3},
		{collective{Kind: schedule.Gather, Senders: []int{3, 0, 3}}, 1},
		{collective{Kind: schedule.Allgather, Chunks: 3}, 12},
		{collective{Kind: schedule.Alltoall, Chunks: 2}, 24},
		{collective{Kind: schedule.Alltoall, Senders: []int{0, 1}, Receivers: []int{1, 2}}, 3},
		{collective{Kind: schedule.Traffic, Chunks: 2, Demands: []schedule.Demand{{Src: 3, Dst: 1, Count: 2}}}, 4},
		{collective{Kind: schedule.Reduce, Root: 3}, 1},
		{collective{Kind: schedule.ReduceScatter}, 4},
		{collective{Kind: schedule.Allreduce, Chunks: 3}, 3},
		{collective{Kind: schedule.Scan, Chunks: 2}, 2},
		{collective{Kind: schedule.Barrier}, 1},
	} {
		p, next := mustPattern(t, onRanks(4, c.collective)), 0
		for code := range int32(8 * 8 * 8) { // every name with fields from -2 to 5, in order
			m := schedule.Message{Origin: code/64 - 2, Target: code/8%8 - 2, Chunk: code%8 - 2}
			if i, ok := p.Index(m); ok {
				if i != next {
					t.Errorf("%s: %v has number %d, want %d", c.Kind, m, i, next)
				}
				next++
			}
		}
		if next != c.messages || p.Len() != c.messages {
			t.Errorf("%s: %d names and length %d, want %d", c.Kind, next, p.Len(), c.messages)
		}
	}
}

func TestNormalForm(t *testing.T) {
	demands := []schedule.Demand{{Src: 2, Dst: 0, Count: 1}, {Src: 1, Dst: 1, Count: 4}, {Src: 0, Dst: 1}, {Src: 2, Dst: 0, Count: 2}}
	before := slices.Clone(demands)
	p := mustPattern(t, onRanks(3, collective{Kind: schedule.Traffic, Demands: demands}))
	if want := []schedule.Demand{{Src: 2, Dst: 0, Count: 3}}; !slices.Equal(p.Demands, want) || !slices.Equal(demands, before) {
		t.Errorf("demands are %v, and the caller's %v", p.Demands, demands)
	}
	p = mustPattern(t, onRanks(3, collective{Kind: schedule.Alltoall, Senders: []int{2, 1, 0}, Receivers: []int{2, 0, 2}}))
	if want := onRanks(3, collective{Kind: schedule.Alltoall, Receivers: []int{0, 2}, Chunks: 1}); !reflect.DeepEqual(p.Collective, want) {
		t.Errorf("got %+v", p.Collective)
	}
}

func TestNewRefuses(t *testing.T) {
	for want, c := range map[string]collective{
		"unknown collective":          onRanks(2, collective{Kind: "gossip"}),
		"at least one rank":           {Kind: schedule.Scan},
		"node 4 is listed twice":      {Kind: schedule.Scan, Ranks: []int{4, 4}},
		"number of chunks":            onRanks(2, collective{Kind: schedule.Scan, Chunks: -1}),
		"barrier carries no data":     onRanks(2, collective{Kind: schedule.Barrier, Chunks: 2}),
		"alltoall has no root":        onRanks(2, collective{Kind: schedule.Alltoall, Root: 1}),
		"no list of senders":          onRanks(2, collective{Kind: schedule.Scatter, Senders: []int{1}}),
		"no list of receivers":        onRanks(2, collective{Kind: schedule.Allreduce, Receivers: []int{1}}),
		"no traffic demands":          onRanks(2, collective{Kind: schedule.Gather, Demands: []schedule.Demand{{}}}),
		"there is no rank 2":          onRanks(2, collective{Kind: schedule.Reduce, Root: 2}),
		"there is no rank -1":         onRanks(2, collective{Kind: schedule.Traffic, Demands: []schedule.Demand{{Src: -1}}}),
		"has count -3":                onRanks(2, collective{Kind: schedule.Traffic, Demands: []schedule.Demand{{Dst: 1, Count: -3}}}),
		"too large: alltoall needs":   onRanks(3000, collective{Kind: schedule.Alltoall}),
		"too large: broadcast needs":  onRanks(3, collective{Kind: schedule.Broadcast, Chunks: pattern.MaxTransfers}),
		"too large: traffic needs ab": onRanks(2, collective{Kind: schedule.Traffic, Chunks: 1 << 20, Demands: []schedule.Demand{{Dst: 1, Count: 1 << 20}}}),
	} {
		_, err := pattern.New(c)
		expectError(t, err, want)
	}
}

package pattern_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wormplan/wormplan/schedule"
)

// script reads the steps of one message: "0>1 2+1 | 1>2" copies from node 0 to
// 1 and reduces from 2 into 1, and then copies from 1 to 2.
func script(m schedule.Message, text string) []schedule.Step {
	var steps []schedule.Step
	for part := range strings.SplitSeq(text, "|") {
		var step schedule.Step
		for _, word := range strings.Fields(part) {
			t, op := schedule.Transfer{Message: m, Path: make([]int32, 2)}, '>'
			if _, err := fmt.Sscanf(word, "%d%c%d", &t.Path[0], &op, &t.Path[1]); err != nil {
				panic(err)
			}
			if op == '+' {
				t.Op = schedule.Combine
			}
			step = append(step, t)
		}
		steps = append(steps, step)
	}
	return steps
}

func TestDelivery(t *testing.T) {
	var (
		broadcast = collective{Kind: schedule.Broadcast}
		multicast = collective{Kind: schedule.Broadcast, Receivers: []int{2}}
		unicast   = collective{Kind: schedule.Scatter, Receivers: []int{2}}
		reduce    = collective{Kind: schedule.Reduce}
		allreduce = collective{Kind: schedule.Allreduce}
		scan      = collective{Kind: schedule.Scan}
		barrier   = collective{Kind: schedule.Barrier}
	)
	for _, c := range []struct {
		collective
		relays      bool
		steps, want string
	}{
		{broadcast, false, "0>1 | 0>2 1>3", ""},
		{broadcast, false, "0>1 1>3 | 0>2", "step 0: rank 1 sends chunk 0 from rank 0, which it does not hold yet"},
		{broadcast, false, "0>1 | 0>2", "rank 3 never receives chunk 0 from rank 0"},
		{broadcast, false, "0>1 | 0>2 0>3 1>3", "step 1: chunk 0 from rank 0 is written twice at rank 3"},
		{broadcast, false, "0>1 | 0>2 1+3", "step 1: chunk 0 from rank 0 can only be copied"},
		{broadcast, false, "0>7", "step 0: the path [0 7] of chunk 0 from rank 0 does not join two ranks"},
		{broadcast, false, "0>0", "does not join two ranks"},
		{multicast, false, "0>1 | 1>2", "step 0: rank 1 has no use for chunk 0 from rank 0"},
		{multicast, true, "0>1 | 1>2", ""},
		{unicast, false, "0>1 | 1>2", "step 0: rank 1 has no use for chunk 0 from rank 0 for rank 2"},
		{unicast, true, "0>1 | 1>2", ""},
		{unicast, true, "0>1", "rank 2 never receives"},

		{reduce, false, "1+0 3+2 | 2+0", ""},
		{reduce, false, "1+0 2+0 3+0", ""},
		{reduce, false, "3+2 2+0 | 1+0", "rank 0's result for chunk 0 for rank 0 leaves out rank 3"},
		{reduce, false, "1+0 3+2 | 2+0 3+0", "step 1: rank 0's buffer for chunk 0 for rank 0 counts rank 3 twice"},
		// Buffers that reach no result.
		{reduce, false, "1+0 2+0 3+0 | 3+1 | 3+1", "step 2: rank 1's buffer for chunk 0 for rank 0 counts rank 3 twice"},
		{reduce, false, "1+0 2+0 3+0 | 0+2", "step 1: rank 2's buffer for chunk 0 for rank 0 counts rank 2 twice"},
		{reduce, false, "1+0 2+0 3+0 | 3+1 | 2+1", ""},
		{allreduce, false, "1+0 2+0 3+0 | 0+3 | 0>1 0>2 0>3", "step 1: rank 3's buffer for chunk 0 counts rank 3 twice"},
		{reduce, false, "1+0 3+2 | 2>0", "leaves out rank 0"},
		{reduce, false, "3+2 | 1>0 2+0", "step 1: chunk 0 for rank 0 is written twice at rank 0"},

		{allreduce, false, "0+1 1+0 2+3 3+2 | 0+2 2+0 1+3 3+1", ""},
		{allreduce, false, "1+0 2+0 3+0 | 0>1 0>2 0>3", ""},
		{allreduce, false, "1+0 2+0 3+0 | 0>1 0>2 0+3", "step 1: rank 3's buffer for chunk 0 counts rank 3 twice"},
		{allreduce, false, "1+0 2+0 3+0 | 0>1 0>2", "rank 3's result for chunk 0 leaves out rank 0"},
		// Rank 0 has (0+1)+(2+3), and rank 1 has (0+(2+3))+1.
		{allreduce, false, "3+2 | 2>3 | 0+3 1+0 | 2+0 3+1 | 0>2 0>3", "ranks 0 and 1 combine chunk 0 in different orders"},

		{scan, false, "0+1 1+2 2+3 | 0+2 1+3", ""},
		{scan, false, "0+1 | 1+2 | 2+3", ""},
		{scan, false, "0+1 1+2 | 2+3", "rank 2's result for chunk 0 leaves out rank 0"},
		{scan, false, "0+1 | 1+2 | 2+3 0+3", "step 2: rank 3's buffer for chunk 0 counts rank 0 twice"},
		{scan, false, "0+1 | 1+2 | 2+3 | 3>2", "rank 2's result for chunk 0 includes rank 3, which comes later"},

		{barrier, false, "0+1 1+2 2+3 3+0 | 0+2 1+3 2+0 3+1", ""},
		{barrier, false, "1+0 2+0 3+0 | 0+1 0+2 0>3", ""},
		{barrier, false, "1+0 2+0 3+0 | 0+1 0+2", "rank 3 can leave the barrier before rank 0 has entered"},
		{barrier, false, "1+0 2+0 0+3 | 0>1 0>2", "rank 0 can leave the barrier before rank 3 has entered"},
	} {
		t.Run(string(c.Kind)+" "+c.steps, func(t *testing.T) {
			p := mustPattern(t, onRanks(4, c.collective))
			_, err := p.Check(script(p.Flows()[0].Message(0), c.steps), c.relays)
			expectError(t, err, c.want)
		})
	}
}

func TestMessagesAreKeptApart(t *testing.T) {
	p := mustPattern(t, collective{Kind: schedule.Broadcast, Ranks: []int{5, 3, 9}, Chunks: 2})
	chunk := p.Flows()[0].Message
	for want, second := range map[string][]schedule.Step{
		"": script(chunk(1), "5>9 5>3"),
		"step 2: rank 1 sends chunk 1 from rank 0":        script(chunk(1), "3>9"),
		"rank 1 never receives chunk 1":                   nil,
		"step 2: this broadcast has no chunk 2 from rank": script(chunk(2), "5>3"),
		"step 2: the path of chunk 1 from rank 0 has no":  {{{Message: chunk(1)}}},
	} {
		_, err := p.Check(append(script(chunk(0), "5>3 | 3>9"), second...), false)
		expectError(t, err, want)
	}
}

func TestInOrder(t *testing.T) {
	p := mustPattern(t, onRanks(4, collective{Kind: schedule.Reduce}))
	for steps, want := range map[string]bool{"1+0 3+2 | 2+0": true, "3+0 1+0 2+0": true, "2+0 3+1 | 1+0": false} {
		if got, err := p.Check(script(p.Flows()[0].Message(0), steps), false); err != nil || got.InOrder != want {
			t.Errorf("%s: got %v, %v", steps, got, err)
		}
	}
}

func TestTheEarliestRepeatIsNamedBeyondOneWord(t *testing.T) {
	const ranks = 130
	p := mustPattern(t, onRanks(ranks, collective{Kind: schedule.Reduce}))
	var gather string
	for rank := 1; rank < ranks; rank++ {
		gather += fmt.Sprintf(" %d+0", rank)
	}
	for waste, want := range map[string]string{
		"| 129+1 | 65+1":            "",
		"| 129+1 | 129+1 3+2 | 3+2": "step 2: rank 1's buffer for chunk 0 for rank 0 counts rank 129 twice",
		"| 3+2 | 129+1 3+2 | 129+1": "step 2: rank 2's buffer for chunk 0 for rank 0 counts rank 3 twice",
	} {
		_, err := p.Check(script(p.Flows()[0].Message(0), gather+waste), false)
		expectError(t, err, want)
	}
}

// The barrier check works on 64 ranks at a time.
func TestBarrierBeyondOneWord(t *testing.T) {
	const ranks = 130
	p := mustPattern(t, onRanks(ranks, collective{Kind: schedule.Barrier}))
	for _, silent := range []int{ranks, 63, 64, 129} {
		var enter, release, want string
		for rank := 1; rank < ranks; rank++ {
			release += fmt.Sprintf(" 0+%d", rank)
			if rank == silent {
				want = fmt.Sprintf("before rank %d has entered", rank)
			} else {
				enter += fmt.Sprintf(" %d+0", rank)
			}
		}
		_, err := p.Check(script(p.Flows()[0].Message(0), enter+"|"+release), false)
		expectError(t, err, want)
	}
}

// spell runs steps with buffers that are written-out expressions, such as "((01)2)".
// It returns false if two transfers write one buffer and either is a copy,
// or, unless repeats are allowed, if a buffer ever mentions a rank twice.
func spell(ranks int, steps []schedule.Step, repeats bool) ([]string, bool) {
	buffers := strings.Split("0123456789"[:ranks], "")
	lowest := func(s string) int { return int(slices.Min([]byte(strings.NewReplacer("(", "", ")", "").Replace(s)))) }
	for _, step := range steps {
		before := slices.Clone(buffers)
		for rank := range ranks {
			parts, copied := []string{before[rank]}, false
			for _, t := range step {
				if t.To() == rank {
					parts, copied = append(parts, before[t.From()]), copied || t.Op == schedule.Copy
				}
			}
			if copied && len(parts) > 2 {
				return nil, false
			} else if copied {
				parts = parts[1:]
			}
			slices.SortFunc(parts, func(a, b string) int { return lowest(a) - lowest(b) })
			buffers[rank] = strings.Repeat("(", len(parts)-1) + parts[0]
			for _, part := range parts[1:] {
				buffers[rank] += part + ")"
			}
			for other := range ranks {
				if !repeats && strings.Count(buffers[rank], fmt.Sprint(other)) > 1 {
					return nil, false
				}
			}
		}
	}
	return buffers, true
}

func TestReductionsAgreeWithWrittenOutExpressions(t *testing.T) {
	const ranks = 3
	once := func(s string, n int) bool { return strings.Count(s, "(") == n-1 && hasFirst(s, n) }
	for kind, correct := range map[schedule.Kind]func(b []string) bool{
		schedule.Reduce:    func(b []string) bool { return once(b[0], 3) },
		schedule.Allreduce: func(b []string) bool { return once(b[0], 3) && b[0] == b[1] && b[1] == b[2] },
		schedule.Scan:      func(b []string) bool { return once(b[0], 1) && once(b[1], 2) && once(b[2], 3) },
		schedule.Barrier:   func(b []string) bool { return hasFirst(b[0], 3) && hasFirst(b[1], 3) && hasFirst(b[2], 3) },
	} {
		p, random, valid := mustPattern(t, onRanks(ranks, collective{Kind: kind})), rand.New(rand.NewPCG(1, 2)), 0
		for range 10_000 {
			var text string
			for step := range 2 + random.IntN(2) {
				text += "|"[:min(step, 1)]
				for range 1 + random.IntN(2) {
					from := random.IntN(ranks)
					text += fmt.Sprintf(" %d%c%d ", from, "++>"[random.IntN(3)], (from+1+random.IntN(ranks-1))%ranks)
				}
			}
			steps := script(p.Flows()[0].Message(0), text)
			buffers, ok := spell(ranks, steps, kind == schedule.Barrier)
			_, err := p.Check(steps, false)
			if (err == nil) != (ok && correct(buffers)) {
				t.Fatalf("%s %q ends with %v, but the check says %v", kind, text, buffers, err)
			}
			if err == nil {
				valid++
			}
		}
		if valid == 0 {
			t.Errorf("%s: no random plan was valid", kind)
		}
	}
}

// hasFirst reports whether an expression mentions each of the first n ranks.
func hasFirst(expression string, n int) bool {
	return !strings.ContainsFunc("0123456789"[:n], func(rank rune) bool { return !strings.ContainsRune(expression, rank) })
}

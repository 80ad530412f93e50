package problem_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// oneWayRing has a channel from each node to the next.
func oneWayRing(nodes int) schedule.Network {
	ring := schedule.Network{Name: "loop", Nodes: nodes}
	for node := range nodes {
		ring.Channels = append(ring.Channels, schedule.Channel{From: node, To: (node + 1) % nodes, Capacity: 1})
	}
	return ring
}

// tightPlans are plans on a one-way ring of three that use every channel in
// every step, so that no transfer can be dropped, added or moved.
func tightPlans() map[string]*schedule.Plan {
	const none, ranks = schedule.None, 3
	// A round is a transfer as node 0 makes it. The other nodes make it too, shifted.
	round := func(origin, target int32, op schedule.Op, path ...int32) (step schedule.Step) {
		for by := range int32(ranks) {
			shift := func(n int32) int32 { return min(n, 0) + (n+by)%ranks*min(n+1, 1) }
			t := schedule.Transfer{Message: schedule.Message{Origin: shift(origin), Target: shift(target)}, Op: op}
			for _, node := range path {
				t.Path = append(t.Path, shift(node))
			}
			step = append(step, t)
		}
		return step
	}
	plan := func(kind schedule.Kind, model schedule.Model, steps ...schedule.Step) *schedule.Plan {
		collective := schedule.Collective{Kind: kind, Ranks: []int{0, 1, 2}}
		return &schedule.Plan{Spec: schedule.Spec{Network: oneWayRing(ranks), Model: model, Collective: collective}, Steps: steps}
	}
	near, far := round(0, 1, schedule.Copy, 0, 1), round(0, 2, schedule.Copy, 0, 1, 2)
	relay := schedule.Model{Switching: schedule.StoreForward}
	slotted := schedule.Model{Switching: schedule.TDM, Timing: schedule.Timing{RouterDelay: 1, Flits: 1}}
	return map[string]*schedule.Plan{
		"wormhole alltoall":       plan(schedule.Alltoall, schedule.Model{}, schedule.Step{far[0], near[2]}, schedule.Step{far[1], near[0]}, schedule.Step{far[2], near[1]}),
		"wormhole allgather":      plan(schedule.Allgather, schedule.Model{}, round(0, none, schedule.Copy, 0, 1), round(2, none, schedule.Copy, 0, 1)),
		"wormhole reduce-scatter": plan(schedule.ReduceScatter, schedule.Model{}, round(none, 2, schedule.Combine, 0, 1), round(none, 1, schedule.Combine, 0, 1)),
		"store-forward alltoall":  plan(schedule.Alltoall, relay, near, round(0, 2, schedule.Copy, 0, 1), round(2, 1, schedule.Copy, 0, 1)),
		"store-forward barrier":   plan(schedule.Barrier, relay, round(none, none, schedule.Combine, 0, 1), round(none, none, schedule.Combine, 0, 1)),
		"tdm alltoall":            plan(schedule.Alltoall, slotted, near, far, schedule.Step{}),
	}
}

func TestEveryDamageToATransferIsCaught(t *testing.T) {
	const conflict = `step \d: channel \d->\d has capacity 1 but carries 2 transfers: chunk .* on path .*; chunk .* on path`
	edit := func(change func(*schedule.Transfer)) func([]schedule.Step, int, int) {
		return func(steps []schedule.Step, s, i int) { change(&steps[s][i]) }
	}
	drop := func(steps []schedule.Step, s, i int) { steps[s] = slices.Delete(steps[s], i, i+1) }
	for kind, damage := range map[string]struct {
		apply func(steps []schedule.Step, s, i int)
		want  string
	}{
		"dropped":  {drop, `never receives|does not hold yet|leaves out rank|can leave the barrier`},
		"repeated": {func(steps []schedule.Step, s, i int) { steps[s] = append(steps[s], steps[s][i]) }, conflict},
		"moved": {func(steps []schedule.Step, s, i int) {
			next := (s + 1) % len(steps)
			steps[next] = append(steps[next], steps[s][i])
			drop(steps, s, i)
		}, conflict},
		"reversed":      {edit(func(t *schedule.Transfer) { slices.Reverse(t.Path) }), `step \d: the path .* which is not a channel`},
		"emptied":       {edit(func(t *schedule.Transfer) { t.Path = nil }), `step \d: the path .* has no hop`},
		"led astray":    {edit(func(t *schedule.Transfer) { t.Path[1] = 3 }), `step \d: the path .* names node 3`},
		"another chunk": {edit(func(t *schedule.Transfer) { t.Chunk++ }), `step \d: this .* has no chunk 1`},
		"another origin": {edit(func(t *schedule.Transfer) { t.Origin = (t.Origin + 1) % 3 }),
			`step \d: this .* has no chunk|does not hold yet|never receives`},
		"another op": {edit(func(t *schedule.Transfer) { t.Op ^= 1 }), `step \d: .* can only be copied|leaves out rank|can leave the barrier`},
	} {
		for name, whole := range tightPlans() {
			_, err := problem.Of(whole)
			require.NoError(t, err, name)
			for s, step := range whole.Steps {
				for i := range step {
					plan := tightPlans()[name]
					damage.apply(plan.Steps, s, i)
					_, err := problem.Of(plan)
					assert.Regexp(t, damage.want, fmt.Sprint(err), "%s, transfer %d of step %d %s", name, i, s, kind)
				}
			}
		}
	}
}

func TestAPlanIsJudgedByItsOwnSpec(t *testing.T) {
	for want, change := range map[string]func(*schedule.Plan){
		"passes through the rank": func(p *schedule.Plan) { p.Model.Switching = schedule.StoreForward },
		"and the limit is 1":      func(p *schedule.Plan) { p.Model.MaxHops = 1 },
		"never receives chunk 1":  func(p *schedule.Plan) { p.Collective.Chunks = 2 },
		"has no use for":          func(p *schedule.Plan) { p.Collective.Ranks = []int{0, 2, 1} },
		"lists no ranks":          func(p *schedule.Plan) { p.Collective.Ranks = nil },
		"never receives chunk 0":  func(p *schedule.Plan) { p.Steps = nil },
		`"1" cannot reach "0"`:    func(p *schedule.Plan) { p.Network.Channels = p.Network.Channels[:2] },
		"TDM carries scatter": func(p *schedule.Plan) {
			p.Model, p.Collective.Kind = tightPlans()["tdm alltoall"].Model, schedule.Allgather
		},
	} {
		plan := tightPlans()["wormhole alltoall"]
		change(plan)
		_, err := problem.Of(plan)
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheNeededDirectionsMustConnect(t *testing.T) {
	chain := oneWayRing(3)
	chain.Channels = chain.Channels[:2]
	for _, c := range []struct {
		schedule.Collective
		feasible bool
	}{
		{schedule.Collective{Kind: schedule.Broadcast}, true},
		{schedule.Collective{Kind: schedule.Broadcast, Root: 1}, false},
		{schedule.Collective{Kind: schedule.Reduce, Root: 2}, true},
		{schedule.Collective{Kind: schedule.Reduce}, false},
		{schedule.Collective{Kind: schedule.Scan}, true},
		{schedule.Collective{Kind: schedule.Scan, Ranks: []int{0, 2, 1}}, false},
		{schedule.Collective{Kind: schedule.Barrier}, false},
	} {
		_, err := problem.New(schedule.Spec{Network: chain, Collective: c.Collective})
		assert.Equal(t, c.feasible, err == nil, "%+v: %v", c.Collective, err)
	}
}

func TestProblemsBeyondTheLimitsAreRefused(t *testing.T) {
	everyoneSends := schedule.Collective{Kind: schedule.Traffic}
	for rank := range 1 << 15 {
		everyoneSends.Demands = append(everyoneSends.Demands, schedule.Demand{Src: rank, Dst: rank ^ 1, Count: 1})
	}
	for want, spec := range map[string]schedule.Spec{
		"hops, and the limit":            {Network: oneWayRing(700), Collective: schedule.Collective{Kind: schedule.Alltoall}},
		"senders times nodes":            {Network: oneWayRing(1 << 15), Collective: everyoneSends},
		"channels and ports times steps": {Network: oneWayRing(1000), Collective: schedule.Collective{Kind: schedule.Scatter, Ranks: []int{0, 1}, Chunks: 1 << 20}},
	} {
		_, err := problem.New(spec)
		assert.ErrorContains(t, err, want)
	}
}

// FuzzPlanFile holds the reader and the checker to no panic, to memory that a
// small file cannot inflate, and to accepting again whatever they accepted once.
func FuzzPlanFile(f *testing.F) {
	for _, plan := range tightPlans() {
		var text bytes.Buffer
		require.NoError(f, plan.Write(&text))
		f.Add(text.String())
		for _, edit := range [][2]string{
			{`"nodes":3`, `"nodes":262144`}, {`"nodes":3`, `"nodes":2000000000`},
			{`"chunks":0`, `"chunks":1300000`}, {`"chunks":0`, `"chunks":2000000000`},
			{`"nodes":3`, `"nodes":3,"grid":{"sides":[3],"wraps":true},"limits":[{"capacity":2,"channels":[[0,1]]}]`},
			{`"routing":""`, `"routing":"minimal","ports":1,"half_duplex":true,"routes":[[0,1]]`},
		} {
			f.Add(strings.Replace(text.String(), edit[0], edit[1], 1))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		plan, err := schedule.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		p, err := problem.Of(plan)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(128<<20+len(text)<<14))
		if err != nil {
			return
		}
		plan.Spec = p.Spec()
		var written bytes.Buffer
		require.NoError(t, plan.Write(&written))
		again, err := schedule.Read(&written)
		require.NoError(t, err)
		_, err = problem.Of(again)
		require.NoError(t, err)
	})
}

package export

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// textbookPlan returns the shortest classical plan for a request, with a bound.
func textbookPlan(t testing.TB, r problem.Request) *schedule.Plan {
	p, err := r.Build()
	require.NoError(t, err)
	plans := classic.Plans(p, math.MaxInt32)
	require.NotEmpty(t, plans)
	steps := slices.MinFunc(plans, func(a, b []schedule.Step) int { return len(a) - len(b) })
	return &schedule.Plan{Spec: p.Spec(), Steps: steps, Bound: bound.Quick(p)}
}

var markupNames = []string{"<script>", "</script><script>document.title='run'</script>", "a\"b'&<!--\n\x1b[2J\u2028", "{{.}}]]>"}

// markupPlan is a broadcast on nodes whose names look like code.
func markupPlan(t *testing.T) *schedule.Plan {
	plan := textbookPlan(t, problem.Request{Network: "mesh:2x2", Collective: "broadcast"})
	plan.Network.Name, plan.Network.Names = "</title><img src=x>", markupNames
	p, err := problem.Of(plan)
	require.NoError(t, err)
	plan.Bound = bound.Quick(p)
	return plan
}

// slottedPlan has a period of 4, a slot a hop and two flits a packet, on double
// links. The packet from rank 0 holds 0->1 in slots 2 and 3, and 1->2 in slots
// 3 and 0; the one from rank 1 holds 1->2 in slots 0 and 1.
func slottedPlan(t *testing.T) *schedule.Plan {
	p, err := problem.Request{Network: "mesh:3", Collective: "gather", Root: "2", LinkCapacity: 2, Switching: schedule.TDM, Ports: 2, Flits: new(2)}.Build()
	require.NoError(t, err)
	packet := func(path ...int32) schedule.Step {
		return schedule.Step{{Message: schedule.Message{Origin: path[0], Target: 2}, Path: path}}
	}
	return &schedule.Plan{Spec: p.Spec(), Steps: []schedule.Step{{}, packet(0, 1, 2), {}, packet(1, 2)}}
}

// parseSVG requires well-formed XML, and returns the count of each element and all the text.
func parseSVG(t *testing.T, plan *schedule.Plan, step *int) (elements map[string]int, text []string) {
	picture, err := exportText(t, plan, "svg", Options{Step: step})
	require.NoError(t, err)
	elements = map[string]int{}
	for in := xml.NewDecoder(strings.NewReader(picture)); ; {
		token, err := in.Token()
		if err == io.EOF {
			return elements, text
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			elements[token.Name.Local]++
		case xml.CharData:
			text = append(text, string(token))
		}
	}
}

func TestSVGDrawsEachTransferOnce(t *testing.T) {
	plan := textbookPlan(t, problem.Request{Network: "hypercube:4", Collective: "alltoall"})
	elements, text := parseSVG(t, plan, new(2))
	transfers, hops := schedule.Size(plan.Steps[2:3])
	assert.Equal(t, []int{transfers, transfers, hops + 3}, []int{elements["circle"], elements["polygon"], elements["path"]}, "dots, arrowheads, and hops above three layers")
	assert.Contains(t, text, "step 2")

	_, text = parseSVG(t, textbookPlan(t, problem.Request{Network: "ring:16", Collective: "allgather", Ports: 1}), nil)
	assert.Contains(t, text, "allgather on ring:16: 15 steps, optimal (the first 12)")
	assert.Contains(t, text, "step 11")
	assert.NotContains(t, text, "step 12")

	_, err := exportText(t, plan, "svg", Options{Step: new(len(plan.Steps))})
	assert.ErrorContains(t, err, fmt.Sprint("there is no step ", len(plan.Steps)))
}

func TestEveryKindOfPlanCanBeViewed(t *testing.T) {
	for _, switching := range []schedule.Switching{schedule.Wormhole, schedule.StoreForward, schedule.TDM} {
		for name, request := range everyCollective(problem.Request{Network: "leafspine:2,2,2", Switching: switching, HalfDuplex: true}) {
			plan := randomPlan(t, request, 1)
			elements, _ := parseSVG(t, plan, nil)
			assert.Positive(t, elements["polygon"], name)
			found := 0
			for _, track := range traceTracks(t, plan) {
				found += len(track)
			}
			_, hops := schedule.Size(plan.Steps)
			assert.Equal(t, hops+len(plan.Steps), found, "slices of %s, %s", name, switching)
		}
	}
}

func TestSVGKeepsNamesAsText(t *testing.T) {
	elements, text := parseSVG(t, markupPlan(t), nil)
	assert.Zero(t, elements["script"]+elements["img"])
	assert.Contains(t, text, "<script>")
}

// traceTracks returns the slices of each track as "start+length name", in steps.
func traceTracks(t *testing.T, plan *schedule.Plan) map[string][]string {
	text, err := exportText(t, plan, "trace", Options{})
	require.NoError(t, err)
	var trace struct {
		TraceEvents []struct {
			Ph, Name     string
			Tid, Ts, Dur int
			Args         struct{ Name string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(text), &trace))
	names, ends, tracks := map[int]string{}, map[int]int{}, map[string][]string{}
	for _, e := range trace.TraceEvents {
		if e.Name == "thread_name" {
			require.NotContains(t, names, e.Tid)
			names[e.Tid] = e.Args.Name
		} else if e.Ph == "X" {
			require.GreaterOrEqual(t, e.Ts, ends[e.Tid], "slices overlap on %s", names[e.Tid])
			ends[e.Tid] = e.Ts + e.Dur
			tracks[names[e.Tid]] = append(tracks[names[e.Tid]], fmt.Sprintf("%d+%d %s", e.Ts/1000, e.Dur/1000, e.Name))
		}
	}
	return tracks
}

func TestTraceHasASliceForEachHop(t *testing.T) {
	plan := markupPlan(t)
	want := map[string][]string{}
	for s, step := range plan.Steps {
		want["steps"] = append(want["steps"], fmt.Sprintf("%d+1 step %[1]d", s))
		for _, transfer := range step {
			for hop := range transfer.Hops() {
				track := markupNames[transfer.Path[hop]] + "->" + markupNames[transfer.Path[hop+1]]
				want[track] = append(want[track], fmt.Sprintf("%d+1 %v", s, transfer.Message))
			}
		}
	}
	assert.Equal(t, want, traceTracks(t, plan))
}

func TestTraceFollowsPacketsRoundThePeriod(t *testing.T) {
	tracks := traceTracks(t, slottedPlan(t))
	assert.Equal(t, []string{"2+2 chunk 0 from rank 0 for rank 2"}, tracks["0->1 link 0"])
	assert.ElementsMatch(t,
		[]string{"3+1 chunk 0 from rank 0 for rank 2", "0+1 chunk 0 from rank 0 for rank 2", "0+2 chunk 0 from rank 1 for rank 2"},
		append(tracks["1->2 link 0"], tracks["1->2 link 1"]...))
}

func TestShowKeepsControlCharactersOffTheTerminal(t *testing.T) {
	checked, err := Check(markupPlan(t))
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, checked.Show(&text, Selection{}))
	assert.Contains(t, text.String(), `\n\x1b[2J`)
	assert.NotContains(t, text.String(), "\x1b")
}

func TestShowSummarisesALargePlan(t *testing.T) {
	plan := textbookPlan(t, problem.Request{Network: "ring:20", Collective: "allgather", Ports: 1})
	checked, err := Check(plan)
	require.NoError(t, err)
	var summary, all strings.Builder
	require.NoError(t, checked.Show(&summary, Selection{}))
	require.NoError(t, checked.Show(&all, Selection{All: true}))
	assert.Regexp(t, `\n18 +20 +#{10}\.{10} +50%\n`, summary.String())
	assert.Equal(t, 20*19, strings.Count(all.String(), " copy "))
}

func TestViewsVouchOnlyForAProvedBound(t *testing.T) {
	plan := textbookPlan(t, problem.Request{Network: "hypercube:3", Collective: "alltoall"})
	plan.Bound.Steps++
	for _, format := range []string{"html", "svg"} {
		_, err := exportText(t, plan, format, Options{})
		assert.ErrorContains(t, err, "but its proof shows 4", format)
	}
}

func TestPicturesRefuseAHugeNetworkBeforeTheSearch(t *testing.T) {
	for _, path := range []string{"plan.html", "plan.svg"} {
		f, err := ForPath(path)
		require.NoError(t, err)
		assert.ErrorContains(t, f.Accepts(&schedule.Spec{Network: schedule.Network{Nodes: MaxDrawnNodes + 1}}, Options{}), "at most 32768 nodes")
	}
}

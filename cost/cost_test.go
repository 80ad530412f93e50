package cost_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// lineReduce is a reduce to the middle of five nodes in a row.
func lineReduce(t *testing.T) *schedule.Plan {
	p, err := problem.Request{Network: "mesh:5", Collective: "reduce", Root: "2"}.Build()
	require.NoError(t, err)
	send := func(path ...int32) schedule.Transfer {
		return schedule.Transfer{Message: schedule.Message{Origin: schedule.None, Target: 2}, Op: schedule.Combine, Path: path}
	}
	plan := &schedule.Plan{Spec: p.Spec(), Steps: []schedule.Step{{send(0, 1, 2), send(4, 3)}, {send(1, 2), send(3, 2)}}}
	require.NoError(t, p.Check(plan.Steps))
	return plan
}

func TestTimeOfAPlanByHand(t *testing.T) {
	rates := cost.Rates{Step: 1000, Hop: 100, Byte: 2, Combine: 1}
	const plain = 2*1000 + 3*100 + 2*10*2 + 3*10
	for name, c := range map[string]struct {
		profile cost.Profile
		want    float64
	}{
		"plain":  {cost.Profile{Rates: rates}, plain},
		"flits":  {cost.Profile{Rates: rates, Grain: 16}, plain + 2*6*2},
		"ports":  {cost.Profile{Rates: cost.Rates{Receive: 1, Copy: 1}}, 30},
		"shared": {cost.Profile{Rates: cost.Rates{Call: 7, Transfer: 100, SharedByte: 1, SharedCombine: 2, Spill: 1000}, Cache: 39}, 7 + 400 + 40 + 80 + 1000},
		// The slow link decides the second step, and the first through its delay or not at all.
		"slow link":   {cost.Profile{Rates: rates, Classes: []cost.Class{{Name: "wan", Between: []string{"0-2", "3,4"}, Hop: 5000, Byte: 50}}}, plain + 4900 + 480},
		"short route": {cost.Profile{Rates: rates, Classes: []cost.Class{{Name: "wan", Links: []string{"4:3"}, Hop: 100, Byte: 22}}}, plain - 100 + 200},
		"hidden":      {cost.Profile{Rates: rates, Classes: []cost.Class{{Name: "wan", Links: []string{"3:4"}, Hop: 100, Byte: 3}}}, plain},
		"fast links":  {cost.Profile{Rates: rates, Classes: []cost.Class{{Name: "board", Within: []string{"0-4"}, Byte: 1}}}, plain - 300 - 20},
	} {
		shape, err := c.profile.Shape(lineReduce(t))
		require.NoError(t, err)
		assert.InDelta(t, c.want, c.profile.Time(shape.Work(10)), 1e-9, name)
	}
}

func TestAClassMustFitTheNetwork(t *testing.T) {
	for want, class := range map[string]cost.Class{
		`has no node "5"`:  {Between: []string{"0-3", "4-7"}},
		"has no such link": {Links: []string{"0:4"}},
		"overlap":          {Between: []string{"0-3", "3-4"}},
	} {
		class.Name = "wan"
		_, err := (&cost.Profile{Classes: []cost.Class{class}}).Shape(lineReduce(t))
		require.ErrorContains(t, err, `link class "wan"`)
		require.ErrorContains(t, err, want)
	}
}

func TestProfileSurvivesItsFile(t *testing.T) {
	p := cost.Typical()
	p.Classes, p.Fit = []cost.Class{{Name: `a "b"`, Links: []string{"0:1"}, Hop: 3}}, &cost.Fit{Sizes: []int64{1, 2, 3}}
	var text strings.Builder
	require.NoError(t, p.Write(&text))
	again, err := cost.ParseProfile("m.json", text.String())
	require.NoError(t, err)
	require.Equal(t, p, again)
}

func TestProfileErrorsPointAtTheLine(t *testing.T) {
	const head = "{\"format\": \"wormplan-machine\", \"version\": 1,\n"
	for text, want := range map[string]string{
		"":                                 "m.json:1: not a machine profile",
		`{"format": "wormplan"}`:           `m.json:1: not a machine profile: it lacks "format"`,
		head + `"rates": {"step": 1,}}`:    "m.json:2: not a machine profile",
		head + `"rates": {"stpe": 1}}`:     `m.json:2: unknown field "stpe"`,
		head + `"rates": {"step": "1us"}}`: "m.json:2: rates.step cannot be a JSON string",
		head + `"rates": {"byte": -1}}`:    `m.json:2: the rate "byte" must be from 0`,
		head + `"rates": {"byte": null}}`:  "m.json:2: a value cannot be null",
		head + `"rates": {}}`:              "m.json:2: every rate is zero",
		head + `"unit": "ms"}`:             `m.json:2: unknown unit "ms"`,
		head + `"rates": {"step": 1},` + "\n" + `"fit": {"sizes": [8, 16]}}`:  "m.json:3: the profile was fitted to 2 message sizes, and it needs at least 3",
		head + `"rates": {"step": 1},` + "\n" + `"classes": [{"name": "x"}]}`: `m.json:3: link class "x" has no links`,
	} {
		_, err := cost.ParseProfile("m.json", text)
		assert.ErrorContains(t, err, want)
	}
}

func ExampleTextbookForms() {
	machine := cost.Typical()
	for _, bytes := range []float64{8, 1 << 20} {
		best, time := machine.Cheapest(cost.TextbookForms(schedule.Broadcast, 64, bytes))
		fmt.Printf("%v takes %s\n", cost.Forms(schedule.Broadcast)[best], machine.FormatTime(time))
	}
	// Output:
	// broadcast takes 6 µs
	// scatter + allgather takes 218 µs
}

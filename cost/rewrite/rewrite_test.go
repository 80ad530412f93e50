package rewrite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/cost"
)

func TestCheapest(t *testing.T) {
	const short, long = 8, 1 << 26
	for _, c := range []struct {
		program string
		bytes   float64
		want    string
	}{
		{"broadcast", short, "broadcast"},
		{"broadcast", long, "scatter ; allgather"},
		{"reduce(+) ; broadcast", short, "allreduce(+)"},
		{"reduce(+) ; broadcast", long, "reduce-scatter(+) ; allgather"},
		{"gather ; broadcast", short, "allgather"},
		{"scatter ; gather", long, "nothing"},
		{"allgather ; scatter", long, "nothing"},
		{"scatter ; map(f) ; gather", short, "map(f)"},
		{"scatter ; local(f) ; gather", short, "scatter ; local(f) ; gather"},
		{"allgather ; map(f)", long, "map(f) ; allgather"},
		{"broadcast ; scan(+)", short, "broadcast ; power(+, rank+1)"},
		{"broadcast ; reduce(*)", short, "power(*, ranks)"},
		{"scan(+) ; reduce(+) ; broadcast", short, "power(+, ranks-rank) ; allreduce(+)"},
		{"scan(*) ; scan(+)", short, "map(pair) ; scan(fused[*,+]) ; map(first)"},
		{"scan(*) ; scan(+)", long, "scan(*) ; scan(+)"},
		{"scan(+) ; scan(*)", short, "scan(+) ; scan(*)"},
		{"broadcast ; scan(*) ; reduce(+)", short, "map(pair) ; power(fused[*,+], ranks) ; map(first)"},
		{"operator m associative ; allreduce(m)", long, "allreduce(m)"},
		{"operator m ; broadcast ; scan(m)", short, "broadcast ; scan(m)"},
		{strings.Repeat("allgather ; ", 8) + strings.Repeat("scatter ; ", 8), short, "nothing"},
	} {
		p, err := Parse(c.program)
		require.NoError(t, err)
		d := Cheapest(p, Machine{Profile: cost.Typical(), Ranks: 64}, c.bytes)
		assert.Equal(t, c.want, d.Best().Program.String(), "%s on %g bytes", c.program, c.bytes)
		for i, step := range d[1:] {
			next, fired := step.Rule.Apply(d[i].Program, step.At)
			require.True(t, fired)
			require.Equal(t, next.String(), step.Program.String())
		}
	}
}

func TestBlockedNamesTheFailedCondition(t *testing.T) {
	p, err := Parse("scan(+) ; scan(*) ; scan(+)")
	require.NoError(t, err)
	blocked := Blocked(p)
	require.Len(t, blocked, 1)
	require.Contains(t, blocked[0][0].Condition, "distributes over")
}

func TestParseTakesProgramsAsTheyAreTyped(t *testing.T) {
	p, err := Parse("# sums\r\nOperator M associative, distributes over +, cost 8\r\n\r\n\tScan ( m );;MAP(f)\r\nreduce_scatter(sum) ; Bcast() # done\r\nfunction f cost 3")
	require.NoError(t, err)
	require.Equal(t, "scan(m) ; map(f) ; reduce-scatter(+) ; broadcast", p.String())
	require.Equal(t, Operator{Name: "m", Associative: true, Over: []string{"+"}, Cost: 8}, *p[0].Op)
	require.Equal(t, 3.0, p[1].Function.Cost)
}

func TestParsePointsAtTheMistake(t *testing.T) {
	for source, want := range map[string]string{
		"scan(+) ; reduce(%)":                  `1:18: unknown operator "%"`,
		"broadcast\n  shuffle":                 `2:3: unknown stage "shuffle"`,
		"scan ; gather":                        "1:6: scan needs an operator",
		"scan(+":                               `1:7: expected ")"`,
		"scan()":                               "1:6: the name of an operator is missing",
		"gather(+)":                            "1:7: gather takes no argument",
		"scan(+) reduce(+)":                    `1:9: expected ";" before "reduce"`,
		"reduce(+) ; map(f) ; scan(+)":         "1:22: scan needs data on every rank",
		"operator é idempotent":                `1:12: unknown property "idempotent"`,
		"operator max":                         `1:10: the operator "max" exists already`,
		"operator m cost NaN":                  "1:17: a cost is a number",
		"map(pair)":                            `1:5: the rules use the name "pair"`,
		" ; ":                                  "has no stage",
		strings.Repeat("alltoall;", 33):        "at most 32 stages",
		strings.Repeat("# padding\n", 1<<16/9): "at most 64 KiB",
	} {
		_, err := Parse(source)
		assert.ErrorContains(t, err, want)
	}
	_, err := Parse("reduce(%)")
	require.ErrorContains(t, err, "\n  reduce(%)\n         ^")
}

func BenchmarkCheapest(b *testing.B) {
	p, err := Parse("broadcast ; map(f) ; scan(+) ; allreduce(+) ; map(g) ; allgather ; allreduce(max) ; broadcast")
	require.NoError(b, err)
	for b.Loop() {
		Cheapest(p, Machine{Profile: cost.Typical(), Ranks: 64}, 1024)
	}
}

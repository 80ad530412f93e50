package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/bound"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// Each name tries to leave a comment, string, element or cell, and then to put
// the word BREAKOUT where it would be code.
var hostileNames = []string{
	"a\nBREAKOUT b", "*/ BREAKOUT /*", `"BREAKOUT'\`, "</script><script>BREAKOUT</script>", "=BREAKOUT(),x", "--> ]]> &BREAKOUT `\r\x00\u2028??/",
}

func withHostileNames(t *testing.T, plan *schedule.Plan) *schedule.Plan {
	plan.Network.Name, plan.Network.Names = strings.Join(hostileNames, ""), hostileNames
	p, err := problem.Of(plan)
	require.NoError(t, err)
	plan.Bound = bound.Quick(p) // its reason names nodes
	return plan
}

// commentsAndStrings are those of C, Go and Verilog.
var commentsAndStrings = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|"(\\.|[^"\\\n])*"`)

// requireWellFormed parses a file in the language that its ending names.
func requireWellFormed(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, content)
	switch filepath.Ext(path) {
	case ".json":
		require.True(t, json.Valid(content), path)
	case ".csv":
		_, err = csv.NewReader(bytes.NewReader(content)).ReadAll()
		require.NotContains(t, string(content), "BREAKOUT")
	case ".go":
		_, err = parser.ParseFile(token.NewFileSet(), path, content, 0)
		fallthrough
	default:
		require.NotContains(t, commentsAndStrings.ReplaceAllString(string(content), ""), "BREAKOUT", path)
	case ".html":
		require.NotContains(t, string(content), "<script>BREAKOUT")
	case ".xml", ".svg":
		require.NotContains(t, string(content), "<script>BREAKOUT")
		for decoder := xml.NewDecoder(bytes.NewReader(content)); err == nil; {
			_, err = decoder.Token()
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	require.NoError(t, err, path)
}

func TestEveryCollectiveThroughEveryFormat(t *testing.T) {
	for _, switching := range []schedule.Switching{schedule.Wormhole, schedule.StoreForward, schedule.TDM} {
		for name, request := range everyCollective(problem.Request{Network: "ring:6", Chunks: 2, Switching: switching}) {
			checked, err := Check(withHostileNames(t, randomPlan(t, request, 1)))
			require.NoError(t, err)
			for _, format := range Formats() {
				t.Run(fmt.Sprint(switching, "/", name, "/", format.Name), func(t *testing.T) {
					o := Options{Path: filepath.Join(t.TempDir(), "out", "plan"+format.Endings[0])}
					paths, err := checked.Save(format, o)
					// A plan this small is refused only for its kind, which is known before the search.
					if refusal := format.Accepts(&checked.plan.Spec, o); refusal != nil {
						require.Equal(t, refusal, err)
						require.NoDirExists(t, filepath.Dir(o.Path))
						return
					}
					require.NoError(t, err)
					require.NotEmpty(t, checked.Usage(format, o))
					for _, path := range paths {
						requireWellFormed(t, path)
					}
				})
			}
		}
	}
}

func TestHostileNamesStayTextInCompiledLanguages(t *testing.T) {
	plan := withHostileNames(t, randomPlan(t, problem.Request{Network: "ring:6", Collective: "allreduce"}, 1))
	requireVerilogDelivers(t, plan)
	requireMSCCLRuns(t, plan)
}

func TestEveryFormatGivesEqualBytesForEqualPlans(t *testing.T) {
	for _, switching := range []schedule.Switching{schedule.Wormhole, schedule.TDM} {
		plan := randomPlan(t, problem.Request{Network: "mesh:3x2", Collective: "alltoall", Switching: switching, HalfDuplex: true}, 1)
		for _, format := range Formats() {
			if format.Streams() && format.Accepts(&plan.Spec, Options{}) == nil {
				first, err := exportText(t, plan, format.Name, Options{})
				require.NoError(t, err)
				second, _ := exportText(t, plan, format.Name, Options{})
				require.True(t, first == second, format.Name)
			}
		}
	}
}

func TestEveryFormatRefusesAnInvalidPlan(t *testing.T) {
	plan := randomPlan(t, problem.Request{Network: "ring:4", Collective: "allgather"}, 1)
	plan.Steps = plan.Steps[:len(plan.Steps)-1]
	for _, format := range Formats() {
		text, err := exportText(t, plan, format.Name, Options{})
		require.ErrorContains(t, err, "invalid plan: rank")
		require.Empty(t, text)
	}
}

func TestEveryFormatSurvivesAPlanWithNothingToDo(t *testing.T) {
	for _, switching := range []schedule.Switching{schedule.Wormhole, schedule.TDM} {
		checked, err := Check(randomPlan(t, problem.Request{Network: "ring:3", Collective: "alltoall", Ranks: []string{"1"}, Switching: switching}, 1))
		require.NoError(t, err)
		for _, format := range Formats() {
			paths, err := checked.Save(format, Options{Path: filepath.Join(t.TempDir(), "plan"+format.Endings[0])})
			if err != nil {
				require.ErrorContains(t, err, "cannot export to "+format.Name)
			}
			for _, path := range paths {
				requireWellFormed(t, path)
			}
		}
	}
}

func TestForPath(t *testing.T) {
	for _, format := range Formats() {
		for _, ending := range format.Endings {
			found, err := ForPath("some.dir/Plan" + strings.ToUpper(ending))
			require.NoError(t, err)
			require.Equal(t, format.Name, found.Name)
		}
	}
	found, err := ForPath("flows.csv")
	require.NoError(t, err)
	require.Equal(t, "flows", found.Name)
	_, err = ForPath("plan.xml")
	require.ErrorContains(t, err, ".msccl.xml, .poseidon.xml")
	_, err = ForPath("json")
	require.ErrorContains(t, err, "cannot tell the format")
}

func TestCSV(t *testing.T) {
	plan := exchangePlan(t, "mesh:2")
	text, err := exportText(t, plan, "csv", Options{})
	require.NoError(t, err)
	require.Equal(t, "step,origin,target,chunk,op,path\n0,,,0,reduce,0 1\n0,,,0,reduce,1 0\n", text)
}

// BenchmarkCSV writes a million transfers of 16 hops.
func BenchmarkCSV(b *testing.B) {
	step := make(schedule.Step, 256)
	for i := range step {
		step[i] = schedule.Transfer{Message: schedule.Message{Origin: int32(4 * i), Target: 512}}
		for hop := range 17 {
			step[i].Path = append(step[i].Path, int32(3*i+hop))
		}
	}
	checked := &Checked{plan: &schedule.Plan{}}
	for range 4096 {
		checked.plan.Steps = append(checked.plan.Steps, step)
	}
	for b.Loop() {
		require.NoError(b, checked.Write(io.Discard, formats["csv"], Options{}))
	}
}

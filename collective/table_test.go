package collective_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/trial"
	"github.com/wormplan/wormplan/internal/randomplan"
	"github.com/wormplan/wormplan/schedule"
)

func TestEncodingKeepsEverything(t *testing.T) {
	for _, kind := range schedule.Kinds {
		table := tableOf(kind, 6, shuffled)
		again := collective.Decode(collective.TableVersion, must(table.Encode()))
		if !reflect.DeepEqual(again.Steps(), table.Steps()) || !reflect.DeepEqual(again.Collective(), table.Collective()) {
			t.Errorf("%s changes when it is encoded: %v", kind, again.Err())
		}
	}
}

// These two files must load for ever. Never remake them.
func TestVersion1StillLoads(t *testing.T) {
	plan := must(collective.Load("testdata/version1.json"))
	table := collective.Decode(1, string(must(os.ReadFile("testdata/version1.table"))))
	if err := trial.Run(t.Context(), table, 5, collective.Options{}); err != nil {
		t.Fatal(err)
	}
	if table.String() != "allreduce on mesh:3x3" || !reflect.DeepEqual(table.Steps(), plan.Steps()) {
		t.Errorf("the table for %v differs from its plan", table)
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	plan := randomplan.Of(schedule.Alltoall, 3)
	plan.Steps[0] = plan.Steps[0][1:]
	_, err := collective.FromPlan(plan)
	wantError(t, err, "never receives")
	_, err = collective.Load("table_test.go")
	wantError(t, err, "table_test.go: line 1")

	text := must(tableOf(schedule.Scan, 3).Encode())
	idle := func(*collective.Comm) error { return nil }
	for want, tables := range map[string]collective.Tables{
		"format version 2":    collective.Decode(2, text),
		"text is damaged":     collective.Decode(1, text[:len(text)-4]),
		"needs a table":       nil,
		"has 4 ranks":         collective.Join(tableOf(schedule.Scan, 3), tableOf(schedule.Barrier, 4)),
		"is no composed form": collective.Set{{Table: tableOf(schedule.Scan, 3), Then: tableOf(schedule.Allgather, 3)}},
		"has root 1":          collective.Set{{Table: tableOf(schedule.Reduce, 3), Then: tableOf(schedule.Broadcast, 3, rootOne)}},
	} {
		wantError(t, collective.Run(t.Context(), tables, idle), want)
	}
}

// FuzzDecode changes the packed form, since the checksum stops any change to the text.
func FuzzDecode(f *testing.F) {
	for _, kind := range schedule.Kinds {
		text := must(tableOf(kind, 3).Encode())
		f.Add(must(io.ReadAll(must(zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))))))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		var compressed bytes.Buffer
		z := zlib.NewWriter(&compressed)
		z.Write(packed)
		z.Close()
		if table := collective.Decode(1, base64.StdEncoding.EncodeToString(compressed.Bytes())); table.Err() == nil {
			if err := trial.Run(t.Context(), table, 2, collective.Options{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// A spy notes the routes that rank 0 is handed.
type spy struct {
	collective.Endpoint
	routes *[][]int32
}

func (s spy) Connect(ctx context.Context, ranks int) ([]collective.Endpoint, error) {
	endpoints := must(collective.InProcess.Connect(ctx, ranks))
	endpoints[0] = spy{endpoints[0], s.routes}
	return endpoints, nil
}

func (s spy) Step(call *collective.Call, sends, receives []collective.Transfer) error {
	for _, send := range sends {
		*s.routes = append(*s.routes, send.Route)
	}
	return s.Endpoint.Step(call, sends, receives)
}

// via returns a broadcast between two ranks whose route shows which table ran.
func via(node int32) *collective.Table {
	plan := randomplan.Of(schedule.Broadcast, 2)
	plan.Steps = []schedule.Step{{{Message: schedule.Message{Target: schedule.None}, Path: []int32{0, node, 1}}}}
	return must(collective.FromPlan(plan))
}

func TestSetPicksBySizeAndTransportGetsRoutes(t *testing.T) {
	set := collective.Set{
		{Name: "large", MinBytes: 100, Table: via(12)}, {Name: "small", MinBytes: 8, Table: via(10)},
		{Name: "spare", MinBytes: 8, Table: via(11)}, {Name: "node 1 down", Table: tableOf(schedule.Broadcast, 1)},
	}
	var routes [][]int32
	for _, tables := range []collective.Set{set, must(set.Named("spare"))} {
		err := collective.Options{Transport: spy{routes: &routes}}.Run(t.Context(), tables, func(c *collective.Comm) error {
			data := make([]byte, 100)
			return errors.Join(collective.Broadcast(c, data[:1], 0), collective.Broadcast(c, data[:99], 0), collective.Broadcast(c, data, 0))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := [][]int32{{0, 10, 1}, {0, 10, 1}, {0, 12, 1}, {0, 11, 1}, {0, 11, 1}, {0, 11, 1}}; !reflect.DeepEqual(routes, want) {
		t.Errorf("got routes %v, want %v", routes, want)
	}
	_, err := set.Named("other")
	wantError(t, err, `no table is named "other"`)
}

func TestMissingTableNamesItsCommand(t *testing.T) {
	plan := randomplan.Of(schedule.Barrier, 2)
	plan.Network.Name, plan.Network.Nodes, plan.Network.Names = "my net.csv", 3, []string{"a", "b's", "c"}
	plan.Model.Ports = 1
	run(t, must(collective.FromPlan(plan)), func(c *collective.Comm) error {
		err := collective.Broadcast(c, []int{0}, 1)
		wantError(t, err, `wormplan search 'my net.csv' broadcast --ports 1 --ranks 'a,b'\''s' --root 'b'\''s' -o tables/broadcast1.go`)
		if !errors.Is(err, collective.ErrNoTable) {
			t.Errorf("%v is no ErrNoTable", err)
		}
		return collective.Barrier(c)
	})
}

// A gate holds rank 0 up after its first step.
type gate struct {
	collective.Endpoint
	open *sync.WaitGroup
}

func (g gate) Connect(ctx context.Context, ranks int) ([]collective.Endpoint, error) {
	endpoints := must(collective.InProcess.Connect(ctx, ranks))
	endpoints[0] = gate{endpoints[0], g.open}
	return endpoints, nil
}

func (g gate) Step(call *collective.Call, sends, receives []collective.Transfer) error {
	err := g.Endpoint.Step(call, sends, receives)
	if !call.Signature.Leaving() {
		g.open.Wait()
	}
	return err
}

func TestFreeRunningFollowsDataAlone(t *testing.T) {
	plan := randomplan.Of(schedule.Scatter, 3)
	to := func(rank int32) schedule.Step {
		return schedule.Step{{Message: schedule.Message{Target: rank}, Path: []int32{0, rank}}}
	}
	plan.Steps = []schedule.Step{to(1), to(2)}
	var open sync.WaitGroup
	open.Add(1)
	err := collective.Options{Transport: gate{open: &open}, FreeRunning: true}.Run(t.Context(), must(collective.FromPlan(plan)), func(c *collective.Comm) error {
		if c.Rank() == 2 {
			defer open.Done() // in lock step this would never be reached
		}
		got := []int{0}
		return equal("scatter", collective.Scatter(c, []int{0, 1, 2}, got, 0), got, []int{c.Rank()})
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsNoOtherModule(t *testing.T) {
	const module = "github.com/wormplan/wormplan/"
	allowed := " collective collective_test collective.test collective/trial collective/transporttest examples/tables internal/randomplan pattern schedule "
	listing, err := exec.Command("go", "list", "-deps", "-test", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		if path := strings.Fields(line)[0]; !strings.Contains(allowed, " "+strings.TrimPrefix(path, module)+" ") {
			t.Errorf("the runtime or its tests import %s", path)
		}
	}
}

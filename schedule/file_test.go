package schedule_test

// The runtime imports this package, so its tests use the standard library only.

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/wormplan/wormplan/schedule"
)

// everyField is no valid plan, but it gives every part of the file a value.
func everyField() *schedule.Plan {
	return &schedule.Plan{
		Spec: schedule.Spec{
			Network: schedule.Network{
				Name: `odd "net"`, Nodes: 3, Names: []string{"<script>", "two\nlines", "Jaroš"},
				Switches: []int{1}, Failed: []int{2},
				Grid:     &schedule.Grid{Sides: []int{3}, Wraps: true, OneWay: true},
				Channels: []schedule.Channel{{From: 0, To: 1, Capacity: 2}},
				Limits:   []schedule.Limit{{Name: "bus", Capacity: 1, Channels: [][2]int{{0, 1}}}},
			},
			Model: schedule.Model{
				Switching: schedule.TDM, Ports: 2, HalfDuplex: true, Routing: schedule.Minimal,
				Routes: [][]int32{{0, 1}}, MaxHops: 4,
				Timing: schedule.Timing{RouterDelay: 1, LinkDelay: 2, Flits: 3, Drain: true},
			},
			Collective: schedule.Collective{
				Kind: schedule.Traffic, Ranks: []int{2, 0}, Root: 1, Senders: []int{0}, Receivers: []int{1},
				Chunks: 2, Demands: []schedule.Demand{{Src: 0, Dst: 1, Count: 5}},
			},
		},
		Steps: []schedule.Step{
			{
				{Message: schedule.Message{Origin: 0, Target: 1, Chunk: 7}, Path: []int32{0, 1, 2}},
				{Message: schedule.Message{Origin: schedule.None, Target: schedule.None}, Op: schedule.Combine, Path: []int32{2147483647, 0}},
			},
			{},
		},
		Bound:  schedule.Bound{Steps: 2, Reason: "a reason"},
		Search: schedule.Search{Seed: -1 << 63, Islands: 4},
	}
}

func fileText(t *testing.T, plan *schedule.Plan) string {
	t.Helper()
	var text strings.Builder
	if err := plan.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestFileSurvivesEditors(t *testing.T) {
	text := fileText(t, everyField())
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(fields, "", "\t")
	compact, _ := json.Marshal(fields)
	for name, saved := range map[string]string{
		"as written": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"sorted and indented": string(sorted), "one line": string(compact),
		"a field of the user's": strings.Replace(text, "{", `{"note": [1],`, 1),
	} {
		plan, err := schedule.Read(strings.NewReader(saved))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !reflect.DeepEqual(plan, everyField()) {
			t.Errorf("%s: read %+v", name, plan)
		}
		if fileText(t, plan) != text {
			t.Errorf("%s: writing again changes the bytes", name)
		}
	}
}

func TestFileCutShortIsRefused(t *testing.T) {
	text := strings.TrimSpace(fileText(t, everyField()))
	for end := range len(text) {
		if _, err := schedule.Read(strings.NewReader(text[:end])); err == nil || !strings.Contains(err.Error(), "not a whole plan file") {
			t.Fatalf("after %d bytes: %v", end, err)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	const transfer, malformed = `[0,1,7,"copy",[0,1,2]]`, "line 11: a transfer must read"
	text := fileText(t, everyField())
	for _, c := range []struct{ old, new, want string }{
		{`"wormplan"`, `"other"`, "not a plan file"},
		{text, `[1, 2]`, "not a plan file"},
		{text, "\xff\xfe{\x00}\x00", "UTF-16"},
		{text, strings.Repeat("[", 20000), "exceeded max depth"},
		{`"version": 1`, `"version": 2`, "format version 2"},
		{`"version": 1`, `"version": "1"`, "line 3: version cannot be a JSON string"},
		{`"nodes":3`, `"nodes":"3"`, "line 8: network.nodes cannot be a JSON string"},
		{`"nodes":3`, `"nodes":3,,`, "line 8: not a whole plan file"},
		{transfer, `[0,1,7,"move",[0,1,2]]`, malformed},
		{transfer, `[0,1,"copy",[0,1,2]]`, malformed},
		{transfer, `[0,1,7,"copy",[]]`, malformed},
		{transfer, `[0,1,7.5,"copy",[0,1]]`, malformed},
		{transfer, `[0,1,7,"copy",[0,4294967297]]`, malformed},
		{transfer, `[0,1,7,"copy",[0,1],9]`, malformed},
		{transfer, `{"origin": 0}`, malformed},
		{transfer, `null`, malformed},
		{text, `{"format": "wormplan", "steps": [[5]], "version": 1}`, "line 1: a transfer must read"},
		{text, `{"format": "wormplan", "version": 2, "steps": [[5]]}`, "format version 2"},
	} {
		_, err := schedule.Read(strings.NewReader(strings.Replace(text, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestReadStopsEarlyInWhatIsNoPlan(t *testing.T) {
	other := bytes.NewReader(make([]byte, 1<<20))
	if _, err := schedule.Read(other); err == nil || other.Len() == 0 {
		t.Errorf("left %d bytes unread, and said %v", other.Len(), err)
	}
}

func TestPathsDoNotShareSpareRoom(t *testing.T) {
	plan, err := schedule.Read(strings.NewReader(fileText(t, everyField())))
	if err != nil {
		t.Fatal(err)
	}
	if longer := append(plan.Steps[0][0].Path, 9); plan.Steps[0][1].Path[0] == longer[3] {
		t.Error("appending to one path overwrote the next")
	}
}

func TestReadFileNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.json")
	if _, err := schedule.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if err := os.WriteFile(path, []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := schedule.ReadFile(path); err == nil || !strings.HasPrefix(err.Error(), path+": line 1") {
		t.Errorf("a broken file: %v", err)
	}
	if err := os.Truncate(path, schedule.MaxFileSize+1); err != nil {
		t.Skip("no sparse files:", err)
	}
	if _, err := schedule.ReadFile(path); err == nil || !strings.Contains(err.Error(), "at most 2 GiB") {
		t.Errorf("a huge file: %v", err)
	}
}

func TestWriteReportsAFailedWriter(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if err := everyField().Write(writer); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	plan := everyField()
	for range 100_000 {
		plan.Steps[1] = append(plan.Steps[1], plan.Steps[0][0])
	}
	var text bytes.Buffer
	if err := plan.Write(&text); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := schedule.Read(bytes.NewReader(text.Bytes())); err != nil {
			b.Fatal(err)
		}
	}
}

package collective_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// pairTable returns a table for two ranks in which each sends to the other.
func pairTable(t *testing.T) *collective.Table {
	table, err := collective.FromPlan(&schedule.Plan{
		Spec: schedule.Spec{Collective: schedule.Collective{Kind: schedule.Allgather, Ranks: []int{0, 1}}},
		Steps: []schedule.Step{{
			{Message: schedule.Message{Origin: 0, Target: schedule.None}, Path: []int32{0, 1}},
			{Message: schedule.Message{Origin: 1, Target: schedule.None}, Path: []int32{1, 0}},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestMeterSplitsTheTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.json")
	wait := func(seconds int) func() { return func() { time.Sleep(time.Duration(seconds) * time.Second) } }
	synctest.Test(t, func(t *testing.T) {
		err := collective.Run(t.Context(), pairTable(t), func(c *collective.Comm) error {
			wait(100 * c.Rank())() // before the meter, so it does not count
			m := collective.NewMeter(c)
			m.Input(wait(1))
			m.Task(func() {
				wait(2)()
				m.Input(wait(3))
			})
			if c.Rank() == 0 {
				m.Serial(wait(5))
			}
			err := collective.Allgather(c, make([]int32, 3), make([]int32, 6))
			m.Input(wait(1))
			wait(7)()
			m.Merge(wait(4))
			return errors.Join(err, collective.SendRecv(c, []byte{1, 2}, 1-c.Rank(), make([]byte, 2), 1-c.Rank()), m.Save(path))
		})
		if err != nil {
			t.Fatal(err)
		}
	})
	text, err := os.ReadFile(path)
	var run collective.Measurement
	if err := errors.Join(err, json.Unmarshal(text, &run)); err != nil {
		t.Fatal(err)
	}
	first, second := run.Ranks[0], run.Ranks[1]
	for name, got := range map[string][2]float64{
		"the run": {run.Seconds, 23}, "compute": {first.Compute, 9}, "tasks": {first.Tasks.Seconds, 2},
		"input": {first.Input.Seconds, 5}, "the longest input": {first.Input.Longest, 3}, "gaps": {first.Gaps.Seconds, 2},
		"serial": {first.Serial.Seconds, 5}, "merge": {second.Merge.Seconds, 4},
		"rank 0's communication": {first.Communication, 0}, "rank 1's communication": {second.Communication, 5},
	} {
		if math.Abs(got[0]-got[1]) > 1e-9 {
			t.Errorf("%s took %g s, want %g", name, got[0], got[1])
		}
	}
	want := []collective.Exchange{{Kind: schedule.Allgather, Count: 1, Bytes: 12}, {Kind: collective.PointToPoint, Count: 1, Bytes: 2}}
	if !slices.Equal(second.Exchanges, want) || second.Gaps.Count != 1 {
		t.Errorf("rank 1 saw %v and %d gaps, want %v and 1", second.Exchanges, second.Gaps.Count, want)
	}
}

func TestMeterPassesOnAFailure(t *testing.T) {
	failure := errors.New("no luck")
	err := collective.Run(t.Context(), pairTable(t), func(c *collective.Comm) error {
		m := collective.NewMeter(c)
		if c.Rank() == 1 {
			return failure
		}
		run, err := m.Stop()
		if run != nil || !errors.Is(err, failure) {
			t.Errorf("Stop gave %v and %v", run, err)
		}
		return nil
	})
	if !errors.Is(err, failure) {
		t.Errorf("Run gave %v", err)
	}
}

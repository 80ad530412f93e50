package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// checkAssignment holds a saved plan to the checker, on the channels that it
// uses, and its requests to the instance's fingerprint. It returns the steps.
func checkAssignment(t *testing.T, path string) []schedule.Step {
	a, err := readAssignment(path)
	require.NoError(t, err)
	require.Less(t, len(a.steps), a.record)
	spec := schedule.Spec{Collective: schedule.Collective{Kind: schedule.Traffic}}
	steps := make([]schedule.Step, len(a.steps))
	sent, used := map[schedule.Message]int32{}, map[schedule.Channel]bool{}
	for s, paths := range a.steps {
		for _, path := range paths {
			pair := schedule.Message{Origin: path[0], Target: path[len(path)-1]}
			transfer := schedule.Transfer{Message: pair, Path: path}
			transfer.Chunk, sent[pair] = sent[pair], sent[pair]+1
			steps[s] = append(steps[s], transfer)
			spec.Collective.Demands = append(spec.Collective.Demands, schedule.Demand{Src: transfer.From(), Dst: transfer.To(), Count: 1})
			spec.Network.Nodes = max(spec.Network.Nodes, 1+int(slices.Max(path)))
			for i := range transfer.Hops() {
				used[schedule.Channel{From: int(path[i]), To: int(path[i+1]), Capacity: 1}] = true
			}
		}
	}
	for channel := range used {
		spec.Network.Channels = append(spec.Network.Channels, channel)
	}
	p, err := problem.New(spec)
	require.NoError(t, err)
	require.NoError(t, p.Check(steps))
	require.Equal(t, a.requests, fingerprint(p.Pattern.Demands))
	return steps
}

// checkSavedPlans also holds each plan to the instance itself, if it is in dir.
func checkSavedPlans(t *testing.T, results, dir string) int {
	var instances []instance
	paths, err := filepath.Glob(filepath.Join(results, "rwa", "*"+assignmentEnding))
	if dir != "" && err == nil {
		instances, _, err = readInstances(dir)
	}
	require.NoError(t, err)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), assignmentEnding)
		t.Run(name, func(t *testing.T) {
			steps := checkAssignment(t, path)
			if i := slices.IndexFunc(instances, func(in instance) bool { return in.name == name }); i >= 0 {
				p, err := instances[i].request.Build()
				require.NoError(t, err)
				require.NoError(t, p.Check(steps))
				require.Less(t, len(steps), instances[i].record)
			}
		})
	}
	return len(paths)
}

func TestPlansThatBeatRecords(t *testing.T) {
	if checkSavedPlans(t, "../results", os.Getenv("WORMPLAN_RWA")) == 0 {
		t.Skip("results/rwa is empty")
	}
}

func TestRWASuite(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"triangle.net": "3 6\r\n0 1\r\n1 0\r\n1 2\r\n2 1\r\n2 0\r\n0 2\r\n",
		"four.trf":     "4\r\n0 1\r\n0 1\r\n0 1\r\n0 1\r\n",
		"records.tsv": "instance\tnetwork\ttraffic\trecord\n" + "loose\ttriangle.net\tfour.trf\t3\n" +
			"tight\ttriangle.net\tfour.trf\t2\n" + "absent\ttriangle.net\tnone.trf\t9\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	page, err := runSuite(t, "rwa", "--rwa", dir)
	require.NoError(t, err)
	require.Contains(t, page, "**beats the record on 1**, equals it on 1 and misses it on 0. It proves 2 optimal.")
	require.Contains(t, page, "for want of their files: 1 more")
	require.Contains(t, page, fmt.Sprintf("[2](rwa/loose%s)", assignmentEnding))
	require.NotContains(t, page, dir)
	require.Equal(t, 1, checkSavedPlans(t, "results", dir))
}

package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/classic"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// libraryResult says, as NCCL's manual does, which input chunks make up each
// chunk of a rank's output. A narrowed call leaves out the absent ranks' blocks.
func libraryResult(c schedule.Collective, rank int) (chunks [][]string) {
	everyone := make([]int, len(c.Ranks))
	for r := range everyone {
		everyone[r] = r
	}
	senders, receivers := everyone, everyone
	if len(c.Senders) > 0 {
		senders = c.Senders
	}
	if len(c.Receivers) > 0 {
		receivers = c.Receivers
	}
	add := func(block int, from ...int) {
		for i := range c.Chunks {
			var parts []string
			for _, r := range from {
				parts = append(parts, gpuInput(r, block*c.Chunks+i))
			}
			chunks = append(chunks, parts)
		}
	}
	place := slices.Index(receivers, rank)
	if place < 0 || rank != c.Root && (c.Kind == schedule.Gather || c.Kind == schedule.Reduce) {
		return nil
	}
	switch c.Kind {
	case schedule.Broadcast:
		add(0, c.Root)
	case schedule.Scatter:
		add(place, c.Root)
	case schedule.Gather, schedule.Allgather, schedule.Alltoall:
		if c.Kind != schedule.Alltoall {
			place = 0
		}
		for _, sender := range senders {
			add(place, sender)
		}
	case schedule.Traffic:
		sent := map[int]int{}
		for _, d := range c.Demands {
			for range d.Count {
				if d.Dst == rank {
					add(sent[d.Src], d.Src)
				}
				sent[d.Src]++
			}
		}
	case schedule.ReduceScatter:
		add(rank, everyone...)
	case schedule.Scan:
		add(0, everyone[:rank+1]...)
	default:
		add(0, everyone...)
	}
	return chunks
}

func requireMSCCLComputes(t *testing.T, c schedule.Collective, text string, maxSteps int) *gpuMachine {
	t.Helper()
	machine := loadMSCCL(t, text, maxSteps)
	outputs := machine.run()
	for rank, output := range outputs {
		for offset, parts := range libraryResult(c, rank) {
			require.ElementsMatch(t, parts, strings.Fields(strings.NewReplacer("(", "", ")", "").Replace(output[offset])), "chunk %d of rank %d", offset, rank)
		}
		if c.Kind == schedule.Allreduce {
			require.Equal(t, outputs[0], output, "floating-point results would differ")
		}
	}
	return machine
}

// requireMSCCLRuns interprets a plan in each dialect and placement that takes it.
func requireMSCCLRuns(t *testing.T, plan *schedule.Plan) {
	t.Helper()
	for name, maxSteps := range map[string]int{"msccl": 256, "rccl": 64} {
		for _, o := range []Options{{}, {InPlace: true}} {
			if formats[name].Accepts(&plan.Spec, o) != nil && (name == "rccl" || o.InPlace) {
				continue
			}
			text, err := exportText(t, plan, name, o)
			require.NoError(t, err)
			machine := requireMSCCLComputes(t, plan.Collective, text, maxSteps)
			if name != "msccl" {
				continue
			}
			// MSCCL's loader holds every buffer to the chunks in a loop.
			for _, gpu := range machine.GPUs {
				switch machine.Coll {
				case "allgather":
					gpu.Inputs *= machine.NGPUs
				case "reduce_scatter":
					gpu.Outputs *= machine.NGPUs
				}
				require.Subset(t, []int{0, machine.ChunksPerLoop}, []int{gpu.Inputs, gpu.Outputs})
			}
		}
	}
}

func TestMSCCLComputesEveryCollective(t *testing.T) {
	for i, base := range []problem.Request{
		{Network: "circulant:8,1,3", Switching: schedule.StoreForward, LinkCapacity: 2, Chunks: 3},
		{Network: "mesh:3x2", Chunks: 2},
		{Network: "complete:5", Ports: 2},
	} {
		for name, request := range everyCollective(base) {
			if name != "barrier" {
				t.Run(base.Network+"/"+name, func(t *testing.T) { requireMSCCLRuns(t, randomPlan(t, request, uint64(i))) })
			}
		}
	}
}

func TestMSCCLRunsExchanges(t *testing.T) {
	requireMSCCLRuns(t, exchangePlan(t, "complete:5"))
	// So many peers need a second channel.
	requireMSCCLRuns(t, exchangePlan(t, "complete:18"))
	for _, collective := range []string{"allreduce", "scan", "reduce-scatter"} {
		p, err := problem.Request{Network: "hypercube:3", Collective: collective}.Build()
		require.NoError(t, err)
		plans := classic.Plans(p, 100)
		require.NotEmpty(t, plans)
		for _, steps := range plans {
			requireMSCCLRuns(t, &schedule.Plan{Spec: p.Spec(), Steps: steps})
		}
	}
}

func TestMSCCLGivesUpParallelConnectionsToFit(t *testing.T) {
	// Eighteen links to each of seven peers would take 253 thread blocks.
	requireMSCCLRuns(t, randomPlan(t, problem.Request{Network: "complete:8", Collective: "alltoall", LinkCapacity: 18, Chunks: 18}, 1))
}

func TestMSCCLNamesTheLimit(t *testing.T) {
	for _, c := range []struct {
		format, want string
		request      problem.Request
	}{
		{"msccl", "rank 0 needs 257 steps in one thread block, and MSCCL allows 256", problem.Request{Network: "mesh:2", Collective: "broadcast", Chunks: 257}},
		{"rccl", "rank 0 needs 65 steps in one thread block, and RCCL allows 64", problem.Request{Network: "mesh:2", Collective: "broadcast", Chunks: 65}},
		{"msccl", "rank 0 needs 217 thread blocks, and MSCCL allows 216", problem.Request{Network: "mesh:31x7", Collective: "scatter"}},
		{"rccl", "RCCL has no call for scan", problem.Request{Network: "ring:4", Collective: "scan"}},
	} {
		_, err := exportText(t, randomPlan(t, c.request, 1), c.format, Options{})
		require.ErrorContains(t, err, c.want)
	}
}

// TestMSCCLJSONHolds repeats msccl-tools' checks of bandwidth and delivery, and
// adds the one that it lacks: every send has a link.
func TestMSCCLJSONHolds(t *testing.T) {
	for _, base := range []problem.Request{
		{Network: "ring:5", Switching: schedule.StoreForward, HalfDuplex: true, Ports: 2, Chunks: 2},
		{Network: "mesh:3x2"},
	} {
		for name, request := range everyCollective(base) {
			if name != "barrier" {
				t.Run(base.Network+"/"+name, func(t *testing.T) { requireMSCCLJSONHolds(t, randomPlan(t, request, 5)) })
			}
		}
	}
}

func requireMSCCLJSONHolds(t *testing.T, plan *schedule.Plan) {
	text, err := exportText(t, plan, "msccl-json", Options{})
	require.NoError(t, err)
	var algorithm struct {
		Instance   struct{ Steps, Chunks int }
		Steps      []struct{ Sends [][3]int }
		Collective struct {
			Chunks []struct {
				Pre, Post []int
				Addr      int
			}
		}
		Topology struct {
			Links    [][]int
			Switches [][4]json.RawMessage
		}
	}
	require.NoError(t, json.Unmarshal([]byte(text), &algorithm))
	require.Len(t, plan.Steps, algorithm.Instance.Steps)
	if plan.Model.HalfDuplex {
		require.Len(t, algorithm.Topology.Switches, len(plan.Network.Channels)/2+2*len(plan.Collective.Ranks))
	}
	for _, step := range algorithm.Steps {
		load := map[[2]int]int{}
		for _, send := range step.Sends {
			load[[2]int{send[1], send[2]}]++
			require.LessOrEqual(t, load[[2]int{send[1], send[2]}], algorithm.Topology.Links[send[2]][send[1]])
		}
		for _, shared := range algorithm.Topology.Switches {
			var sources, destinations []int
			var room int
			require.NoError(t, json.Unmarshal(fmt.Appendf(nil, "[%s,%s,%s]", shared[0], shared[1], shared[2]), &[]any{&sources, &destinations, &room}))
			for pair, n := range load {
				if slices.Contains(sources, pair[0]) && slices.Contains(destinations, pair[1]) {
					room -= n
				}
			}
			require.GreaterOrEqual(t, room, 0)
		}
	}
	delivered := 0
	for _, chunk := range algorithm.Collective.Chunks {
		for i := range algorithm.Instance.Chunks {
			holders := chunk.Pre
			for _, step := range algorithm.Steps {
				before := holders
				for _, send := range step.Sends {
					if send[0] == chunk.Addr*algorithm.Instance.Chunks+i && slices.Contains(before, send[1]) {
						holders = append(holders, send[2])
					}
				}
			}
			require.Subset(t, holders, chunk.Post)
			delivered += len(chunk.Post)
		}
	}
	for rank := range plan.Collective.Ranks {
		delivered -= len(slices.Concat(libraryResult(plan.Collective, rank)...))
	}
	require.Zero(t, delivered, "the postconditions are not those of the collective")
}

func TestMSCCLJSONWarnsOfWhatTheCompilerGetsWrong(t *testing.T) {
	for collective, compiles := range map[string]bool{"allgather": true, "reduce-scatter": true, "allreduce": false} {
		checked, err := Check(randomPlan(t, problem.Request{Network: "ring:4", Collective: collective}, 1))
		require.NoError(t, err)
		require.Equal(t, compiles, !strings.Contains(checked.Usage(formats["msccl-json"], Options{}), "--to msccl"), collective)
	}
}

package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Format{
		Name:    "msccl-json",
		Endings: []string{".msccl.json"},
		Summary: "an algorithm for msccl-tools",
		usage:   mscclJSONUsage,
		accepts: mscclAccepts,
		write:   writeMSCCLJSON,
	})
}

func mscclJSONUsage(c *Checked, o Options) string {
	path := o.fileName("plan.msccl.json")
	usage := fmt.Sprintf("Load it with msccl.serialization.load_msccl_object, or compile it with 'msccl ncclize %s'.\n", path)
	if c.plan.Collective.Kind.Combines() && !mscclToolsCompiles(c) {
		usage = "Load and check it with msccl.serialization.load_msccl_object, but for GPUs use --to msccl:\n" +
			"'msccl ncclize' cannot overwrite a partial result, nor send one while it receives, and this plan does.\n"
	}
	if c.singleHops() {
		return usage + "Its topology is the network's own links, and each step fits them."
	}
	return usage + "msccl has no routes, so its topology has a link for each pair that talks: the plan is conflict-free only if the fabric takes its paths."
}

// mscclToolsCompiles reports whether ncclize keeps the meaning of a reduction.
// It turns every receive at an address that the rank holds into a sum, and it
// refuses a step in which a rank both sends and receives one address.
func mscclToolsCompiles(c *Checked) bool {
	for _, step := range newMSCCLLayout(c.problem.Pattern).sends(c.plan.Steps) {
		sent := map[mscclCell]bool{}
		for _, send := range step {
			sent[mscclCell{send.from, send.address}] = true
		}
		for _, send := range step {
			if send.op == schedule.Copy || sent[mscclCell{send.to, send.address}] {
				return false
			}
		}
	}
	return true
}

// An mscclObject is a JSON object that msccl-tools decodes by its msccl_type.
type mscclObject map[string]any

var notInMSCCLName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// mscclName is safe in a file name, which msccl-tools makes of it, and in the
// runtime's XML reader, which knows no escapes.
func mscclName(text string) string {
	name := notInMSCCLName.ReplaceAllString(text, "_")
	return name[:min(len(name), 60)]
}

func writeMSCCLJSON(w *bufio.Writer, c *Checked, _ Options) error {
	layout := newMSCCLLayout(c.problem.Pattern)
	sends := layout.sends(c.plan.Steps)
	steps := []mscclObject{}
	for _, step := range sends {
		triples := make([][3]int, len(step))
		for i, send := range step {
			triples[i] = [3]int{send.address, send.from, send.to}
		}
		steps = append(steps, mscclObject{"msccl_type": "step", "rounds": 1, "sends": triples})
	}
	byRank := func(buffers [][]int) map[int][]int {
		addresses := map[int][]int{}
		for rank, blocks := range buffers {
			if len(blocks) > 0 {
				addresses[rank] = layout.addresses(blocks)
			}
		}
		return addresses
	}
	return json.NewEncoder(w).Encode(mscclObject{
		"msccl_type": "algorithm",
		"name":       mscclAlgorithmName(c),
		"instance": mscclObject{
			"msccl_type": "instance", "steps": len(steps), "extra_rounds": 0, "chunks": layout.Chunks,
			"pipeline": nil, "extra_memory": nil, "allow_exchange": false,
		},
		"input_map":  byRank(layout.inputs),
		"output_map": byRank(layout.outputs),
		"steps":      steps,
		"collective": layout.collective(),
		"topology":   mscclTopology(c, sends),
	})
}

func mscclAlgorithmName(c *Checked) string {
	return mscclName(fmt.Sprintf("%s_%dsteps_%s", c.plan.Collective.Kind, len(c.plan.Steps), c.plan.Network.Name))
}

// collective lists whole blocks: msccl-tools cuts them into chunks itself. In a
// reduction each rank's share is a chunk of its own, at the block's address.
func (l *mscclLayout) collective() mscclObject {
	chunks := []mscclObject{}
	for block, m := range l.blocks {
		for _, rank := range l.Starts(m) {
			needs := l.Needs(m)
			if l.Kind == schedule.Scan {
				needs = needs[rank:]
			}
			chunks = append(chunks, mscclObject{"msccl_type": "chunk", "pre": []int{rank}, "post": needs, "addr": block})
		}
	}
	runtimeName, _ := mscclRuntime.collective(&l.Collective)
	return mscclObject{
		"msccl_type": "collective", "name": fmt.Sprintf("%s(n=%d)", l.Kind, len(l.Ranks)), "nodes": len(l.Ranks),
		"chunks": chunks, "triggers": mscclObject{}, "runtime_name": runtimeName,
	}
}

// mscclTopology describes the network between the ranks. Where transfers pass
// through other nodes, each pair gets a link as wide as its busiest step.
func mscclTopology(c *Checked, sends [][]mscclSend) mscclObject {
	machine := c.problem.Machine
	links := make([][]int, len(machine.Ranks)) // by destination, then source
	for to := range links {
		links[to] = make([]int, len(links))
	}
	switches := [][]any{}
	if c.singleHops() {
		for _, channel := range machine.Net.Channels {
			if machine.IsRank(channel.From) && machine.IsRank(channel.To) {
				links[machine.RankOf(channel.To)][machine.RankOf(channel.From)] = channel.Capacity
			}
		}
		switches = mscclSwitches(c, links)
	} else {
		for _, step := range sends {
			load := map[[2]int]int{}
			for _, send := range step {
				pair := [2]int{send.from, send.to}
				load[pair]++
				links[send.to][send.from] = max(links[send.to][send.from], load[pair])
			}
		}
	}
	if machine.Ports > 0 {
		everyone := make([]int, len(links))
		for rank := range everyone {
			everyone[rank] = rank
		}
		for rank := range everyone {
			switches = append(switches,
				[]any{[]int{rank}, everyone, machine.Ports, fmt.Sprintf("ports_out_%d", rank)},
				[]any{everyone, []int{rank}, machine.Ports, fmt.Sprintf("ports_in_%d", rank)})
		}
	}
	return mscclObject{"msccl_type": "topology", "name": mscclName(machine.Net.Name), "links": links, "switches": switches}
}

// mscclSwitches lists the shared limits that msccl can state: those over all
// the links from one set of ranks to another.
func mscclSwitches(c *Checked, links [][]int) [][]any {
	machine := c.problem.Machine
	switches := [][]any{}
	for i, limit := range machine.Limits {
		sources, destinations, uncovered := map[int]bool{}, map[int]bool{}, 0
		for _, number := range limit.Channels {
			if channel := machine.Net.Channels[number]; machine.IsRank(channel.From) && machine.IsRank(channel.To) {
				sources[machine.RankOf(channel.From)], destinations[machine.RankOf(channel.To)] = true, true
				uncovered--
			}
		}
		for from := range sources {
			for to := range destinations {
				uncovered += min(1, links[to][from])
			}
		}
		if uncovered == 0 && len(sources) > 0 {
			name := machine.ResourceName(len(machine.Net.Channels) + i)
			switches = append(switches, []any{slices.Sorted(maps.Keys(sources)), slices.Sorted(maps.Keys(destinations)), limit.Capacity, name})
		}
	}
	return switches
}

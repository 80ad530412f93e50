package netfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

type mscclTopology struct {
	// Links is indexed by destination and then source.
	Links    [][]float64   `json:"links"`
	Switches []mscclSwitch `json:"switches"`
	// An algorithm's file holds its topology.
	Topology *mscclTopology `json:"topology"`
}

// An mscclSwitch caps the channels from any of its sources to any of its destinations.
type mscclSwitch struct {
	sources, destinations []int
	bandwidth             float64
	name                  string
}

func (s *mscclSwitch) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &[]any{&s.sources, &s.destinations, &s.bandwidth, &s.name}) != nil {
		return fmt.Errorf("a switch is [sources, destinations, bandwidth, name], not %.60q", data)
	}
	return nil
}

// readMSCCL reads a topology that msccl-tools saved.
func readMSCCL(g *graph, text string) error {
	var t mscclTopology
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return describeJSONError(text, err)
	}
	if t.Topology != nil {
		t = *t.Topology
	}
	if len(t.Links) == 0 {
		return fmt.Errorf("the JSON is not an msccl topology: it has no \"links\" matrix")
	}
	if err := g.numbered(len(t.Links)); err != nil {
		return err
	}
	for dst, row := range t.Links {
		if len(row) != len(t.Links) {
			return fmt.Errorf("row %d of the links has %d entries, not %d", dst, len(row), len(t.Links))
		}
		for src, bandwidth := range row {
			capacity, err := whole(0, fmt.Sprintf("bandwidth from %d to %d", src, dst), fmt.Sprint(bandwidth), topology.MaxCapacity)
			if err != nil {
				return err
			}
			if capacity > 0 {
				g.join(src, dst, capacity, true)
			}
		}
	}
	return g.addMSCCLSwitches(t.Switches)
}

func describeJSONError(text string, err error) error {
	line := func(offset int64) int { return 1 + strings.Count(text[:offset], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errorAt(line(syntax.Offset), "the JSON is damaged or cut short: %w", err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errorAt(line(mismatch.Offset), "the JSON is not an msccl topology: unexpected %s in %q", mismatch.Value, mismatch.Field)
	}
	return err
}

func (g *graph) addMSCCLSwitches(switches []mscclSwitch) error {
	pairs := 0
	for _, s := range switches {
		capacity, err := whole(0, fmt.Sprintf("bandwidth of switch %q", s.name), fmt.Sprint(s.bandwidth), topology.MaxCapacity)
		if err != nil {
			return err
		}
		for _, node := range slices.Concat(s.sources, s.destinations) {
			if node < 0 || node >= len(g.names) {
				return fmt.Errorf("switch %q names node %d, but the nodes are 0 to %d", s.name, node, len(g.names)-1)
			}
		}
		if pairs += len(s.sources) * len(s.destinations); pairs > topology.MaxChannels {
			return fmt.Errorf("the switches cover more than %d pairs of nodes", topology.MaxChannels)
		}
		limit := schedule.Limit{Name: s.name, Capacity: capacity}
		destinations := slices.Compact(slices.Sorted(slices.Values(s.destinations)))
		for _, src := range slices.Compact(slices.Sorted(slices.Values(s.sources))) {
			for _, dst := range destinations {
				if ends := [2]int{src, dst}; g.capacity[ends] > 0 {
					limit.Channels = append(limit.Channels, ends)
				}
			}
		}
		if len(limit.Channels) > 0 {
			g.limits = append(g.limits, limit)
		}
	}
	return nil
}

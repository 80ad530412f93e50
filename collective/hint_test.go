package collective

import (
	"slices"
	"testing"

	"github.com/wormplan/wormplan/schedule"
)

func TestHintRepeatsFailedNodesAndHops(t *testing.T) {
	plan := &schedule.Plan{Spec: schedule.Spec{
		Network:    schedule.Network{Nodes: 3, Names: []string{"a", "b", "c"}, Failed: []int{1}},
		Model:      schedule.Model{MaxHops: 4},
		Collective: schedule.Collective{Ranks: []int{0, 2}},
	}}
	if got, want := headerOf(plan).Flags, []string{"--max-hops", "4", "--fail-node", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

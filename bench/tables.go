package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// ParseOperation finds one of [Operations] by name or alias, in any letter case.
func ParseOperation(name string) (string, error) {
	if kind, err := pattern.ParseKind(name); err == nil {
		name = string(kind)
	}
	plain := strings.NewReplacer("-", "", "_", "").Replace
	for _, operation := range Operations {
		if strings.EqualFold(plain(operation), plain(name)) {
			return operation, nil
		}
	}
	return "", fmt.Errorf("unknown operation %q: choose from %s", name, strings.Join(Operations, ", "))
}

// Tables returns a choice for each operation that is a collective and, if asked,
// one for each of its composed forms. It calls plan once for each collective that it needs.
func Tables(operations []string, composed bool, plan func(schedule.Kind) (*schedule.Plan, error)) (set collective.Set, err error) {
	made := map[schedule.Kind]*collective.Table{}
	table := func(kind schedule.Kind) *collective.Table {
		if made[kind] == nil && err == nil {
			var p *schedule.Plan
			if p, err = plan(kind); err == nil {
				made[kind], err = collective.FromPlan(p)
			}
		}
		return made[kind]
	}
	for _, first := range schedule.Kinds {
		if slices.Contains(operations, string(first)) {
			set = append(set, collective.Choice{Table: table(first)})
		}
		for _, then := range schedule.Kinds {
			if kind, ok := collective.Composes(first, then); ok && composed && slices.Contains(operations, string(kind)) {
				set = append(set, collective.Choice{Table: table(first), Then: table(then)})
			}
		}
	}
	return set, err
}

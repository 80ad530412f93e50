package calibrate

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/cost"
	"github.com/wormplan/wormplan/schedule"
)

// AddClass sets the times of class from runs between two ranks on one of its
// links, and puts it in machine in place of any class of that name. It returns
// the fit to those runs. What they take beyond the machine's other rates is the
// link's own.
func AddClass(machine *cost.Profile, class cost.Class, runs Runs) (*cost.Profile, error) {
	if err := class.Validate(); err != nil {
		return nil, err
	}
	if runs.Unit != machine.Unit {
		return nil, fmt.Errorf("the profile counts in %s, and the runs in %s", machine.Unit, runs.Unit)
	}
	for _, s := range runs.Samples {
		if w := s.Ways[0]; w.Transfers > 2*w.Steps {
			return nil, fmt.Errorf("a link class is fitted to runs between two ranks on such a link, not to %s", s.Name)
		}
	}
	link, err := Fit(runs)
	if err != nil {
		return nil, err
	}
	others := *machine
	others.Rates.Hop, others.Rates.Byte = 0, 0
	own := func(bytes float64) float64 {
		message := cost.Textbook(schedule.Broadcast, 2, bytes)
		return link.Time(message) - others.Time(message)
	}
	longest := float64(slices.Max(link.Fit.Sizes))
	class.Hop, class.Byte = significant(max(0, own(0))), significant(max(0, (own(longest)-own(0))/longest))
	machine.Classes = append(slices.DeleteFunc(machine.Classes, func(c cost.Class) bool { return c.Name == class.Name }), class)
	return link, nil
}

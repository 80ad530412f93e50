package tune

import (
	"io"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/export"
)

// Set returns the winners as the runtime's tables.
func (r *Result) Set() (collective.Set, error) {
	var set collective.Set
	for _, w := range r.Winners {
		var tables [2]*collective.Table
		for i, part := range w.Parts {
			var err error
			if tables[i], err = collective.FromPlan(part.Plan); err != nil {
				return nil, err
			}
		}
		set = append(set, collective.Choice{Name: w.String(), MinBytes: int(w.From), Table: tables[0], Then: tables[1]})
	}
	return set, nil
}

// WriteGo writes a Go file that declares the same set as [Result.Set].
func (r *Result) WriteGo(w io.Writer, o export.Options) error {
	var choices []export.Choice
	for _, winner := range r.Winners {
		choice := export.Choice{Name: winner.String(), MinBytes: int(winner.From), Plan: winner.Parts[0].Plan}
		if len(winner.Parts) > 1 {
			choice.Then = winner.Parts[1].Plan
		}
		choices = append(choices, choice)
	}
	return export.WriteGoSet(w, choices, o)
}

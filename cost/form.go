package cost

import (
	"math"
	"strings"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

// A Form carries out a collective as itself, or as two others in a row.
type Form []schedule.Kind

// Forms returns the equal forms of a collective, itself first.
func Forms(kind schedule.Kind) []Form {
	forms := []Form{{kind}}
	for _, pair := range collective.Compositions(kind) {
		forms = append(forms, pair[:])
	}
	return forms
}

// Block returns the block size of one of the form's parts, given that of the whole.
func (f Form) Block(part, ranks int, whole float64) float64 {
	switch {
	case len(f) == 2 && f[1] == schedule.Allgather:
		return math.Ceil(whole / float64(ranks))
	case part == 1 && f[0] == schedule.Gather:
		return whole * float64(ranks)
	}
	return whole
}

func (f Form) String() string {
	names := make([]string, len(f))
	for i, kind := range f {
		names[i] = string(kind)
	}
	return strings.Join(names, " + ")
}

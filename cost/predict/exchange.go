package predict

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// Send is the kind of an [Exchange] between two ranks.
const Send = collective.PointToPoint

// An Exchange is a run of like calls of a collective, or of Send. Sends are
// counted for the whole program under master-worker, for the top split and
// merge under divide-and-conquer, and for one rank under SPMD.
type Exchange struct {
	Kind  schedule.Kind `json:"kind"`
	Count float64       `json:"count"`
	// A block has Bytes / ranks^Split bytes.
	Bytes float64 `json:"bytes"`
	Split float64 `json:"split"`
}

func (e Exchange) block(ranks int) float64 { return e.Bytes / math.Pow(float64(ranks), e.Split) }

// ParseExchange reads COUNT:KIND:SIZE, as in "100:allreduce:8" or "5:allgather:1MiB/ranks".
func ParseExchange(text string) (Exchange, error) {
	fields := strings.Split(text, ":")
	if len(fields) != 3 {
		return Exchange{}, fmt.Errorf("%q is not of the form COUNT:KIND:SIZE, as in 100:allreduce:8KiB", text)
	}
	count, err := strconv.ParseUint(fields[0], 10, 48)
	if err != nil {
		return Exchange{}, fmt.Errorf("%q is not a count", fields[0])
	}
	e := Exchange{Kind: Send, Count: float64(count)}
	if fields[1] != string(Send) {
		if e.Kind, err = pattern.ParseKind(fields[1]); err != nil {
			return Exchange{}, fmt.Errorf("%w, or send", err)
		}
	}
	e.Split = float64(strings.Count(fields[2], "/ranks"))
	bytes, err := units.ParseBytes(strings.ReplaceAll(fields[2], "/ranks", ""))
	e.Bytes = float64(bytes)
	return e, err
}

func (e Exchange) String() string {
	size := units.FormatBytes(int64(math.Round(e.Bytes)))
	if e.Split == 1 {
		size += "/ranks"
	} else if e.Split != 0 {
		size += fmt.Sprintf("/ranks^%g", e.Split)
	}
	return fmt.Sprintf("%.0f × %s of %s", e.Count, e.Kind, size)
}

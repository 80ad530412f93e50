package netfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/internal/units"
)

var (
	ibRecord = regexp.MustCompile(`(?i)^(Switch|Ca|Hca|Rt)\s+\d+\s+"([^"]+)"(?:\s*#\s*"(.*)")?`)
	ibPort   = regexp.MustCompile(`^\[(\d+)\][^"]*"([^"]+)"\s*\[(\d+)\]`)
	ibRate   = regexp.MustCompile(`\s(\d+)x([A-Z]+\d*)[^"]*$`)
	// ibLanes holds the data rate of one lane, in Gb/s.
	ibLanes = map[string]float64{"SDR": 2, "DDR": 4, "QDR": 8, "FDR10": 10, "FDR": 13.64, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}
)

type ibEnd struct{ id, port string }

type ibCable struct {
	line     int
	from, to ibEnd
	speed    float64 // 0 if unknown
}

// readInfiniBand reads the output of ibnetdiscover, or an ibsim net file.
func readInfiniBand(g *graph, text string) error {
	var cables []ibCable
	var descriptions []string
	plugged := map[ibEnd]int{} // the cable in each port
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if record := ibRecord.FindStringSubmatch(line); record != nil {
			kind := strings.ToLower(record[1])
			if err := g.declare(i+1, record[2], attributes{"switch": strconv.FormatBool(kind == "switch" || kind == "rt")}); err != nil {
				return err
			}
			descriptions = append(descriptions, strings.TrimSpace(record[3]))
		}
		if !strings.HasPrefix(line, "[") || len(g.names) == 0 {
			continue // other facts, or the tool's error messages
		}
		port := ibPort.FindStringSubmatch(line)
		if port == nil {
			return errorAt(i+1, "expected [PORT] \"NODE\"[PORT], but found %.60q", line)
		}
		c := ibCable{i + 1, ibEnd{g.names[len(g.names)-1], port[1]}, ibEnd{port[2], port[3]}, ibSpeed(line)}
		here, usedHere := plugged[c.from]
		there, usedThere := plugged[c.to]
		switch {
		case !usedHere && !usedThere:
			plugged[c.from], plugged[c.to], cables = len(cables), len(cables), append(cables, c)
		case usedHere && usedThere && here == there:
			cables[here].speed = min(cables[here].speed, c.speed) // the two ends may disagree
		default:
			return errorAt(i+1, "an earlier line puts another cable in port %s of %q or port %s of %q", c.from.port, c.from.id, c.to.port, c.to.id)
		}
	}
	if err := g.addCables(cables); err != nil {
		return err
	}
	g.preferNames(descriptions)
	return nil
}

func ibSpeed(line string) float64 {
	rate := ibRate.FindStringSubmatch(line)
	if rate == nil {
		return 0
	}
	lanes, _ := strconv.ParseUint(rate[1], 10, 8)
	return float64(lanes) * ibLanes[rate[2]]
}

func (g *graph) addCables(cables []ibCable) error {
	listed := len(cables)
	cables = slices.DeleteFunc(cables, func(c ibCable) bool { return c.from.id == c.to.id })
	g.loops = listed - len(cables)
	g.note("found %s", units.Count(listed, "cable"))
	speeds, unknown := make([]float64, len(cables)), 0
	for i, c := range cables {
		if _, known := g.numbers[c.to.id]; !known {
			return errorAt(c.line, "the cable leads to %q, which has no record: is the file cut short?", c.to.id)
		}
		if speeds[i] = c.speed; c.speed == 0 || g.options.Weights == "ignore" {
			unknown++
		}
	}
	for i, capacity := range g.multiplesIfKnown(speeds, unknown, " Gb/s") {
		g.join(g.numbers[cables[i].from.id], g.numbers[cables[i].to.id], capacity, false)
	}
	g.noteForwardingAdapters()
	return nil
}

// noteForwardingAdapters warns of the one way in which the model is freer than the fabric.
func (g *graph) noteForwardingAdapters() {
	neighbours := make([]int, len(g.names))
	for ends := range g.capacity {
		neighbours[ends[0]]++
	}
	for _, node := range g.switches {
		neighbours[node] = 0
	}
	if adapters := len(slices.DeleteFunc(neighbours, func(n int) bool { return n < 2 })); adapters > 0 {
		g.note("%s on two switches: to keep routes from passing through, pass --switching store-forward or --routes", units.Count(adapters, "adapter"))
	}
}

// preferNames renames each node whose description is its alone.
func (g *graph) preferNames(descriptions []string) {
	uses := map[string]int{}
	for _, name := range slices.Concat(descriptions, g.names) {
		uses[name]++
	}
	for node, description := range descriptions {
		if uses[description] == 1 {
			g.names[node] = cmp.Or(description, g.names[node])
		}
	}
}

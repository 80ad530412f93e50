package cost

import (
	"fmt"
	"math"
	"strconv"
)

// FormatTime shows a time in the profile's unit to three digits, as in "12.3 ms".
func (p *Profile) FormatTime(time float64) string {
	if p.Unit == Cycles {
		return strconv.FormatFloat(math.Round(time), 'f', 0, 64) + " cycles"
	}
	return FormatSeconds(time / 1e6)
}

// FormatSeconds shows a time to three digits in the unit that suits it.
func FormatSeconds(seconds float64) string {
	units := []string{"s", "ms", "µs", "ns"}
	for seconds > 0 && seconds < 0.9995 && len(units) > 1 {
		seconds, units = seconds*1000, units[1:]
	}
	if seconds >= 999.5 {
		return fmt.Sprintf("%.0f %s", seconds, units[0])
	}
	return fmt.Sprintf("%.3g %s", seconds, units[0])
}

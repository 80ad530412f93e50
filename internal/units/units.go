// Package units reads and shows message sizes, and shows counts.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// MaxBytes is the largest size that ParseBytes accepts.
const MaxBytes = 1 << 40

var (
	sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*(.*)$`)
	byteUnits   = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}
)

// ParseBytes reads a size such as "512", "4KiB", "1.5 MiB" or "2kB", in any letter case.
// K, M and G stand for KiB, MiB and GiB.
func ParseBytes(text string) (int64, error) {
	match := sizePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size, such as 512 or 4KiB", text)
	}
	unit, known := byteUnits[strings.ToLower(match[2])]
	number, _ := strconv.ParseFloat(match[1], 64)
	switch bytes := number * unit; {
	case !known:
		return 0, fmt.Errorf("the size %q has the unknown unit %q: use B, KiB, MiB, GiB, kB, MB or GB", text, match[2])
	case bytes > MaxBytes:
		return 0, fmt.Errorf("the size %q is beyond the limit of %s", text, FormatBytes(MaxBytes))
	case math.Abs(bytes-math.Round(bytes)) > 1e-3 && unit == 1:
		return 0, fmt.Errorf("the size %q is not a whole number of bytes", text)
	default:
		return int64(math.Round(bytes)), nil
	}
}

// FormatBytes shows a size in the largest binary unit that it reaches, to four digits.
func FormatBytes(bytes int64) string {
	size, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.4g %s", size, units[0])
}

// Count shows a number with its noun, as in "1 step" or "3 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

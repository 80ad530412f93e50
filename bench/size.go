package bench

import (
	"fmt"
	"strconv"
	"strings"
)

// A Size is a number of bytes. It can serve as a command-line flag.
type Size int

// MaxSize is the largest size that ParseSize accepts.
const MaxSize Size = 1 << 30

// ParseSize reads a size such as 512, 8B, 4k, 1.5MB or "4 KiB". All units are
// powers of 1024.
func ParseSize(text string) (Size, error) {
	plain := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(plain, "kmgib ")
	unit, known := map[string]float64{
		"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10,
		"m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20, "g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30,
	}[strings.TrimSpace(plain[len(digits):])]
	count, err := strconv.ParseFloat(digits, 64)
	if bytes := count * unit; known && err == nil && 0 <= bytes && bytes <= float64(MaxSize) && bytes == float64(int(bytes)) {
		return Size(bytes), nil
	}
	return 0, fmt.Errorf("%q is not a size from 0 to %v, such as 512, 4KiB or 1MiB", text, MaxSize)
}

// String uses the largest unit that gives a whole number.
func (s Size) String() string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for s > 0 && s%1024 == 0 && len(units) > 1 {
		s, units = s/1024, units[1:]
	}
	return fmt.Sprintf("%d %s", int(s), units[0])
}

// Set parses text into s.
func (s *Size) Set(text string) (err error) {
	*s, err = ParseSize(text)
	return err
}

// Type names the flag's value in a help text.
func (s *Size) Type() string { return "SIZE" }

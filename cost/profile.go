package cost

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// MinSizes is the fewest message sizes that a profile may be fitted to: two
// fix a start-up time and a time for each byte, and the third tests them.
const MinSizes = 3

// The units of a profile's times.
const (
	Microseconds = "us"
	Cycles       = "cycles"
)

// A Profile describes the speed of a machine.
type Profile struct {
	// Unit is Microseconds or Cycles.
	Unit  string `json:"unit"`
	Rates Rates  `json:"rates"`
	// Grain is the size that a message is rounded up to, such as a flit, unless it is zero.
	Grain int64 `json:"grain,omitempty"`
	// Eager is the longest message that goes without Rates.Handshake, unless it is zero.
	Eager int64 `json:"eager,omitempty"`
	// Cache is how many bytes a call may move before Rates.Spill applies, unless it is zero.
	Cache int64 `json:"cache,omitempty"`
	// Classes are links whose speed differs from Rates. A later class overrides an earlier one.
	Classes []Class `json:"classes,omitempty"`
	// Fit is absent from a profile that was written by hand.
	Fit *Fit `json:"fit,omitempty"`
}

// Fit records what a profile was calibrated on. Errors are fractions of the measured time.
type Fit struct {
	Sizes       []int64 `json:"sizes"`
	Samples     int     `json:"samples"`
	MedianError float64 `json:"median_error"`
	MaxError    float64 `json:"max_error"`
}

// Typical returns round figures for a cluster, for use until there are
// measurements: 1 µs for a step, and 10 GB/s to send and to combine.
func Typical() *Profile {
	return &Profile{Unit: Microseconds, Rates: Rates{Step: 1, Byte: 1e-4, Combine: 1e-4}}
}

const (
	profileFormat  = "wormplan-machine"
	profileVersion = 1
)

type profileFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	*Profile
}

// Write writes the profile as JSON.
func (p *Profile) Write(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(profileFile{profileFormat, profileVersion, p})
}

// ParseProfile reads the text of a profile. Errors begin with name and a line.
func ParseProfile(name, text string) (*Profile, error) {
	file := profileFile{Profile: &Profile{Unit: Microseconds}}
	at := func(offset int, err error) error {
		return fmt.Errorf("%s:%d: %w", name, 1+strings.Count(text[:max(0, min(offset, len(text)))], "\n"), err)
	}
	atKey := func(key string, err error) error { return at(strings.Index(text, `"`+key+`"`), err) }

	err := json.Unmarshal([]byte(text), &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, at(int(syntax.Offset), fmt.Errorf("not a machine profile: %w", err))
	}
	if file.Format != profileFormat {
		return nil, at(0, fmt.Errorf(`not a machine profile: it lacks "format": %q; "wormplan calibrate" writes one`, profileFormat))
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, at(int(mistyped.Offset), fmt.Errorf("%s cannot be a JSON %s", strings.TrimPrefix(mistyped.Field, "Profile."), mistyped.Value))
	}
	if file.Version != profileVersion {
		return nil, atKey("version", fmt.Errorf("the profile has version %d, and this wormplan reads version %d", file.Version, profileVersion))
	}
	// A misspelt or null rate would silently count as zero.
	strict := json.NewDecoder(strings.NewReader(text))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&file); err != nil {
		problem := strings.TrimPrefix(err.Error(), "json: ")
		return nil, atKey(strings.Trim(strings.TrimPrefix(problem, "unknown field "), `"`), errors.New(problem))
	}
	if null := nullValue.FindStringIndex(text); null != nil {
		return nil, at(null[0], errors.New("a value cannot be null: give it, or leave its key out"))
	}
	file.Unit = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(file.Unit)), "µ", "u")
	if key, err := file.validate(); err != nil {
		return nil, atKey(key, err)
	}
	return file.Profile, nil
}

var nullValue = regexp.MustCompile(`[^\\]"\s*:\s*null\b`)

// maxRate keeps every time finite.
const maxRate = 1e15

// validate returns the profile's first fault, and the key or name nearest to it.
func (p *Profile) validate() (key string, err error) {
	total := 0.0
	for _, term := range p.Terms(Work{}) {
		if total += *term.Rate; *term.Rate < 0 || *term.Rate > maxRate {
			return term.Name, fmt.Errorf("the rate %q must be from 0 to %g", term.Name, maxRate)
		}
	}
	switch {
	case p.Unit != Microseconds && p.Unit != Cycles:
		return "unit", fmt.Errorf("unknown unit %q: choose %s or %s", p.Unit, Microseconds, Cycles)
	case total == 0:
		return "rates", errors.New(`every rate is zero: give at least "step" and "byte"`)
	case p.Grain < 0:
		return "grain", errors.New("the grain cannot be negative")
	case p.Eager < 0:
		return "eager", errors.New("the eager size cannot be negative")
	case p.Cache < 0:
		return "cache", errors.New("the cache cannot be negative")
	case p.Fit != nil && len(p.Fit.Sizes) < MinSizes:
		return "sizes", fmt.Errorf("the profile was fitted to %d message sizes, and it needs at least %d", len(p.Fit.Sizes), MinSizes)
	}
	for _, class := range p.Classes {
		if err := class.Validate(); err != nil {
			return class.Name, err
		}
	}
	return "", nil
}

// Package netfile reads the files in which users keep networks, traffic and
// routes. No reader overstates capacity, and each notes what it assumed or dropped.
package netfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wormplan/wormplan/internal/files"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// Options settle what a file leaves open. The zero value suits most files.
type Options struct {
	// Format is one of [Formats]. If it is empty, the content decides.
	Format string
	// Directed makes each line of an edge list one channel.
	Directed bool
	// Weights says what an edge list's unexplained third column holds: one of [WeightMeanings].
	Weights string
	// NVLink says how to read a uniform nvidia-smi matrix: one of [NVLinkReadings].
	NVLink string
}

// The values of [Options.Weights] and [Options.NVLink].
var (
	WeightMeanings = []string{"capacity", "speed", "ignore"}
	NVLinkReadings = []string{"switched", "direct"}
)

// A File is what a network file holds.
type File struct {
	Net    *topology.Network
	Format string
	// Notes say what was assumed, rounded or dropped.
	Notes []string
	// Demands, between nodes, and Timing come with a Poseidon platform.
	Demands []schedule.Demand
	Timing  *schedule.Timing
}

type format struct {
	name    string
	endings []string
	// mark matches the start of a file in this format, and of no earlier one.
	mark *regexp.Regexp
	read func(g *graph, text string) error
}

// leadingComments matches the comments that may precede a DOT or GML graph.
const leadingComments = `(?:\s|#.*\n|//.*\n|/\*(?s:.*?)\*/)*`

var formats = []format{
	{"graphml", []string{".graphml"}, regexp.MustCompile(`(?is)^\s*<.*\bgraphml[\s>]`), readGraphML},
	{"poseidon", []string{".xml"}, regexp.MustCompile(`^\s*<(\?xml|!--|platform\s|topology\s)`), readPoseidon},
	{"msccl", []string{".json"}, regexp.MustCompile(`^\s*\{\s*"`), readMSCCL},
	{"dot", []string{".dot", ".gv"}, regexp.MustCompile(`(?i)^` + leadingComments + `(strict\s+)?(di)?graph\b\s*("[^"]*"|[^\s{\[]*)\s*\{`), readDOT},
	{"gml", []string{".gml"}, regexp.MustCompile(`(?im)^\s*graph\s*\[`), readGML},
	{"ibnetdiscover", []string{".topo"}, regexp.MustCompile(`(?im)^\s*(Switch|Ca|Hca|Rt)\s+\d+\s+"`), readInfiniBand},
	{"nvidia-smi", nil, regexp.MustCompile(`(?im)^\s*GPU0\s+X(\s|$)`), readNvidiaSMI},
	{"anynet", []string{".anynet"}, regexp.MustCompile(`(?im)^\s*(router|node) +\d+[ \t]+(router|node) +\d+`), readAnynet},
	{"rwa", []string{".net"}, nil, readRWA},
	{"edges", nil, regexp.MustCompile(``), readEdges},
}

// Formats lists the names of the network formats.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// Read reads a network from a file, or from standard input if path is "-".
func Read(path string, options Options) (*File, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, options)
}

// Parse is [Read] for text that is already in memory.
func Parse(path, text string, options Options) (*File, error) {
	f, err := formatOf(path, text, options)
	if err != nil {
		return nil, err
	}
	g := newGraph(options)
	g.Format = f.name
	if err = f.read(g, text); err == nil {
		g.Net, err = g.network(filepath.Base(displayName(path)))
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	return &g.File, nil
}

func formatOf(path, text string, options Options) (format, error) {
	for _, choice := range []struct {
		value   string
		allowed []string
	}{{options.Format, Formats()}, {options.Weights, WeightMeanings}, {options.NVLink, NVLinkReadings}} {
		if choice.value != "" && !slices.Contains(choice.allowed, choice.value) {
			return format{}, fmt.Errorf("%q is not one of %s", choice.value, strings.Join(choice.allowed, ", "))
		}
	}
	if options.Format != "" {
		return formats[slices.Index(Formats(), options.Format)], nil
	}
	// The ending counts only when the content has no mark, so that a damaged
	// file gets the error of its own format.
	start, ending := text[:min(len(text), 1<<14)], strings.ToLower(filepath.Ext(path))
	marked := slices.IndexFunc(formats, func(f format) bool { return f.mark != nil && f.mark.MatchString(start) })
	named := slices.IndexFunc(formats, func(f format) bool { return slices.Contains(f.endings, ending) })
	if marked == len(formats)-1 && named >= 0 {
		return formats[named], nil
	}
	return formats[marked], nil
}

// standardInput keeps what it read, since one request may be built several times.
var standardInput = sync.OnceValues(func() (string, error) { return files.ReadText("-") })

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// maxLines leaves room for a line for each channel of the largest network.
const maxLines = 5_000_000

func readText(path string) (text string, err error) {
	if path == "-" {
		text, err = standardInput()
	} else {
		text, err = files.ReadText(path)
	}
	if err == nil && strings.Contains(text, "\x00") {
		err = inFile(path, errors.New("this is not a text file: save it as UTF-8"))
	}
	text = lineEnds.Replace(text)
	if strings.Count(text, "\n") > maxLines {
		return "", inFile(path, fmt.Errorf("a file may have at most %d lines", maxLines))
	}
	return text, err
}

func displayName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

// A lineError is a fault in one line of a file.
type lineError struct {
	error
	line int
}

func errorAt(line int, format string, args ...any) error {
	return lineError{fmt.Errorf(format, args...), line}
}

func inFile(path string, err error) error {
	if at, ok := errors.AsType[lineError](err); ok && at.line > 0 {
		return fmt.Errorf("%s:%d: %w", displayName(path), at.line, at.error)
	}
	return fmt.Errorf("%s: %w", displayName(path), err)
}

package main

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// An assignment is the compact form of a min-RWA plan: its paths by wavelength,
// without the instance. Its file is gzipped text, a header and then a line for
// each wavelength, with commas between paths and spaces between nodes.
type assignment struct {
	record int
	// requests is a fingerprint of the instance's requests.
	requests string
	steps    [][][]int32
}

const (
	assignmentEnding = ".txt.gz"
	assignmentHeader = "# record %d requests %s\n"
)

func fingerprint(demands []schedule.Demand) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, demands)))
}

func assignmentOf(plan *schedule.Plan, record int) assignment {
	a := assignment{record: record, requests: fingerprint(plan.Collective.Demands)}
	for _, step := range plan.Steps {
		var paths [][]int32
		for _, t := range step {
			paths = append(paths, t.Path)
		}
		slices.SortFunc(paths, slices.Compare)
		a.steps = append(a.steps, paths)
	}
	return a
}

func (a assignment) write(w io.Writer) error {
	out, _ := gzip.NewWriterLevel(w, gzip.BestCompression) // the level is valid
	fmt.Fprintf(out, assignmentHeader, a.record, a.requests)
	unbracket := strings.NewReplacer("] [", ",", "[", "", "]", "")
	for _, paths := range a.steps {
		fmt.Fprintln(out, unbracket.Replace(fmt.Sprint(paths)))
	}
	return out.Close()
}

func readAssignment(path string) (a assignment, err error) {
	file, err := os.Open(path)
	if err != nil {
		return a, err
	}
	defer file.Close()
	if err := a.read(file); err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func (a *assignment) read(r io.Reader) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	in := bufio.NewReader(unzipped)
	if _, err := fmt.Fscanf(in, assignmentHeader, &a.record, &a.requests); err != nil {
		return err
	}
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		var paths [][]int32
		for text := range strings.SplitSeq(lines.Text(), ",") {
			var path []int32
			for word := range strings.SplitSeq(text, " ") {
				node, err := strconv.ParseInt(word, 10, 32)
				if err != nil {
					return err
				}
				path = append(path, int32(node))
			}
			paths = append(paths, path)
		}
		a.steps = append(a.steps, paths)
	}
	return lines.Err()
}

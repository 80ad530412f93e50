package netfile

import (
	"errors"
	"math"
	"slices"
)

// A Record is a benchmark instance with the fewest steps published for it.
type Record struct {
	Instance string
	// Network and Traffic name its files.
	Network, Traffic string
	Steps            int
}

// ReadRecords reads a table with the columns instance, network, traffic and record.
func ReadRecords(path string) ([]Record, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	records, err := parseRecords(text)
	if err != nil {
		return nil, inFile(path, err)
	}
	return records, nil
}

func parseRecords(text string) ([]Record, error) {
	rows, err := readRows(text)
	if err != nil {
		return nil, err
	}
	var name, network, traffic, steps int
	header := slices.IndexFunc(rows, func(r row) bool {
		name, network, traffic, steps = r.column("instance"), r.column("network"), r.column("traffic"), r.column("record")
		return min(name, network, traffic, steps) >= 0
	})
	if header < 0 {
		return nil, errors.New("no header has the columns instance, network, traffic and record")
	}
	var records []Record
	for _, r := range rows[header+1:] {
		record := Record{Instance: r.field(name), Network: r.field(network), Traffic: r.field(traffic)}
		if record.Steps, err = whole(r.line, "record", r.field(steps), math.MaxInt32); err != nil {
			return nil, err
		}
		if record.Steps == 0 || slices.Contains([]string{record.Instance, record.Network, record.Traffic}, "") {
			return nil, errorAt(r.line, "a row needs an instance, its two files, and a record above 0")
		}
		records = append(records, record)
	}
	return records, nil
}

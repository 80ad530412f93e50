package calibrate

import (
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/internal/units"
)

const timeColumn = "median_us"

var csvColumns = []string{"operation", "bytes", "ranks", "steps", "chunks", "form", timeColumn}

// readBenchCSV reads one or more tables, also after a spreadsheet has saved them.
func readBenchCSV(ctx context.Context, name, text string) (Runs, error) {
	r := newRowReader(ctx)
	var header []string
	separator := ','
	for i, line := range lines(text) {
		isHeader := strings.Contains(strings.ToLower(line), timeColumn)
		if at := strings.IndexAny(line, ",;\t|"); isHeader && at >= 0 {
			separator = rune(line[at])
		}
		if header == nil && !isHeader || strings.HasPrefix(line, "#") || strings.Trim(line, ",;\t| \"`") == "" {
			continue
		}
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		fields, err := reader.Read()
		for j := range fields {
			fields[j] = strings.ToLower(strings.TrimSpace(fields[j]))
		}
		if err == nil && isHeader {
			header = fields
		} else if err == nil {
			err = r.addRecord(header, fields)
		}
		if err != nil {
			return Runs{}, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	return r.finish(), nil
}

func (r *rowReader) addRecord(header, fields []string) (err error) {
	cell := map[string]string{}
	for _, column := range csvColumns {
		at := slices.Index(header, column)
		if at < 0 || at >= len(fields) {
			return fmt.Errorf("the column %q is missing", column)
		}
		cell[column] = fields[at]
	}
	if len(fields) > len(header) && strings.Join(fields[len(header):], "") != "" {
		return fmt.Errorf("the row has %d fields, and the header has %d", len(fields), len(header))
	}
	count := func(column string) int {
		n, bad := strconv.Atoi(strings.TrimSuffix(cell[column], ".0"))
		if bad != nil {
			err = fmt.Errorf("%s must be a whole number, not %q", column, cell[column])
		}
		return n
	}
	row, ranks := bench.Row{Operation: cell["operation"], Form: cell["form"], Steps: count("steps"), Chunks: count("chunks")}, count("ranks")
	if err != nil {
		return err
	}
	bytes, err := units.ParseBytes(cell["bytes"])
	if err != nil {
		return err
	}
	row.Bytes = int(bytes)
	if row.Median, err = parseTime(cell[timeColumn]); err != nil {
		return err
	}
	return r.add(row, ranks)
}

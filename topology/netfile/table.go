package netfile

// Edge lists, traffic and routes are all tables, which people separate, title
// and comment in many ways. This file turns any of them into rows of fields.

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A row is a record of a table, with no empty fields at its end.
type row struct {
	line   int
	fields []string
}

func (r row) field(column int) string {
	if column < 0 || column >= len(r.fields) {
		return ""
	}
	return r.fields[column]
}

// maxRowBytes leaves room for a route through every node of the largest network.
const maxRowBytes = 4 << 20

// readRows splits text into rows, leaving out comments and empty rows.
func readRows(text string) ([]row, error) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if len(line) > maxRowBytes {
			return nil, errorAt(i+1, "a line of a table may have at most %d MiB", maxRowBytes>>20)
		}
		lines[i] = withoutComment(line)
	}
	separator := separatorOf(lines)
	text = strings.Join(lines, "\n")
	if separator == ' ' {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	rows := make([]row, 0, len(lines))
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if line, _ := reader.FieldPos(0); len(fields) > 0 {
			rows = append(rows, row{line, fields})
		}
	}
}

// spreadsheetError matches a cell such as #REF!, which must not pass for a comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|(DIV/0|REF|VALUE|NUM|NULL)!|NAME\?)`)

// withoutComment cuts a line at a # that starts a word outside quotes. It also
// blanks the lines that other programs use as comments or to name a separator.
func withoutComment(line string) string {
	start := strings.TrimLeft(line, " \t")
	if strings.HasPrefix(start, "%") || strings.HasPrefix(start, "//") || strings.HasPrefix(start, "sep=") {
		return ""
	}
	quoted := false
	for i := range len(line) {
		quoted = quoted != (line[i] == '"')
		if line[i] == '#' && !quoted && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') && !spreadsheetError.MatchString(line[i:]) {
			line = line[:i]
			break
		}
	}
	return strings.TrimRightFunc(line, unicode.IsSpace)
}

var quotedOrBraced = regexp.MustCompile(`"[^"]*"|\{.*\}`)

// separatorOf lets the last lines vote, since the first may be a title.
func separatorOf(lines []string) rune {
	const voters = 200
	votes, cast, winner := map[rune]int{}, 0, ' '
	for i := len(lines) - 1; i >= 0 && cast < voters; i-- {
		if vote := separatorIn(quotedOrBraced.ReplaceAllString(strings.TrimSpace(lines[i]), "_")); vote != 0 {
			cast++
			if votes[vote]++; votes[vote] >= votes[winner] {
				winner = vote
			}
		}
	}
	// Tabs mixed with spaces are just white space, unless the spaces are inside names.
	if winner == '\t' && votes[' '] > 0 {
		return ' '
	}
	return winner
}

func separatorIn(line string) rune {
	words := strings.Fields(line)
	// In "0,0 3,1" the commas are inside the names.
	spaced := len(words) > 1 && strings.Count(words[0], ",") == strings.Count(words[1], ",") &&
		!strings.HasSuffix(words[0], ",") && !strings.HasPrefix(words[1], ",")
	switch {
	case strings.Contains(line, ";"):
		return ';'
	case strings.Contains(line, "|"):
		return '|'
	case strings.Contains(line, ",") && !spaced && (!strings.Contains(line, "\t") || strings.Contains(line, ",\t")):
		return ','
	case strings.Contains(line, "\t") && !(strings.Contains(line, " ") && allNumbers(words)):
		return '\t'
	case len(words) > 1:
		return ' '
	}
	return 0
}

func allNumbers(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		_, err := strconv.ParseFloat(word, 64)
		return err != nil
	})
}

// A table is rows that each name two ends, and perhaps an amount.
type table struct {
	rows     []row
	header   row // empty if there is none
	from, to int // columns
	// preamble holds the rows above the header or the data.
	preamble []row
}

var (
	fromHeadings = []string{"source", "src", "from", "origin", "sender", "start", "tail", "node1", "nodea", "a", "u"}
	toHeadings   = []string{"target", "dst", "dest", "destination", "to", "sink", "receiver", "end", "head", "node2", "nodeb", "b", "v"}
	// headingNoise is what tells "Source Node" and "capacity (links)" from "source" and "capacity".
	headingNoise = regexp.MustCompile(`[\s_-]*(node|rank|task|id|name)$|\s*[(\[].*|[\s_-]`)
)

// column returns the column under the first of headings that the row has, or -1.
func (r row) column(headings ...string) int {
	const widestHeader = 256
	for _, heading := range headings {
		for i, field := range r.fields[:min(len(r.fields), widestHeader)] {
			if headingNoise.ReplaceAllString(strings.ToLower(field), "") == heading {
				return i
			}
		}
	}
	return -1
}

// readTable finds the header, if there is one, and the data.
func readTable(text string) (table, error) {
	const longestPreamble = 12
	rows, err := readRows(text)
	top := rows[:min(len(rows), longestPreamble)]
	for i, r := range top {
		t := table{rows[i+1:], r, r.column(fromHeadings...), r.column(toHeadings...), rows[:i]}
		// Nodes may be called "a" and "b" too, but then they appear again.
		again := func(other row) bool {
			return !slices.Equal(other.fields, r.fields) &&
				(slices.Contains(other.fields, r.field(t.from)) || slices.Contains(other.fields, r.field(t.to)))
		}
		if t.from >= 0 && t.to >= 0 && !slices.ContainsFunc(rows, again) {
			t.rows = slices.DeleteFunc(t.rows, func(other row) bool { return slices.Equal(other.fields, r.fields) })
			return t, err
		}
	}
	// Words above a table of numbers are its title or header.
	numeric := func(r row) bool { return len(r.fields) > 1 && allNumbers(r.fields[:2]) }
	partlyNumeric := func(r row) bool { return isNumber(r.field(0)) || len(r.fields) == 2 && isNumber(r.fields[1]) }
	if first := slices.IndexFunc(top, numeric); first > 0 && !slices.ContainsFunc(top[:first], partlyNumeric) &&
		!slices.ContainsFunc(rows[first:], func(r row) bool { return !numeric(r) }) {
		t := table{rows: rows[first:], to: 1, preamble: rows[:first]}
		if last := rows[first-1]; len(last.fields) == len(rows[first].fields) {
			t.header = last
		}
		return t, err
	}
	return table{rows: rows, to: 1}, err
}

func isNumber(word string) bool { return allNumbers([]string{word}) }

// groupedThousands matches a number such as 1,200, whose comma may be a decimal point.
var groupedThousands = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)

// amount reads a number that is not negative, with a decimal point or comma.
func amount(line int, what, text string) (float64, error) {
	if groupedThousands.MatchString(text) {
		return 0, errorAt(line, "the %s %q is ambiguous: write it with no thousands separator, and with a point for decimals", what, text)
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(value >= 0) || math.IsInf(value, 0) {
		return 0, errorAt(line, "the %s %q is not a number of at least 0", what, text)
	}
	return value, nil
}

// whole reads a whole number from 0 to limit. Spreadsheets may write it as 2.0.
func whole(line int, what, text string, limit int) (int, error) {
	value, err := amount(line, what, text)
	if err != nil || value != math.Trunc(value) || value > float64(limit) {
		return 0, errorAt(line, "the %s %q is not a whole number from 0 to %d", what, text, limit)
	}
	return int(value), nil
}

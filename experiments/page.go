package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
)

// A Page is a Markdown page under construction.
type Page struct {
	dir    string // where its charts go
	blocks []string
}

// Text adds a paragraph of Markdown.
func (p *Page) Text(format string, args ...any) {
	p.blocks = append(p.blocks, fmt.Sprintf(format, args...))
}

// Heading starts a section.
func (p *Page) Heading(title string) { p.Text("## %s", title) }

// A Table is a header and rows. A float64 in a cell is shown with two decimals.
type Table struct {
	Header []string
	Rows   [][]any
}

// NewTable returns a table with no rows.
func NewTable(header ...string) *Table { return &Table{Header: header} }

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;")

// Table adds a table.
func (p *Page) Table(t *Table) {
	lines := []string{"| " + strings.Join(t.Header, " | ") + " |", strings.Repeat("|---", len(t.Header)) + "|"}
	for _, row := range t.Rows {
		line := "|"
		for _, cell := range row {
			if number, ok := cell.(float64); ok {
				cell = fmt.Sprintf("%.2f", number)
			}
			line += " " + cellEscaper.Replace(fmt.Sprint(cell)) + " |"
		}
		lines = append(lines, line)
	}
	p.blocks = append(p.blocks, strings.Join(lines, "\n"))
}

func (p *Page) write(w io.Writer) error {
	_, err := fmt.Fprintln(w, strings.Join(p.blocks, "\n\n"))
	return err
}

func hardware() string {
	machine := fmt.Sprintf("%d cores, %s/%s, %s", runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		return fmt.Sprintf("%s (%s)", model[1], machine)
	}
	return machine
}

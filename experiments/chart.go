package main

import (
	"io"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/wormplan/wormplan/internal/files"
)

// A Chart is a plot of one or more series.
type Chart struct {
	Title, XLabel, YLabel string
	// Categories, if any, label the places 0, 1, ... on the x axis.
	Categories []string
	LogX, LogY bool
	Series     []Series
}

// A Series is drawn as marks, joined if Line is set.
type Series struct {
	Name   string
	Points plotter.XYs
	Line   bool
}

const maxMarksOnLine = 50

// Add appends a point.
func (s *Series) Add(x, y float64) { s.Points = append(s.Points, plotter.XY{X: x, Y: y}) }

// Chart writes NAME.svg beside the page, and shows it on the page.
func (p *Page) Chart(name string, c Chart) error {
	figure := plot.New()
	figure.Title.Text, figure.X.Label.Text, figure.Y.Label.Text = c.Title, c.XLabel, c.YLabel
	figure.Legend.Top = true
	figure.Add(plotter.NewGrid())
	if len(c.Categories) > 0 {
		figure.NominalX(c.Categories...)
	}
	for axis, logarithmic := range map[*plot.Axis]bool{&figure.X: c.LogX, &figure.Y: c.LogY} {
		if logarithmic {
			axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
		}
	}
	for i, series := range c.Series {
		line, marks, err := plotter.NewLinePoints(series.Points)
		if err != nil {
			return err
		}
		colour := plotutil.DarkColors[i%len(plotutil.DarkColors)]
		line.Color, marks.Color, marks.Shape = colour, colour, plotutil.Shape(i)
		if series.Line {
			figure.Add(line)
		}
		if !series.Line || len(series.Points) <= maxMarksOnLine {
			figure.Add(marks)
		}
		if len(c.Series) > 1 {
			figure.Legend.Add(series.Name, marks)
		}
	}
	picture, err := figure.WriterTo(22*vg.Centimeter, 11*vg.Centimeter, "svg")
	if err != nil {
		return err
	}
	p.Text("![%s](%s.svg)", c.Title, name)
	return files.Write(filepath.Join(p.dir, name+".svg"), func(w io.Writer) error {
		_, err := picture.WriteTo(w)
		return err
	})
}

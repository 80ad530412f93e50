package layout

import (
	"fmt"
	"math"
	"strconv"
)

// A Point is a position or a direction.
type Point struct{ X, Y float64 }

// Plus returns the sum of p and q.
func (p Point) Plus(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Times returns p scaled by k.
func (p Point) Times(k float64) Point { return Point{p.X * k, p.Y * k} }

func (p Point) minus(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

func (p Point) length() float64 { return math.Sqrt(p.X*p.X + p.Y*p.Y) }

// unit returns p's direction. That of the zero point is to the right.
func (p Point) unit() Point {
	if length := p.length(); length > 1e-9 {
		return p.Times(1 / length)
	}
	return Point{X: 1}
}

// right turns a direction by a quarter, clockwise on the screen.
func (p Point) right() Point { return Point{-p.Y, p.X} }

func polar(radius, angle float64) Point {
	return Point{math.Cos(angle), math.Sin(angle)}.Times(radius)
}

// cell returns the square of the given side that holds p.
func (p Point) cell(side float64) [2]int {
	return [2]int{int(math.Floor(p.X / side)), int(math.Floor(p.Y / side))}
}

// String returns "x,y", as SVG takes it.
func (p Point) String() string { return short(p.X) + "," + short(p.Y) }

// MarshalJSON writes [x,y].
func (p Point) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "[%v]", p), nil }

func short(x float64) string {
	return strconv.FormatFloat(float64(int64(math.Round(x*100)))/100, 'f', -1, 64)
}

// bounds returns the corners of the rectangle around the points that are placed.
func bounds(points []Point) (low, high Point) {
	first := true
	for _, p := range points {
		switch {
		case p == unplaced:
		case first:
			low, high, first = p, p, false
		default:
			low, high = Point{min(low.X, p.X), min(low.Y, p.Y)}, Point{max(high.X, p.X), max(high.Y, p.Y)}
		}
	}
	return low, high
}

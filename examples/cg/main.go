// Cg solves Poisson's equation on a square grid by conjugate gradients. Each rank
// owns a band of rows. It swaps edge rows with its neighbours through SendRecv,
// and shares dot products through Allreduce.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/examples/tables"
)

const (
	side      = 50
	tolerance = 1e-10
)

// A band is the rows of the grid that one solver owns, and how it reaches the rest.
type band struct {
	first, end int
	// total adds a number up over all bands.
	total func(float64) (float64, error)
	// swapEdges fills the spare row at each end of a vector from the neighbouring bands.
	swapEdges func(padded []float64) error
}

// solve returns the band's part of the solution.
func (b band) solve() ([]float64, error) {
	n := (b.end - b.first) * side
	x, residual, product, padded := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n+2*side)
	for i := range residual {
		residual[i] = math.Sin(float64(b.first*side + i))
	}
	direction := padded[side : side+n]
	copy(direction, residual)
	norm, err := b.total(dot(residual, residual))
	for err == nil && norm > tolerance*tolerance {
		if err := b.swapEdges(padded); err != nil {
			return nil, err
		}
		laplacian(product, padded)
		var curvature float64
		if curvature, err = b.total(dot(direction, product)); err != nil {
			return nil, err
		}
		for i := range x {
			x[i] += norm / curvature * direction[i]
			residual[i] -= norm / curvature * product[i]
		}
		previous := norm
		norm, err = b.total(dot(residual, residual))
		for i := range direction {
			direction[i] = residual[i] + norm/previous*direction[i]
		}
	}
	return x, err
}

func laplacian(result, padded []float64) {
	for i := range result {
		result[i] = 4*padded[side+i] - padded[i] - padded[2*side+i]
		if i%side > 0 {
			result[i] -= padded[side+i-1]
		}
		if i%side < side-1 {
			result[i] -= padded[side+i+1]
		}
	}
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func bandOf(c *collective.Comm) band {
	first, end := collective.Span(side, c.Size(), c.Rank())
	above, below := c.Rank()-1, c.Rank()+1 // -1 stands for nobody
	if below == c.Size() {
		below = -1
	}
	sum := make([]float64, 1)
	return band{
		first: first, end: end,
		total: func(part float64) (float64, error) {
			sum[0] = part
			err := collective.Allreduce(c, sum, sum, collective.Sum[float64]())
			return sum[0], err
		},
		swapEdges: func(padded []float64) error {
			row := func(i int) []float64 { return padded[i*side:][:side] }
			return errors.Join(
				collective.SendRecv(c, row(1), above, row(end-first+1), below),
				collective.SendRecv(c, row(end-first), below, row(0), above))
		},
	}
}

func main() {
	serial, _ := band{
		end:       side,
		total:     func(sum float64) (float64, error) { return sum, nil },
		swapEdges: func([]float64) error { return nil },
	}.solve()
	err := collective.Run(context.Background(), tables.Allreduce, func(c *collective.Comm) error {
		b := bandOf(c)
		x, err := b.solve()
		near := func(a, b float64) bool { return math.Abs(a-b) < 1e-7 }
		if err == nil && !slices.EqualFunc(x, serial[b.first*side:b.end*side], near) {
			return errors.New("the solution differs from the serial one")
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d ranks solved for %d unknowns, and agree with the serial result.\n", tables.Allreduce.Ranks(), side*side)
}

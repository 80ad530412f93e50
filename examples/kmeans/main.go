// Kmeans clusters points by Lloyd's algorithm. Rank 0 hands out the points through
// Scatter and the first centres through Broadcast. In each round, Allreduce merges
// the ranks' tallies with an operator of the program's own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/examples/tables"
)

const (
	pointsPerRank = 2000
	clusters      = 5
	rounds        = 20
)

type point struct{ x, y float64 }

func (p point) distance(q point) float64 { return math.Hypot(p.x-q.x, p.y-q.y) }

// A tally sums up the points that are nearest to one centre.
type tally struct {
	sum   point
	count int
}

func merge(a, b tally) tally {
	return tally{point{a.sum.x + b.sum.x, a.sum.y + b.sum.y}, a.count + b.count}
}

// lloyd moves the centres. In each round, share adds in the tallies of all other points.
func lloyd(points, centres []point, share func([]tally) error) error {
	tallies := make([]tally, len(centres))
	for range rounds {
		clear(tallies)
		for _, p := range points {
			nearest := 0
			for i, centre := range centres {
				if p.distance(centre) < p.distance(centres[nearest]) {
					nearest = i
				}
			}
			tallies[nearest] = merge(tallies[nearest], tally{p, 1})
		}
		if err := share(tallies); err != nil {
			return err
		}
		for i, t := range tallies {
			if t.count > 0 {
				centres[i] = point{t.sum.x / float64(t.count), t.sum.y / float64(t.count)}
			}
		}
	}
	return nil
}

func main() {
	ranks, random := tables.Scatter.Ranks(), rand.New(rand.NewPCG(1, 0))
	points := make([]point, ranks*pointsPerRank)
	for i := range points {
		y, x := math.Sincos(2 * math.Pi * float64(random.IntN(clusters)) / clusters)
		points[i] = point{5*x + random.NormFloat64(), 5*y + random.NormFloat64()}
	}
	serial := slices.Clone(points[:clusters])
	lloyd(points, serial, func([]tally) error { return nil })

	set := collective.Join(tables.Scatter, tables.Broadcast, tables.Allreduce)
	err := collective.Run(context.Background(), set, func(c *collective.Comm) error {
		var all []point
		mine, centres := make([]point, pointsPerRank), make([]point, clusters)
		if c.Rank() == 0 {
			all = points
			copy(centres, points)
		}
		if err := errors.Join(collective.Scatter(c, all, mine, 0), collective.Broadcast(c, centres, 0)); err != nil {
			return err
		}
		err := lloyd(mine, centres, func(tallies []tally) error {
			return collective.Allreduce(c, tallies, tallies, collective.Commutative(merge))
		})
		if err == nil && !slices.EqualFunc(centres, serial, func(p, q point) bool { return p.distance(q) < 1e-9 }) {
			return errors.New("the centres differ from the serial ones")
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d ranks put %d points in %d clusters, and agree with the serial result.\n", ranks, len(points), clusters)
}

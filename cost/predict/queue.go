package predict

import (
	"math"
	"slices"
)

// A queue is a closed network: each customer visits every station, which
// serves one at a time, and then works alone before its next turn.
type queue struct {
	service []float64 // by station
	think   float64
	// variation is the squared coefficient of variation of those times: 0 if
	// they are all alike, 1 if they are exponential.
	variation float64
}

// alone returns the time of a turn that never waits.
func (q queue) alone() float64 {
	total := q.think
	for _, service := range q.service {
		total += service
	}
	return total
}

// turn returns the mean time of a turn among so many customers. It has two
// floors: a turn alone, and everyone's visit to the slowest station. The product
// of its distances from them is taken to be in proportion to the variation. That
// is exact at 0 and 1, and gives the square root law where the floors meet.
func (q queue) turn(customers int) float64 {
	a, b := q.alone(), float64(customers)*slices.Max(q.service)
	if q.variation == 0 || b == 0 {
		return max(a, b)
	}
	random := q.meanValueAnalysis(customers)
	product := max(0, min(1, q.variation)*(random-a)*(random-b))
	return (a + b + math.Sqrt((a-b)*(a-b)+4*product)) / 2
}

// meanValueAnalysis returns the time of a turn under exponential service. A
// customer that arrives finds the queues of a network with one customer fewer.
func (q queue) meanValueAnalysis(customers int) (turn float64) {
	length := make([]float64, len(q.service))
	for n := 1; n <= customers; n++ {
		turn = q.think
		for i, service := range q.service {
			turn += service * (1 + length[i])
		}
		for i, service := range q.service {
			length[i] = float64(n) / turn * service * (1 + length[i])
		}
	}
	return turn
}

// drain returns the time in which customers that start together take so many
// turns between them. The slowest station staggers them.
func (q queue) drain(customers int, turns float64) float64 {
	before := max(0, math.Round(turns)-1)
	waves := math.Floor(before / float64(customers))
	return waves*q.turn(customers) + (before-waves*float64(customers))*slices.Max(q.service) + q.alone()
}

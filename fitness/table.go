package fitness

import "slices"

// A Table counts the uses beyond capacity as transfers come and go, and keeps
// the cost of one more use of each cell. A cell is a row, which is a resource or
// an orbit of resources, in a step. The count always agrees with
// wormhole.Machine.Conflicts.
//
// A cell that has seen conflicts has a history, which makes it dearer for a
// while. That is what lifts the search out of local minima.
type Table struct {
	Weights
	steps int
	// A row of costs goes on past the last step with copies of the first ones,
	// so that a delay is a plain offset for the kernel.
	stride, filled int
	costs          []uint16
	cells          []cell
	price          []int32 // by row
	links          []link
	spare          int32 // the first unused link
	excess         int
}

type cell struct {
	free    int32
	history int32
	toll    int32 // the sum of its users' tolls
	link          // the cell's users
}

type link struct {
	user, next int32
}

const none = -1

// Weights set the costs of a table, in its units.
type Weights struct {
	// Conflict is the cost of overusing a cell that has no history.
	Conflict int32
	// Bump is the history that one conflict adds.
	Bump int32
	// A cell always costs its history. Grudge is how much of it, in 256ths, each overuse costs again.
	Grudge int32
}

const (
	maxHistory  = 4000
	maxCellCost = 12000
)

// Reset empties the table. It takes each row's capacity and price, the largest
// shift on any arc, and the history of every cell by row and step, or nil.
func (t *Table) Reset(steps, maxShift int, capacity, price []int32, history []uint16) {
	t.steps, t.filled, t.price = steps, steps+maxShift, price
	t.stride = roundUp(t.filled)
	t.costs = resize(t.costs, len(capacity)*t.stride+vectorLanes)
	t.cells = resize(t.cells, len(capacity)*steps)
	t.links, t.spare, t.excess = t.links[:0], none, 0
	for row, free := range capacity {
		for step := range steps {
			c := &t.cells[row*steps+step]
			*c = cell{free: free, link: link{none, none}}
			if history != nil {
				c.history = int32(history[row*steps+step])
			}
			t.reprice(c, row, step)
		}
	}
}

func resize[T any](items []T, n int) []T { return slices.Grow(items[:0], n)[:n] }

func (t *Table) reprice(c *cell, row, step int) {
	over := min(max(0, 1-c.free), 1<<10)
	cost := uint16(min(t.price[row]+c.history+over*(t.Conflict+c.history*t.Grudge>>8)+min(over, 1)*c.toll, maxCellCost))
	for ; step < t.filled; step += t.steps {
		t.costs[row*t.stride+step] = cost
	}
}

// Excess returns the number of uses beyond capacity.
func (t *Table) Excess() int { return t.excess }

// Price returns a row's price.
func (t *Table) Price(row int) int32 { return t.price[row] }

// Cost returns what one more use of a cell costs.
func (t *Table) Cost(row, step int) int { return int(t.costs[row*t.stride+step]) }

// Cells returns the number of cells.
func (t *Table) Cells() int { return len(t.cells) }

// Add records that user takes a cell, and reports whether that overuses it. Toll
// is what others pay for running into it, on top of the cost of a conflict.
func (t *Table) Add(user, toll int32, row, step int) (overused bool) {
	c := &t.cells[row*t.steps+step]
	if c.user != none {
		if t.spare == none {
			t.spare = int32(len(t.links))
			t.links = append(t.links, link{next: none})
		}
		moved := t.spare
		t.spare, t.links[moved] = t.links[moved].next, c.link
		c.next = moved
	}
	c.user = user
	c.free--
	c.toll += toll
	t.reprice(c, row, step)
	if c.free < 0 {
		t.excess++
	}
	return c.free < 0
}

// Remove undoes an Add.
func (t *Table) Remove(user, toll int32, row, step int) {
	c := &t.cells[row*t.steps+step]
	if c.free < 0 {
		t.excess--
	}
	c.free++
	c.toll -= toll
	t.reprice(c, row, step)
	at := &c.link
	for at.user != user {
		at = &t.links[at.next]
	}
	// The cell's first user takes the place of the one that leaves.
	at.user = c.user
	if freed := c.next; freed == none {
		c.user = none
	} else {
		c.link = t.links[freed]
		t.links[freed].next, t.spare = t.spare, freed
	}
}

// Overused reports whether a cell has more users than capacity.
func (t *Table) Overused(row, step int) bool { return t.cells[row*t.steps+step].free < 0 }

// Others appends to users all but the latest user of a cell that is in use.
func (t *Table) Others(users []int32, row, step int) []int32 {
	for at := t.cells[row*t.steps+step].next; at != none; at = t.links[at].next {
		users = append(users, t.links[at].user)
	}
	return users
}

// Remember adds one conflict to a cell's history.
func (t *Table) Remember(row, step int) {
	c := &t.cells[row*t.steps+step]
	c.history = min(c.history+t.Bump, maxHistory)
	t.reprice(c, row, step)
}

// Forget shrinks every history. That of a cell with room shrinks fastest, since it
// only keeps users away from capacity that is going to waste.
func (t *Table) Forget() {
	for row := range t.price {
		for step := range t.steps {
			c := &t.cells[row*t.steps+step]
			if c.free > 0 {
				c.history = max(0, c.history-c.history/8-t.Bump/4-1)
			} else {
				c.history = max(0, c.history-c.history/16-1)
			}
			t.reprice(c, row, step)
		}
	}
}

// History returns the history of every cell, by row and step.
func (t *Table) History() []uint16 {
	history := make([]uint16, len(t.cells))
	for i := range t.cells {
		history[i] = uint16(t.cells[i].history)
	}
	return history
}

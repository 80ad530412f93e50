package genome

import (
	"maps"
	"math"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// A Sequencer turns a list of sends between ranks' buffers into steps. It puts
// each as early as the network and the sends before it allow, so the outcome is
// that of running them in order. It serves the patterns whose structure fixes
// who sends to whom: exchanges, scans and dissemination.
type Sequencer struct {
	// Budget is the number of steps beyond which Add gives up.
	Budget int

	*pathfinder
	capacity []int32
	freeIn   [][]int32 // by step
	steps    []schedule.Step
	buffers  map[buffer]access
	taken    []fitness.Use
}

type buffer struct {
	rank  int
	chunk int32
}

// An access holds the first steps in which a buffer may be sent, combined into, and overwritten.
type access struct {
	read, combine, overwrite int
}

// A Send moves one rank's buffer to another.
type Send struct {
	From, To int
	Op       schedule.Op
}

// NewSequencer returns an empty sequence on a machine.
func NewSequencer(m *wormhole.Machine, budget int) *Sequencer {
	t := newTask(m)
	t.fromTarget = true
	return &Sequencer{Budget: budget, pathfinder: newPathfinder(newSurveyor(t)), capacity: Plain(t).capacity, buffers: map[buffer]access{}}
}

// Steps returns the plan so far.
func (s *Sequencer) Steps() []schedule.Step { return s.steps }

// Work returns the work done so far, in about nanoseconds.
func (s *Sequencer) Work() int { return s.work }

// Add puts sends of one chunk into a single step. It reports false if they do
// not fit in any step within the budget.
func (s *Sequencer) Add(chunk int32, sends ...Send) bool {
	step := 0
	for _, send := range sends {
		into := s.buffers[buffer{send.To, chunk}]
		step = max(step, s.buffers[buffer{send.From, chunk}].read, into.combine)
		if send.Op == schedule.Copy {
			step = max(step, into.overwrite)
		}
	}
	for ; step < s.Budget && s.checkCells(step+1) == nil; step++ {
		fresh := step == len(s.steps)
		if fresh {
			s.steps, s.freeIn = append(s.steps, nil), append(s.freeIn, slices.Clone(s.capacity))
		}
		if s.tryStep(step, chunk, sends) {
			s.record(step, chunk, sends)
			return true
		}
		if fresh {
			s.steps, s.freeIn = s.steps[:step], s.freeIn[:step]
			break
		}
	}
	return false
}

func (s *Sequencer) tryStep(step int, chunk int32, sends []Send) bool {
	s.free, s.taken = s.freeIn[step], s.taken[:0]
	before := len(s.steps[step])
	for _, send := range sends {
		from := int32(s.Ranks[send.From])
		s.work += 100
		if !s.hasPort(from, true) || s.find(int32(s.Ranks[send.To]), math.MaxInt, 0, func(node int32) bool { return node == from }) < 0 {
			s.release(s.taken)
			s.steps[step] = s.steps[step][:before]
			return false
		}
		s.taken = append(s.taken, s.uses...)
		path := append(make([]int32, 0, len(s.channels)+1), from)
		for _, channel := range s.channels {
			path = append(path, int32(s.Net.Channels[channel].To))
		}
		message := schedule.Message{Origin: schedule.None, Target: schedule.None, Chunk: chunk}
		s.steps[step] = append(s.steps[step], schedule.Transfer{Message: message, Op: send.Op, Path: path})
	}
	return true
}

func (s *Sequencer) record(step int, chunk int32, sends []Send) {
	for _, send := range sends {
		// A send takes what the buffer held when the step began, so a write may share its step.
		from := s.buffers[buffer{send.From, chunk}]
		from.combine, from.overwrite = max(from.combine, step), max(from.overwrite, step)
		s.buffers[buffer{send.From, chunk}] = from
		to := access{read: step + 1, combine: step, overwrite: step + 1}
		if send.Op == schedule.Copy {
			to.combine++
		}
		s.buffers[buffer{send.To, chunk}] = to
	}
}

// AddRound puts sends that combine into as many steps as they need. None sees
// what another of them brings unless they land in different steps, which only a
// barrier can put up with.
func (s *Sequencer) AddRound(chunk int32, sends []Send) bool {
	before := maps.Clone(s.buffers)
	ready := maps.Clone(before)
	for _, send := range sends {
		from, to := buffer{send.From, chunk}, buffer{send.To, chunk}
		s.buffers[from], s.buffers[to] = access{read: before[from].read}, access{}
		if !s.Add(chunk, send) {
			return false
		}
		ready[to] = access{read: max(ready[to].read, s.buffers[to].read)}
	}
	s.buffers = ready
	return true
}

// Relay is Add for one send that may have to pass through other ranks under
// store-and-forward. A rank has no spare buffer for a partial, so the sender's
// moves along by trading places with each relay's, and comes back the same way.
func (s *Sequencer) Relay(chunk int32, send Send) bool {
	if s.Switching != schedule.StoreForward {
		return s.Add(chunk, send)
	}
	way := s.ranksOnTheWay(send.From, send.To)
	swap := func(i int) bool {
		return s.Add(chunk, Send{way[i], way[i+1], schedule.Copy}, Send{way[i+1], way[i], schedule.Copy})
	}
	last := len(way) - 2
	fits := last >= 0
	for i := 0; i < last && fits; i++ {
		fits = swap(i)
	}
	fits = fits && s.Add(chunk, Send{way[last], send.To, send.Op})
	for i := last - 1; i >= 0 && fits; i-- {
		fits = swap(i)
	}
	return fits
}

// ranksOnTheWay lists the ranks on a shortest path, with both its ends, or nil.
func (s *Sequencer) ranksOnTheWay(from, to int) []int {
	s.clearMarks()
	s.visit(int32(s.Ranks[to]), 0)
	start := int32(s.Ranks[from])
	for i := 0; i < len(s.visited) && s.marks[start].distance == unreached; i++ {
		for _, arc := range s.outward(s.visited[i]) {
			if s.marks[arc.Node].distance == unreached {
				s.visit(arc.Node, 0)
				s.via[arc.Node].Node = s.visited[i]
			}
		}
	}
	if s.marks[start].distance == unreached {
		return nil
	}
	way := []int{from}
	for node := start; way[len(way)-1] != to; {
		if node = s.via[node].Node; s.IsRank(int(node)) {
			way = append(way, s.RankOf(int(node)))
		}
	}
	return way
}

package genome

import (
	"math"
	"slices"

	"github.com/wormplan/wormplan/fitness"
	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

// A Sequencer turns a list of sends between ranks' buffers into steps. It puts
// each as early as the network and the sends before it allow, so the outcome is
// that of running them in order. It serves the patterns whose structure fixes
// who sends to whom: exchanges, scans and dissemination.
type Sequencer struct {
	// Budget is the number of steps beyond which Add gives up.
	Budget int

	// GiveUp, if set, is asked now and then whether Add should fail.
	GiveUp func() bool

	*pathfinder
	capacity []int32
	// A busy step has a row of freeIn. A quiet one has only its list of uses,
	// which are taken from idle while the step is worked on.
	freeIn  [][]int32
	quiet   map[int][]fitness.Use
	idle    []int32
	steps   []schedule.Step
	buffers [][]access // by chunk and rank
	// refused holds the latest run of steps that had no room for some sends.
	// Steps only fill up, so the next chunk need not ask them again.
	refused map[sendsKey]stepRange
	taken   []fitness.Use
	latest  schedule.Step
}

type sendsKey struct {
	first, last Send
	count       int
}

type stepRange struct{ first, end int }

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
	capacity := Plain(t).capacity
	return &Sequencer{
		Budget: budget, pathfinder: newPathfinder(newSurveyor(t)), capacity: capacity, idle: slices.Clone(capacity),
		quiet: map[int][]fitness.Use{}, refused: map[sendsKey]stepRange{},
	}
}

// Steps returns the plan so far.
func (s *Sequencer) Steps() []schedule.Step { return s.steps }

// Latest returns the transfers of the last Add that succeeded.
func (s *Sequencer) Latest() schedule.Step { return s.latest }

// Work returns the work done so far, in about nanoseconds.
func (s *Sequencer) Work() int { return s.work + 100*len(s.capacity) }

// Add puts sends of one chunk into a single step. It reports false if they do
// not fit in any step within the budget.
func (s *Sequencer) Add(chunk int32, sends ...Send) bool {
	return s.add(chunk, sends, func(step int) bool { return s.tryStep(step, chunk, sends) })
}

func (s *Sequencer) add(chunk int32, sends []Send, try func(step int) bool) bool {
	step, key := s.earliest(chunk, sends), sendsKey{sends[0], sends[len(sends)-1], len(sends)}
	full := s.refused[key]
	if step < full.first || step > full.end {
		full = stepRange{step, step}
	}
	step, fits := s.firstFit(full.end, try)
	if fits {
		s.record(step, chunk, sends)
		s.latest = s.steps[step][len(s.steps[step])-len(sends):]
		if step > full.first {
			s.refused[key] = stepRange{full.first, step}
		}
	}
	return fits
}

// Advance is Add for transfers that keep the routes that they have.
func (s *Sequencer) Advance(chunk int32, transfers schedule.Step) bool {
	sends := make([]Send, 0, 2)
	for _, t := range transfers {
		sends = append(sends, Send{s.RankOf(t.From()), s.RankOf(t.To()), t.Op})
	}
	return s.add(chunk, sends, func(step int) bool {
		for _, t := range transfers {
			if s.follow(t.Path, func(int32) bool { return true }) < 0 {
				s.release(s.taken)
				return false
			}
			s.taken = append(s.taken, s.uses...)
		}
		for _, t := range transfers {
			t.Chunk = chunk
			s.steps[step] = append(s.steps[step], t)
		}
		return true
	})
}

func (s *Sequencer) buffersOf(chunk int32) []access {
	for len(s.buffers) <= int(chunk) {
		s.buffers = append(s.buffers, make([]access, len(s.Ranks)))
	}
	return s.buffers[chunk]
}

func (s *Sequencer) earliest(chunk int32, sends []Send) (step int) {
	s.work += 200 * len(sends)
	buffers := s.buffersOf(chunk)
	for _, send := range sends {
		into := buffers[send.To]
		step = max(step, buffers[send.From].read, into.combine)
		if send.Op == schedule.Copy {
			step = max(step, into.overwrite)
		}
	}
	return step
}

// firstFit finds the first step, from the given one on, in which try can take what it needs.
func (s *Sequencer) firstFit(step int, try func(step int) bool) (int, bool) {
	for ; step < s.Budget && s.checkCells(step+1) == nil && (s.GiveUp == nil || !s.GiveUp()); step++ {
		fresh := step == len(s.steps)
		if fresh {
			s.steps, s.freeIn = append(s.steps, nil), append(s.freeIn, nil)
		}
		if s.within(step, try) {
			return step, true
		}
		if fresh {
			s.steps, s.freeIn = s.steps[:step], s.freeIn[:step]
			break
		}
	}
	return 0, false
}

// within calls try with the free resources of a step.
func (s *Sequencer) within(step int, try func(step int) bool) bool {
	const quietShare = 128
	if s.free, s.taken = s.freeIn[step], s.taken[:0]; s.free != nil {
		return try(step)
	}
	uses := s.quiet[step]
	s.free, s.work = s.idle, s.work+2*len(uses)
	for _, use := range uses {
		s.idle[use.Resource]--
	}
	fits := try(step)
	if fits {
		uses = append(uses, s.taken...)
		if s.quiet[step] = uses; len(uses) > len(s.idle)/quietShare {
			s.freeIn[step], s.quiet[step] = slices.Clone(s.idle), nil
		}
	}
	s.release(uses)
	return fits
}

// Fits reports whether sends could share a step that holds nothing else.
func (s *Sequencer) Fits(sends ...Send) bool {
	s.free = s.idle
	_, fits := s.route(nil, 0, sends)
	if fits {
		s.release(s.taken)
	}
	return fits
}

// Senders lists the ranks that reach a rank in one transfer, the nearest first.
func (s *Sequencer) Senders(rank int) (senders []int) {
	s.free = s.idle
	s.find(int32(s.Ranks[rank]), math.MaxInt, 0, func(node int32) bool {
		senders = append(senders, s.RankOf(int(node)))
		return false
	})
	return slices.Compact(senders)
}

func (s *Sequencer) tryStep(step int, chunk int32, sends []Send) (fits bool) {
	s.steps[step], fits = s.route(s.steps[step], chunk, sends)
	return fits
}

// route takes free paths for all the sends and appends their transfers to step, or does neither.
func (s *Sequencer) route(step schedule.Step, chunk int32, sends []Send) (schedule.Step, bool) {
	s.taken = s.taken[:0]
	before := len(step)
	for _, send := range sends {
		from := int32(s.Ranks[send.From])
		s.work += 100
		if !s.canSend(from) || s.find(int32(s.Ranks[send.To]), math.MaxInt, 0, func(node int32) bool { return node == from }) < 0 {
			s.release(s.taken)
			return step[:before], false
		}
		s.taken = append(s.taken, s.uses...)
		path := append(make([]int32, 0, len(s.channels)+1), from)
		for _, channel := range s.channels {
			path = append(path, int32(s.Net.Channels[channel].To))
		}
		message := schedule.Message{Origin: schedule.None, Target: schedule.None, Chunk: chunk}
		step = append(step, schedule.Transfer{Message: message, Op: send.Op, Path: path})
	}
	return step, true
}

func (s *Sequencer) record(step int, chunk int32, sends []Send) {
	buffers := s.buffersOf(chunk)
	for _, send := range sends {
		// A send takes what the buffer held when the step began, so a write may share its step.
		from := buffers[send.From]
		from.combine, from.overwrite = max(from.combine, step), max(from.overwrite, step)
		buffers[send.From] = from
		to := access{read: step + 1, combine: step, overwrite: step + 1}
		if send.Op == schedule.Copy {
			to.combine++
		}
		buffers[send.To] = to
	}
}

// AddRound puts sends that combine into as many steps as they need. None sees
// what another of them brings unless they land in different steps, which only a
// barrier can put up with.
func (s *Sequencer) AddRound(chunk int32, sends []Send) bool {
	buffers := s.buffersOf(chunk)
	before, ready := slices.Clone(buffers), slices.Clone(buffers)
	for _, send := range sends {
		buffers[send.From], buffers[send.To] = access{read: before[send.From].read}, access{}
		if !s.Add(chunk, send) {
			return false
		}
		ready[send.To] = access{read: max(ready[send.To].read, buffers[send.To].read)}
	}
	copy(buffers, ready)
	return true
}

// canSend spares a search of the whole network for a sender that is walled in.
func (s *Sequencer) canSend(node int32) bool {
	return s.hasPort(node, true) && slices.ContainsFunc(s.Net.Out(int(node)), func(arc topology.Arc) bool { return s.isOpen(arc.Channel) })
}

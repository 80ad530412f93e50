// Package schedule holds a plan as plain data, and its versioned file.
//
// A [Plan] is complete in itself: it carries the problem that it solves, its
// steps, and a lower bound with a proof. Nothing here judges a plan; package
// problem does.
package schedule

import (
	"fmt"
	"slices"
)

// A Plan is a list of steps that carries out a collective on a network.
type Plan struct {
	Spec
	// Steps are the steps in order. In a TDM plan they are the slots of the
	// period, and a transfer stands in the slot that injects it.
	Steps  []Step
	Bound  Bound
	Search Search
}

// A Spec states a problem in full.
type Spec struct {
	Network    Network    `json:"network"`
	Model      Model      `json:"model"`
	Collective Collective `json:"collective"`
}

// Search records what is needed to repeat the run that found a plan.
type Search struct {
	Seed    int64 `json:"seed"`
	Islands int   `json:"islands"`
}

// A Step is a set of transfers that run at the same time.
type Step []Transfer

// A Transfer carries one message from one rank to another.
type Transfer struct {
	Message
	Op Op
	// Path lists node numbers, from the sender's to the receiver's.
	Path []int32
}

// From returns the sender's node.
func (t Transfer) From() int { return int(t.Path[0]) }

// To returns the receiver's node.
func (t Transfer) To() int { return int(t.Path[len(t.Path)-1]) }

// Hops returns the number of channels on the path.
func (t Transfer) Hops() int { return len(t.Path) - 1 }

// None is the Origin of a message that is combined from many ranks, and the
// Target of one that many ranks need.
const None = -1

// A Message is named by the rank where it starts, the rank that it is for, and
// which chunk of that pair's data it is.
type Message struct {
	Origin, Target, Chunk int32
}

func (m Message) String() string {
	switch {
	case m.Origin == None && m.Target == None:
		return fmt.Sprintf("chunk %d", m.Chunk)
	case m.Origin == None:
		return fmt.Sprintf("chunk %d for rank %d", m.Chunk, m.Target)
	case m.Target == None:
		return fmt.Sprintf("chunk %d from rank %d", m.Chunk, m.Origin)
	}
	return fmt.Sprintf("chunk %d from rank %d for rank %d", m.Chunk, m.Origin, m.Target)
}

// An Op says what the receiver does with a message.
type Op uint8

const (
	Copy    Op = iota // overwrite the receiver's buffer
	Combine           // reduce into the receiver's buffer
)

// String returns the name that plan files and the CSV form use.
func (op Op) String() string {
	if op == Combine {
		return "reduce"
	}
	return "copy"
}

// Optimal reports whether the plan meets its bound.
func (p *Plan) Optimal() bool { return len(p.Steps) == p.Bound.Steps }

// Size counts the transfers in steps and the hops that they take.
func Size(steps []Step) (transfers, hops int) {
	for _, step := range steps {
		transfers += len(step)
		for _, t := range step {
			hops += t.Hops()
		}
	}
	return transfers, hops
}

// DropEmpty removes the steps that have no transfer, in place.
func DropEmpty(steps []Step) []Step {
	return slices.DeleteFunc(steps, func(step Step) bool { return len(step) == 0 })
}

package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// mscclMaxRanks is the most children that the runtime's XML reader gives one element.
const mscclMaxRanks = 1024

func mscclAccepts(spec *schedule.Spec, _ Options) error {
	switch {
	case spec.Model.Switching == schedule.TDM:
		return errors.New("GPUs do not keep TDM slots: plan with --switching store-forward")
	case spec.Collective.Kind == schedule.Barrier:
		return errors.New("it describes the movement of data, and a barrier has none")
	case len(spec.Collective.Ranks) > mscclMaxRanks:
		return fmt.Errorf("the plan has %d ranks, and the limit is %d", len(spec.Collective.Ranks), mscclMaxRanks)
	}
	return nil
}

// An mscclLayout numbers data as msccl does. Blocks are sorted by target and
// then origin, chunk i of block b has the address b*Chunks + i, and a rank's
// buffers hold its blocks in that order. Unlike a pattern, it counts the block
// that a rank has for itself.
type mscclLayout struct {
	*pattern.Pattern
	blocks          []schedule.Message // the first chunk of each
	inputs, outputs [][]int            // the blocks of each rank
}

func newMSCCLLayout(p *pattern.Pattern) *mscclLayout {
	l := &mscclLayout{Pattern: p, inputs: make([][]int, len(p.Ranks)), outputs: make([][]int, len(p.Ranks))}
	for _, flow := range p.Flows() {
		for chunk := 0; chunk < int(flow.Count); chunk += p.Chunks {
			l.blocks = append(l.blocks, flow.Message(chunk))
		}
	}
	for rank := range p.Ranks {
		among := func(ranks []int) bool { return len(ranks) == 0 || slices.Contains(ranks, rank) }
		exchanges := p.Kind == schedule.Alltoall || p.Kind.Personalised() && p.Kind.Rooted() && rank == p.Root
		if exchanges && among(p.Senders) && among(p.Receivers) {
			l.blocks = append(l.blocks, schedule.Message{Origin: int32(rank), Target: int32(rank)})
		}
	}
	slices.SortFunc(l.blocks, byMSCCLAddress)
	for block, m := range l.blocks {
		for _, rank := range p.Starts(m) {
			l.inputs[rank] = append(l.inputs[rank], block)
		}
		for _, rank := range p.Needs(m) {
			l.outputs[rank] = append(l.outputs[rank], block)
		}
	}
	return l
}

func byMSCCLAddress(a, b schedule.Message) int {
	return int(cmp.Or(a.Target-b.Target, a.Origin-b.Origin, a.Chunk-b.Chunk))
}

// addresses lists the addresses in a buffer of the given blocks.
func (l *mscclLayout) addresses(blocks []int) []int {
	addresses := make([]int, 0, len(blocks)*l.Chunks)
	for _, block := range blocks {
		for i := range l.Chunks {
			addresses = append(addresses, block*l.Chunks+i)
		}
	}
	return addresses
}

// offset finds an address in a buffer of the given blocks.
func (l *mscclLayout) offset(blocks []int, address int) (int, bool) {
	i, found := slices.BinarySearch(blocks, address/l.Chunks)
	return i*l.Chunks + address%l.Chunks, found
}

// An mscclSend is a transfer as msccl sees it: between ranks, with no route.
type mscclSend struct {
	address, from, to int
	op                schedule.Op
}

// An mscclCell is one rank's copy of an address.
type mscclCell struct{ rank, address int }

// sends translates steps. It leaves out any copy to a rank that already holds
// the same data, which msccl-tools would compile into a sum.
func (l *mscclLayout) sends(steps []schedule.Step) [][]mscclSend {
	sends := make([][]mscclSend, len(steps))
	received := map[mscclCell]bool{}
	for s, step := range steps {
		for _, t := range step {
			first := t.Message
			first.Chunk -= t.Chunk % int32(l.Chunks)
			block, _ := slices.BinarySearchFunc(l.blocks, first, byMSCCLAddress)
			from, _ := l.RankOf(t.From())
			to, _ := l.RankOf(t.To())
			send := mscclSend{block*l.Chunks + int(t.Chunk-first.Chunk), from, to, t.Op}
			if cell := (mscclCell{to, send.address}); !l.Kind.Combines() {
				if received[cell] || to == int(t.Origin) {
					continue
				}
				received[cell] = true
			}
			sends[s] = append(sends[s], send)
		}
	}
	return sends
}

// singleHops reports whether every transfer joins two neighbours, so that its
// ends decide its route.
func (c *Checked) singleHops() bool {
	transfers, hops := schedule.Size(c.plan.Steps)
	return transfers == hops
}

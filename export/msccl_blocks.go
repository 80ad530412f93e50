package export

import (
	"fmt"
	"slices"
)

// Limits that both runtimes share.
const (
	mscclMaxBlocks        = 216
	mscclMaxAwaitedBlocks = 128 // a dependency's block is kept in an int8
	mscclMaxChannels      = 32
	mscclBlocksPerChannel = 32
	mscclMaxCount         = 71
	mscclMaxChunks        = 1<<15 - 1 // an offset is kept in an int16
	mscclMaxElements      = 4096      // that the XML reader keeps for one GPU
)

// An mscclProgram is the thread blocks of every GPU. Each connection has a
// block at either end, and each GPU has one more for local copies.
type mscclProgram struct {
	gpus                    []mscclGPU
	channels, chunksPerLoop int
	// paced means that a GPU's sends wait for the end of its previous step.
	paced       bool
	connections map[[2]int][]mscclConnection // by sender and receiver
}

type mscclGPU struct {
	inputs, outputs, scratch int // in chunks
	local                    *mscclBlock
	blocks                   []*mscclBlock
	blocksOn                 map[int]int // by channel
}

type mscclConnection struct{ sender, receiver *mscclBlock }

type mscclBlock struct {
	id, send, receive, channel int
	ops                        []*mscclOp
	// passed counts the ops of each other block that are known to be done here.
	passed map[*mscclBlock]int
}

// An mscclPlace is a chunk of the input ('i'), output ('o') or scratch ('s') buffer.
type mscclPlace struct {
	buffer byte
	offset int
}

type mscclOp struct {
	kind     string
	src, dst mscclPlace
	count    int
	block    *mscclBlock
	index    int
	after    *mscclOp
	awaited  bool
}

func newMSCCLProgram(ranks int, paced bool) *mscclProgram {
	p := &mscclProgram{gpus: make([]mscclGPU, ranks), paced: paced, connections: map[[2]int][]mscclConnection{}}
	for rank := range p.gpus {
		p.gpus[rank].blocksOn = map[int]int{}
		p.gpus[rank].local = p.newBlock(rank, -1, -1, 0)
	}
	return p
}

func (p *mscclProgram) newBlock(rank, send, receive, channel int) *mscclBlock {
	block := &mscclBlock{send: send, receive: receive, channel: channel, passed: map[*mscclBlock]int{}}
	gpu := &p.gpus[rank]
	gpu.blocks = append(gpu.blocks, block)
	gpu.blocksOn[channel]++
	p.channels = max(p.channels, channel+1)
	return block
}

// connection returns one of a pair's parallel connections. A new one takes the
// lowest channel that the pair does not use and that has room at both ends.
func (p *mscclProgram) connection(from, to, lane int) mscclConnection {
	pair := [2]int{from, to}
	if open := p.connections[pair]; lane == len(open) {
		channel := 0
		if lane > 0 {
			channel = open[lane-1].sender.channel + 1
		}
		for max(p.gpus[from].blocksOn[channel], p.gpus[to].blocksOn[channel]) == mscclBlocksPerChannel {
			channel++
		}
		p.connections[pair] = append(open, mscclConnection{p.newBlock(from, to, -1, channel), p.newBlock(to, -1, from, channel)})
	}
	return p.connections[pair][lane]
}

// add appends an op that starts once the given ones, which may be nil, are
// done. A step has one dependency, so each further one goes on a nop before it.
func (b *mscclBlock) add(kind string, src, dst mscclPlace, after ...*mscclOp) *mscclOp {
	var op *mscclOp
	next := func() {
		op = &mscclOp{kind: "nop", src: mscclPlace{'i', -1}, dst: mscclPlace{'o', -1}, block: b, index: len(b.ops)}
		b.ops = append(b.ops, op)
	}
	after = slices.DeleteFunc(slices.Clone(after), func(op *mscclOp) bool { return op == nil || op.block == b })
	slices.SortStableFunc(after, func(x, y *mscclOp) int { return y.index - x.index })
	for _, earlier := range after {
		if b.passed[earlier.block] <= earlier.index {
			b.passed[earlier.block] = earlier.index + 1
			next()
			op.after, earlier.awaited = earlier, true
		}
	}
	if op == nil {
		next()
	}
	op.kind, op.src, op.dst, op.count = kind, src, dst, 1
	return op
}

// finish numbers the blocks, those that others wait for first, and names the
// first of the runtime's limits that the program breaks.
func (p *mscclProgram) finish(d *mscclDialect) error {
	if p.channels > mscclMaxChannels {
		return fmt.Errorf("it needs %d channels, and %s allows %d", p.channels, d.name, mscclMaxChannels)
	}
	for rank := range p.gpus {
		gpu := &p.gpus[rank]
		var awaited, others []*mscclBlock
		longest, elements := 0, 1+len(p.gpus)+len(gpu.blocks)
		for _, block := range gpu.blocks {
			if slices.ContainsFunc(block.ops, func(op *mscclOp) bool { return op.awaited }) {
				awaited = append(awaited, block)
			} else {
				others = append(others, block)
			}
			longest, elements = max(longest, len(block.ops)), elements+len(block.ops)
		}
		gpu.blocks = slices.Concat(awaited, others)
		for id, block := range gpu.blocks {
			block.id = id
		}
		for _, limit := range []struct {
			what           string
			needs, allowed int
		}{
			{"thread blocks", len(gpu.blocks), mscclMaxBlocks},
			{"steps in one thread block", longest, d.steps},
			{"thread blocks that others wait for", len(awaited), mscclMaxAwaitedBlocks},
			{"XML elements", elements, mscclMaxElements},
			{"chunks in one buffer", max(gpu.inputs, gpu.outputs, gpu.scratch), mscclMaxChunks},
		} {
			if err := d.within(rank, limit.what, limit.needs, limit.allowed); err != nil {
				return err
			}
		}
	}
	return nil
}

package export

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// This file interprets MSCCL XML, and shares nothing with the compiler. Data is
// symbolic. There is no buffering between GPUs, which is the hardest case for
// deadlock. Vector clocks find any two accesses that the dependencies leave
// unordered, so one run speaks for every interleaving.

type xmlAlgo struct {
	Coll          string   `xml:"coll,attr"`
	NGPUs         int      `xml:"ngpus,attr"`
	Channels      int      `xml:"nchannels,attr"`
	ChunksPerLoop int      `xml:"nchunksperloop,attr"`
	InPlace       int      `xml:"inplace,attr"`
	GPUs          []xmlGPU `xml:"gpu"`
}

type xmlGPU struct {
	Inputs  int         `xml:"i_chunks,attr"`
	Outputs int         `xml:"o_chunks,attr"`
	Scratch int         `xml:"s_chunks,attr"`
	Blocks  []*xmlBlock `xml:"tb"`
}

type xmlBlock struct {
	ID    int       `xml:"id,attr"`
	Send  int       `xml:"send,attr"`
	Recv  int       `xml:"recv,attr"`
	Chan  int       `xml:"chan,attr"`
	Steps []xmlStep `xml:"step"`

	rank   int
	clock  map[*xmlBlock]int   // the steps of each block that happened before
	clocks []map[*xmlBlock]int // after each finished step
}

type xmlStep struct {
	S      int    `xml:"s,attr"`
	Type   string `xml:"type,attr"`
	SrcBuf string `xml:"srcbuf,attr"`
	SrcOff int    `xml:"srcoff,attr"`
	DstBuf string `xml:"dstbuf,attr"`
	DstOff int    `xml:"dstoff,attr"`
	Count  int    `xml:"cnt,attr"`
	DepID  int    `xml:"depid,attr"`
	Deps   int    `xml:"deps,attr"`
	HasDep int    `xml:"hasdep,attr"`
}

// A gpuChunk is a chunk of memory, with the accesses that a later one must follow.
type gpuChunk struct {
	value          string
	write, readers []gpuAccess
}

type gpuAccess struct {
	block *xmlBlock
	step  int
}

type gpuMachine struct {
	t *testing.T
	xmlAlgo
	buffers []map[string][]gpuChunk
}

func gpuInput(rank, offset int) string { return fmt.Sprintf("%d:%d", rank, offset) }

// gpuSum keeps the shape of the tree, but not which side is which.
func gpuSum(a, b string) string { return "(" + min(a, b) + " " + max(a, b) + ")" }

// loadMSCCL applies the checks of the runtime's loader, and fills the inputs.
func loadMSCCL(t *testing.T, text string, maxSteps int) *gpuMachine {
	m := &gpuMachine{t: t}
	require.NoError(t, xml.Unmarshal([]byte(text), &m.xmlAlgo))
	require.NotRegexp(t, `[\t'&]|<[?!]`, text)
	require.Len(t, m.GPUs, m.NGPUs)
	for rank, gpu := range m.GPUs {
		in, out := make([]gpuChunk, gpu.Inputs), make([]gpuChunk, gpu.Outputs)
		if m.InPlace == 1 && min(len(in), len(out)) > 0 {
			if len(in) < len(out) {
				in = out[rank*len(in):][:len(in)]
			} else if len(out) < len(in) {
				out = in[rank*len(out):][:len(out)]
			} else {
				out = in
			}
		}
		for i := range in {
			in[i].value = gpuInput(rank, i)
		}
		m.buffers = append(m.buffers, map[string][]gpuChunk{"i": in, "o": out, "s": make([]gpuChunk, gpu.Scratch)})
		require.LessOrEqual(t, len(gpu.Blocks), 216)
		onChannel, connections := make([]int, m.Channels), map[[3]int]bool{}
		for id, block := range gpu.Blocks {
			block.rank, block.clock = rank, map[*xmlBlock]int{}
			onChannel[block.Chan]++
			key := [3]int{block.Send, block.Recv, block.Chan}
			require.True(t, block.ID == id && len(block.Steps) <= maxSteps && onChannel[block.Chan] <= 32 && !connections[key], "block %d of rank %d", id, rank)
			connections[key] = true
			for s, step := range block.Steps {
				require.True(t, step.S == s && step.Count < 72 && step.DepID < 128)
				require.True(t, step.DepID < 0 || gpu.Blocks[step.DepID].Steps[step.Deps].HasDep == 1, "a dependency is never signalled")
				require.True(t, step.Type != "nop" || step.DepID >= 0 && block.Steps[s+1].DepID >= 0, "a chain of nops must end in a dependency")
			}
		}
	}
	return m
}

// next returns the step that a block can start now, if any.
func (m *gpuMachine) next(b *xmlBlock) *xmlStep {
	if len(b.clocks) == len(b.Steps) {
		return nil
	}
	step := &b.Steps[len(b.clocks)]
	if step.DepID >= 0 {
		awaited := m.GPUs[b.rank].Blocks[step.DepID]
		if len(awaited.clocks) <= step.Deps {
			return nil
		}
		b.learn(awaited.clocks[step.Deps])
	}
	return step
}

func (b *xmlBlock) learn(clock map[*xmlBlock]int) {
	for other, steps := range clock {
		b.clock[other] = max(b.clock[other], steps)
	}
}

func (b *xmlBlock) finishStep() {
	b.clock[b] = len(b.clocks) + 1
	done := &xmlBlock{clock: map[*xmlBlock]int{}}
	done.learn(b.clock)
	b.clocks = append(b.clocks, done.clock)
}

func (m *gpuMachine) requireAfter(b *xmlBlock, accesses []gpuAccess) {
	for _, a := range accesses {
		if a.block != b && b.clock[a.block] <= a.step {
			m.t.Fatalf("rank %d: step %d of block %d races with step %d of block %d", b.rank, len(b.clocks), b.ID, a.step, a.block.ID)
		}
	}
}

func (m *gpuMachine) read(b *xmlBlock, buffer string, offset int) string {
	chunk := &m.buffers[b.rank][buffer][offset]
	m.requireAfter(b, chunk.write)
	chunk.readers = append(chunk.readers, gpuAccess{b, len(b.clocks)})
	require.NotEmpty(m.t, chunk.value, "rank %d reads %s[%d] before it is written", b.rank, buffer, offset)
	return chunk.value
}

func (m *gpuMachine) write(b *xmlBlock, buffer string, offset int, value string) {
	require.NotEqual(m.t, "i", buffer, "the input is the caller's")
	chunk := &m.buffers[b.rank][buffer][offset]
	m.requireAfter(b, slices.Concat(chunk.write, chunk.readers))
	*chunk = gpuChunk{value: value, write: []gpuAccess{{b, len(b.clocks)}}}
}

// advance runs a block's next step. A receive runs its peer's send with it.
func (m *gpuMachine) advance(b *xmlBlock) bool {
	step := m.next(b)
	if step == nil || step.Type == "s" {
		return false
	}
	switch step.Type {
	case "r", "rrc":
		peers := m.GPUs[b.Recv].Blocks
		peer := peers[slices.IndexFunc(peers, func(p *xmlBlock) bool { return p.Send == b.rank && p.Chan == b.Chan })]
		send := m.next(peer)
		if send == nil || send.Type != "s" {
			return false
		}
		require.Equal(m.t, send.Count, step.Count)
		for i := range step.Count {
			value := m.read(peer, send.SrcBuf, send.SrcOff+i)
			if step.Type == "rrc" {
				value = gpuSum(value, m.read(b, step.SrcBuf, step.SrcOff+i))
			}
			m.write(b, step.DstBuf, step.DstOff+i, value)
		}
		peer.finishStep()
	case "cpy", "re":
		for i := range step.Count {
			value := m.read(b, step.SrcBuf, step.SrcOff+i)
			if step.Type == "re" {
				value = gpuSum(value, m.read(b, step.DstBuf, step.DstOff+i))
			}
			m.write(b, step.DstBuf, step.DstOff+i, value)
		}
	default:
		require.Equal(m.t, "nop", step.Type)
	}
	b.finishStep()
	return true
}

// run executes the program to its end, and returns each rank's output.
func (m *gpuMachine) run() (outputs [][]string) {
	var blocks []*xmlBlock
	for _, gpu := range m.GPUs {
		blocks = append(blocks, gpu.Blocks...)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for moved := true; moved; {
		moved = false
		for _, i := range random.Perm(len(blocks)) {
			moved = m.advance(blocks[i]) || moved
		}
	}
	for _, b := range blocks {
		require.Len(m.t, b.clocks, len(b.Steps), "deadlock in block %d of rank %d", b.ID, b.rank)
	}
	for _, buffers := range m.buffers {
		var output []string
		for _, chunk := range buffers["o"] {
			output = append(output, chunk.value)
		}
		outputs = append(outputs, output)
	}
	return outputs
}

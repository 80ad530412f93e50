package export

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// The compiler gives each value that a rank receives a place of its own: the
// output buffer for its last, and scratch for the others. So the input is never
// changed, and an op waits only for those that made what it reads.
//
// It cannot deadlock, even with no buffering between GPUs: every block lists its
// ops in one global order of transfers, and every dependency points back in it.

// compile tries the most faithful program first, and gives up parallel
// connections, and then pacing, until one is within the runtime's limits.
func (d *mscclDialect) compile(c *Checked, o Options) (program *mscclProgram, err error) {
	ops := make([]int, c.problem.Net.Nodes)
	for _, step := range c.plan.Steps {
		for _, t := range step {
			for _, node := range [...]int{t.From(), t.To()} {
				if ops[node]++; ops[node] > mscclMaxElements {
					return nil, fmt.Errorf("rank %d needs over %d XML elements, which is all that %s allows", c.problem.Machine.RankOf(node), mscclMaxElements, d.name)
				}
			}
		}
	}
	layout := newMSCCLLayout(c.problem.Pattern)
	sends := layout.sends(c.plan.Steps)
	if err := d.checkConnections(sends, len(layout.Ranks)); err != nil {
		return nil, err
	}
	for _, paced := range slices.Compact([]bool{c.connectionsCompete(), false}) {
		for lanes := mscclMaxChannels; lanes > 0; {
			compiler := &mscclCompiler{
				mscclProgram: newMSCCLProgram(len(layout.Ranks), paced), layout: layout, lanes: lanes, inPlace: o.InPlace,
			}
			compiler.run(sends)
			compiler.sizeBuffers(d)
			if err = compiler.finish(d); err == nil {
				return compiler.mscclProgram, nil
			}
			lanes = min(lanes, compiler.lanesUsed) / 2
		}
	}
	return nil, err
}

// checkConnections refuses, at a fraction of a compilation's cost, what none can
// fit: a pair has a block at either end, with an op for each step that uses it.
func (d *mscclDialect) checkConnections(steps [][]mscclSend, ranks int) error {
	type use struct{ steps, until int32 }
	pairs, blocks := make([]use, ranks*ranks), slices.Repeat([]int{1}, ranks)
	longest := make([]int, ranks)
	for s, step := range steps {
		for _, send := range step {
			pair := &pairs[send.from*ranks+send.to]
			if pair.steps == 0 {
				blocks[send.from]++
				blocks[send.to]++
			}
			if int(pair.until) <= s {
				pair.steps, pair.until = pair.steps+1, int32(s+1)
				longest[send.from] = max(longest[send.from], int(pair.steps))
			}
		}
	}
	for rank := range ranks {
		if err := cmp.Or(
			d.within(rank, "thread blocks", blocks[rank], mscclMaxBlocks),
			d.within(rank, "steps in one thread block", longest[rank], d.steps),
		); err != nil {
			return err
		}
	}
	return nil
}

func (d *mscclDialect) within(rank int, what string, needs, allowed int) error {
	if needs > allowed {
		return fmt.Errorf("rank %d needs %d %s, and %s allows %d", rank, needs, what, d.name, allowed)
	}
	return nil
}

type mscclCompiler struct {
	*mscclProgram
	layout           *mscclLayout
	lanes, lanesUsed int // parallel connections for a pair of ranks
	inPlace          bool

	held         map[mscclCell]mscclValue
	lastWrite    map[mscclCell]int // the step
	inputReaders map[mscclCell][]*mscclOp
	previous     [][]*mscclOp // each rank's ops in the last step where it had any

	// These describe the current step.
	current   [][]*mscclOp
	load      map[[2]int]int
	sentInput map[mscclCell]bool
}

// An mscclValue is what a rank holds at an address.
type mscclValue struct {
	mscclPlace
	madeBy *mscclOp // nil for the input
	lowest int      // the lowest rank that has contributed
}

// An mscclArrival is a send with the value that it carries.
type mscclArrival struct {
	mscclSend
	value mscclValue
}

func (c *mscclCompiler) run(steps [][]mscclSend) {
	c.held, c.lastWrite, c.inputReaders = map[mscclCell]mscclValue{}, map[mscclCell]int{}, map[mscclCell][]*mscclOp{}
	c.previous = make([][]*mscclOp, len(c.gpus))
	for s, step := range steps {
		for _, send := range step {
			c.lastWrite[mscclCell{send.to, send.address}] = s
		}
	}
	for s, step := range steps {
		c.step(s, step)
	}
	for rank := range c.gpus {
		c.copyResults(rank)
	}
}

func (c *mscclCompiler) valueAt(cell mscclCell) mscclValue {
	if value, ok := c.held[cell]; ok {
		return value
	}
	offset, _ := c.layout.offset(c.layout.inputs[cell.rank], cell.address)
	return mscclValue{mscclPlace{'i', offset}, nil, cell.rank}
}

func (c *mscclCompiler) step(s int, sends []mscclSend) {
	c.current, c.load, c.sentInput = make([][]*mscclOp, len(c.gpus)), map[[2]int]int{}, map[mscclCell]bool{}
	arrivals := make([]mscclArrival, len(sends))
	for i, send := range sends {
		source := mscclCell{send.from, send.address}
		arrivals[i] = mscclArrival{send, c.valueAt(source)}
		c.sentInput[source] = arrivals[i].value.madeBy == nil
	}
	slices.SortFunc(arrivals, func(a, b mscclArrival) int {
		return cmp.Or(a.address-b.address, a.to-b.to, a.value.lowest-b.value.lowest, a.from-b.from)
	})
	for len(arrivals) > 0 {
		cell, n := mscclCell{arrivals[0].to, arrivals[0].address}, 1
		for n < len(arrivals) && cell == (mscclCell{arrivals[n].to, arrivals[n].address}) {
			n++
		}
		c.receive(cell, arrivals[:n], c.lastWrite[cell] == s)
		arrivals = arrivals[n:]
	}
	for rank, ops := range c.current {
		if c.paced && len(ops) > 0 {
			c.previous[rank] = ops
		}
	}
}

// receive copies one arrival, or folds several with the rank's own value in
// order of the lowest rank in each, as the plan defines.
func (c *mscclCompiler) receive(cell mscclCell, arrivals []mscclArrival, last bool) {
	own, combines := c.valueAt(cell), arrivals[0].op == schedule.Combine
	before := 0 // the arrivals that come before the rank's own value
	for combines && before < len(arrivals) && arrivals[before].value.lowest < own.lowest {
		before++
	}
	offset, needed := c.layout.offset(c.layout.outputs[cell.rank], cell.address)
	total := mscclValue{mscclPlace: mscclPlace{'o', offset}, lowest: arrivals[0].value.lowest}
	// In place, the output is the input, which this step may still have to read.
	var after []*mscclOp
	if !last || !needed || c.inPlace && (c.sentInput[cell] || own.madeBy == nil && before > 1) {
		total.mscclPlace = mscclPlace{'s', c.gpus[cell.rank].scratch}
		c.gpus[cell.rank].scratch++
	} else if c.inPlace {
		after = slices.Clone(c.inputReaders[cell])
	}
	for i, arrival := range arrivals {
		block := c.send(arrival, total.mscclPlace)
		switch {
		case i > 0:
			total.madeBy = block.add("rrc", total.mscclPlace, total.mscclPlace, total.madeBy)
		case combines && before <= 1:
			total.madeBy = c.read(cell, own, block.add("rrc", own.mscclPlace, total.mscclPlace, append(after, own.madeBy)...))
		default:
			total.madeBy = block.add("r", arrival.value.mscclPlace, total.mscclPlace, after...)
		}
		if before > 1 && i+1 == before {
			total.madeBy = c.read(cell, own, block.add("re", own.mscclPlace, total.mscclPlace, own.madeBy))
		}
		c.current[cell.rank] = append(c.current[cell.rank], total.madeBy)
	}
	if combines {
		total.lowest = min(total.lowest, own.lowest)
	}
	c.held[cell] = total
}

// send adds the sender's op, and returns the block that must receive it.
func (c *mscclCompiler) send(a mscclArrival, dst mscclPlace) *mscclBlock {
	pair := [2]int{a.from, a.to}
	connection := c.connection(a.from, a.to, c.load[pair]%c.lanes)
	c.load[pair]++
	c.lanesUsed = max(c.lanesUsed, c.load[pair])
	op := connection.sender.add("s", a.value.mscclPlace, dst, append(slices.Clip(c.previous[a.from]), a.value.madeBy)...)
	c.current[a.from] = append(c.current[a.from], c.read(mscclCell{a.from, a.address}, a.value, op))
	return connection.receiver
}

// read notes that op reads a value, and returns op.
func (c *mscclCompiler) read(cell mscclCell, value mscclValue, op *mscclOp) *mscclOp {
	if c.inPlace && value.madeBy == nil {
		c.inputReaders[cell] = append(c.inputReaders[cell], op)
	}
	return op
}

// copyResults moves into a rank's output whatever did not arrive there.
func (c *mscclCompiler) copyResults(rank int) {
	var run *mscclOp // a copy from the input, which may grow
	for offset, address := range c.layout.addresses(c.layout.outputs[rank]) {
		cell := mscclCell{rank, address}
		switch value := c.valueAt(cell); {
		case value.buffer == 'o' || value.buffer == 'i' && c.inPlace:
		case value.buffer == 's':
			c.gpus[rank].local.add("cpy", value.mscclPlace, mscclPlace{'o', offset}, append(c.inputReaders[cell], value.madeBy)...)
		case run != nil && run.count < mscclMaxCount && run.src.offset+run.count == value.offset && run.dst.offset+run.count == offset:
			run.count++
		default:
			run = c.gpus[rank].local.add("cpy", value.mscclPlace, mscclPlace{'o', offset})
		}
	}
}

// sizeBuffers follows the runtime, which cuts a call's data into chunksPerLoop
// chunks. A custom collective has one count for every buffer of every rank.
func (c *mscclCompiler) sizeBuffers(d *mscclDialect) {
	c.chunksPerLoop = c.layout.Chunks
	_, standard := d.collective(&c.layout.Collective)
	for rank := range c.gpus {
		gpu := &c.gpus[rank]
		gpu.inputs, gpu.outputs = len(c.layout.inputs[rank])*c.layout.Chunks, len(c.layout.outputs[rank])*c.layout.Chunks
		// A rooted call counts one rank's share.
		if !standard || !c.layout.Kind.Rooted() {
			c.chunksPerLoop = max(c.chunksPerLoop, gpu.inputs, gpu.outputs)
		}
	}
	if !standard {
		for rank := range c.gpus {
			c.gpus[rank].inputs, c.gpus[rank].outputs = c.chunksPerLoop, c.chunksPerLoop
		}
	}
}

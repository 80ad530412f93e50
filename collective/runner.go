package collective

import (
	"fmt"
	"slices"
	"unsafe"
)

// A runner runs one rank's program. It keeps the program bound to the buffers
// of the last call, so a loop over the same buffers does no address arithmetic.
type runner struct {
	call    Call
	table   *Table
	program *Program
	bound   binding
	folds   []boundFold
	copies  [][2][]byte
	// staged is where the input is copied first, if it overlaps the output.
	staged []byte
}

// A shape says how buffers are cut: block b starts at element b*length/parts.
// With one part, every block has the given length.
type shape struct{ length, parts, elementSize int }

type binding struct {
	in, out, scratch []byte
	shape
}

type boundFold struct {
	step int32
	// chain counts this fold and those right after it with the same step and result.
	chain               int
	result, left, right *[]byte
	// fixed holds those of the three that are not arrivals.
	fixed [3][]byte
}

func newRunner(t *Table, rank int, freeRunning bool) *runner {
	p := compile(t, rank, t.timetable(freeRunning))
	r := &runner{table: t, program: p, folds: make([]boundFold, len(p.Folds)), copies: make([][2][]byte, len(p.Copies))}
	transfers := func(moves []Move) []Transfer {
		list := make([]Transfer, len(moves))
		for i, m := range moves {
			list[i] = Transfer{Peer: m.Peer, Tag: m.Tag, Route: m.Route, Lent: m.Place.Area == Arrival}
		}
		return list
	}
	r.call.Sends, r.call.Receives = transfers(p.Sends), transfers(p.Receives)
	for i, fold := range slices.Backward(p.Folds) {
		r.folds[i].step, r.folds[i].chain = fold.Step, 1
		if next := i + 1; next < len(p.Folds) && p.Folds[next].Step == fold.Step && p.Folds[next].Result == fold.Result {
			r.folds[i].chain += r.folds[next].chain
		}
	}
	return r
}

func (s shape) start(block int32) int {
	if s.parts == 1 {
		return int(block) * s.length
	}
	start, _ := Span(s.length, s.parts, int(block))
	return start
}

func (s shape) blockLength(part int32) int { return s.start(part+1) - s.start(part) }

// block returns the bytes of one block of a buffer.
func (s shape) block(buffer []byte, index, part int32) []byte {
	return buffer[s.start(index)*s.elementSize:][:s.blockLength(part)*s.elementSize]
}

// checkLength compares a buffer's size with what the program needs. A buffer
// that the rank has no use for may have any.
func (s shape) checkLength(name string, size, blocks, rank int) error {
	want := s.start(int32(blocks))
	if blocks == 1 {
		want = s.blockLength(int32(rank))
	}
	if blocks > 0 && size != want*s.elementSize {
		return fmt.Errorf("the %s buffer has length %d, and must have %d", name, size/s.elementSize, want)
	}
	return nil
}

func (r *runner) bind(c *Comm, in, out []byte, s shape) error {
	p, chunks := r.program, r.table.pattern.Chunks
	if err := s.checkLength("send", len(in), p.InputBlocks, c.rank); err != nil {
		return err
	}
	if err := s.checkLength("receive", len(out), p.OutputBlocks, c.rank); err != nil {
		return err
	}
	bound := binding{in: in, out: out, shape: s}
	longest := ceilDiv(ceilDiv(s.length, s.parts), chunks) * s.elementSize
	scratchSize, stagedSize := p.ScratchSlots*longest, 0
	if r.clobbers(in, out, s) {
		stagedSize = len(in)
	}
	scratch := c.scratch(scratchSize + stagedSize)
	if r.staged = scratch[scratchSize:][:stagedSize]; stagedSize > 0 {
		in = r.staged
	}
	bound.scratch = scratch
	r.bound, r.call.Longest, r.call.Buffers = bound, longest, [3][]byte{in, out, scratch}

	locate := func(place Place) (data []byte, size int) {
		start, end := 0, s.blockLength(place.Part)
		if chunks > 1 {
			start, end = Span(end, chunks, int(place.Chunk))
		}
		size = (end - start) * s.elementSize
		switch place.Area {
		case Input, Output:
			data = r.call.Buffers[place.Area][(s.start(place.Index)+start)*s.elementSize:][:size]
		case Scratch:
			data = scratch[int(place.Index)*longest:][:size]
		}
		return data, size
	}
	for i := range p.Sends {
		r.call.Sends[i].Data, r.call.Sends[i].Length = locate(p.Sends[i].Place)
	}
	for i := range p.Receives {
		r.call.Receives[i].Data, r.call.Receives[i].Length = locate(p.Receives[i].Place)
	}
	for i, fold := range p.Folds {
		f := &r.folds[i]
		operand := func(n int, place Place) *[]byte {
			if place.Area == Arrival {
				return &r.call.Receives[place.Index].Data
			}
			f.fixed[n], _ = locate(place)
			return &f.fixed[n]
		}
		f.result, f.left, f.right = operand(0, fold.Result), operand(1, fold.Left), operand(2, fold.Right)
	}
	for i, own := range p.Copies {
		r.copies[i] = [2][]byte{s.block(out, own.To, own.Part), s.block(in, own.From, own.Part)}
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// clobbers reports whether writing the output could change the input. It cannot
// if one of them is just the rank's own block, already in its place.
func (r *runner) clobbers(in, out []byte, s shape) bool {
	p := r.program
	if p.InputBlocks == 0 || p.OutputBlocks == 0 || !overlap(in, out) {
		return false
	}
	if len(p.Copies) == 0 || p.InputBlocks > 1 && p.OutputBlocks > 1 || r.table.pattern.Kind.Combines() {
		return true
	}
	own := p.Copies[0]
	return address(s.block(in, own.From, own.Part)) != address(s.block(out, own.To, own.Part))
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

func same(a, b []byte) bool { return address(a) == address(b) && len(a) == len(b) }

func overlap(a, b []byte) bool {
	return max(address(a), address(b)) < min(address(a)+uintptr(len(a)), address(b)+uintptr(len(b)))
}

// run carries out the program. The call's signature must be set.
func (r *runner) run(c *Comm, in, out []byte, s shape, op kernel) error {
	if b := &r.bound; !same(b.in, in) || !same(b.out, out) || !same(b.scratch, c.spare) || b.shape != s {
		if err := r.bind(c, in, out, s); err != nil {
			return c.misuse(r.call.Signature.kind(), err)
		}
	}
	if len(r.staged) > 0 {
		copyBlock(r.staged, in)
	}
	p, folds := r.program, r.folds
	sent, received := 0, 0
	for step := range int32(max(1, p.Steps)) {
		firstSend, firstReceive := sent, received
		for sent < len(p.Sends) && p.Sends[sent].Step == step {
			sent++
		}
		for received < len(p.Receives) && p.Receives[received].Step == step {
			received++
		}
		if step > 0 && c.freeRunning && sent == firstSend && received == firstReceive {
			continue
		}
		if err := c.endpoint.Step(&r.call, r.call.Sends[firstSend:sent], r.call.Receives[firstReceive:received]); err != nil {
			return c.fail(err)
		}
		for len(folds) > 0 && folds[0].step == step {
			n := folds[0].chain
			foldChain(folds[:n], op, s.elementSize)
			folds = folds[n:]
		}
	}
	// Peers may still be reading what this rank sent, so its own block costs no time here.
	for _, own := range r.copies {
		if address(own[0]) != address(own[1]) {
			copyBlock(own[0], own[1])
		}
	}
	if err := c.endpoint.Finish(); err != nil {
		return c.fail(err)
	}
	return nil
}

// tile is about how many bytes of a result stay in the fastest cache while
// partials stream past.
const tile = 8 << 10

// foldChain runs folds that share a result, a tile at a time, so that the result
// goes to memory once however many partials there are.
func foldChain(folds []boundFold, op kernel, elementSize int) {
	size := len(*folds[0].result)
	stride := size
	if len(folds) > 1 && size > tile {
		stride = ceilDiv(tile, 64*elementSize) * 64 * elementSize
	}
	for start := 0; start < size; start += stride {
		end := min(size, start+stride)
		for i := range folds {
			f := &folds[i]
			op.combine((*f.result)[start:end], (*f.left)[start:end], (*f.right)[start:end])
		}
	}
}

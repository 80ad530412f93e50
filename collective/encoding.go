package collective

// A table's text is its packed form, compressed with zlib and written in base64.
// The packed form is a line of JSON (the header) and then columns of varints,
// each after its length in bytes. Every number is a difference from one nearby,
// because a regular network then gives few distinct values, which compress well.

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// TableVersion is the version of the text that [Table.Encode] produces.
const TableVersion = 1

// maxPacked is the size in bytes of the largest packed table.
const maxPacked = 1 << 29

const (
	stepSizes = iota // transfers in each step
	senders          // first node, less that of the step's previous transfer
	hopCounts        // channels on the path
	strides          // each later node, less the one before
	origins          // less the first node, unless None
	targets          // less the last node, unless None
	chunkOps         // twice the chunk, plus the operation
	columnCount
)

// Encode returns the table as one line of text, for [Decode] and [TableVersion].
func (t *Table) Encode() (string, error) {
	if err := t.Err(); err != nil {
		return "", err
	}
	var compressed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&compressed, 7) // higher levels take far longer and gain little
	z.Write(t.packed)
	z.Close()
	return base64.StdEncoding.EncodeToString(compressed.Bytes()), nil
}

func (t *Table) decode() error {
	if t.version != TableVersion {
		return fmt.Errorf("the table has format version %d, and this runtime reads version %d: export it again", t.version, TableVersion)
	}
	z, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(t.text)))
	if err != nil {
		return errDamaged
	}
	packed, err := io.ReadAll(io.LimitReader(z, maxPacked+1))
	if err != nil {
		return errDamaged
	}
	return t.unpack(packed)
}

var errDamaged = errors.New("the table's text is damaged: export it again")

// pack needs steps that have passed the delivery check.
func (t *Table) pack() []byte {
	var columns [columnCount][]byte
	put := func(column int, value int32) { columns[column] = binary.AppendVarint(columns[column], int64(value)) }
	for _, step := range t.steps {
		put(stepSizes, int32(len(step)))
		var previous int32
		for _, x := range slices.SortedStableFunc(slices.Values(step), byEnds) {
			put(senders, x.Path[0]-previous)
			previous = x.Path[0]
			put(hopCounts, int32(x.Hops()))
			for hop := range x.Hops() {
				put(strides, x.Path[hop+1]-x.Path[hop])
			}
			if x.Origin != schedule.None {
				put(origins, x.Origin-x.Path[0])
			}
			if x.Target != schedule.None {
				put(targets, x.Target-x.Path[x.Hops()])
			}
			put(chunkOps, 2*x.Chunk+int32(x.Op))
		}
	}
	packed, _ := json.Marshal(t.header) // plain data cannot fail
	packed = append(packed, '\n')
	for _, column := range columns {
		packed = append(binary.AppendVarint(packed, int64(len(column))), column...)
	}
	return packed
}

func byEnds(a, b schedule.Transfer) int { return cmp.Or(a.From()-b.From(), a.To()-b.To()) }

func (t *Table) unpack(packed []byte) error {
	if len(packed) > maxPacked {
		return fmt.Errorf("a table may have at most %d MiB before compression", maxPacked>>20)
	}
	line, rest, _ := bytes.Cut(packed, []byte("\n"))
	t.header = header{}
	if json.Unmarshal(line, &t.header) != nil {
		return errDamaged
	}
	var columns [columnCount][]byte
	for i := range columns {
		size, n := binary.Varint(rest)
		if n <= 0 || size < 0 || size > int64(len(rest)-n) {
			return errDamaged
		}
		columns[i], rest = rest[n:][:size], rest[n:][size:]
	}
	t.setPacked(packed)
	return t.unpackSteps(&columns)
}

func (t *Table) unpackSteps(columns *[columnCount][]byte) error {
	var err error
	next := func(column int) int32 {
		value, n := binary.Varint(columns[column])
		if n <= 0 {
			err = errDamaged
			return 0
		}
		columns[column] = columns[column][n:]
		return int32(value)
	}
	kind := t.header.Collective.Kind
	hasTarget := kind.Personalised() || kind == schedule.Reduce || kind == schedule.ReduceScatter
	transfers := make([]schedule.Transfer, 0, len(columns[hopCounts]))
	nodes := make([]int32, 0, len(columns[hopCounts])+len(columns[strides]))
	t.steps = nil
	for len(columns[stepSizes]) > 0 && err == nil {
		firstTransfer, sender := len(transfers), int32(0)
		for left := next(stepSizes); left > 0 && err == nil; left-- {
			sender += next(senders)
			firstNode, node := len(nodes), sender
			nodes = append(nodes, node)
			for hops := next(hopCounts); hops > 0 && err == nil; hops-- {
				node += next(strides)
				nodes = append(nodes, node)
			}
			x := schedule.Transfer{Message: schedule.Message{Origin: schedule.None, Target: schedule.None}, Path: slices.Clip(nodes[firstNode:])}
			if !kind.Combines() {
				x.Origin = sender + next(origins)
			}
			if hasTarget {
				x.Target = node + next(targets)
			}
			chunkOp := next(chunkOps)
			x.Chunk, x.Op = chunkOp>>1, schedule.Op(chunkOp&1)
			transfers = append(transfers, x)
		}
		t.steps = append(t.steps, slices.Clip(transfers[firstTransfer:]))
	}
	return err
}

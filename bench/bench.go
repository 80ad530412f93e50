package bench

// The method is that of the OSU micro-benchmarks: a barrier, which is not timed,
// comes before each call. Without it the root of a small broadcast would run
// ahead, and the table would show throughput where it says latency.

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

// Operations lists all that can be timed, in the order of the classic table.
var Operations = []string{
	string(schedule.Barrier), string(schedule.Allreduce), string(schedule.Reduce), string(schedule.Broadcast),
	string(schedule.Gather), string(schedule.Allgather), string(schedule.Alltoall),
	string(schedule.Scatter), string(schedule.ReduceScatter), string(schedule.Scan), PingPong, SendRecv,
}

// DefaultSizes run from 8 B to 4 MiB.
var DefaultSizes = []int{8, 64, 512, 4 << 10, 32 << 10, 256 << 10, 1 << 20, 4 << 20}

// A Config says what to time. Every process of a job passes an equal one.
type Config struct {
	collective.Options
	// Tables holds the plans. Where several choices serve an operation, each is
	// timed, and a row shows the fastest.
	Tables collective.Set
	// Operations defaults to those that Tables serve, then PingPong and SendRecv.
	Operations []string
	// Sizes are block sizes in bytes, which are rounded up to whole float64s.
	Sizes []int
	// Time is about how long each row is measured for. The default is 50 ms.
	Time time.Duration
	// Memory limits the buffers of all ranks together, in bytes. A row that would
	// need more is left out. The default is 2 GiB.
	Memory int
	// Library, if set, is timed too, in samples that alternate with ours.
	Library Library
}

// A Library is another implementation of the operations, among the same ranks.
type Library interface {
	Library() string
	// TimeLibrary returns the time that this rank spends in that many calls.
	TimeLibrary(operation string, send, recv []float64, length, root, iterations int) time.Duration
}

const (
	elementSize             = 8
	minSamples, fullSamples = 3, 11
)

// Run times the operations. The caller fills in the report's Transport and Network.
func Run(ctx context.Context, config Config) (*Report, error) {
	config.Time, config.Memory = cmp.Or(config.Time, 50*time.Millisecond), cmp.Or(config.Memory, 2<<30)
	if config.Sizes == nil {
		config.Sizes = DefaultSizes
	}
	choices := map[string]collective.Set{}
	for _, choice := range config.Tables {
		kind, _, err := choice.Serves()
		if err != nil {
			return nil, err
		}
		if choice.Table.Narrowed() {
			return nil, fmt.Errorf("cannot time %v: it is not among all ranks", choice.Table)
		}
		config.Ranks = cmp.Or(config.Ranks, choice.Table.Ranks())
		choices[string(kind)] = append(choices[string(kind)], collective.Choice{Table: choice.Table, Then: choice.Then})
	}
	if config.Ranks < 2 {
		return nil, fmt.Errorf("a benchmark needs at least 2 ranks, not %d", config.Ranks)
	}
	choices[PingPong], choices[SendRecv] = make(collective.Set, 1), make(collective.Set, 1)
	if config.Operations == nil {
		config.Operations = slices.DeleteFunc(slices.Clone(Operations), func(name string) bool { return choices[name] == nil })
	}
	b := benchmark{Config: config, buffers: make([][]float64, config.Ranks)}
	b.report = Report{Ranks: b.Ranks, Processors: runtime.NumCPU(), FreeRunning: b.FreeRunning, ClockResolution: clockResolution()}
	if b.Library != nil {
		b.report.Library = b.Library.Library()
	}
	for _, operation := range b.Operations {
		if choices[operation] == nil {
			return nil, fmt.Errorf("there is no plan for %s", operation)
		}
		if err := b.operation(ctx, operation, choices[operation]); err != nil {
			return nil, err
		}
	}
	return &b.report, nil
}

type benchmark struct {
	Config
	report Report
	// buffers holds each rank's memory from one operation to the next.
	buffers [][]float64
}

func (b *benchmark) operation(ctx context.Context, operation string, choices collective.Set) error {
	rows := b.emptyRows(operation)
	for i, choice := range choices {
		var tables collective.Set
		shape, root := Row{Form: operation}, 0
		if choice.Table != nil {
			tables = collective.Set{choice}
			_, root, _ = choice.Serves()
			shape = Row{Form: string(choice.Table.Collective().Kind), Steps: len(choice.Table.Steps()), Chunks: choice.Table.Collective().Chunks}
		}
		if choice.Then != nil {
			shape.Form, shape.Steps = shape.Form+"+"+string(choice.Then.Collective().Kind), shape.Steps+len(choice.Then.Steps())
		}
		outcomes := make([][]Row, b.Ranks)
		err := b.Options.Run(ctx, tables, func(c *collective.Comm) error {
			for _, row := range rows {
				m := measurement{Comm: c, operation: operation, root: root, length: row.Bytes / elementSize, budget: b.Time}
				m.send, m.recv = b.buffersFor(c.Rank(), operation, root, m.length)
				if i == 0 {
					m.library = b.Library
				}
				timed, err := m.run()
				if err != nil {
					return err
				}
				outcomes[c.Rank()] = append(outcomes[c.Rank()], timed)
			}
			return nil
		})
		if err != nil {
			return err
		}
		// Every rank has the same figures, and any of them may be in this process.
		for j, timed := range slices.MaxFunc(outcomes, func(a, b []Row) int { return len(a) - len(b) }) {
			if row := &rows[j]; i == 0 || timed.Median < row.Median {
				row.Form, row.Steps, row.Chunks = shape.Form, shape.Steps, shape.Chunks
				row.Timing, row.Library = timed.Timing, cmp.Or(row.Library, timed.Library)
			}
		}
	}
	b.report.Rows = append(b.report.Rows, rows...)
	return nil
}

// emptyRows lists an operation's sizes, without those that need too much memory.
func (b *benchmark) emptyRows(operation string) []Row {
	if operation == string(schedule.Barrier) {
		return []Row{{Operation: operation}}
	}
	var rows []Row
	for _, size := range b.Sizes {
		size = (size + elementSize - 1) / elementSize * elementSize
		total := 0
		for rank := range b.Ranks {
			send, recv := blocks(operation, b.Ranks, rank == 0)
			total += (send + recv) * size
		}
		if total > b.Memory {
			b.report.LeftOut = append(b.report.LeftOut, fmt.Sprintf("%s at %v", operation, units.FormatBytes(int64(size))))
		} else {
			rows = append(rows, Row{Operation: operation, Bytes: size})
		}
	}
	return rows
}

// blocks returns the number of blocks in a rank's two buffers.
func blocks(operation string, ranks int, isRoot bool) (send, recv int) {
	switch kind := schedule.Kind(operation); {
	case kind == schedule.Alltoall:
		return ranks, ranks
	case kind == schedule.ReduceScatter, kind == schedule.Scatter && isRoot:
		return ranks, 1
	case kind == schedule.Allgather, kind == schedule.Gather && isRoot:
		return 1, ranks
	}
	return 1, 1
}

func (b *benchmark) buffersFor(rank int, operation string, root, length int) (send, recv []float64) {
	sendBlocks, recvBlocks := blocks(operation, b.Ranks, rank == root)
	// Both buffers start a page, as in the exported C: a copy's speed depends on their offsets.
	const page = 4096 / elementSize
	recvStart := (sendBlocks*length + page - 1) / page * page
	if need := recvStart + recvBlocks*length; need > len(b.buffers[rank]) {
		b.buffers[rank] = make([]float64, max(need, 8<<10))
	}
	send, recv = b.buffers[rank][:sendBlocks*length], b.buffers[rank][recvStart:][:recvBlocks*length]
	for i := range send {
		send[i] = 1
	}
	return send, recv
}

func clockResolution() float64 {
	least, began := time.Second, time.Now()
	for range 100 {
		var tick time.Duration
		for before := time.Since(began); tick == 0; {
			tick = time.Since(began) - before
		}
		least = min(least, tick)
	}
	return least.Seconds() * 1e6
}

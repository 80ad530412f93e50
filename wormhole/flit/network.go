package flit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

const unlimited = math.MaxInt64 / 2

// A network is the state of one simulation.
type network struct {
	Config
	machine *wormhole.Machine
	// The delays after a packet's sending port, and after its last channel.
	portDelay, lastDelay int
	order                []int32 // of the channels, under Datelines

	program *program
	now     int64
	// wires has an entry for each of the machine's resources, then one for an unlimited port.
	wires []wire
	// pools has an entry for each wire, and as many again for each dateline crossed.
	pools   []pool
	waiting []int32 // the pools with a queue
	freed   []int32 // the pools that get a virtual channel back when this cycle ends
	worms   []*worm // in order of entry, which is their priority
	spare   []*worm
	// changed means that the next cycle may make other moves than this one.
	changed bool
	// everyCycle turns the strides off, for tests and benchmarks.
	everyCycle bool
	result     Result
}

// A wire is the bandwidth of a channel, a shared limit or a port.
type wire struct {
	cycle          int64 // the one that used is about
	used, capacity int32
}

// A pool is a set of interchangeable virtual channels.
type pool struct {
	free  int64
	queue []int32 // packets that wait at their source to enter here
}

func newNetwork(m *wormhole.Machine, steps [][]Packet, c Config) (*network, error) {
	n := &network{Config: c, machine: m, lastDelay: c.RouterDelay}
	if m.Switching == schedule.TDM {
		n.Config = Config{RouterDelay: m.Timing.HopDelay(), Buffer: 1, VirtualChannels: MaxSetting, FlitBytes: 1, Record: c.Record}
		n.portDelay, n.lastDelay = n.RouterDelay, m.Timing.RouterDelay
	}
	if err := n.Check(); err != nil {
		return nil, err
	}
	for s, step := range steps {
		for _, p := range step {
			if err := checkPacket(m, p); err != nil {
				return nil, fmt.Errorf("step %d: %w", s, err)
			}
		}
	}
	n.wires = make([]wire, m.Resources()+1)
	for resource := range m.Resources() {
		n.wires[resource].capacity = int32(m.Capacity(resource))
	}
	n.wires[m.Resources()].capacity = math.MaxInt32
	n.addPools()
	if n.Datelines {
		n.order = orderChannels(m.Net, steps)
	}
	n.program = newProgram(m, steps, n.Config)
	n.result = Result{Packets: len(n.program.packets), ChannelFlits: make([]int64, len(m.Net.Channels))}
	return n, nil
}

func checkPacket(m *wormhole.Machine, p Packet) error {
	if p.Flits < 1 || p.Flits > MaxFlits {
		return fmt.Errorf("a packet must have from 1 to %d flits, not %d", int64(MaxFlits), p.Flits)
	}
	for hop := 1; hop < len(p.Path); hop++ {
		if _, ok := m.Net.Find(int(p.Path[hop-1]), int(p.Path[hop])); !ok {
			return fmt.Errorf("the path %v uses %d->%d, which is not a channel", p.Path, p.Path[hop-1], p.Path[hop])
		}
	}
	if len(p.Path) < 2 || !m.IsRank(int(p.Path[0])) || !m.IsRank(int(p.Path[len(p.Path)-1])) {
		return fmt.Errorf("the path %v does not join two ranks", p.Path)
	}
	return nil
}

func (n *network) addPools() {
	for _, w := range n.wires {
		n.pools = append(n.pools, pool{free: int64(w.capacity) * int64(n.VirtualChannels)})
	}
}

func (n *network) run(ctx context.Context) (*Result, error) {
	for simulated := 0; n.result.Delivered < n.result.Packets; simulated++ {
		if simulated%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		n.cycle()
		if !n.changed && !n.stride() {
			n.result.Deadlock = n.findDeadlock()
			break
		}
	}
	for _, w := range n.worms {
		n.countFlits(w)
	}
	n.result.Cycles = n.now
	return &n.result, nil
}

// cycle moves every flit that can move. Packets already in the network go
// before those that wait to enter.
func (n *network) cycle() {
	n.changed = false
	for packet := range n.program.due(n.now) {
		first := n.firstResource(n.program.packets[packet].Path)
		if len(n.pools[first].queue) == 0 {
			n.waiting = append(n.waiting, first)
		}
		n.pools[first].queue = append(n.pools[first].queue, packet)
	}
	kept := n.worms[:0]
	for _, w := range n.worms {
		if w.asleep && !n.canWake(w) || !n.advance(w) {
			kept = append(kept, w)
		}
	}
	n.worms = kept
	n.waiting = slices.DeleteFunc(n.waiting, n.admit)
	for _, pool := range n.freed {
		n.pools[pool].free++
	}
	n.freed = n.freed[:0]
	n.now++
}

// admit lets queued packets take a pool's free virtual channels, and reports
// whether the queue is now empty.
func (n *network) admit(pool int32) bool {
	for n.pools[pool].free > 0 && len(n.pools[pool].queue) > 0 {
		w := n.newWorm(n.pools[pool].queue[0])
		n.pools[pool].queue = n.pools[pool].queue[1:]
		if !n.advance(w) {
			n.worms = append(n.worms, w)
		}
	}
	return len(n.pools[pool].queue) == 0
}

// stride follows a cycle that changed nothing: each worm either stood still or
// moved a flit at every stage. That repeats until a source runs dry or a packet
// is released. It reports false if neither will ever happen.
func (n *network) stride() bool {
	cycles := n.program.nextRelease() - n.now
	for _, w := range n.worms {
		if w.streaming {
			cycles = min(cycles, w.flits-w.stages[0].sent-1)
		}
	}
	if cycles > unlimited/2 {
		return false
	}
	if cycles <= 0 || n.everyCycle {
		return true
	}
	for _, w := range n.worms {
		for k := 0; w.streaming && k < len(w.stages)-1; k++ {
			w.stages[k].sent += cycles
			w.stages[k+1].arrived += cycles
		}
	}
	n.now += cycles
	return true
}

// deliver retires a worm whose tail has arrived in this cycle.
func (n *network) deliver(w *worm) {
	p, arrived := &n.program.packets[w.packet], n.now+1
	n.result.Delivered++
	n.result.Blocked += arrived - p.released - w.flits
	for k := range w.stages {
		n.result.Blocked -= int64(w.stages[k].delay)
	}
	if n.Record {
		n.result.Deliveries = append(n.result.Deliveries, Delivery{int(p.step), int(p.index), p.released, arrived})
	}
	n.countFlits(w)
	n.program.finish(p.receiveTurn, arrived)
	n.spare = append(n.spare, w)
}

func (n *network) countFlits(w *worm) {
	for k := range len(w.stages) - 1 {
		if s := &w.stages[k]; n.isChannel(s.wire) {
			n.result.ChannelFlits[s.wire] += s.sent
			n.result.FlitHops += s.sent
		}
	}
}

func (n *network) isChannel(wire int32) bool { return int(wire) < len(n.machine.Net.Channels) }

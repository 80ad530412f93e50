// Package flit simulates a wormhole network cycle by cycle, with finite
// buffers, back-pressure and virtual channels.
//
// A link carries one flit a cycle. A packet's head claims a virtual channel on
// each channel of its route, and its tail gives it back. Where packets compete,
// the one that entered the network first wins.
//
// A cycle costs time in proportion to the channels that packets hold. A run of
// cycles that all make the same moves is taken in one stride, with the same
// result, so the time hardly grows with the length of long messages.
package flit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

// Limits on a simulation.
const (
	MaxHopDelay = 63      // cycles from one channel to the next
	MaxFlits    = 1 << 36 // in one packet
	MaxSetting  = 1 << 24 // any other field of a Config
)

// A Config describes the routers and how ranks keep time. A TDM machine has
// its own timing and no flow control, and ignores all but Record.
type Config struct {
	// Startup is the number of cycles from the start of a step to its first flits.
	Startup int `json:"startup"`
	// RouterDelay is the number of cycles that a flit takes for each hop.
	RouterDelay int `json:"router_delay"`
	// Buffer is how many flits a virtual channel stores, beside those in the router's pipeline.
	Buffer int `json:"buffer"`
	// VirtualChannels is the number on each link and each limited port.
	VirtualChannels int `json:"virtual_channels"`
	// FlitBytes is the payload of a flit.
	FlitBytes int `json:"flit_bytes"`
	// Datelines rules out deadlock: a packet moves to a further set of virtual
	// channels wherever its route would close a cycle of waiting.
	Datelines bool `json:"datelines"`
	// FreeRunning drops the barriers between steps. A rank starts its next step
	// once its own packets of this one have left and arrived.
	FreeRunning bool `json:"free_running"`
	// Record fills in Result.Deliveries.
	Record bool `json:"-"`
}

// Default returns the settings of a small on-chip router, in lock step.
func Default() Config {
	return Config{Startup: 20, RouterDelay: 2, Buffer: 4, VirtualChannels: 2, FlitBytes: 16}
}

// Check returns the first setting that is out of range.
func (c Config) Check() error {
	within := func(name string, value, least, most int) error {
		if value < least || value > most {
			return fmt.Errorf("%s must be from %d to %d, not %d", name, least, most, value)
		}
		return nil
	}
	return cmp.Or(
		within("the start-up cost", c.Startup, 0, MaxSetting),
		within("the router delay", c.RouterDelay, 0, MaxHopDelay),
		within("the buffer size", c.Buffer, 1, MaxSetting),
		within("the number of virtual channels", c.VirtualChannels, 1, MaxSetting),
		within("the flit size", c.FlitBytes, 1, MaxSetting),
	)
}

// Flits returns the length of a packet with the given payload. It is at least 1.
func (c Config) Flits(bytes int64) int64 { return max(1, (bytes-1)/int64(c.FlitBytes)+1) }

// ChunkBytes returns the size of the largest of the chunks that a block is cut into.
func ChunkBytes(blockBytes int64, chunks int) int64 {
	return (blockBytes + int64(chunks) - 1) / int64(chunks)
}

// A Packet is a worm of flits that follows a path of nodes from one rank to another.
type Packet struct {
	Path  []int32
	Flits int64
}

// Packets turns each transfer of a plan into a packet of the given length.
func Packets(steps []schedule.Step, flits int64) [][]Packet {
	packets := make([][]Packet, len(steps))
	for s, step := range steps {
		packets[s] = make([]Packet, len(step))
		for i, t := range step {
			packets[s][i] = Packet{t.Path, flits}
		}
	}
	return packets
}

// ClosedForm returns the cycles that steps take in lock step if no packet
// meets another. Each step costs the start-up, and its slowest packet's hops
// times the router delay plus its flits.
func (c Config) ClosedForm(steps [][]Packet) int64 {
	var cycles int64
	for _, step := range steps {
		var slowest int64
		for _, p := range step {
			slowest = max(slowest, int64(c.Startup)+int64(len(p.Path)-1)*int64(c.RouterDelay)+p.Flits)
		}
		cycles += slowest
	}
	return cycles
}

// A Result is what a simulation saw.
type Result struct {
	// Cycles is when the last flit arrived, or when the network came to a stop.
	Cycles int64
	// Blocked sums, over the delivered packets, the cycles that each took
	// beyond what it would take in an empty network.
	Blocked int64
	// Delivered counts the packets that arrived whole, out of Packets.
	Delivered, Packets int
	// ChannelFlits holds the flits that crossed each channel, and FlitHops their sum.
	ChannelFlits []int64
	FlitHops     int64
	// Deadlock is nil, or a cycle of channels in which each waits for the next.
	Deadlock []int
	// Deliveries lists the packets in order of arrival, if Config.Record is set.
	Deliveries []Delivery
}

// A Delivery says that packet Index of a step was ready to leave in cycle
// Released, and that its tail had arrived by the start of cycle Arrived.
type Delivery struct {
	Step, Index       int
	Released, Arrived int64
}

// Run simulates steps on a machine. The packets may conflict, and need not obey
// the machine's routing rules. On a TDM machine step s is released in cycle s.
// A deadlock is a result, not an error.
func Run(ctx context.Context, m *wormhole.Machine, steps [][]Packet, c Config) (*Result, error) {
	n, err := newNetwork(m, steps, c)
	if err != nil {
		return nil, err
	}
	return n.run(ctx)
}

// RunPlan simulates a plan whose blocks of data have the given size, each cut
// into chunks. A TDM machine has its own packet length.
func RunPlan(ctx context.Context, m *wormhole.Machine, plan *schedule.Plan, blockBytes int64, c Config) (*Result, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	return Run(ctx, m, Packets(plan.Steps, c.PlanFlits(plan, blockBytes)), c)
}

// PlanFlits returns the length of each of a plan's packets.
func (c Config) PlanFlits(plan *schedule.Plan, blockBytes int64) int64 {
	if plan.Model.Switching == schedule.TDM {
		return int64(plan.Model.Timing.Flits)
	}
	return c.Flits(ChunkBytes(blockBytes, max(1, plan.Collective.Chunks)))
}

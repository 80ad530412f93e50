package flit

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/wormhole"
)

func machine(t testing.TB, network string, model schedule.Model) *wormhole.Machine {
	t.Helper()
	net, err := topology.Generate(network)
	require.NoError(t, err)
	m, err := wormhole.NewMachine(net, model, net.Terminals())
	require.NoError(t, err)
	return m
}

func worm10(path ...int32) Packet { return Packet{path, 10} }

// bare is the simplest router, for cases worked out by hand.
var bare = Config{RouterDelay: 1, Buffer: 1, VirtualChannels: 1, FlitBytes: 1, Record: true}

func with(c Config, change func(*Config)) Config {
	change(&c)
	return c
}

func arrivals(r *Result) (cycles []int64) {
	byPacket := slices.SortedFunc(slices.Values(r.Deliveries), func(a, b Delivery) int { return (a.Step-b.Step)<<16 + a.Index - b.Index })
	for _, d := range byPacket {
		cycles = append(cycles, d.Arrived)
	}
	return cycles
}

func TestCasesWorkedByHand(t *testing.T) {
	twoLanes := with(bare, func(c *Config) { c.VirtualChannels = 2 })
	// The first packet holds 2->3 for 20 cycles. The second stalls behind it, across the path of the third.
	jam := [][]Packet{{{[]int32{2, 3}, 20}, {[]int32{0, 1, 2, 3}, 4}, {[]int32{0, 1}, 1}}}
	uneven := [][]Packet{{worm10(0, 1), {[]int32{2, 3}, 2}}, {worm10(3, 2)}}
	for _, c := range []struct {
		name     string
		model    schedule.Model
		config   Config
		steps    [][]Packet
		arrivals []int64
		blocked  int64
	}{
		{name: "start-up 5, 3 hops of 4, 10 flits", config: with(bare, func(c *Config) { c.Startup, c.RouterDelay = 5, 4 }),
			steps: [][]Packet{{worm10(0, 1, 2, 3)}}, arrivals: []int64{27}},
		{name: "the next head follows once the tail has left the buffer", config: bare,
			steps: [][]Packet{{worm10(0, 1), worm10(0, 1)}}, arrivals: []int64{11, 22}, blocked: 11},
		{name: "a second virtual channel closes that gap", config: twoLanes,
			steps: [][]Packet{{worm10(0, 1), worm10(0, 1)}}, arrivals: []int64{11, 21}, blocked: 10},
		{name: "opposite directions do not meet", config: twoLanes,
			steps: [][]Packet{{worm10(0, 1), worm10(1, 0)}}, arrivals: []int64{11, 11}},
		{name: "unless the link is half duplex", model: schedule.Model{HalfDuplex: true}, config: twoLanes,
			steps: [][]Packet{{worm10(0, 1), worm10(1, 0)}}, arrivals: []int64{11, 21}, blocked: 10},
		{name: "one sending port", model: schedule.Model{Ports: 1}, config: twoLanes,
			steps: [][]Packet{{worm10(1, 0), worm10(1, 2)}}, arrivals: []int64{11, 21}, blocked: 10},
		{name: "one receiving port", model: schedule.Model{Ports: 1}, config: twoLanes,
			steps: [][]Packet{{worm10(0, 1), worm10(2, 1)}}, arrivals: []int64{11, 21}, blocked: 10},
		// The second head crosses 2->3 in cycle 21, and its tail crosses 1->2 in cycle 23.
		{name: "small buffers pass the jam back", config: bare, steps: jam, arrivals: []int64{21, 26, 26}, blocked: 19 + 24},
		{name: "a buffer that holds the whole packet does not", config: with(bare, func(c *Config) { c.Buffer = 3 }),
			steps: jam, arrivals: []int64{21, 26, 7}, blocked: 19 + 5},
		{name: "a barrier waits for the slowest", config: bare, steps: uneven, arrivals: []int64{11, 3, 22}},
		{name: "a free rank waits only for its own", config: with(bare, func(c *Config) { c.FreeRunning = true }),
			steps: uneven, arrivals: []int64{11, 3, 14}},
		{name: "a slot table: injected in slot 1, 2 hops of 3, the last router's 2, 10 flits",
			model:  schedule.Model{Switching: schedule.TDM, Ports: 1, Timing: schedule.Timing{RouterDelay: 2, LinkDelay: 1, Flits: 10}},
			config: bare, steps: [][]Packet{nil, {worm10(0, 1, 2)}}, arrivals: []int64{19}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, err := Run(t.Context(), machine(t, "mesh:4x1", c.model), c.steps, c.config)
			require.NoError(t, err)
			require.Equal(t, c.arrivals, arrivals(r))
			require.Equal(t, slices.Max(c.arrivals), r.Cycles)
			require.Equal(t, c.blocked, r.Blocked)
		})
	}
}

func TestDeadlockNamesItsCycle(t *testing.T) {
	m := machine(t, "ring:4", schedule.Model{})
	steps := [][]Packet{{worm10(0, 1, 2), worm10(1, 2, 3), worm10(2, 3, 0), worm10(3, 0, 1)}}
	r, err := Run(t.Context(), m, steps, bare)
	require.NoError(t, err)
	var names []string
	for _, channel := range r.Deadlock {
		names = append(names, m.Net.ChannelName(channel))
	}
	require.Equal(t, []string{"0->1", "1->2", "2->3", "3->0"}, names)
	require.Zero(t, r.Delivered)

	r, err = Run(t.Context(), m, steps, with(bare, func(c *Config) { c.Datelines = true }))
	require.NoError(t, err)
	require.Nil(t, r.Deadlock)
	require.Equal(t, 4, r.Delivered)
}

// randomCase draws a machine, its routers, and steps of random walks.
func randomCase(t *testing.T, random *rand.Rand) (*wormhole.Machine, Config, []schedule.Step) {
	network := []string{"ring:5", "mesh:3x3", "torus:3x4", "hypercube:3"}[random.IntN(4)]
	m := machine(t, network, schedule.Model{Ports: random.IntN(3), HalfDuplex: random.IntN(3) == 0})
	c := Config{
		Startup: random.IntN(9), RouterDelay: random.IntN(5), Buffer: 1 + random.IntN(4),
		VirtualChannels: 1 + random.IntN(2), FlitBytes: 1, Record: true,
	}
	steps := make([]schedule.Step, 1+random.IntN(4))
	for s := range steps {
		for range 1 + random.IntN(25) {
			path := []int32{random.Int32N(int32(m.Net.Nodes))}
			for range 1 + random.IntN(8) {
				arcs := m.Net.Out(int(path[len(path)-1]))
				if next := arcs[random.IntN(len(arcs))].Node; !slices.Contains(path, next) {
					path = append(path, next)
				}
			}
			steps[s] = append(steps[s], schedule.Transfer{Path: path})
		}
	}
	return m, c, steps
}

func TestTheCheckerAndTheSimulatorAgreeOnConflicts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		m, c, drawn := randomCase(t, random)
		var clean, planted schedule.Step
		for _, transfer := range drawn[0] {
			longer := append(slices.Clone(clean), transfer)
			if _, excess := m.Conflicts([]schedule.Step{longer}); excess == 0 {
				clean = longer
			} else {
				planted = longer
			}
		}
		packets := Packets([]schedule.Step{clean, clean[:1], clean}, 1+random.Int64N(50))
		r, err := Run(t.Context(), m, packets, c)
		require.NoError(t, err)
		require.Zero(t, r.Blocked)
		require.Equal(t, c.ClosedForm(packets), r.Cycles)
		if planted != nil {
			r, err = Run(t.Context(), m, Packets([]schedule.Step{planted}, 100), c)
			require.NoError(t, err)
			require.True(t, r.Blocked > 0 || r.Deadlock != nil)
		}
	}
}

func TestContendedRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	deadlocks := 0
	for range 600 {
		m, c, steps := randomCase(t, random)
		c.FreeRunning, c.Datelines = random.IntN(2) == 0, random.IntN(2) == 0
		packets, flitHops := Packets(steps, 0), int64(0)
		for _, step := range packets {
			for i := range step {
				step[i].Flits = 1 + random.Int64N(80)
				flitHops += step[i].Flits * int64(len(step[i].Path)-1)
			}
		}
		r, err := Run(t.Context(), m, packets, c)
		require.NoError(t, err)
		require.Equal(t, runEveryCycle(t, m, packets, c), r, "strides change nothing")
		require.LessOrEqual(t, slices.Max(r.ChannelFlits), r.Cycles)
		if r.Deadlock == nil {
			require.Equal(t, flitHops, r.FlitHops)
			require.Equal(t, r.Packets, r.Delivered)
			continue
		}
		deadlocks++
		require.False(t, c.Datelines)
		for i, channel := range r.Deadlock {
			require.Equal(t, m.Net.Channels[channel].To, m.Net.Channels[r.Deadlock[(i+1)%len(r.Deadlock)]].From)
		}
	}
	require.Positive(t, deadlocks)
}

func runEveryCycle(t testing.TB, m *wormhole.Machine, steps [][]Packet, c Config) *Result {
	n, err := newNetwork(m, steps, c)
	require.NoError(t, err)
	n.everyCycle = true
	r, err := n.run(t.Context())
	require.NoError(t, err)
	return r
}

func TestBadInput(t *testing.T) {
	m := machine(t, "ring:4", schedule.Model{})
	for want, packet := range map[string]Packet{
		"0->2, which is not a channel": worm10(0, 2),
		"0->9, which is not a channel": worm10(0, 9),
		"does not join two ranks":      worm10(),
		"flits, not 0":                 {Path: []int32{0, 1}},
	} {
		_, err := Run(t.Context(), m, [][]Packet{{packet}}, bare)
		require.ErrorContains(t, err, want)
	}
	_, err := Run(t.Context(), m, nil, with(bare, func(c *Config) { c.Buffer = 0 }))
	require.ErrorContains(t, err, "buffer size")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Run(ctx, m, [][]Packet{{worm10(0, 1)}}, bare)
	require.ErrorIs(t, err, context.Canceled)
}

// BenchmarkFlitHops moves every flit one by one, with the strides turned off,
// through an alltoall on a mesh of 8 by 8.
func BenchmarkFlitHops(b *testing.B) {
	m := machine(b, "mesh:8x8", schedule.Model{})
	var contended, clean []schedule.Step
	for shift := 1; shift < m.Net.Nodes; shift++ {
		contended = append(contended, nil)
		for from := range m.Net.Nodes {
			path := []int32{int32(from)}
			for at, to := from, (from+shift)%m.Net.Nodes; at != to; path = append(path, int32(at)) {
				at = m.Net.DimensionOrder(nil, at, to)[0]
			}
			contended[shift-1] = append(contended[shift-1], schedule.Transfer{Path: path})
			clean = firstFit(m, clean, schedule.Transfer{Path: path})
		}
	}
	for _, c := range []struct {
		name  string
		steps []schedule.Step
	}{{"plan", clean}, {"shifts", contended}, {"all-at-once", []schedule.Step{slices.Concat(contended...)}}} {
		b.Run(c.name, func(b *testing.B) {
			packets, flitHops := Packets(c.steps, 64), int64(0)
			for b.Loop() {
				flitHops += runEveryCycle(b, m, packets, Default()).FlitHops
			}
			b.ReportMetric(float64(flitHops)/1e6/b.Elapsed().Seconds(), "Mflit-hops/s")
		})
	}
}

func firstFit(m *wormhole.Machine, steps []schedule.Step, t schedule.Transfer) []schedule.Step {
	for s := range steps {
		if _, excess := m.Conflicts([]schedule.Step{append(steps[s], t)}); excess == 0 {
			steps[s] = append(steps[s], t)
			return steps
		}
	}
	return append(steps, schedule.Step{t})
}

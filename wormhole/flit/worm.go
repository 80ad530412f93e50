package flit

// A worm is a packet in the network. It holds a virtual channel at each of the
// stages from tail up to, but not including, head.
type worm struct {
	// stages are the sending port if it counts, the channels, the receiving
	// port, and last the receiver's memory, which has room for everything.
	stages     []stage
	flits      int64
	tail, head int
	packet     int32
	// streaming means that a flit moved at every stage in the last cycle.
	streaming bool
	// asleep means that nothing can move until stage stuck gets what it lacks.
	asleep bool
	stuck  int
}

// A stage is a wire, the pipeline behind it and the buffer behind that. Flits
// are alike, so counting them is enough.
type stage struct {
	arrived, sent int64  // flits that have reached the wire, and crossed it
	pipeline      uint64 // bit i is set if a flit crossed i cycles ago
	wire, pool    int32
	room          int32 // for flits in the pipeline and the buffer together
	delay         uint8
	shared        bool // whether a shared limit covers the wire
}

// hasSendingPort reports whether packets pass a port before their first channel.
func (n *network) hasSendingPort() bool { return n.machine.Ports > 0 || n.portDelay > 0 }

func (n *network) firstResource(path []int32) int32 {
	if n.hasSendingPort() {
		return n.port(path[0], n.machine.OutPort)
	}
	channel, _ := n.machine.Net.Find(int(path[0]), int(path[1]))
	return int32(channel)
}

func (n *network) port(node int32, ofRank func(int) int) int32 {
	if n.machine.Ports == 0 {
		return int32(len(n.wires) - 1)
	}
	return int32(ofRank(n.machine.RankOf(int(node))))
}

func (n *network) newWorm(packet int32) *worm {
	if len(n.spare) == 0 {
		n.spare = append(n.spare, new(worm))
	}
	w, p := n.spare[len(n.spare)-1], &n.program.packets[packet]
	n.spare = n.spare[:len(n.spare)-1]
	*w = worm{stages: w.stages[:0], flits: p.Flits, packet: packet}
	add := func(wire int32, datelines, delay int) {
		pool := int32(datelines*len(n.wires)) + wire
		if int(pool) >= len(n.pools) {
			n.addPools()
		}
		w.stages = append(w.stages, stage{
			wire: wire, pool: pool, room: int32(delay + n.Buffer), delay: uint8(delay),
			shared: n.isChannel(wire) && len(n.machine.LimitsOf(int(wire))) > 0,
		})
	}
	if n.hasSendingPort() {
		add(n.firstResource(p.Path), 0, n.portDelay)
	}
	hops, datelines, previous := len(p.Path)-1, 0, 0
	for hop := range hops {
		channel, _ := n.machine.Net.Find(int(p.Path[hop]), int(p.Path[hop+1]))
		if n.Datelines && hop > 0 && n.order[channel] <= n.order[previous] {
			datelines++
		}
		delay := n.RouterDelay
		if hop == hops-1 {
			delay = n.lastDelay
		}
		add(int32(channel), datelines, delay)
		previous = channel
	}
	add(n.port(p.Path[hops], n.machine.InPort), 0, 0)
	w.stages = append(w.stages, stage{sent: unlimited})
	w.stages[0].arrived = w.flits
	return w
}

// advance moves a worm's flits for one cycle and reports whether it is delivered.
// It goes from tail to head, so room in a buffer shows upstream a cycle later.
func (n *network) advance(w *worm) bool {
	stages, last := w.stages, len(w.stages)-2
	sentBefore := stages[0].sent
	var change uint64
	moves, refusals := 0, 0
	for k := w.tail; k <= w.head && k <= last; k++ {
		s, next := &stages[k], &stages[k+1]
		pipeline := s.pipeline << 1 & (2<<(s.delay&63) - 1)
		if s.arrived > s.sent && s.sent-next.sent < int64(s.room) {
			if k == w.head && n.pools[s.pool].free > 0 {
				n.pools[s.pool].free--
				w.head++
				change = 1
			}
			if k < w.head && n.wires[s.wire].hasRoom(n.now) && (!s.shared || n.takeLimits(s)) {
				n.wires[s.wire].used++
				s.sent++
				pipeline |= 1
				moves++
			} else {
				w.stuck = k
				refusals++
			}
		}
		change |= pipeline ^ s.pipeline
		s.pipeline = pipeline
		next.arrived += int64(pipeline >> (s.delay & 63))
	}
	w.streaming = moves == last+1
	w.asleep = change == 0 && moves == 0 && refusals == 1
	if change != 0 || moves != 0 && !w.streaming {
		n.changed = true
	}
	if stages[0].sent < w.flits {
		return false
	}
	if sentBefore < w.flits {
		n.changed = true
		n.program.finish(n.program.packets[w.packet].sendTurn, n.now+1)
	}
	for ; w.tail <= last && stages[min(w.tail+1, last)].sent == w.flits; w.tail++ {
		n.freed = append(n.freed, stages[w.tail].pool)
	}
	if w.tail <= last {
		return false
	}
	n.deliver(w)
	return true
}

func (n *network) canWake(w *worm) bool {
	s := &w.stages[w.stuck]
	if w.stuck == w.head {
		return n.pools[s.pool].free > 0
	}
	return n.wires[s.wire].hasRoom(n.now)
}

func (w *wire) hasRoom(now int64) bool {
	if w.cycle != now {
		w.cycle, w.used = now, 0
	}
	return w.used < w.capacity
}

// takeLimits books a flit on all the shared limits over a stage, or on none.
func (n *network) takeLimits(s *stage) bool {
	limits := n.machine.LimitsOf(int(s.wire))
	for _, limit := range limits {
		if !n.wires[limit].hasRoom(n.now) {
			return false
		}
	}
	for _, limit := range limits {
		n.wires[limit].used++
	}
	return true
}

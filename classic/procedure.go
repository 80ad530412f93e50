package classic

import "github.com/wormplan/wormplan/schedule"

// A procedure is an algorithm fitted to a group. Any round can be produced on
// its own, so it costs nothing to run one backwards or to give it up early.
type procedure struct {
	// chunks is the number of messages that it cuts a block into.
	chunks int
	rounds int
	round  func(r int, out *outbox)
}

type builder = func(*group) procedure

// An outbox takes the transfers of a round.
type outbox struct {
	*group
	// accept gets each transfer, between nodes. After an error it gets no more.
	accept func(from, to int, op schedule.Op, messages []schedule.Message) error
	err    error

	op       schedule.Op
	reversed bool
	packed   []schedule.Message
}

// pack adds a message to the next transfer, unless the collective lacks it.
func (o *outbox) pack(m schedule.Message) {
	if o.err != nil {
		return
	}
	if !isComplete(o.group) {
		if _, ok := o.Pattern.Flow(m.Origin, m.Target); !ok {
			return
		}
	}
	o.packed = append(o.packed, m)
}

// post sends what is packed from one member to another.
func (o *outbox) post(from, to int) {
	if o.reversed {
		from, to = to, from
	}
	if len(o.packed) > 0 {
		o.err = o.accept(o.node(from), o.node(to), o.op, o.packed)
	}
	o.packed = o.packed[:0]
}

func (o *outbox) send(from, to int, m schedule.Message) {
	o.pack(m)
	o.post(from, to)
}

// combine sends a partial result to be folded into the receiver's.
func (o *outbox) combine(from, to int, m schedule.Message) {
	o.op = schedule.Combine
	o.send(from, to, m)
	o.op = schedule.Copy
}

// backwards reverses the order of the rounds and the direction of every transfer.
func backwards(build builder, op schedule.Op) builder {
	return func(g *group) procedure {
		forward := build(g)
		return procedure{forward.chunks, forward.rounds, func(r int, out *outbox) {
			out.op, out.reversed = op, true
			forward.round(forward.rounds-1-r, out)
			out.op, out.reversed = schedule.Copy, false
		}}
	}
}

// sequence runs one algorithm after another.
func sequence(buildFirst, buildSecond builder) builder {
	return func(g *group) procedure {
		first, second := buildFirst(g), buildSecond(g)
		return procedure{first.chunks, first.rounds + second.rounds, func(r int, out *outbox) {
			if r < first.rounds {
				first.round(r, out)
			} else {
				second.round(r-first.rounds, out)
			}
		}}
	}
}

// cut is a sequence on a single block, cut into a share for each member.
func cut(first, second builder) builder {
	return func(g *group) procedure {
		proc := sequence(first, second)(g)
		proc.chunks = g.size
		return proc
	}
}

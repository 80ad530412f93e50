package flit

import (
	"iter"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/wormhole"
)

const none = -1

// A program decides when each packet is released. An actor works through its
// turns, one for each step that it takes part in. In lock step the whole
// machine is one actor; free-running, each rank is one.
type program struct {
	packets  []packet
	turns    []turn
	startup  int64
	releases []int32 // packets that are not yet due, in order of time
}

type packet struct {
	Packet
	step, index           int32
	sendTurn, receiveTurn int32
	nextSend              int32 // in the same turn
	released              int64
}

type turn struct {
	step                int32
	firstSend, lastSend int32
	unfinished          int32 // sends and receives
	next                int32 // of the same actor
	begun               bool
}

func newProgram(m *wormhole.Machine, steps [][]Packet, c Config) *program {
	total := 0
	for _, step := range steps {
		total += len(step)
	}
	p := &program{startup: int64(c.Startup), packets: make([]packet, 0, total), releases: make([]int32, 0, total)}
	var firstTurns []int32
	latest := slices.Repeat([]int32{none}, len(m.Ranks))
	join := func(node, step int32) int32 {
		actor := 0
		if c.FreeRunning {
			actor = m.RankOf(int(node))
		}
		if previous := latest[actor]; previous == none || p.turns[previous].step != step {
			latest[actor] = int32(len(p.turns))
			p.turns = append(p.turns, turn{step: step, firstSend: none, next: none})
			if previous == none {
				firstTurns = append(firstTurns, latest[actor])
			} else {
				p.turns[previous].next = latest[actor]
			}
		}
		p.turns[latest[actor]].unfinished++
		return latest[actor]
	}
	for s, step := range steps {
		for i, sent := range step {
			p.add(packet{
				Packet: sent, step: int32(s), index: int32(i), nextSend: none,
				sendTurn: join(sent.Path[0], int32(s)), receiveTurn: join(sent.Path[len(sent.Path)-1], int32(s)),
			})
		}
	}
	if m.Switching == schedule.TDM {
		for i := range p.packets {
			p.release(int32(i), int64(p.packets[i].step))
		}
		return p
	}
	for _, first := range firstTurns {
		p.begin(first, 0)
	}
	return p
}

func (p *program) add(sent packet) {
	number, t := int32(len(p.packets)), &p.turns[sent.sendTurn]
	p.packets = append(p.packets, sent)
	if t.firstSend == none {
		t.firstSend = number
	} else {
		p.packets[t.lastSend].nextSend = number
	}
	t.lastSend = number
}

// begin starts a turn, and passes over any whose packets have all arrived early.
func (p *program) begin(number int32, now int64) {
	for number != none && p.turns[number].unfinished == 0 {
		number = p.turns[number].next
	}
	if number == none {
		return
	}
	p.turns[number].begun = true
	for i := p.turns[number].firstSend; i != none; i = p.packets[i].nextSend {
		p.release(i, now+p.startup)
	}
}

// finish notes that one of a turn's packets has left, or arrived.
func (p *program) finish(number int32, now int64) {
	t := &p.turns[number]
	if t.unfinished--; t.unfinished == 0 && t.begun {
		p.begin(t.next, now)
	}
}

func (p *program) release(packet int32, cycle int64) {
	p.packets[packet].released = cycle
	p.releases = append(p.releases, packet)
}

func (p *program) nextRelease() int64 {
	if len(p.releases) == 0 {
		return unlimited
	}
	return p.packets[p.releases[0]].released
}

// due takes the packets whose time has come.
func (p *program) due(now int64) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for p.nextRelease() <= now && yield(p.releases[0]) {
			p.releases = p.releases[1:]
		}
	}
}

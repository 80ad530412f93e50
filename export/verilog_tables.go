package export

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// Limits on the Verilog tables.
const (
	verilogMaxNodes  = 1 << 12
	verilogMaxDigits = 1 << 28
)

// A verilogNoC is a plan laid out as hardware: numbered ports, and a table for
// each router and each rank's interface. The templates read its exported fields.
type verilogNoC struct {
	Name, Title                string
	Periodic, Barrier, Scan    bool
	Timing                     schedule.Timing
	Slots, Transfers, Hops     int
	Width, Buffers             int
	SelectDigits, BufferDigits int
	Routers                    []verilogRouter
	Interfaces                 []verilogInterface

	problem *problem.Problem
	links   []verilogLink // by channel
}

type verilogRouter struct {
	Node, Rank      int
	Label           string
	Inputs, Outputs int
	Feeds, Links    []*verilogLink
	table           hexTable
}

// A verilogLink is a channel with the first of its ports at each end.
type verilogLink struct {
	schedule.Channel
	OutPort, InPort int
}

type verilogInterface struct {
	Sends, Receives int
	messages        []int32 // the message in each buffer, sorted
	table           hexTable
}

// Buffers is the size of the interface's memory, which cannot be empty.
func (ni verilogInterface) Buffers() int { return max(1, len(ni.messages)) }

func newVerilogNoC(c *Checked, name string) (*verilogNoC, error) {
	p, steps := c.problem, c.plan.Steps
	noc := &verilogNoC{
		Name:     name,
		Title:    fmt.Sprintf("%s on %s in %d steps.", p.Pattern.Kind, strconv.QuoteToASCII(p.Net.Name), len(steps)),
		Periodic: p.Machine.Switching == schedule.TDM,
		Barrier:  p.Pattern.Kind == schedule.Barrier,
		Scan:     p.Pattern.Kind == schedule.Scan,
		Timing:   p.Machine.Timing,
		Slots:    len(steps),
		Width:    32,
		problem:  p,
	}
	if noc.Transfers, _ = schedule.Size(steps); noc.Transfers == 0 {
		return nil, errors.New("the plan has no transfers, so its tables would be empty")
	}
	if p.Net.Nodes > verilogMaxNodes {
		return nil, fmt.Errorf("the network has %d nodes, and the limit is %d", p.Net.Nodes, verilogMaxNodes)
	}
	if noc.Barrier {
		noc.Width = max(noc.Width, len(p.Pattern.Ranks)) // a bit for each rank that has entered
	}
	noc.numberPorts()
	noc.numberBuffers(steps)
	if err := noc.makeTables(); err != nil {
		return nil, err
	}
	for slot, step := range steps {
		for _, t := range step {
			noc.Hops = max(noc.Hops, t.Hops())
			// Under TDM each flit has a slot of its own. Otherwise all share the step.
			for flit := range max(1, noc.Timing.Flits) {
				noc.route(t, slot+flit, flit)
			}
		}
	}
	return noc, nil
}

// numberPorts depends on the machine alone, so all plans for it share one design.
func (noc *verilogNoC) numberPorts() {
	net, machine := noc.problem.Net, noc.problem.Machine
	noc.Routers = make([]verilogRouter, net.Nodes)
	noc.Interfaces = make([]verilogInterface, len(machine.Ranks))
	noc.links = make([]verilogLink, len(net.Channels))
	leaving, entering := make([]int, net.Nodes), make([]int, net.Nodes)
	for _, channel := range net.Channels {
		leaving[channel.From] += channel.Capacity
		entering[channel.To] += channel.Capacity
	}
	localPorts := func(links int) int {
		if machine.Ports > 0 {
			links = min(links, machine.Ports)
		}
		return max(1, links)
	}
	for node := range noc.Routers {
		router := verilogRouter{Node: node, Rank: machine.RankOf(node), Label: strconv.QuoteToASCII(net.NodeName(node)), Inputs: 1, Outputs: 1}
		if router.Rank >= 0 {
			router.Inputs, router.Outputs = localPorts(leaving[node]), localPorts(entering[node])
			noc.Interfaces[router.Rank] = verilogInterface{Sends: router.Inputs, Receives: router.Outputs}
		}
		noc.Routers[node] = router
	}
	for i, channel := range net.Channels {
		from, to := &noc.Routers[channel.From], &noc.Routers[channel.To]
		noc.links[i] = verilogLink{channel, from.Outputs, to.Inputs}
		from.Outputs += channel.Capacity
		to.Inputs += channel.Capacity
		from.Links, to.Feeds = append(from.Links, &noc.links[i]), append(to.Feeds, &noc.links[i])
	}
}

// numberBuffers gives each rank a buffer for what it starts with or receives.
func (noc *verilogNoC) numberBuffers(steps []schedule.Step) {
	pattern := noc.problem.Pattern
	hold := func(rank int, m schedule.Message) {
		index, _ := pattern.Index(m)
		noc.Interfaces[rank].messages = append(noc.Interfaces[rank].messages, int32(index))
	}
	for _, flow := range pattern.Flows() {
		for chunk := range int(flow.Count) {
			for _, rank := range pattern.Starts(flow.Message(chunk)) {
				hold(rank, flow.Message(chunk))
			}
		}
	}
	for _, step := range steps {
		for _, t := range step {
			hold(noc.problem.Machine.RankOf(t.To()), t.Message)
		}
	}
	for rank := range noc.Interfaces {
		ni := &noc.Interfaces[rank]
		slices.Sort(ni.messages)
		ni.messages = slices.Compact(ni.messages)
		noc.Buffers += len(ni.messages)
	}
}

// verilogEntryHead is the digits of an interface's entry before its buffer:
// one for the op and two for the first flit.
const verilogEntryHead = 3

func (noc *verilogNoC) makeTables() error {
	hexDigits := func(largest int) int { return (bits.Len(uint(largest)) + 3) / 4 }
	var selects, entries int
	for _, router := range noc.Routers {
		noc.SelectDigits = max(noc.SelectDigits, hexDigits(router.Inputs))
		selects += router.Outputs
	}
	for _, ni := range noc.Interfaces {
		noc.BufferDigits = max(noc.BufferDigits, hexDigits(ni.Buffers()))
		entries += ni.Sends + ni.Receives
	}
	entryDigits := verilogEntryHead + noc.BufferDigits
	if digits := noc.Slots * (selects*noc.SelectDigits + entries*entryDigits); digits > verilogMaxDigits {
		return fmt.Errorf("the tables would take %d MiB, and the limit is %d", digits>>20, verilogMaxDigits>>20)
	}
	for node, router := range noc.Routers {
		noc.Routers[node].table = newHexTable(noc.Slots, router.Outputs, noc.SelectDigits)
	}
	for rank, ni := range noc.Interfaces {
		noc.Interfaces[rank].table = newHexTable(noc.Slots, ni.Sends+ni.Receives, entryDigits)
	}
	return nil
}

// route enters one flit of a transfer in every table on its way. A table is
// read in the slot when the flit reaches it. The checker has made sure that a
// port is free among those that lead the right way.
func (noc *verilogNoC) route(t schedule.Transfer, slot, flit int) {
	message, _ := noc.problem.Pattern.Index(t.Message)
	entry := func(ni *verilogInterface, op schedule.Op) int {
		buffer, _ := slices.BinarySearch(ni.messages, int32(message))
		return (int(op)<<8|flit)<<(4*noc.BufferDigits) | buffer
	}
	sender := &noc.Interfaces[noc.Routers[t.From()].Rank]
	input := sender.table.claim(slot, 0, entry(sender, schedule.Copy))
	for hop := range t.Hops() {
		channel, _ := noc.problem.Net.Find(int(t.Path[hop]), int(t.Path[hop+1]))
		link := noc.links[channel]
		output := noc.Routers[link.From].table.claim(slot, link.OutPort, input)
		input = link.InPort + output - link.OutPort
		slot += noc.Timing.HopDelay()
	}
	last := &noc.Routers[t.To()]
	output := last.table.claim(slot, 0, input)
	receiver := &noc.Interfaces[last.Rank]
	receiver.table.set(slot+noc.Timing.RouterDelay, receiver.Sends+output, entry(receiver, t.Op))
}

// bufferRows lists rank, buffer, origin, target and chunk for each buffer, and
// then whether the rank starts with the message and whether it needs it.
func (noc *verilogNoC) bufferRows() []byte {
	pattern := noc.problem.Pattern
	messages := make([]schedule.Message, 0, pattern.Len())
	for _, flow := range pattern.Flows() {
		for chunk := range int(flow.Count) {
			messages = append(messages, flow.Message(chunk))
		}
	}
	var text []byte
	for rank, ni := range noc.Interfaces {
		for buffer, index := range ni.messages {
			m := messages[index]
			text = fmt.Appendf(text, "%08x%08x%08x%08x%08x", rank, buffer, uint32(m.Origin), uint32(m.Target), m.Chunk)
			for _, ranks := range [][]int{pattern.Starts(m), pattern.Needs(m)} {
				digit := byte('0')
				if _, listed := slices.BinarySearch(ranks, rank); listed {
					digit = '1'
				}
				text = append(text, digit)
			}
			text = append(text, '\n')
		}
	}
	return text
}

// A hexTable is the text of a $readmemh file: a word for each slot, made of
// equal fields with field 0 on the right. A field of all ones is idle.
type hexTable struct {
	text                  []byte
	slots, fields, digits int
}

func newHexTable(slots, fields, digits int) hexTable {
	word := append(bytes.Repeat([]byte("f"), fields*digits), '\n')
	return hexTable{bytes.Repeat(word, slots), slots, fields, digits}
}

func (h hexTable) field(slot, index int) []byte {
	start := slot%h.slots*(h.fields*h.digits+1) + (h.fields-1-index)*h.digits
	return h.text[start : start+h.digits]
}

func (h hexTable) set(slot, index, value int) {
	field := h.field(slot, index)
	for i := range field {
		field[len(field)-1-i] = "0123456789abcdef"[value>>(4*i)&15]
	}
}

// claim sets the first idle field from index on, and returns its index.
func (h hexTable) claim(slot, index, value int) int {
	for slices.ContainsFunc(h.field(slot, index), func(digit byte) bool { return digit != 'f' }) {
		index++
	}
	h.set(slot, index, value)
	return index
}

package pattern

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
)

// A Delivery reports what the delivery check learned of a valid plan.
type Delivery struct {
	// InOrder is true if every combination joins a run of ranks to a later
	// one, so that the plan also serves an operator that does not commute.
	InOrder bool
}

// A move is a transfer as the delivery check sees it: in ranks, with no route.
type move struct {
	step, from, to int32
	op             schedule.Op
}

// Check replays steps symbolically and returns the first reason why they do
// not carry out the collective. With relays, any rank may hold any message.
// It takes time in proportion to the size of the plan, but for a barrier, or a
// message with interleaved partials that reach no result: those take one pass
// over their transfers for every 64 ranks.
func (p *Pattern) Check(steps []schedule.Step, relays bool) (Delivery, error) {
	moves, first, err := p.movesByMessage(steps)
	if err != nil {
		return Delivery{}, err
	}
	r := newReplay(p, relays)
	for _, flow := range p.flows {
		for chunk := range int(flow.Count) {
			i := int(flow.First) + chunk
			if err := r.run(flow.Message(chunk), moves[first[i]:first[i+1]]); err != nil {
				return Delivery{}, err
			}
		}
	}
	return Delivery{InOrder: r.inOrder}, nil
}

// movesByMessage sorts the transfers by message, keeping the order of steps.
// Those of message i are moves[first[i]:first[i+1]].
func (p *Pattern) movesByMessage(steps []schedule.Step) (moves []move, first []int32, err error) {
	transfers, _ := schedule.Size(steps)
	indexes := make([]int32, 0, transfers)
	first = make([]int32, p.messages+2)
	for s, step := range steps {
		for _, t := range step {
			i, ok := p.Index(t.Message)
			if !ok {
				return nil, nil, fmt.Errorf("step %d: this %s has no %v", s, p.Kind, t.Message)
			}
			indexes = append(indexes, int32(i))
			first[i+2]++
		}
	}
	for i := 2; i < len(first); i++ {
		first[i] += first[i-1]
	}
	moves = make([]move, transfers)
	for s, step := range steps {
		for _, t := range step {
			if len(t.Path) < 2 {
				return nil, nil, fmt.Errorf("step %d: the path of %v has no hop", s, t.Message)
			}
			from, fromRank := p.RankOf(t.From())
			to, toRank := p.RankOf(t.To())
			if !fromRank || !toRank || from == to {
				return nil, nil, fmt.Errorf("step %d: the path %v of %v does not join two ranks", s, t.Path, t.Message)
			}
			if t.Op != schedule.Copy && (t.Op != schedule.Combine || !p.Kind.Combines()) {
				return nil, nil, fmt.Errorf("step %d: %v can only be copied", s, t.Message)
			}
			next := &first[indexes[0]+1]
			moves[*next] = move{int32(s), int32(from), int32(to), t.Op}
			*next++
			indexes = indexes[1:]
		}
	}
	return moves, first, nil
}

// A replay follows one message at a time through every rank's buffer.
type replay struct {
	*Pattern
	relays   bool
	inOrder  bool
	trees    forest
	buffer   []tree // by rank
	arrivals []arrival
	parts    []tree
}

type arrival struct {
	move
	value tree
}

func newReplay(p *Pattern, relays bool) *replay {
	return &replay{Pattern: p, relays: relays, inOrder: true, trees: newForest(len(p.Ranks)), buffer: make([]tree, len(p.Ranks))}
}

func (r *replay) run(m schedule.Message, moves []move) error {
	r.trees.reset()
	for _, rank := range r.Starts(m) {
		r.buffer[rank] = leaf(rank)
	}
	for rest := moves; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].step == rest[0].step {
			n++
		}
		if err := r.step(m, rest[:n]); err != nil {
			return fmt.Errorf("step %d: %w", rest[0].step, err)
		}
		rest = rest[n:]
	}
	err := r.checkResults(m)
	if r.Kind != schedule.Barrier && !r.trees.allDistinct() {
		if t, rank := r.trees.firstRepeat(); t != nothing {
			node := r.trees.nodes[t]
			return fmt.Errorf("step %d: rank %d's buffer for %v counts rank %d twice", node.step, node.holder, m, rank)
		}
	}
	for _, rank := range r.Starts(m) {
		r.buffer[rank] = nothing
	}
	for _, move := range moves {
		r.buffer[move.to] = nothing
	}
	return err
}

func (r *replay) step(m schedule.Message, moves []move) error {
	r.arrivals = r.arrivals[:0]
	for _, move := range moves {
		if r.buffer[move.from] == nothing {
			return fmt.Errorf("rank %d sends %v, which it does not hold yet", move.from, m)
		}
		if !r.relays && m.Origin != schedule.None {
			if _, needed := slices.BinarySearch(r.Needs(m), int(move.to)); !needed {
				return fmt.Errorf("rank %d has no use for %v", move.to, m)
			}
		}
		r.arrivals = append(r.arrivals, arrival{move, r.buffer[move.from]})
	}
	slices.SortFunc(r.arrivals, func(a, b arrival) int { return int(a.to - b.to) })
	for rest := r.arrivals; len(rest) > 0; {
		to, copied := rest[0].to, false
		r.parts = r.parts[:0]
		for ; len(rest) > 0 && rest[0].to == to; rest = rest[1:] {
			r.parts = append(r.parts, rest[0].value)
			copied = copied || rest[0].op == schedule.Copy
		}
		switch {
		case copied && len(r.parts) > 1:
			return fmt.Errorf("%v is written twice at rank %d", m, to)
		case copied:
			r.buffer[to] = r.parts[0]
		default:
			r.parts = append(r.parts, r.buffer[to])
			r.buffer[to] = r.trees.fold(r.parts, moves[0].step, to)
		}
	}
	return nil
}

func (r *replay) checkResults(m schedule.Message) error {
	if r.Kind == schedule.Barrier {
		if rank, unheard, found := r.trees.firstMissing(r.buffer); found {
			return fmt.Errorf("rank %d can leave the barrier before rank %d has entered", rank, unheard)
		}
		return nil
	}
	needs := r.Needs(m)
	for i, rank := range needs {
		result, last := r.buffer[rank], len(r.Ranks)-1
		if result == nothing {
			return fmt.Errorf("rank %d never receives %v", rank, m)
		}
		if r.Kind == schedule.Scan {
			last = rank
		} else if m.Origin != schedule.None || i > 0 && result == r.buffer[needs[0]] {
			continue
		}
		if err := r.trees.covers(result, last); err != nil {
			return fmt.Errorf("rank %d's result for %v %w", rank, m, err)
		}
		if i > 0 && r.Kind != schedule.Scan {
			return fmt.Errorf("ranks %d and %d combine %v in different orders", needs[0], rank, m)
		}
		r.trees.nodes[result].distinct = true
		r.inOrder = r.inOrder && r.trees.nodes[result].inOrder
	}
	return nil
}

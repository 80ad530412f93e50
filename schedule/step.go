package schedule

import (
	"bytes"
	"fmt"
	"math"
)

// UnmarshalJSON reads a list of [origin, target, chunk, op, [path]]. It scans
// by hand because reflection would take ten times as long on a million transfers.
func (s *Step) UnmarshalJSON(text []byte) error {
	in := stepScanner{text: text}
	// Each node of a path but the step's last is followed by a comma.
	nodes := make([]int32, 0, bytes.Count(text, []byte(","))+1)
	*s = make(Step, 0, bytes.Count(text, []byte(`"`))/2)
	in.expect("[")
	for !in.failed && !in.accept("]") {
		in.accept(",")
		start := in.at
		var t Transfer
		in.expect("[")
		for _, field := range [...]*int32{&t.Origin, &t.Target, &t.Chunk} {
			*field = in.number()
			in.expect(",")
		}
		if !in.accept(`"copy"`) {
			in.expect(`"reduce"`)
			t.Op = Combine
		}
		in.expect(",")
		in.expect("[")
		first := len(nodes)
		for more := true; more && !in.failed; more = in.accept(",") {
			nodes = append(nodes, in.number())
		}
		in.expect("]")
		in.expect("]")
		if in.failed {
			in.at = start
		}
		t.Path = nodes[first:len(nodes):len(nodes)]
		*s = append(*s, t)
	}
	if in.failed {
		return &transferError{step: text, rest: bytes.TrimSpace(text[in.at:])}
	}
	return nil
}

// A transferError holds the text of a malformed step, and its rest from the fault on.
type transferError struct{ step, rest []byte }

func (e *transferError) Error() string {
	return fmt.Sprintf(`a transfer must read [origin, target, chunk, "copy" or "reduce", [nodes]], not %.60q`, e.rest)
}

// offsetIn returns the place of the fault in the file that holds the step.
func (e *transferError) offsetIn(file []byte) int64 {
	return int64(bytes.Index(file, e.step) + len(e.step) - len(e.rest))
}

type stepScanner struct {
	text   []byte
	at     int
	failed bool
}

func (in *stepScanner) accept(token string) bool {
	for in.at < len(in.text) && in.text[in.at] <= ' ' {
		in.at++
	}
	end := in.at + len(token)
	if end > len(in.text) || in.text[in.at] != token[0] || len(token) > 1 && string(in.text[in.at:end]) != token {
		return false
	}
	in.at = end
	return true
}

func (in *stepScanner) expect(token string) {
	in.failed = in.failed || !in.accept(token)
}

func (in *stepScanner) number() int32 {
	negative := in.accept("-")
	start, value := in.at, int64(0)
	for ; in.at < len(in.text) && in.text[in.at]-'0' < 10 && value <= math.MaxInt32; in.at++ {
		value = value*10 + int64(in.text[in.at]-'0')
	}
	in.failed = in.failed || in.at == start || value > math.MaxInt32
	if negative {
		value = -value
	}
	return int32(value)
}

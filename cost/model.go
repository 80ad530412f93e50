// Package cost prices collectives in time.
//
// A [Work] counts what one call asks of a machine, and a [Profile] holds the
// machine's price for each count, so a time is a dot product and calibration is
// a linear fit. A [Shape] gives the work of a plan at any message size, and
// [Textbook] that of the usual algorithm where there is no plan.
//
// The size of a call is that of one block: the whole vector for broadcast,
// reduce, allreduce and scan, and what one rank has for another otherwise.
package cost

import "math"

// Work is what one call of a collective asks of a machine.
type Work struct {
	// Calls is the number of collectives: two for a composed form.
	Calls float64

	// These follow the slowest transfer and the busiest rank of each step.
	Steps, Hops, Bytes, Combined, Received float64
	// Copied is the block that a rank has for itself.
	Copied float64

	// These are totals over all ranks. They cost time where ranks share cores,
	// memory or a bus.
	Transfers, AllBytes, AllCombined float64

	// Surcharge is the time that link classes add.
	Surcharge float64
}

// LocalWork is the work of ranks that each combine so many bytes and send nothing.
func LocalWork(bytes float64, ranks int) Work {
	return Work{Combined: bytes, AllCombined: bytes * float64(ranks)}
}

// Then returns the work of w followed by next.
func (w Work) Then(next Work) Work {
	return Work{
		w.Calls + next.Calls, w.Steps + next.Steps, w.Hops + next.Hops, w.Bytes + next.Bytes, w.Combined + next.Combined,
		w.Received + next.Received, w.Copied + next.Copied,
		w.Transfers + next.Transfers, w.AllBytes + next.AllBytes, w.AllCombined + next.AllCombined, w.Surcharge + next.Surcharge,
	}
}

// WithOperator returns the work under an operator that is weight times as slow
// as the one that the profile was measured with.
func (w Work) WithOperator(weight float64) Work {
	w.Combined *= weight
	w.AllCombined *= weight
	return w
}

// Rates are a machine's times for one of each thing.
type Rates struct {
	Call    float64 `json:"call"`    // entering a collective
	Step    float64 `json:"step"`    // start-up of a step
	Hop     float64 `json:"hop"`     // crossing one channel
	Byte    float64 `json:"byte"`    // sending a byte
	Combine float64 `json:"combine"` // combining a byte

	Receive       float64 `json:"receive"`        // each byte that a step's busiest rank takes in
	Copy          float64 `json:"copy"`           // each byte of a rank's own block
	Transfer      float64 `json:"transfer"`       // each transfer of any rank
	SharedByte    float64 `json:"shared_byte"`    // each byte that any rank sends
	SharedCombine float64 `json:"shared_combine"` // each byte that any rank combines
	Handshake     float64 `json:"handshake"`      // each step whose messages are longer than Profile.Eager
	Spill         float64 `json:"spill"`          // each byte sent beyond Profile.Cache
}

// A Term is one product in the sum that makes a time.
type Term struct {
	Name, Meaning string
	Rate          *float64
	Amount        float64
}

// Terms pairs each of the profile's rates with the amount of it in w.
func (p *Profile) Terms(w Work) [12]Term {
	if grain := w.Steps * float64(p.Grain); grain > 0 {
		w.Bytes = math.Ceil(w.Bytes/grain) * grain
	}
	spilled := 0.0
	if p.Cache > 0 {
		spilled = max(0, w.AllBytes-float64(p.Cache))
	}
	handshakes := 0.0
	if p.Eager > 0 && w.Bytes > w.Steps*float64(p.Eager) {
		handshakes = w.Steps
	}
	r := &p.Rates
	// The plainest come first, since a fit prefers them, and those that need Eager and Cache are last.
	return [...]Term{
		{"step", "to start a step", &r.Step, w.Steps},
		{"byte", "to send a byte", &r.Byte, w.Bytes},
		{"combine", "to combine a byte", &r.Combine, w.Combined},
		{"hop", "for each hop", &r.Hop, w.Hops},
		{"call", "to enter a collective", &r.Call, w.Calls},
		{"transfer", "for each transfer of any rank", &r.Transfer, w.Transfers},
		{"shared_byte", "for each byte that any rank sends", &r.SharedByte, w.AllBytes},
		{"shared_combine", "for each byte that any rank combines", &r.SharedCombine, w.AllCombined},
		{"receive", "for each byte that a step's busiest rank takes in", &r.Receive, w.Received},
		{"copy", "for each byte of a rank's own block", &r.Copy, w.Copied},
		{"handshake", "more to start a step of messages beyond the eager size", &r.Handshake, handshakes},
		{"spill", "more for each byte sent beyond the cache", &r.Spill, spilled},
	}
}

// Time returns how long w takes, in the profile's unit.
func (p *Profile) Time(w Work) float64 {
	total := w.Surcharge
	for _, term := range p.Terms(w) {
		total += *term.Rate * term.Amount
	}
	return total
}

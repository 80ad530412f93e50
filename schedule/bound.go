package schedule

// A Bound says that no plan for the same problem has fewer than Steps steps.
// The zero value claims nothing.
type Bound struct {
	Steps int `json:"steps"`
	// Reason says why, in plain words.
	Reason string `json:"reason"`
	Proof  Proof  `json:"proof,omitzero"`
}

// A Proof holds the choices that an argument needs. Everything else, the
// number of steps included, follows from them and the problem.
type Proof struct {
	Argument Argument `json:"argument"`
	// Nodes are one side of a cut, in rising order. The messages in question
	// leave that side or, if Inward is set, enter it.
	Nodes  []int `json:"nodes,omitempty"`
	Inward bool  `json:"inward,omitempty"`
	// Backward makes a growth argument count the ranks that a result has
	// heard from, instead of those that a message has reached.
	Backward bool `json:"backward,omitempty"`
	// Groups are disjoint sets of nodes that hold all the ranks. If there are
	// none, each rank is a group by itself.
	Groups [][]int `json:"groups,omitempty"`
	// Prices has an entry for each channel, then each shared limit, then each
	// rank's sending and receiving port if ports are limited.
	Prices []int32 `json:"prices,omitempty"`
}

// An Argument names a way to prove a bound.
type Argument string

const (
	// ByCut counts the messages that must cross a cut.
	ByCut Argument = "cut"
	// ByGrowth counts the ranks that can hold a message after each step.
	ByGrowth Argument = "growth"
	// ByPartition counts the transfers that must pass between groups of nodes.
	ByPartition Argument = "partition"
	// ByPrices weighs what the messages must pay against what a step offers.
	ByPrices Argument = "prices"
	// ByDrain weighs the packets' time in a TDM network against the ports' free slots.
	ByDrain Argument = "drain"
	// ByParity says that an odd number of one-port ranks cannot end an allreduce in pairs.
	ByParity Argument = "parity"
)

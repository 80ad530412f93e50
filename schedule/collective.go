package schedule

// A Collective says which ranks exchange what. Only Ranks speaks of nodes; the
// other fields speak of ranks, which are indexes into it.
type Collective struct {
	Kind  Kind  `json:"kind"`
	Ranks []int `json:"ranks"`
	// Root applies to broadcast, scatter, gather and reduce.
	Root int `json:"root"`
	// Senders and Receivers narrow a pattern. Empty means every rank.
	Senders   []int `json:"senders,omitempty"`
	Receivers []int `json:"receivers,omitempty"`
	// Chunks is the number of messages that each block of data is cut into.
	Chunks int `json:"chunks"`
	// Demands apply to traffic.
	Demands []Demand `json:"demands,omitempty"`
}

// A Demand asks for Count blocks to go from one rank to another.
type Demand struct {
	Src   int `json:"src"`
	Dst   int `json:"dst"`
	Count int `json:"count"`
}

// A Kind names a collective operation.
type Kind string

const (
	Broadcast     Kind = "broadcast"
	Scatter       Kind = "scatter"
	Gather        Kind = "gather"
	Allgather     Kind = "allgather"
	Alltoall      Kind = "alltoall"
	Traffic       Kind = "traffic"
	Reduce        Kind = "reduce"
	ReduceScatter Kind = "reduce-scatter"
	Allreduce     Kind = "allreduce"
	Scan          Kind = "scan"
	Barrier       Kind = "barrier"
)

// Kinds lists every collective operation.
var Kinds = []Kind{
	Broadcast, Scatter, Gather, Allgather, Alltoall, Traffic,
	Reduce, ReduceScatter, Allreduce, Scan, Barrier,
}

// Personalised reports whether each message has one origin and one target.
func (k Kind) Personalised() bool {
	return k == Scatter || k == Gather || k == Alltoall || k == Traffic
}

// Spreads reports whether each message is copied from its origin to many ranks.
func (k Kind) Spreads() bool { return k == Broadcast || k == Allgather }

// Combines reports whether each message is built from the data of many ranks.
func (k Kind) Combines() bool { return !k.Personalised() && !k.Spreads() }

// Rooted reports whether the operation has a root.
func (k Kind) Rooted() bool {
	return k == Broadcast || k == Scatter || k == Gather || k == Reduce
}

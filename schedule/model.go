package schedule

// A Model states the rules of the machine. The zero value is an all-port,
// full-duplex wormhole machine with free routing.
type Model struct {
	Switching Switching `json:"switching"`
	// Ports is how many transfers a rank may start, and end, in a step.
	// Zero means that only its channels limit it.
	Ports      int     `json:"ports,omitempty"`
	HalfDuplex bool    `json:"half_duplex,omitempty"`
	Routing    Routing `json:"routing"`
	// Routes, if any, are the only paths of nodes that a transfer may take.
	Routes [][]int32 `json:"routes,omitempty"`
	// MaxHops limits the length of each transfer's path, unless it is zero.
	MaxHops int `json:"max_hops,omitempty"`
	// Timing applies to TDM only.
	Timing Timing `json:"timing,omitzero"`
}

// Switching says how long a transfer holds its channels, and who may relay.
type Switching string

const (
	Wormhole     Switching = "wormhole"
	StoreForward Switching = "store-forward"
	TDM          Switching = "tdm"
)

// Routing says which paths a transfer may take.
type Routing string

const (
	AnyRoute       Routing = "any"
	Minimal        Routing = "minimal"
	DimensionOrder Routing = "dor"
)

// Timing describes the pipeline of a TDM network, in slots.
type Timing struct {
	RouterDelay int `json:"router_delay"`
	LinkDelay   int `json:"link_delay"`
	Flits       int `json:"flits"`
	// Drain requires every packet to leave the network within its period.
	Drain bool `json:"drain,omitempty"`
}

// HopDelay is the number of slots between a packet's use of one channel and the next.
func (t Timing) HopDelay() int { return t.RouterDelay + t.LinkDelay }

// Arrival is the number of slots from a packet's injection to its use of the
// destination's port.
func (t Timing) Arrival(hops int) int { return hops*t.HopDelay() + t.RouterDelay }

// DrainTime is the number of slots, counted from its injection, that a packet
// needs within the period under Drain.
func (t Timing) DrainTime(hops int) int { return (hops-1)*t.HopDelay() + t.Flits }

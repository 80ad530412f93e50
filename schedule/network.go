package schedule

import "strconv"

// A Network describes nodes joined by one-way channels.
type Network struct {
	// Name is the family with its size, such as "mesh:8x8", or a file's base name.
	Name  string `json:"name"`
	Nodes int    `json:"nodes"`
	// Names is empty when every node's name is its number.
	Names []string `json:"names,omitempty"`
	// Switches are the nodes that cannot be ranks.
	Switches []int `json:"switches,omitempty"`
	// Failed nodes keep their numbers but have no channels.
	Failed []int `json:"failed,omitempty"`
	Grid   *Grid `json:"grid,omitempty"`
	// Channels holds each ordered pair of nodes at most once.
	Channels []Channel `json:"channels"`
	Limits   []Limit   `json:"limits,omitempty"`
}

// A Channel carries up to Capacity transfers a step in one direction.
type Channel struct {
	From     int `json:"from"`
	To       int `json:"to"`
	Capacity int `json:"capacity"`
}

// A Limit caps the transfers a step over a set of channels together.
type Limit struct {
	Name     string `json:"name"`
	Capacity int    `json:"capacity"`
	// Channels are (from, to) pairs of nodes.
	Channels [][2]int `json:"channels"`
}

// A Grid gives coordinates to the first nodes of a mesh, torus, ring or
// hypercube: with sides A, B, C, node (x, y, z) is x + A*y + A*B*z. Any later
// node hangs off one of these by a single link.
type Grid struct {
	Sides  []int `json:"sides"`
	Wraps  bool  `json:"wraps,omitempty"`
	OneWay bool  `json:"one_way,omitempty"`
}

// NodeName returns the name by which users know a node.
func (n *Network) NodeName(node int) string {
	if len(n.Names) == 0 {
		return strconv.Itoa(node)
	}
	return n.Names[node]
}

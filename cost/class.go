package cost

import (
	"fmt"
	"slices"

	"github.com/wormplan/wormplan/schedule"
	"github.com/wormplan/wormplan/topology"
)

// A Class is a set of links with times of their own. It names nodes as the
// command line does, so it fits any plan on a network with those names.
type Class struct {
	Name string `json:"name"`
	// Between holds lists of nodes such as "0-7,12" or "rack1*". A link that
	// joins two of the lists belongs to the class.
	Between []string `json:"between,omitempty"`
	// Within holds such lists too. A link inside one of them belongs to the class.
	Within []string `json:"within,omitempty"`
	// Links holds single links, each "A:B".
	Links []string `json:"links,omitempty"`
	// Hop and Byte take the place of the profile's rates of those names.
	Hop  float64 `json:"hop"`
	Byte float64 `json:"byte"`
}

// Validate returns the first fault in the class that shows without a network.
func (c *Class) Validate() error {
	switch {
	case c.Name == "":
		return fmt.Errorf("a link class needs a name")
	case len(c.Between) == 1:
		return fmt.Errorf("link class %q: between needs two or more lists of nodes", c.Name)
	case len(c.Between)+len(c.Within)+len(c.Links) == 0:
		return fmt.Errorf("link class %q has no links: give between, within or links", c.Name)
	case min(c.Hop, c.Byte) < 0 || max(c.Hop, c.Byte) > maxRate:
		return fmt.Errorf("link class %q: hop and byte must be from 0 to %g", c.Name, maxRate)
	}
	return nil
}

// classify returns the class of each channel that has one, by its ends.
func (p *Profile) classify(description *schedule.Network) (map[[2]int32]*Class, error) {
	if len(p.Classes) == 0 {
		return nil, nil
	}
	net, err := topology.New(*description)
	if err != nil {
		return nil, err
	}
	classOf := map[[2]int32]*Class{}
	for i := range p.Classes {
		class := &p.Classes[i]
		channels, err := class.Channels(net)
		if err != nil {
			return nil, err
		}
		for _, c := range channels {
			classOf[[2]int32{int32(c.From), int32(c.To)}] = class
		}
	}
	return classOf, nil
}

// Channels returns the class's channels in a network. It is an error if there are none.
func (c *Class) Channels(net *topology.Network) (channels []schedule.Channel, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("link class %q: %w", c.Name, err)
		}
	}()
	names := net.Directory()
	between, err := sides(names, c.Between)
	if err != nil {
		return nil, err
	}
	within, err := sides(names, c.Within)
	if err != nil {
		return nil, err
	}
	listed := map[[2]int]bool{}
	for _, link := range c.Links {
		a, b, err := names.Link(link)
		if err != nil {
			return nil, err
		}
		listed[[2]int{a, b}], listed[[2]int{b, a}] = true, true
	}
	for _, channel := range net.Channels {
		a, b := channel.From, channel.To
		if listed[[2]int{a, b}] || within[a] > 0 && within[a] == within[b] || min(between[a], between[b]) > 0 && between[a] != between[b] {
			channels = append(channels, channel)
		}
	}
	if len(channels) == 0 {
		return nil, fmt.Errorf("%s has no such link", net.Name)
	}
	return channels, nil
}

// sides maps each listed node to the number of its list, counted from 1.
func sides(names topology.Directory, lists []string) (map[int]int, error) {
	side := map[int]int{}
	for i, list := range lists {
		nodes, err := names.Nodes(list)
		if err != nil {
			return nil, err
		}
		for _, node := range nodes {
			if side[node] != 0 && side[node] != i+1 {
				return nil, fmt.Errorf("the lists %q and %q overlap", lists[side[node]-1], list)
			}
			side[node] = i + 1
		}
	}
	return side, nil
}

// Clusters splits a network where it is slowest. It returns the network without
// the links that take longest for a 64 KiB message, or nil if all links are alike.
func (p *Profile) Clusters(net *topology.Network) (*topology.Network, error) {
	classOf, err := p.classify(&net.Network)
	if len(classOf) == 0 {
		return nil, err
	}
	time := func(from, to int) float64 {
		hop, perByte := p.link(classOf[[2]int32{int32(from), int32(to)}])
		return hop + perByte*(64<<10)
	}
	slowest := 0.0
	for _, c := range net.Channels {
		slowest = max(slowest, time(c.From, c.To))
	}
	fast := net.Network
	fast.Channels = slices.DeleteFunc(slices.Clone(net.Channels), func(c schedule.Channel) bool { return time(c.From, c.To) == slowest })
	if len(fast.Channels) == 0 {
		return nil, nil
	}
	fast.Limits = slices.Clone(net.Limits)
	for i, limit := range fast.Limits {
		fast.Limits[i].Channels = slices.DeleteFunc(slices.Clone(limit.Channels), func(ends [2]int) bool { return time(ends[0], ends[1]) == slowest })
	}
	return topology.New(fast)
}

// link returns the times of a link of a class, or of a plain one if that is nil.
func (p *Profile) link(class *Class) (hop, perByte float64) {
	if class == nil {
		return p.Rates.Hop, p.Rates.Byte
	}
	return class.Hop, class.Byte
}

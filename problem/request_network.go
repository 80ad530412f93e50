package problem

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/wormplan/wormplan/topology"
	"github.com/wormplan/wormplan/topology/netfile"
)

// BuildNetwork builds the request's network alone, with its changes and faults.
// It needs no collective.
func (r Request) BuildNetwork() (*topology.Network, error) {
	source, err := r.load()
	if err != nil {
		return nil, err
	}
	if source.Format != "" {
		r.note(r.Network, "read as "+source.Format)
	}
	r.note(r.Network, source.Notes...)
	net, err := r.reshape(source.Net)
	if err != nil {
		return nil, err
	}
	return r.Break(net)
}

// load generates or reads the network. A file with a family's name is written "./name".
func (r Request) load() (*netfile.File, error) {
	_, isFamily := topology.FamilyOf(r.Network)
	if !isFamily {
		file, err := netfile.Read(r.Network, r.Options)
		name, _, _ := strings.Cut(r.Network, ":")
		if !errors.Is(err, fs.ErrNotExist) || strings.ContainsAny(name, `./\`) {
			return file, err
		}
	} else if r.Options != (netfile.Options{}) {
		return nil, fmt.Errorf("--format, --directed, --weights and --nvlink apply to files, not to %s", r.Network)
	}
	net, err := topology.Generate(r.Network)
	return &netfile.File{Net: net}, err
}

func (r Request) reshape(net *topology.Network) (_ *topology.Network, err error) {
	for _, change := range []struct {
		flag  string
		lists []string
		apply func(*topology.Network, ...int) (*topology.Network, error)
	}{
		{"--drop", r.Drop, (*topology.Network).Without},
		{"--switches", r.Switches, (*topology.Network).WithSwitches},
	} {
		if len(change.lists) == 0 {
			continue
		}
		nodes, err := net.Directory().Nodes(change.lists...)
		if err == nil {
			net, err = change.apply(net, nodes...)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", change.flag, err)
		}
	}
	if r.Concentration != 0 {
		net, err = net.Concentrated(r.Concentration)
	}
	if r.LinkCapacity != 0 && err == nil {
		net, err = net.Widened(r.LinkCapacity)
	}
	return net, err
}

// Break returns a network with the request's FailLinks and FailNodes removed.
func (r Request) Break(net *topology.Network) (*topology.Network, error) {
	if len(r.FailLinks)+len(r.FailNodes) == 0 {
		return net, nil
	}
	directory := net.Directory()
	nodes, err := directory.Nodes(r.FailNodes...)
	if err != nil {
		return nil, fmt.Errorf("--fail-node: %w", err)
	}
	links := make([][2]int, len(r.FailLinks))
	for i, link := range r.FailLinks {
		if links[i][0], links[i][1], err = directory.Link(link); err != nil {
			return nil, fmt.Errorf("--fail-link: %w", err)
		}
	}
	return net.WithFaults(links, nodes)
}

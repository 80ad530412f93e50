package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/trial"
	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/results/tables"
)

func TestReadyTablesAreConflictFreeAndRun(t *testing.T) {
	sets := map[string]collective.Set{
		"ring:8": tables.Ring8, "ring:16": tables.Ring16,
		"mesh:4x4": tables.Mesh4x4, "mesh:8x8": tables.Mesh8x8,
		"torus:4x4": tables.Torus4x4, "torus:8x8": tables.Torus8x8, "torus:4x4x4": tables.Torus4x4x4,
		"hypercube:3": tables.Hypercube3, "hypercube:4": tables.Hypercube4, "hypercube:5": tables.Hypercube5, "hypercube:6": tables.Hypercube6,
		"spidergon:16": tables.Spidergon16, "dgx1": tables.DGX1,
	}
	for _, ready := range readyNetworks {
		for _, name := range readyCollectives {
			t.Run(ready.network+"/"+name, func(t *testing.T) {
				named, err := sets[ready.network].Named(name)
				require.NoError(t, err)
				p, err := problem.Request{Network: ready.network, Collective: name}.Build()
				require.NoError(t, err)
				require.NoError(t, p.Check(named[0].Table.Steps()))
				require.NoError(t, trial.Run(t.Context(), named[0].Table, 1, collective.Options{}))
			})
		}
	}
}

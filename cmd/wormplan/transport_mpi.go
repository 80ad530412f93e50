//go:build mpi

package main

import (
	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/mpi"
)

func init() {
	withMPI = func(work func(runtimeJob) error) error {
		return mpi.With(func(w *mpi.World) error {
			return work(runtimeJob{Options: collective.Options{Transport: w}, ranks: w.Size(), library: w, prints: w.Rank() == 0})
		})
	}
}

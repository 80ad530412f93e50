// Package collective runs wormplan's plans: typed collective operations among
// ranks, which are goroutines by default and MPI processes with package mpi.
//
// Make a [Table] for each collective that the program uses,
//
//	//go:generate wormplan search mesh:4x4 allreduce -o tables/allreduce.go
//
// and hand the tables to [Run], which calls a function for each rank:
//
//	err := collective.Run(ctx, tables.Allreduce, func(c *collective.Comm) error {
//		x := []float64{float64(c.Rank())}
//		return collective.Allreduce(c, x, x, collective.Sum[float64]())
//	})
//
// [Join] puts several tables in a [Set], from which each call picks by
// collective, root and size. [Load] reads a plan file instead.
//
// # Calls
//
// Every rank makes the same collective calls in the same order. Elements may be
// of any type that holds no pointer, and a length may be any, zero included. The
// send and receive buffers may overlap. A rank compiles a table on its first use,
// and a call allocates only if it needs more scratch memory than any before it.
//
// # Failure
//
// A run fails as a whole. If its context ends, a rank returns an error, panics or
// returns early, or ranks disagree on a call, then every rank gets that error
// from its current call and from all later ones, and the receive buffers hold
// nothing of use. Only [ErrNoTable] leaves a communicator usable.
//
// The package needs nothing beyond this module and the standard library.
package collective

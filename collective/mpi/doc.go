// Package mpi is the transport for ranks that are MPI processes, on one machine
// or many. It needs cgo, an MPI library that pkg-config knows as "mpi", and the
// build tag mpi. Start the program with mpirun or srun, with a process for each rank:
//
//	go build -tags mpi . && mpirun -n 16 ./program
//
// In the program, mpi.Run takes the place of collective.Run.
//
// MPI carries endpoints and order, not routes. So a plan stays free of contention
// if it was made for the fabric's own routing or with store-forward switching.
// An error inside MPI itself, or a process that dies, ends the job, as in any MPI program.
package mpi

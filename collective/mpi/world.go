//go:build mpi

package mpi

// #cgo pkg-config: mpi
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"github.com/wormplan/wormplan/collective"
)

// A World is the processes of an MPI job, as a [collective.Transport]. It serves
// one run at a time.
type World struct{ rank, size int }

// Run is [collective.Run] with a process for each rank. It starts and ends MPI,
// so a program can call it only once. For several runs or for options, use [With].
func Run(ctx context.Context, tables collective.Tables, body func(*collective.Comm) error) error {
	return With(func(w *World) error {
		return collective.Options{Transport: w, Ranks: w.size}.Run(ctx, tables, body)
	})
}

// With starts MPI, calls work, and ends MPI. If the program has started MPI
// itself, with MPI_THREAD_SERIALIZED or more, With leaves it running.
// If GOMAXPROCS is 1, it is 2 until With returns.
func With(work func(*World) error) error {
	// MPI must end on the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer spareProcessor()()
	var started, ended, threads, rank, size C.int
	if C.MPI_Finalized(&ended); ended != 0 {
		return errors.New("MPI has ended, and cannot start twice: put all runs inside one mpi.With")
	}
	if C.MPI_Initialized(&started); started == 0 {
		C.MPI_Init_thread(nil, nil, C.MPI_THREAD_SERIALIZED, &threads)
	}
	C.MPI_Query_thread(&threads)
	C.MPI_Comm_rank(C.world(), &rank)
	C.MPI_Comm_size(C.world(), &size)
	err := errors.New("this MPI does not offer MPI_THREAD_SERIALIZED, which goroutines need")
	if threads >= C.MPI_THREAD_SERIALIZED {
		err = work(&World{int(rank), int(size)})
	}
	// This is not deferred: it waits for the other processes, which would turn a panic into a hang.
	if started == 0 {
		C.MPI_Finalize()
	}
	return err
}

// Rank returns this process's rank in MPI_COMM_WORLD.
func (w *World) Rank() int { return w.rank }

// Size returns the number of processes.
func (w *World) Size() int { return w.size }

// Connect gives the run a communicator of its own.
func (w *World) Connect(ctx context.Context, ranks int) ([]collective.Endpoint, error) {
	most, least := int(C.largest(C.world(), C.int64_t(ranks))), -int(C.largest(C.world(), C.int64_t(-ranks)))
	switch {
	case least == 0:
		return nil, errors.New("another process cannot start the run")
	case least != most:
		return nil, fmt.Errorf("%w: some have tables for %d ranks, and some for %d", collective.ErrMismatch, least, most)
	case ranks != w.size:
		return nil, fmt.Errorf("the run has %d ranks, and MPI has %d processes: start it with mpirun -n %[1]d", ranks, w.size)
	}
	var comm C.MPI_Comm
	C.MPI_Comm_dup(C.world(), &comm)
	return []collective.Endpoint{newEndpoint(ctx, w, comm)}, nil
}

// Library returns the name and version of the MPI library.
func (w *World) Library() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&text[0], &length)
	name, _, _ := strings.Cut(C.GoString(&text[0]), ",")
	name, _, _ = strings.Cut(name, "\n")
	return name
}

// TimeLibrary times the MPI library's own version of an operation, as package
// bench times ours. The buffers must be large enough for blocks of length elements.
func (w *World) TimeLibrary(operation string, send, recv []float64, length, root, iterations int) time.Duration {
	name := C.CString(operation)
	defer C.free(unsafe.Pointer(name))
	seconds := C.time_library(name, (*C.double)(unsafe.SliceData(send)), (*C.double)(unsafe.SliceData(recv)), C.int(length), C.int(root), C.int(iterations))
	return time.Duration(seconds * 1e9)
}

package main

import (
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/bench"
	"github.com/wormplan/wormplan/collective"
)

// runtimeFlags choose how the runtime library runs a plan.
type runtimeFlags struct {
	transport   string
	freeRunning bool
}

// A runtimeJob is this process's part in a run.
type runtimeJob struct {
	collective.Options
	// ranks is the number that suits the job: one for each process or processor.
	ranks int
	// library is the transport's own collectives, if it has any.
	library bench.Library
	// prints is true in exactly one of a job's processes.
	prints bool
}

// withMPI is replaced in a build with the tag mpi.
var withMPI = func(func(runtimeJob) error) error {
	return errors.New("this wormplan was built without MPI: build it with `go build -tags mpi ./cmd/wormplan`")
}

func addRuntimeFlags(cmd *cobra.Command) *runtimeFlags {
	f := &runtimeFlags{transport: "in-process"}
	addChoice(cmd, &f.transport, "transport", "the `transport`, goroutines or the processes of mpirun or srun", "in-process", "mpi")
	cmd.Flags().BoolVar(&f.freeRunning, "free-running", false, "follow data dependencies only, instead of keeping the ranks in step")
	return f
}

// with starts the chosen transport for the time that work takes.
func (f *runtimeFlags) with(work func(runtimeJob) error) error {
	run := func(job runtimeJob) error {
		job.FreeRunning = f.freeRunning
		return work(job)
	}
	if f.transport == "mpi" {
		return withMPI(run)
	}
	return run(runtimeJob{ranks: max(2, runtime.GOMAXPROCS(0)), prints: true})
}

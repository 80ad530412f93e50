// Package mpirun starts Open MPI jobs on this machine alone, for tests and timings.
package mpirun

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"
)

// Command returns the command that runs a program as a job over shared memory.
// With more ranks than processors, a rank that waits yields its processor.
func Command(ctx context.Context, ranks int, program ...string) *exec.Cmd {
	args := []string{
		"-n", strconv.Itoa(ranks), "--allow-run-as-root", "--oversubscribe",
		"--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo",
	}
	if ranks > runtime.NumCPU() {
		args = append(args, "--mca", "mpi_yield_when_idle", "1")
	}
	cmd := exec.CommandContext(ctx, "mpirun", append(args, program...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // lets mpirun end its ranks
	return cmd
}

// Require skips a test that needs a missing program, or fails it if
// WORMPLAN_REQUIRE_TOOLS is 1.
func Require(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("WORMPLAN_REQUIRE_TOOLS") == "1" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

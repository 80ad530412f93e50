//go:build mpi

package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/collective/mpi"
	"github.com/wormplan/wormplan/collective/transporttest"
	"github.com/wormplan/wormplan/internal/mpirun"
)

// TestUnderMpirun starts this test binary again, as a job that runs TestAsRank.
func TestUnderMpirun(t *testing.T) {
	mpirun.Require(t, "mpirun")
	for _, ranks := range []int{2, 3, 4} {
		t.Run(fmt.Sprint(ranks, " ranks"), func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			cmd := mpirun.Command(ctx, ranks, os.Args[0], "-test.run=^TestAsRank$", "-test.timeout=2m")
			cmd.Env = append(os.Environ(), "WORMPLAN_AS_RANK=1", "OMPI_MCA_mpi_yield_when_idle=1")
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

func TestAsRank(t *testing.T) {
	if os.Getenv("WORMPLAN_AS_RANK") == "" {
		t.Skip("TestUnderMpirun runs this")
	}
	idle := func(*collective.Comm) error { return nil }
	err := mpi.With(func(w *mpi.World) error {
		transporttest.Run(t, w, w.Size())
		for name, ranks := range []int{w.Size() + 1, w.Size() + w.Rank(), w.Size() * min(1, w.Rank())} {
			if (collective.Options{Transport: w, Ranks: ranks}).Run(t.Context(), nil, idle) == nil {
				t.Errorf("case %d: a run with the wrong number of ranks succeeds", name)
			}
		}
		err := collective.Options{Transport: w, Ranks: w.Size()}.Run(t.Context(), nil, func(c *collective.Comm) error {
			return map[int]error{0: context.DeadlineExceeded}[c.Rank()]
		})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want rank 0's error", err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if mpi.Run(t.Context(), nil, idle) == nil {
		t.Error("MPI starts twice")
	}
}

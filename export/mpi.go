package export

import (
	"bufio"
	"fmt"

	"github.com/wormplan/wormplan/collective"
	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Format{
		Name:    "mpi",
		Endings: []string{".c"},
		Summary: "a C function that runs the plan over MPI point-to-point",
		usage: func(c *Checked, o Options) string {
			return fmt.Sprintf("Call %s_run, or test it: mpicc -DWORMPLAN_SELF_TEST %s -o test && mpirun -n %d ./test\n",
				cPrefix(o), o.fileName("plan.c"), len(c.plan.Collective.Ranks)) +
				"MPI keeps the steps but picks the routes: it is conflict-free only if the plan has the fabric's own routes, or is store-forward."
		},
		accepts: cAccepts,
		write:   writeMPI,
	})
}

// mpiTags is the number of tags that every MPI library offers.
const mpiTags = 1 << 15

// An mpiFile holds the program that the runtime library compiles for each rank.
type mpiFile struct {
	cFile
	Narrowed, InOrder bool
	// Requests is the most transfers that a rank has in one step.
	Requests int
}

// HasOp reports whether the function takes an operator.
func (f mpiFile) HasOp() bool { return f.Kind.Combines() && f.Kind != schedule.Barrier }

func writeMPI(w *bufio.Writer, c *Checked, o Options) error {
	table, err := collective.FromPlan(c.plan)
	if err != nil {
		return err
	}
	f := mpiFile{cFile: newCFile(c, o), Narrowed: table.Narrowed(), InOrder: table.InOrder(), Requests: 1}
	ranks, moves, folds, sources := f.table("ranks"), f.table("moves"), f.table("folds"), f.table("sources")
	for rank := range f.Ranks {
		p, err := table.Program(rank, false)
		if err != nil {
			return err
		}
		f.Steps = p.Steps
		firstMove, firstFold, firstSource := moves.Rows, folds.Rows, sources.Rows
		slots, err := f.addProgram(p)
		if err != nil {
			return fmt.Errorf("rank %d %w", rank, err)
		}
		if _, from := table.Blocks(rank); f.Narrowed {
			for _, source := range from {
				sources.add(source)
			}
		}
		own := collective.Copy{From: -1}
		if len(p.Copies) > 0 {
			own = p.Copies[0]
		}
		ranks.add(firstMove, firstFold, firstSource, slots, p.InputBlocks, p.OutputBlocks, int(own.From), int(own.To))
	}
	ranks.add(moves.Rows, folds.Rows, sources.Rows, 0, 0, 0, 0, 0)
	return renderC(w, "mpi.c.tmpl", f)
}

// addProgram adds one rank's moves and folds, and returns the scratch slots that
// it needs. A step's arrivals land in slots after those of the program.
func (f *mpiFile) addProgram(p *collective.Program) (slots int, err error) {
	landing := make([]int, len(p.Receives))
	// where numbers a place as the C code does.
	where := func(place collective.Place) int {
		if place.Area == collective.Arrival {
			return 3*landing[place.Index] + int(collective.Scratch)
		}
		return 3*int(place.Index) + int(place.Area)
	}
	slots = p.ScratchSlots
	sent, received, folds := 0, 0, p.Folds
	for step := range int32(p.Steps) {
		firstSend, firstReceive, nextSlot := sent, received, p.ScratchSlots
		add := func(m collective.Move, isSend int) {
			f.Tables["moves"].add(int(step), isSend, int(m.Peer), int(m.Tag)%mpiTags, where(m.Place), int(m.Place.Chunk))
		}
		for ; received < len(p.Receives) && p.Receives[received].Step == step; received++ {
			if p.Receives[received].Place.Area == collective.Arrival {
				landing[received] = nextSlot
				nextSlot++
			}
			add(p.Receives[received], 0)
		}
		for ; sent < len(p.Sends) && p.Sends[sent].Step == step; sent++ {
			add(p.Sends[sent], 1)
		}
		for ; len(folds) > 0 && folds[0].Step == step; folds = folds[1:] {
			fold := folds[0]
			f.Tables["folds"].add(int(step), where(fold.Result), where(fold.Left), where(fold.Right), int(fold.Result.Chunk))
		}
		if sent-firstSend > mpiTags {
			return 0, fmt.Errorf("sends %d messages in one step, and MPI promises only %d tags", sent-firstSend, mpiTags)
		}
		slots, f.Requests = max(slots, nextSlot), max(f.Requests, sent-firstSend+received-firstReceive)
	}
	return slots, nil
}

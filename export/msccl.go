package export

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// An mscclDialect is one of the two runtimes that interpret MSCCL XML.
type mscclDialect struct {
	name  string
	steps int // in one thread block
	calls map[schedule.Kind]string
	// custom is the name for any other collective, if the runtime has one.
	custom string
	// load says how the runtime finds a file.
	load string
}

var (
	mscclRuntime = &mscclDialect{
		name: "MSCCL", steps: 256, custom: "custom",
		calls: map[schedule.Kind]string{
			schedule.Allgather: "allgather", schedule.Alltoall: "alltoall", schedule.Allreduce: "allreduce",
			schedule.ReduceScatter: "reduce_scatter", schedule.Broadcast: "broadcast", schedule.Reduce: "reduce",
		},
		load: "Run with MSCCL_XML_FILES=%s NCCL_ALGO=MSCCL,RING,TREE.",
	}
	rcclRuntime = &mscclDialect{
		name: "RCCL", steps: 64,
		calls: map[schedule.Kind]string{
			schedule.Allgather: "allgather", schedule.Alltoall: "alltoall", schedule.Allreduce: "allreduce",
			schedule.ReduceScatter: "reducescatter", schedule.Broadcast: "broadcast", schedule.Reduce: "reduce",
			schedule.Scatter: "scatter", schedule.Gather: "gather",
		},
		load: "Put %s in the folder that MSCCL_ALGO_DIR names, and run with RCCL_MSCCL_ENABLE=1.",
	}
)

// mscclMaxBytes is the largest call that the XML claims.
const mscclMaxBytes = 1 << 30

func init() {
	for _, d := range []*mscclDialect{mscclRuntime, rcclRuntime} {
		name := strings.ToLower(d.name)
		register(Format{
			Name:    name,
			Endings: []string{"." + name + ".xml"},
			Summary: "a GPU program for the " + d.name + " runtime",
			usage:   d.usage,
			accepts: d.accepts,
			write:   d.write,
		})
	}
}

// collective returns the runtime's name for a collective, and whether that is
// one of the library's own calls.
func (d *mscclDialect) collective(c *schedule.Collective) (name string, standard bool) {
	if name, ok := d.calls[c.Kind]; ok && len(c.Senders) == 0 && len(c.Receivers) == 0 {
		return name, true
	}
	return d.custom, false
}

func (d *mscclDialect) accepts(spec *schedule.Spec, o Options) error {
	if err := mscclAccepts(spec, o); err != nil {
		return err
	}
	kind := spec.Collective.Kind
	name, standard := d.collective(&spec.Collective)
	switch {
	case name == "" && d.calls[kind] != "":
		return fmt.Errorf("%s has no call for a %s among only some senders or receivers", d.name, kind)
	case name == "":
		return fmt.Errorf("%s has no call for %s", d.name, kind)
	case o.InPlace && (!standard || kind == schedule.Alltoall):
		return errors.New("--in-place applies to the library's own calls other than alltoall")
	}
	return nil
}

func (d *mscclDialect) usage(c *Checked, o Options) string {
	program, err := d.compile(c, o)
	if err != nil {
		return err.Error()
	}
	collective := &c.plan.Collective
	call, standard := d.collective(collective)
	if !standard {
		call = "ncclCustomCollective"
	}
	if o.InPlace {
		call = "in-place " + call
	} else {
		call = "out-of-place " + call
	}
	usage := fmt.Sprintf(d.load, o.fileName("the file")) +
		fmt.Sprintf("\nIt serves %s on %d GPUs, for up to %d GiB that divide into %d chunks.\n", call, len(program.gpus), mscclMaxBytes>>30, program.chunksPerLoop)
	if standard && collective.Kind.Rooted() {
		usage += fmt.Sprintf("The root is fixed: load it only if every such call has the root %d.\n", collective.Root)
	}
	switch {
	case !c.connectionsCompete():
		return usage + "Each link carries its transfers in the plan's order, so no two compete."
	case program.paced:
		return usage + "It keeps each GPU's order of steps, but has no routes and no barriers, so transfers may still compete."
	}
	return usage + "Within the runtime's limits it keeps only each pair's order of transfers, so transfers may compete."
}

// connectionsCompete reports whether transfers between different pairs of ranks
// share anything, so that the order of steps matters.
func (c *Checked) connectionsCompete() bool {
	return !c.singleHops() || c.problem.Machine.Resources() > len(c.problem.Net.Channels)
}

// write uses only what the runtime's own small XML reader understands: no
// prolog, no comments, no tabs.
func (d *mscclDialect) write(w *bufio.Writer, c *Checked, o Options) error {
	program, err := d.compile(c, o)
	if err != nil {
		return err
	}
	bit := map[bool]int{true: 1}
	collective, _ := d.collective(&c.plan.Collective)
	fmt.Fprintf(w, `<algo name="%s" proto="Simple" nchannels="%d" nchunksperloop="%d" ngpus="%d" coll="%s" inplace="%d" outofplace="%d" minBytes="0" maxBytes="%d">`+"\n",
		mscclName(cmp.Or(o.Symbol, mscclAlgorithmName(c))), program.channels, program.chunksPerLoop, len(program.gpus), collective,
		bit[o.InPlace], bit[!o.InPlace], mscclMaxBytes)
	for rank, gpu := range program.gpus {
		fmt.Fprintf(w, `  <gpu id="%d" i_chunks="%d" o_chunks="%d" s_chunks="%d">`+"\n", rank, gpu.inputs, gpu.outputs, gpu.scratch)
		for _, block := range gpu.blocks {
			fmt.Fprintf(w, `    <tb id="%d" send="%d" recv="%d" chan="%d">`+"\n", block.id, block.send, block.receive, block.channel)
			for _, op := range block.ops {
				awaitedBlock, awaitedStep := -1, -1
				if op.after != nil {
					awaitedBlock, awaitedStep = op.after.block.id, op.after.index
				}
				fmt.Fprintf(w, `      <step s="%d" type="%s" srcbuf="%c" srcoff="%d" dstbuf="%c" dstoff="%d" cnt="%d" depid="%d" deps="%d" hasdep="%d"/>`+"\n",
					op.index, op.kind, op.src.buffer, op.src.offset, op.dst.buffer, op.dst.offset, op.count, awaitedBlock, awaitedStep, bit[op.awaited])
			}
			w.WriteString("    </tb>\n")
		}
		w.WriteString("  </gpu>\n")
	}
	w.WriteString("</algo>\n")
	return nil
}

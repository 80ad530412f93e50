package export

import (
	"bufio"
	"strconv"

	"github.com/wormplan/wormplan/schedule"
)

func init() {
	register(Format{
		Name:    "csv",
		Endings: []string{".csv"},
		Summary: "a row for each transfer",
		usage: func(c *Checked, _ Options) string {
			if c.plan.Model.Switching == schedule.TDM {
				return "A row is a packet: step is the slot that injects it, origin and target are ranks, path is node numbers.\n" +
					"It is conflict-free where packets keep these slots and paths, with the plan's delays."
			}
			return "A row is a transfer: origin and target are ranks, path is node numbers.\n" +
				"It is conflict-free where transfers keep these paths and a step ends before the next begins."
		},
		write: writeCSV,
	})
}

// writeCSV needs no quoting, since every field is numbers or a fixed word.
func writeCSV(w *bufio.Writer, c *Checked, _ Options) error {
	w.WriteString("step,origin,target,chunk,op,path\n")
	var row []byte
	for s, step := range c.plan.Steps {
		for _, t := range step {
			row = row[:0]
			for _, field := range [...]int32{int32(s), t.Origin, t.Target, t.Chunk} {
				if field != schedule.None {
					row = strconv.AppendInt(row, int64(field), 10)
				}
				row = append(row, ',')
			}
			row = append(append(row, t.Op.String()...), ',')
			for _, node := range t.Path {
				row = append(strconv.AppendInt(row, int64(node), 10), ' ')
			}
			row[len(row)-1] = '\n'
			w.Write(row)
		}
	}
	return nil
}

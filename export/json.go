package export

import (
	"bufio"
	"fmt"
)

func init() {
	register(Format{
		Name:    "json",
		Endings: []string{".json"},
		Summary: "the plan file, which every other command reads",
		usage: func(_ *Checked, o Options) string {
			return fmt.Sprintf("Check it with 'wormplan verify %s', run it with 'wormplan run %[1]s'.", o.fileName("plan.json"))
		},
		write: func(w *bufio.Writer, c *Checked, _ Options) error { return c.plan.Write(w) },
	})
}

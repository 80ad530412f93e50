package export

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

// A Selection narrows what [Checked.Show] lists. The zero value lists every
// transfer of a small plan, and a line for each step of a large one.
type Selection struct {
	Step *int
	// Rank keeps the transfers that a rank sends or receives.
	Rank *int
	// All lists every transfer, however many there are.
	All bool
}

// mostShown is the number of transfers up to which a plan counts as small.
const mostShown = 256

// Show lists a plan for reading in a terminal.
func (c *Checked) Show(w io.Writer, selected Selection) error {
	text, err := c.caption()
	if err != nil {
		return err
	}
	if err := c.hasStep(selected.Step); err != nil {
		return err
	}
	ranks := c.plan.Collective.Ranks
	if rank := selected.Rank; rank != nil && (*rank < 0 || *rank >= len(ranks)) {
		return fmt.Errorf("there is no rank %d: the ranks are 0 to %d", *rank, len(ranks)-1)
	}
	out := bufio.NewWriter(w)
	transfers, hops := schedule.Size(c.plan.Steps)
	fmt.Fprintf(out, "%s: %s\n%s; %s, %s\n", printable(text.Title), text.Verdict, printable(text.ruleList()), units.Count(transfers, "transfer"), units.Count(hops, "hop"))
	if selected.Rank != nil {
		fmt.Fprintf(out, "rank %d is on node %s\n", *selected.Rank, printable(c.plan.Network.NodeName(ranks[*selected.Rank])))
	}
	out.WriteString("\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if selected == (Selection{}) && transfers > mostShown {
		c.showSteps(table)
	} else {
		c.showTransfers(table, selected)
	}
	table.Flush()
	return out.Flush()
}

func (c *Checked) showSteps(table io.Writer) {
	const barWidth = 20
	capacity, held := 0, c.holdings()
	for _, channel := range c.plan.Network.Channels {
		capacity += channel.Capacity
	}
	fmt.Fprintf(table, "%s\ttransfers\tchannels in use\n", c.stepUnit())
	for s, step := range c.plan.Steps {
		used := 0
		for range held(s) {
			used++
		}
		bar := (used*barWidth + capacity - 1) / capacity
		fmt.Fprintf(table, "%d\t%d\t%s%s %3d%%\n", s, len(step), strings.Repeat("#", bar), strings.Repeat(".", barWidth-bar), 100*used/capacity)
	}
	fmt.Fprint(table, "\nList transfers with --step N, --rank R or --all.\n")
}

func (c *Checked) showTransfers(table io.Writer, selected Selection) {
	machine, names := c.problem.Machine, make([]string, c.plan.Network.Nodes)
	for node := range names {
		names[node] = printable(c.plan.Network.NodeName(node))
	}
	fmt.Fprintf(table, "%s\tranks\top\tmessage\tpath of nodes\n", c.stepUnit())
	var path []string
	for s, step := range c.plan.Steps {
		if selected.Step != nil && s != *selected.Step {
			continue
		}
		for _, t := range step {
			from, to := machine.RankOf(t.From()), machine.RankOf(t.To())
			var ranks string
			switch {
			case selected.Rank == nil:
				ranks = fmt.Sprintf("%d -> %d", from, to)
			case *selected.Rank == from:
				ranks = fmt.Sprint("send to ", to)
			case *selected.Rank == to:
				ranks = fmt.Sprint("receive from ", from)
			default:
				continue
			}
			path = path[:0]
			for _, node := range t.Path {
				path = append(path, names[node])
			}
			fmt.Fprintf(table, "%d\t%s\t%v\t%v\t%s\n", s, ranks, t.Op, t.Message, strings.Join(path, " > "))
		}
	}
}

// printable quotes a user's text if it would break a line or steer the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

package netfile

// The matrix of "nvidia-smi topo -m" describes paths, not cables, so the cables
// have to be inferred.

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxGPUs = 256

var (
	ansiCode = regexp.MustCompile(`\x1b?\[[0-9;]*m`)
	gpuName  = regexp.MustCompile(`^GPU\d+$`)
	// pciePaths run from the nearest to the farthest.
	pciePaths = []string{"PIX", "PXB", "PHB", "NODE", "SYS"}
)

// A gpuMatrix holds the cells between GPUs, which are the graph's first nodes.
type gpuMatrix [][]string

func (m gpuMatrix) nvlinks(a, b int) int {
	digits, isNVLink := strings.CutPrefix(m[a][b], "NV")
	if links, err := strconv.ParseUint(digits, 10, 8); isNVLink && err == nil {
		return int(links)
	}
	return 0
}

func readNvidiaSMI(g *graph, text string) error {
	m, err := parseGPUMatrix(g, strings.ToUpper(ansiCode.ReplaceAllString(text, "")))
	if err != nil {
		return err
	}
	islands := m.groups(func(a, b int) bool { return m.nvlinks(a, b) > 0 })
	for _, island := range islands {
		g.addNVLinks(m, island)
	}
	if len(islands) > 1 {
		g.addPCIe(m)
		g.note("NVLink does not join all the GPUs, so PCIe is added as a tree of single links")
	}
	return nil
}

func parseGPUMatrix(g *graph, text string) (gpuMatrix, error) {
	var m gpuMatrix
	for i, line := range strings.Split(text, "\n") {
		fields, gpus := strings.Fields(strings.ReplaceAll(line, "SOC", "SYS")), len(g.names)
		switch {
		case len(fields) == 0 || !gpuName.MatchString(fields[0]):
		case gpus == 0:
			if slices.Contains(fields, "X") {
				return nil, errorAt(i+1, "the matrix has no header line of GPUs")
			}
			for ; len(fields) > 0 && gpuName.MatchString(fields[0]); fields = fields[1:] {
				g.node(fields[0])
			}
			if len(g.names) > maxGPUs {
				return nil, errorAt(i+1, "a matrix may have at most %d GPUs", maxGPUs)
			}
		case len(m) == gpus:
			return nil, errorAt(i+1, "the matrix has more rows than the %d GPUs of its header", gpus)
		case fields[0] != g.names[len(m)] || len(fields) <= gpus:
			return nil, errorAt(i+1, "expected the row of %s, with a cell for each of %d GPUs", g.names[len(m)], gpus)
		default:
			m = append(m, fields[1:gpus+1])
			if err := m.checkLastRow(g.names); err != nil {
				return nil, lineError{err, i + 1}
			}
		}
	}
	if len(m) == 0 || len(m) < len(g.names) {
		return nil, fmt.Errorf("the matrix is missing or cut short: it has %d rows for %d GPUs", len(m), len(g.names))
	}
	return m, nil
}

func (m gpuMatrix) checkLastRow(names []string) error {
	a := len(m) - 1
	for b, cell := range m[a] {
		switch {
		case a == b && cell != "X", a != b && m.nvlinks(a, b) == 0 && !slices.Contains(pciePaths, cell):
			return fmt.Errorf("%.20q is not a connection from %s to %s", cell, names[a], names[b])
		case b < a && cell != m[b][a]:
			return fmt.Errorf("%s reaches %s by %s, but the way back is %s", names[a], names[b], cell, m[b][a])
		}
	}
	return nil
}

// groups returns the sets of GPUs that a relation connects.
func (m gpuMatrix) groups(related func(a, b int) bool) [][]int {
	var groups [][]int
	placed := make([]bool, len(m))
	for first := range m {
		if placed[first] {
			continue
		}
		group := []int{first}
		placed[first] = true
		for i := 0; i < len(group); i++ {
			for other := range m {
				if !placed[other] && related(group[i], other) {
					placed[other], group = true, append(group, other)
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func (g *graph) addSwitch(kind string) int {
	node := g.node(kind + strconv.Itoa(len(g.switches)))
	g.switches = append(g.switches, node)
	return node
}

// addNVLinks wires one island. Where every pair shows the same number, a switch
// and a clique look alike. A plan for the switch also fits the clique.
func (g *graph) addNVLinks(m gpuMatrix, island []int) {
	if len(island) == 1 {
		return
	}
	width, uniform := m.nvlinks(island[0], island[1]), len(island) > 2
	for i, a := range island {
		uniform = uniform && !slices.ContainsFunc(island[:i], func(b int) bool { return m.nvlinks(a, b) != width })
	}
	if uniform && g.options.NVLink != "direct" {
		hub := g.addSwitch("NVSwitch")
		for _, gpu := range island {
			g.join(gpu, hub, width, false)
		}
		if g.options.NVLink == "" {
			g.note("NV%d between all of %d GPUs was taken as %[1]d links from each into a switch, which cannot overstate: "+
				"if each pair has links of its own, pass --nvlink direct", width, len(island))
		}
		return
	}
	for i, a := range island {
		for _, b := range island[:i] {
			g.join(a, b, m.nvlinks(a, b), false)
		}
	}
}

// addPCIe gathers the GPUs under a bridge at each distance at which they meet.
func (g *graph) addPCIe(m gpuMatrix) {
	top := make([]int, len(m)) // by GPU: the highest node above it so far
	for gpu := range top {
		top[gpu] = gpu
	}
	for _, path := range pciePaths {
		for _, group := range m.groups(func(a, b int) bool { return m[a][b] == path || top[a] == top[b] }) {
			if !slices.ContainsFunc(group, func(gpu int) bool { return top[gpu] != top[group[0]] }) {
				continue
			}
			bridge := g.addSwitch(path)
			for _, gpu := range group {
				if g.capacity[[2]int{top[gpu], bridge}] == 0 {
					g.join(top[gpu], bridge, 1, false)
				}
				top[gpu] = bridge
			}
		}
	}
}

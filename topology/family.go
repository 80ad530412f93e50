package topology

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wormplan/wormplan/schedule"
)

// A Family is a kind of network that [Generate] builds from a few numbers.
type Family struct {
	Name string `json:"name"`
	// Form shows the parameters, as in "mesh:AxB...".
	Form    string `json:"form"`
	Example string `json:"example"`
	About   string `json:"about"`

	fewest, most int // parameters
	wire         func(w *wiring, p []int) error
}

const maxDimensions = 18

var families = []Family{
	{"hypercube", "hypercube:D", "hypercube:4", "2^D nodes, linked where their numbers differ in one bit", 1, 1, hypercube},
	{"mesh", "mesh:AxB...", "mesh:4x4", "a grid of any dimension", 1, maxDimensions, mesh},
	{"torus", "torus:AxB...", "torus:4x4", "a grid whose rows are rings", 1, maxDimensions, torus},
	{"ring", "ring:N", "ring:8", "N nodes in a cycle", 1, 1, torus},
	{"oneway-torus", "oneway-torus:AxB...", "oneway-torus:3x3", "a torus with channels in the rising direction only", 1, maxDimensions, oneWayTorus},
	{"oneway-ring", "oneway-ring:N", "oneway-ring:6", "a cycle of one-way channels", 1, 1, oneWayTorus},
	{"spidergon", "spidergon:N", "spidergon:12", "an even ring with links between opposite nodes", 1, 1, spidergon},
	{"octagon", "octagon", "octagon", "the Spidergon of 8 nodes", 0, 0, chordalRing(8, 4)},
	{"circulant", "circulant:N,S...", "circulant:13,1,5", "a K-ring: N nodes, each linked to those S ahead and behind", 2, 256, circulant},
	{"petersen", "petersen", "petersen", "10 nodes of degree 3, diameter 2", 0, 0, petersen},
	{"heawood", "heawood", "heawood", "14 nodes of degree 3, diameter 3", 0, 0, chordalRing(14, 5, -5)},
	{"levi", "levi", "levi", "the Tutte-Coxeter graph: 30 nodes of degree 3, diameter 4", 0, 0, chordalRing(30, -13, -9, 7, -7, 9, 13)},
	{"kautz", "kautz:D,K", "kautz:3,2", "one-way, degree D and diameter K: (D+1) D^(K-1) nodes", 2, 2, kautz},
	{"debruijn", "debruijn:D,K", "debruijn:2,3", "one-way, degree D and diameter K: D^K nodes", 2, 2, deBruijn},
	{"complete", "complete:N", "complete:6", "N nodes, every pair linked", 1, 1, complete},
	{"star", "star:N", "star:7", "N nodes, of which node 0 is the hub", 1, 1, star},
	{"tree", "tree:N[,K]", "tree:15", "a binary or K-ary tree of N nodes, numbered level by level", 1, 2, tree},
	{"fattree", "fattree:K,L", "fattree:2,3", "a K-ary L-tree: K^L ranks under L levels of switches", 2, 2, fatTree},
	{"leafspine", "leafspine:N,M,R", "leafspine:3,2,4", "a folded Clos: R leaf switches of N ranks each, and M spines", 3, 3, leafSpine},
	{"clos", "clos:N,M,R", "clos:3,3,4", "one-way, three stages: R switches of N ranks, M middle switches, R more", 3, 3, clos},
	{"omega", "omega:N[,K]", "omega:8", "one-way: N ranks, and shuffled stages of 2x2 or KxK switches", 1, 2, omega},
	{"butterfly", "butterfly:N[,K]", "butterfly:8", "one-way: N ranks, and butterfly stages of 2x2 or KxK switches", 1, 2, butterfly},
	{"dragonfly", "dragonfly:P,A,H", "dragonfly:2,2,1", "AH+1 groups of A routers, each with P ranks and H global links", 3, 3, dragonfly},
	{"dgx1", "dgx1", "dgx1", "the NVLinks between the 8 V100 GPUs of a DGX-1", 0, 0, dgx1},
}

var familyAliases = map[string]string{
	"kring": "circulant", "binarytree": "tree", "cube": "hypercube", "line": "mesh", "grid": "mesh",
}

// Families lists the families that [Generate] knows.
func Families() []Family { return slices.Clone(families) }

// FamilyOf finds the family that a specification names, ignoring case, hyphens
// and underscores. It does not judge the parameters.
func FamilyOf(spec string) (Family, bool) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	name, _, _ := strings.Cut(spec, ":")
	name = plain(strings.ToLower(name))
	for _, family := range families {
		if plain(family.Name) == name || family.Name == familyAliases[name] {
			return family, true
		}
	}
	return Family{}, false
}

// Generate builds a network from a specification such as "mesh:8x8".
func Generate(spec string) (*Network, error) {
	family, ok := FamilyOf(spec)
	if !ok {
		var names []string
		for _, f := range families {
			names = append(names, f.Name)
		}
		name, _, _ := strings.Cut(spec, ":")
		return nil, fmt.Errorf("unknown network family %q: choose from %s", name, strings.Join(names, ", "))
	}
	parameters, name, err := family.parse(spec)
	w := wiring{schedule.Network{Name: name}}
	if err == nil {
		err = family.wire(&w, parameters)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	// Wiring a pair twice, as round a ring of two, makes one link.
	slices.SortFunc(w.Channels, byEnds)
	w.Channels = slices.Compact(w.Channels)
	return New(w.Network)
}

// parse returns a specification's parameters and its normal spelling.
func (f Family) parse(spec string) (parameters []int, name string, err error) {
	wrongForm := fmt.Errorf("the form is %s, as in %s", f.Form, f.Example)
	if f.most == 0 {
		wrongForm = fmt.Errorf("%s takes no size", f.Name)
	}
	var words []string
	if _, text, sized := strings.Cut(strings.ToLower(spec), ":"); sized {
		words = strings.Split(strings.NewReplacer("x", ",", "×", ",", ":", ",").Replace(text), ",")
	}
	if len(words) < f.fewest || len(words) > f.most {
		return nil, "", wrongForm
	}
	for i, word := range words {
		value, _ := strconv.Atoi(strings.TrimSpace(word))
		switch {
		case value > MaxNodes:
			return nil, "", CheckSize(value, 0)
		case value < 1:
			return nil, "", fmt.Errorf("%q is not a whole number of at least 1: %w", word, wrongForm)
		}
		parameters, words[i] = append(parameters, value), strconv.Itoa(value)
	}
	separator := ","
	if strings.Contains(f.Form, "AxB") {
		separator = "x"
	}
	return parameters, strings.TrimSuffix(f.Name+":"+strings.Join(words, separator), ":"), nil
}

// A wiring is a network under construction.
type wiring struct{ schedule.Network }

// reserve makes the nodes, ranks before switches, and room for the channels.
func (w *wiring) reserve(ranks, switches, channels int) error {
	if err := CheckSize(ranks+switches, channels); err != nil {
		return err
	}
	w.Nodes, w.Channels = ranks+switches, make([]schedule.Channel, 0, channels)
	for node := ranks; node < w.Nodes; node++ {
		w.Switches = append(w.Switches, node)
	}
	return nil
}

func (w *wiring) channel(from, to, capacity int) {
	if from != to {
		w.Channels = append(w.Channels, schedule.Channel{From: from, To: to, Capacity: capacity})
	}
}

func (w *wiring) link(a, b int) {
	w.channel(a, b, 1)
	w.channel(b, a, 1)
}

// product multiplies sizes. It stops just past every limit, so it cannot overflow.
func product(factors ...int) int {
	result := int64(1)
	for _, factor := range factors {
		result = min(result*int64(factor), MaxChannels+1)
	}
	return int(result)
}

func power(base, exponent int) int { return product(slices.Repeat([]int{base}, exponent)...) }

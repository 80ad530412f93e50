package topology

// The networks with switches. Ranks have the first numbers, and the switches
// follow stage by stage.

import "fmt"

// fatTree links switch s of a level to those of the next whose numbers differ
// from s in that level's digit alone.
func fatTree(w *wiring, p []int) error {
	arity, levels := p[0], p[1]
	ranks := power(arity, levels)
	width := ranks / arity
	if err := w.reserve(ranks, product(levels, width), product(2, levels, ranks)); err != nil {
		return err
	}
	for rank := range ranks {
		w.link(rank, ranks+rank/arity)
	}
	for level, stride := 0, 1; level < levels-1; level, stride = level+1, stride*arity {
		first := ranks + level*width
		for s := range width {
			for digit := range arity {
				w.link(first+s, first+width+withDigit(s, stride, arity, digit))
			}
		}
	}
	return nil
}

// withDigit replaces the digit of number whose place value is stride.
func withDigit(number, stride, base, digit int) int {
	return number + (digit-number/stride%base)*stride
}

func leafSpine(w *wiring, p []int) error { return w.threeStages(p[0], p[1], p[2], 0) }

func clos(w *wiring, p []int) error { return w.threeStages(p[0], p[1], p[2], p[2]) }

// threeStages builds a Clos network. With no exit switches it is folded: the
// entry switches serve as both.
func (w *wiring) threeStages(perSwitch, middles, entries, exits int) error {
	ranks := product(perSwitch, entries)
	if err := w.reserve(ranks, entries+middles+exits, product(2, entries, perSwitch+middles)); err != nil {
		return err
	}
	for s := range entries {
		entry, exit := ranks+s, ranks+s
		if exits > 0 {
			exit += entries + middles
		}
		for i := range perSwitch {
			w.channel(s*perSwitch+i, entry, 1)
			w.channel(exit, s*perSwitch+i, 1)
		}
		for i := range middles {
			w.channel(entry, ranks+entries+i, 1)
			w.channel(ranks+entries+i, exit, 1)
		}
	}
	return nil
}

func omega(w *wiring, p []int) error {
	ranks, k := p[0], radix(p)
	return w.multistage(ranks, k, func(_, line int) int { return line % (ranks / k) })
}

func butterfly(w *wiring, p []int) error {
	ranks, k := p[0], radix(p)
	return w.multistage(ranks, k, func(stage, line int) int {
		if stage == 0 {
			return line / k
		}
		return withDigit(line/k, ranks/power(k, stage+1), k, line%k)
	})
}

// multistage builds stages of k x k switches. The ranks drive the first lines,
// switch s drives lines k*s and up, and enters says which switch a line enters.
func (w *wiring) multistage(ranks, k int, enters func(stage, line int) int) error {
	stages := 1
	for k > 1 && power(k, stages) < ranks {
		stages++
	}
	if k < 2 || power(k, stages) != ranks {
		return fmt.Errorf("the number of ranks must be a power of the switch size, which is at least 2")
	}
	width := ranks / k
	if err := w.reserve(ranks, stages*width, (stages+1)*ranks); err != nil {
		return err
	}
	for line := range ranks {
		driver := line
		for stage := range stages {
			first := ranks + stage*width
			w.channel(driver, first+enters(stage, line), 1)
			driver = first + line/k
		}
		w.channel(driver, line, 1)
	}
	return nil
}

// dragonfly joins each pair of groups once: a group's i-th global link leads i+1 groups ahead.
func dragonfly(w *wiring, p []int) error {
	perRouter, perGroup, globals := p[0], p[1], p[2]
	groups := product(perGroup, globals) + 1
	routers := product(groups, perGroup)
	ranks := product(routers, perRouter)
	if err := w.reserve(ranks, routers, product(routers, 2*perRouter+perGroup-1+globals)); err != nil {
		return err
	}
	for rank := range ranks {
		w.link(rank, ranks+rank/perRouter)
	}
	router := func(group, i int) int { return ranks + group%groups*perGroup + i }
	for group := range groups {
		for i := range perGroup * perGroup {
			w.channel(router(group, i/perGroup), router(group, i%perGroup), 1)
		}
		for i := range groups - 1 {
			w.channel(router(group, i/globals), router(group+i+1, (groups-2-i)/globals), 1)
		}
	}
	return nil
}

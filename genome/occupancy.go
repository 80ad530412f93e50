package genome

import "math"

// An occupancy records the steps in which one resource is full.
type occupancy struct {
	full      []uint64
	used      []int32 // by step, if there is room for more than one
	firstOpen int     // every earlier word of full is all ones
}

// fullFrom returns a bit for each of the 64 steps from step on.
func (o *occupancy) fullFrom(step int) uint64 {
	word, bit := step>>6, step&63
	if word >= len(o.full) {
		return 0
	}
	full := o.full[word] >> bit
	if bit > 0 && word+1 < len(o.full) {
		full |= o.full[word+1] << (64 - bit)
	}
	return full
}

func (o *occupancy) occupy(step, capacity int) {
	for len(o.full) <= step>>6 {
		o.full = append(o.full, 0)
	}
	if capacity > 1 {
		o.used = append(o.used, make([]int32, max(0, step+1-len(o.used)))...)
		if o.used[step]++; int(o.used[step]) < capacity {
			return
		}
	}
	o.full[step>>6] |= 1 << (step & 63)
	for o.firstOpen < len(o.full) && o.full[o.firstOpen] == math.MaxUint64 {
		o.firstOpen++
	}
}

func (o *occupancy) release(step int) {
	if o.used != nil {
		o.used[step]--
	}
	o.full[step>>6] &^= 1 << (step & 63)
	o.firstOpen = min(o.firstOpen, step>>6)
}

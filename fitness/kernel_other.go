//go:build !amd64 || purego

package fitness

func relax(p *pass) { relaxPortable(p) }

func cheapest(lanes []uint16, start int) (cost uint16, lane int) {
	return cheapestPortable(lanes, start)
}

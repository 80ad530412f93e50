package layout

import "math"

// asCircle places networks whose nodes are linked in a cycle in the order of
// their numbers, a few faults aside: rings, Spidergons, circulants and cliques.
// Nodes that hang off the cycle make an outer circle.
func (s *sketch) asCircle() bool {
	core := s.net.GridSize()
	if s.net.Grid == nil {
		for core = s.net.Nodes; core > 0 && len(s.neighbours[core-1]) <= 1; {
			core--
		}
		gaps := 0
		for node := range core {
			if next := (node + 1) % core; !s.linked(node, next) && len(s.neighbours[node]) > 0 {
				gaps++
			}
		}
		if core < 3 || gaps > min(2, core/8) {
			return false
		}
	}
	satellites, most := s.satellites(core)
	chords := 0
	for node := range core {
		chords = max(chords, len(s.neighbours[node])-len(satellites[node])-2)
	}
	sector := 2 * math.Pi / float64(core)
	side := max(linkLength+6*float64(min(chords, 10)), s.pitch+Radius, s.pitch*float64(most))
	radius := side / 2 / math.Sin(sector/2)
	s.clear()
	for node := range core {
		angle := float64(node)*sector - math.Pi/2
		s.at[node] = polar(radius, angle)
		for i, satellite := range satellites[node] {
			fan := (float64(i) - float64(len(satellites[node])-1)/2) / float64(most)
			s.at[satellite] = polar(radius+max(linkLength, side/2), angle+0.9*fan*sector)
		}
		if next := (node + 1) % core; !s.linked(node, next) && s.net.Grid != nil {
			s.missing = append(s.missing, [2]int{node, next})
		}
	}
	return true
}

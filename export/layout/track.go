package layout

import (
	"fmt"
	"math"
	"strings"
)

// A Track is the line of a channel. The two directions of a link run side by
// side, each on its own right, as on a road.
type Track struct {
	// Path is an SVG path from Tail to Head, which lie just outside the two nodes.
	Path string `json:"path"`
	Tail Point  `json:"tail"`
	Head Point  `json:"head"`
	// Heading is the direction at Head, of length 1.
	Heading Point `json:"heading"`
	// Lane is the displacement from one of the channel's parallel links to the next.
	Lane Point `json:"lane"`
}

const (
	laneOffset = 3.5
	stubLength = 34
	// Links are bent round nodes only in a network small enough for that to be seen.
	maxBentChannels = 1 << 13
	blockSide       = Radius / 3
)

func (s *sketch) layTracks(l *Layout) {
	blocked := s.blockedCells()
	track := func(from, to int, offset float64) Track {
		if s.stub != nil {
			if direction, ok := s.stub(from, to); ok {
				l.Wraps = true
				return wrapping(s.at[from], s.at[to], direction, offset)
			}
		}
		return curving(s.at[from], s.bend(min(from, to), max(from, to), blocked), s.at[to], offset)
	}
	l.Tracks = make([]Track, len(s.net.Channels))
	for i, c := range s.net.Channels {
		offset := 0.0
		if _, twoWay := s.net.Find(c.To, c.From); twoWay {
			offset = laneOffset
		}
		l.Tracks[i] = track(c.From, c.To, offset)
		l.Tracks[i].Lane = l.Tracks[i].Lane.Times(min(laneOffset, 0.6*Radius/float64(max(1, c.Capacity-1))))
	}
	var missing strings.Builder
	for _, link := range s.missing {
		missing.WriteString(track(link[0], link[1], 0).Path)
	}
	l.Missing = missing.String()
}

// rim returns where a lane that leaves centre in a direction clears the node.
func rim(centre, direction, side Point) Point {
	return centre.Plus(direction.Times(Radius + 1)).Plus(side)
}

func wrapping(from, to, direction Point, offset float64) Track {
	side, reach := direction.right().Times(offset), direction.Times(stubLength-Radius)
	t := Track{Tail: rim(from, direction, side), Head: rim(to, direction.Times(-1), side), Heading: direction, Lane: direction.right()}
	t.Path = fmt.Sprintf("M%vL%vM%vL%v", t.Tail, t.Tail.Plus(reach), t.Head.minus(reach), t.Head)
	return t
}

func curving(from, control, to Point, offset float64) Track {
	leaving := control.minus(from).unit()
	t := Track{Heading: to.minus(control).unit(), Lane: to.minus(from).unit().right()}
	t.Tail = rim(from, leaving, leaving.right().Times(offset))
	t.Head = rim(to, t.Heading.Times(-1), t.Heading.right().Times(offset))
	if leaving.minus(t.Heading).length() < 1e-6 {
		t.Path = fmt.Sprintf("M%vL%v", t.Tail, t.Head)
	} else {
		t.Path = fmt.Sprintf("M%vQ%v %v", t.Tail, control.Plus(t.Lane.Times(offset)), t.Head)
	}
	return t
}

// blockedCells maps the small squares that nodes cover to those nodes.
func (s *sketch) blockedCells() map[[2]int]int {
	if len(s.net.Channels) > maxBentChannels {
		return nil
	}
	const reach = Radius + laneOffset
	blocked := map[[2]int]int{}
	for _, node := range s.connected() {
		for x := -reach; x <= reach; x += blockSide / 2 {
			for y := -reach; y <= reach; y += blockSide / 2 {
				if x*x+y*y <= reach*reach {
					blocked[s.at[node].Plus(Point{x, y}).cell(blockSide)] = node
				}
			}
		}
	}
	return blocked
}

// bend returns the control point of the flattest curve between two nodes that
// runs through no other, or else of the one that does so least.
func (s *sketch) bend(a, b int, blocked map[[2]int]int) Point {
	from, to := s.at[a], s.at[b]
	middle, across := from.Plus(to).Times(0.5), to.minus(from).unit().right()
	samples := min(200, int(to.minus(from).length()/(2*blockSide)))
	best, fewest := middle, math.MaxInt
	for _, bow := range []float64{0, -2, 2, -4, 4, -5.5, 5.5, -7, 7} {
		if blocked == nil || fewest == 0 {
			break
		}
		control, hits := middle.Plus(across.Times(bow*Radius)), 0
		for i := 1; i < samples && hits < fewest; i++ {
			t := float64(i) / float64(samples)
			p := from.Times((1 - t) * (1 - t)).Plus(control.Times(2 * t * (1 - t))).Plus(to.Times(t * t))
			if node, ok := blocked[p.cell(blockSide)]; ok && node != a && node != b {
				hits++
			}
		}
		if hits < fewest {
			best, fewest = control, hits
		}
	}
	return best
}

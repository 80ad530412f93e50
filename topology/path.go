package topology

// HasPath reports whether a channel leads from each node of path to the next.
func (n *Network) HasPath(path []int32) bool {
	for i := 1; i < len(path); i++ {
		if _, ok := n.Find(int(path[i-1]), int(path[i])); !ok {
			return false
		}
	}
	return true
}

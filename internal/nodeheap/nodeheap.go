// Package nodeheap is a priority queue of nodes for hot loops. Unlike
// container/heap it does not allocate for each item.
package nodeheap

// A Heap yields the node with the least key, and the lowest node among equals.
// Nodes are below topology.MaxNodes, and keys fit in 45 bits and a sign.
type Heap []int64

const nodeBits = 18

// Push adds a node.
func (h *Heap) Push(key int, node int32) {
	item := int64(key)<<nodeBits | int64(node)
	q := append(*h, item)
	i := len(q) - 1
	for ; i > 0 && q[(i-1)/2] > item; i = (i - 1) / 2 {
		q[i] = q[(i-1)/2]
	}
	q[i], *h = item, q
}

// Pop removes the first node.
func (h *Heap) Pop() (key int, node int32) {
	q, n := *h, len(*h)-1
	first, last, i := q[0], q[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if q[child+1] < q[child] {
			child++
		}
		if q[child] >= last {
			break
		}
		q[i], i = q[child], child
	}
	q[i], *h = last, q[:n]
	return int(first >> nodeBits), int32(first & (1<<nodeBits - 1))
}

//go:build !purego

package collective

// vectorSum adds a prefix of the operands with vector instructions, and returns
// its length in bytes. SSE2 is on every amd64 processor, and is enough: at the
// lengths where a sum takes any time, memory sets the pace.
func vectorSum[T Number](result, left, right []byte) int {
	n := len(result) &^ 63
	if n == 0 {
		return 0
	}
	switch any((*T)(nil)).(type) {
	case *float64, *complex128:
		addFloat64(&result[0], &left[0], &right[0], n)
	case *float32, *complex64:
		addFloat32(&result[0], &left[0], &right[0], n)
	case *int64, *uint64, *int, *uint:
		addInt64(&result[0], &left[0], &right[0], n)
	case *int32, *uint32:
		addInt32(&result[0], &left[0], &right[0], n)
	default:
		return 0
	}
	return n
}

// Each of these adds n bytes, a positive multiple of 64.

//go:noescape
func addFloat64(result, left, right *byte, n int)

//go:noescape
func addFloat32(result, left, right *byte, n int)

//go:noescape
func addInt64(result, left, right *byte, n int)

//go:noescape
func addInt32(result, left, right *byte, n int)

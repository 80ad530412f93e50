//go:build !amd64 || purego

package collective

// vectorSum leaves the whole sum to the portable loop.
func vectorSum[T Number](result, left, right []byte) int { return 0 }

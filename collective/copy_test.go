package collective

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopyBlockIsCopy(t *testing.T) {
	for _, length := range []int{0, copyPiece, copyPiece + 1, 2 * copyPiece, 3*copyPiece - 5} {
		for _, shift := range []int{3, length} {
			got := make([]byte, length+shift)
			rand.NewChaCha8([32]byte{}).Read(got)
			want := bytes.Clone(got)
			copy(want[shift:], want[:length])
			if copyBlock(got[shift:], got[:length]); !bytes.Equal(got, want) {
				t.Errorf("%d bytes, moved by %d, are wrong", length, shift)
			}
		}
	}
}

package collective

// From 1 MiB up, Go's copy on amd64 may write past the caches. That only pays
// once the blocks of a call outgrow them, so a smaller one is copied in pieces.
const (
	copyPiece   = 512 << 10
	beyondCache = 4 << 20
)

// copyBlock is copy for two blocks of one length.
func copyBlock(to, from []byte) {
	if len(to) > copyPiece && len(to) < beyondCache && !overlap(to, from) {
		for ; len(to) > copyPiece; to, from = to[copyPiece:], from[copyPiece:] {
			copy(to[:copyPiece], from)
		}
	}
	copy(to, from)
}

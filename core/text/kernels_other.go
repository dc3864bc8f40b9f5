//go:build !amd64 || purego

package text

func joinRows(dst []byte, offsets []uint32, parts []part, suffix literal) {
	joinWords(dst, offsets, parts, suffix)
}

func markBlocks(words []uint64, text []byte, special byte) int {
	return markWords(words, text, special)
}

func validUTF8(text []byte) bool { return validUTF8Words(text) }

//go:build !amd64 || purego

package text

func joinRows(dst []byte, offsets []uint32, parts []part, suffix literal) {
	joinWords(dst, offsets, parts, suffix)
}

func markBlocks(words []uint64, text []byte, special byte) int {
	return markWords(words, text, special)
}

func validUTF8(text []byte) bool { return validUTF8Words(text) }

func smallIntegers(c cells, values []uint64) bool { return smallIntegersWords(c, values, 0) }
func shortFloats(c cells, values []float64) bool  { return shortFloatsWords(c, values, 0) }

func plainDates(c cells, values []int32, margin uint32) bool {
	return plainDatesWords(c, values, margin, 0)
}

//go:build !purego

package text

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT }

const sampledCells = 8

func joinRows(dst []byte, offsets []uint32, parts []part, suffix literal) {
	if !hasAVX2() || len(parts) == 0 || len(offsets) < 2 {
		joinWords(dst, offsets, parts, suffix)
		return
	}
	for i := range parts {
		p, usual := &parts[i], uint32(0)
		for row, start := range p.starts[:min(len(offsets)-1, sampledCells)] {
			usual = max(usual, p.ends[row]-start)
		}
		p.usual = int(usual)
	}
	joinAVX2(dst, offsets, parts, suffix)
}

func markBlocks(words []uint64, text []byte, special byte) int {
	if !hasAVX2() {
		return markWords(words, text, special)
	}
	return markAVX2(words, text, special)
}

func validUTF8(text []byte) bool {
	if !hasAVX2() || len(text) < 64 {
		return validUTF8Words(text)
	}
	// The kernel lets a character run past its last block, so that one is read again.
	whole := len(text) &^ 63
	last := whole - 1
	for last > whole-4 && text[last]&0xc0 == 0x80 {
		last--
	}
	return validUTF8AVX2(text[:whole]) && validUTF8Words(text[last:])
}

// vectorRows is how many of so many rows the assembly writes.
func vectorRows(rows int) int {
	if !hasAVX2() {
		return 0
	}
	return rows &^ 7
}

func smallIntegers(c cells, values []uint64) bool {
	n := vectorRows(len(values))
	all := n == 0 || smallIntegersAVX2(c.bytes[:8*n], c.starts[:n], c.ends[:n], values[:n])
	return smallIntegersWords(c, values, n) && all
}

func shortFloats(c cells, values []float64) bool {
	n := vectorRows(len(values))
	all := n == 0 || shortFloatsAVX2(c.bytes[:shortWidth*n], c.starts[:n], c.ends[:n], values[:n])
	return shortFloatsWords(c, values, n) && all
}

func plainDates(c cells, values []int32, margin uint32) bool {
	n := vectorRows(len(values))
	all := n == 0 || plainDatesAVX2(c.bytes[:dateWidth*n], c.starts[:n], c.ends[:n], values[:n], margin)
	return plainDatesWords(c, values, margin, n) && all
}

//go:noescape
func smallIntegersAVX2(slots []byte, starts, ends []uint32, values []uint64) bool

//go:noescape
func shortFloatsAVX2(slots []byte, starts, ends []uint32, values []float64) bool

//go:noescape
func plainDatesAVX2(slots []byte, starts, ends []uint32, values []int32, margin uint32) bool

//go:noescape
func joinAVX2(dst []byte, offsets []uint32, parts []part, suffix []byte)

//go:noescape
func markAVX2(words []uint64, text []byte, special byte) int

//go:noescape
func validUTF8AVX2(text []byte) bool

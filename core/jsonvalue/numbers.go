package jsonvalue

import (
	"math"
	"math/bits"

	"github.com/rugo/rugo/core/text"
)

// shortDigits is how many digits always fit both an int64 and a float64.
const shortDigits = 15

var tens = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// digitRun reads the digits that begin a word, and counts them.
func digitRun(w uint64) (value uint64, count int) {
	count = bits.TrailingZeros64(nonDigits(w)) >> 3
	return text.EightDigits(w << (uint(64-8*count) & 63)), count
}

// number parses, as it scans them, the short plain numbers that teach the node
// nothing. These are nearly all.
func (w *walker) number(n *node, start, row int) int {
	src := w.text
	negative := oneIf(src[start] == '-')
	p := start + negative
	word := load(src, p)
	mantissa, whole := digitRun(word)
	if whole == 8 {
		if rest, count := digitRun(load(src, p+8)); count > 0 {
			mantissa, whole = mantissa*tens[count]+rest, whole+count
		}
	}
	zero := oneIf(byte(word) == '0')
	if whole == 0 || zero*whole > 1 {
		return w.longNumber(n, start, row)
	}
	p += whole
	whole -= zero
	scale := 0
	if src[p] == '.' {
		var fraction uint64
		if fraction, scale = digitRun(load(src, p+1)); scale == 0 {
			return w.longNumber(n, start, row)
		}
		mantissa = mantissa*tens[scale] + fraction
		if scale == 8 {
			if rest, count := digitRun(load(src, p+9)); count > 0 {
				mantissa, scale = mantissa*tens[count]+rest, scale+count
			}
		}
		p += 1 + scale
	}
	if whole+scale > shortDigits || src[p]|0x20 == 'e' || mantissa < uint64(negative) {
		return w.longNumber(n, start, row)
	}
	if whole >= int(n.wholeBound) || scale >= int(n.scaleBound) {
		n.wholeBound, n.scaleBound = max(n.wholeBound, uint8(whole+1)), max(n.scaleBound, uint8(scale+1))
		return w.longNumber(n, start, row)
	}
	signed := int64(mantissa) ^ -int64(negative) + int64(negative)
	switch {
	case n.form == asInt && scale == 0:
		n.store.addWord(row, uint64(signed))
	case n.form == asFloat:
		n.store.addWord(row, math.Float64bits(float64(signed)/floatTens[scale&15]))
	case n.form != unstored:
		return w.keep(n, start, p, row)
	}
	return p
}

var floatTens = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// longNumber takes any number, and faults what is no value at all.
func (w *walker) longNumber(n *node, p, row int) int {
	end := w.skipNumber(p)
	if end == failed {
		return failed
	}
	spelling := w.text[p:end]
	number, _ := text.ScanNumber(spelling, text.Marks{})
	if !n.stated() {
		w.noteNumber(n, number, p, end)
	}
	if n.form == unstored || n.store.addNumber(row, number, spelling) {
		return end
	}
	return w.keep(n, p, end, row)
}

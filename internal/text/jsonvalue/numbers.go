package jsonvalue

import (
	"math"
	"math/bits"

	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// shortDigits is how many digits always fit both an int64 and a float64.
const shortDigits = 15

var tens = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// digitRun reads the digits that begin a word, and counts them.
func digitRun(w uint64) (value uint64, count int) {
	count = bits.TrailingZeros64(nonDigits(w)) >> 3
	return text.EightDigits(w << (uint(64-8*count) & 63)), count
}

// number parses, as it scans them, the plain numbers that teach the node nothing.
// These are nearly all.
func (w *walker) number(n *node, start, row int) int {
	src := w.text
	negative := arrays.OneIf(src[start] == '-')
	p := start + negative
	zero := arrays.OneIf(src[p] == '0')
	mantissa, whole := digitRun(load(src, p))
	if whole == 8 {
		mantissa, whole = moreDigits(src, p, mantissa)
	}
	if whole == 0 || zero*whole > 1 {
		return w.anyNumber(n, start, row)
	}
	p, whole = p+whole, whole-zero
	scale := 0
	if src[p] == '.' {
		var fraction uint64
		if fraction, scale = digitRun(load(src, p+1)); scale == 0 {
			return w.anyNumber(n, start, row)
		}
		if mantissa = mantissa*tens[scale] + fraction; scale == 8 {
			mantissa, scale = moreDigits(src, p+1, mantissa)
		}
		p += 1 + scale
	}
	minusZero := mantissa < uint64(negative)
	if src[p]|0x20 == 'e' || whole >= int(n.wholeBound) || scale >= int(n.scaleBound) || minusZero {
		return w.anyNumber(n, start, row)
	}
	if whole+scale > shortDigits {
		number := text.Number{Mantissa: mantissa, Digits: int32(whole + scale), Scale: int32(scale), Form: text.Form(negative) * text.Negative}
		return w.longFraction(n, number, start, p, row)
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

// moreDigits goes on with the run of digits at p, of which mantissa has the first
// eight. The count is of the whole run, and the mantissa may overflow.
func moreDigits(src []byte, p int, mantissa uint64) (uint64, int) {
	for count := 8; ; count += 8 {
		rest, more := digitRun(load(src, p+count))
		if more > 0 {
			mantissa = mantissa*tens[more] + rest
		}
		if more < 8 {
			return mantissa, count + more
		}
	}
}

var floatTens = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// longFraction takes a plain number whose Digits count the zeros after "0.". If it
// fits a float, one rounding serves both the evidence and the store.
func (w *walker) longFraction(n *node, number text.Number, start, end, row int) int {
	if number.Scale == 0 || n.form != asFloat && (n.form != unstored || n.beyondFloat) {
		return w.anyNumber(n, start, row)
	}
	if number.Digits == number.Scale {
		for _, c := range w.text[end-int(number.Scale) : end] {
			if c != '0' {
				break
			}
			number.Digits--
		}
	}
	number.Form |= text.Point
	value, fits := number.Float64(w.text[start:end])
	if !fits {
		n.beyondFloat = true
		return w.anyNumber(n, start, row)
	}
	if n.form == asFloat {
		n.store.addWord(row, math.Float64bits(value))
	}
	return end
}

// anyNumber takes every number, and faults what is no value at all.
func (w *walker) anyNumber(n *node, p, row int) int {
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

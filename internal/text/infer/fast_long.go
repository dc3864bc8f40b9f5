package infer

import (
	"math/bits"

	"github.com/rugo/rugo/internal/text"
)

// numeral is where a number's digits lie. They are not yet known to be digits, and
// leave out a lone zero.
type numeral struct {
	start, whole, scale uint32
	negative            bool
}

// longNumber converts one cell, if it adds nothing to the evidence.
func (p *fastPath) longNumber(cells *Cells, row int, out *numberSink) bool {
	var n numeral
	var isCovered bool
	if span := cells.Spans[row]; span.Start == span.End {
		p.sawEmpty = true
	} else if n, isCovered = p.split(cells.Text, span); !isCovered {
		return false
	}
	if out.floats != nil || n.whole+n.scale > floatDigits && !p.any(beyondFloat) {
		value, fits := n.float(cells.Text, cells.At(row))
		if !fits {
			return false
		}
		if out.floats != nil {
			out.floats[row] = value
		}
		if out.decimals == nil {
			return true
		}
	}
	if out.decimals == nil {
		_, ok := n.decimal(cells.Text, n.scale)
		return ok
	}
	if int32(n.scale) > out.scale || int32(n.whole) > out.precision-out.scale {
		return false
	}
	var ok bool
	out.decimals[row], ok = n.decimal(cells.Text, uint32(out.scale))
	return ok
}

// split reports whether a cell has the shape and size of a number that the evidence covers.
func (p *fastPath) split(bytes []byte, span Span) (n numeral, isCovered bool) {
	n.negative = bytes[span.Start] == '-'
	n.start = span.Start + bit(n.negative)
	length := span.End - n.start
	// Amounts have one scale, which spares looking for the mark.
	if n.whole = length - uint32(p.scale) - 1; n.whole >= length || bytes[n.start+n.whole] != p.mark {
		n.whole = leadingDigits(bytes, n.start, length)
	}
	if n.whole == 0 || !p.any(isNumber) {
		return n, false
	}
	if n.whole < length {
		n.scale = length - n.whole - 1
		if n.scale-1 >= uint32(p.scale) || bytes[n.start+n.whole] != p.mark {
			return n, false
		}
	} else if length >= uint32(wordDigits) && !p.any(beyondInt) {
		return n, false
	}
	if bytes[n.start] == '0' {
		n.start, n.whole = n.start+1, n.whole-1
		return n, n.whole == 0
	}
	return n, n.whole <= uint32(p.digits)
}

func leadingDigits(bytes []byte, start, length uint32) (count uint32) {
	for run := uint32(8); run == 8 && count < length; count += run {
		run = uint32(bits.TrailingZeros64(nonDigits(load(bytes, start+count)^zeros))) >> 3
	}
	return min(count, length)
}

// float reports false for a number that does not fit, or has too many digits to tell quickly.
func (n numeral) float(bytes, cell []byte) (float64, bool) {
	if n.whole+n.scale > uint32(wordDigits) {
		return 0, false
	}
	number := text.Number{Scale: int32(n.scale), Form: text.Form(bit(n.negative)) * text.Negative}
	if n.whole > 0 {
		var ok bool
		if number.Mantissa, ok = digitRun(bytes, n.start, n.whole); !ok {
			return 0, false
		}
	}
	if n.scale > 0 {
		part, ok := digitRun(bytes, n.start+n.whole+1, n.scale)
		if !ok {
			return 0, false
		}
		number.Mantissa = number.Mantissa*tens[n.scale] + part
	}
	guess := bits.Len64(number.Mantissa) * 1233 >> 12 // about log10(2)
	number.Digits = int32(guess) + int32(bit(number.Mantissa >= tens[guess]))
	return number.Float64(cell)
}

// wide is an integer of 128 bits, laid out as Arrow's. Unlike an array, it stays in registers.
type wide struct{ low, high uint64 }

// push appends up to wordDigits digits.
func (w wide) push(count uint32, digits uint64) wide {
	high, low := bits.Mul64(w.low, tens[count])
	low, carry := bits.Add64(low, digits, 0)
	return wide{low, w.high*tens[count] + high + carry}
}

// pushRun also reports whether the run was all digits.
func (w wide) pushRun(bytes []byte, start, count uint32) (wide, bool) {
	allDigits := true
	for count > 0 {
		taken := min(count, uint32(wordDigits))
		digits, ok := digitRun(bytes, start, taken)
		w, allDigits = w.push(taken, digits), allDigits && ok
		start, count = start+taken, count-taken
	}
	return w, allDigits
}

// decimal returns the number times a power of ten, and false if it is not
// all digits. The caller sees that it fits.
func (n numeral) decimal(bytes []byte, scale uint32) (wide, bool) {
	value, hasWhole := wide{}.pushRun(bytes, n.start, n.whole)
	value, hasFraction := value.pushRun(bytes, n.start+n.whole+1, n.scale)
	for left := scale - n.scale; left > 0; left -= min(left, 16) {
		value = value.push(min(left, 16), 0)
	}
	// The sign cannot be predicted.
	sign := uint64(bit(n.negative))
	low, carry := bits.Add64(value.low^-sign, sign, 0)
	return wide{low, value.high ^ -sign + carry}, hasWhole && hasFraction
}

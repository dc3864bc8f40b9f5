package text

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

// exactTens are the powers of ten that a float64 holds exactly.
var exactTens = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// safeDigits is how many digits always survive a float64 in its normal range.
const safeDigits = 15

// Float64 returns the nearest float64, and whether the number fits it: whether
// that float, printed shortest or to as many digits, is the same number.
func (n Number) Float64(text []byte) (value float64, fits bool) {
	switch {
	case n.Form&NaN != 0:
		// math.NaN has a payload, which other programs' NaN does not.
		return math.Float64frombits(0x7ff8 << 48), true
	case n.Form&Infinity != 0:
		value, fits = math.Inf(1), true
	case n.Digits <= safeDigits && uint32(n.Scale) < uint32(len(exactTens)):
		value, fits = float64(int64(n.Mantissa))/exactTens[n.Scale], true
	case n.Digits == 0:
		fits = true
	default:
		if n.Digits <= mantissaDigits {
			value, fits = provenFloat(n.Mantissa, -int(n.Scale))
		}
		if !fits {
			value, fits = n.printedFloat(text, 64)
		}
	}
	return math.Float64frombits(math.Float64bits(value) | uint64(n.Form&Negative)<<63), fits
}

// provenFloat rounds mantissa × 10^exponent by the method of Eisel and Lemire.
// The bits that rounding drops are the float's distance from the number, which
// fits if that is under half of its last digit. False means only "not proven".
func provenFloat(mantissa uint64, exponent int) (float64, bool) {
	if exponent < minPower || exponent > maxPower {
		return 0, false
	}
	power := powers[exponent-minPower]
	shift := uint(bits.LeadingZeros64(mantissa))
	hi, lo := bits.Mul64(mantissa<<shift, power.hi)
	below, _ := bits.Mul64(mantissa<<shift, power.lo)
	lo, carry := bits.Add64(lo, below, 0)
	hi += carry

	// Distances keep 32 bits of lo, so they are right to within one.
	dropped := 10 + uint(hi>>63)
	unit := uint64(1) << (dropped + 32)
	rest := (hi<<32 | lo>>32) & (unit - 1)
	if rest-(unit/2-2) <= 4 {
		return 0, false
	}
	significand := hi>>dropped + rest>>(dropped+31)
	biased := log2Ten(exponent) + 1 + int(dropped) - int(shift) + 52 + 1023
	if biased < 1 || biased > 2045 {
		return 0, false
	}
	// Adding lets a significand that rounded up to 2^53 carry into the exponent.
	value := math.Float64frombits(uint64(biased-1)<<52 + significand)
	if mantissa < tens[safeDigits] || min(rest, unit-rest)+2 < power.hi>>(33-shift) {
		return value, true
	}
	for mantissa >= tens[safeDigits] && mantissa%10 == 0 {
		mantissa /= 10
	}
	return value, mantissa < tens[safeDigits]
}

// log2Ten is the floor of the binary logarithm of 10^exponent.
func log2Ten(exponent int) int { return exponent * 1741647 >> 19 }

// printedFloat applies the definition of fitting to the number's magnitude.
func (n Number) printedFloat(text []byte, size int) (float64, bool) {
	var room [64]byte
	digits := appendDigits(room[:0], text)
	// With the point first, the exponent is small whenever the value is in range.
	spelled := "0." + string(digits) + "e" + strconv.Itoa(int(n.Digits)-int(n.Scale))
	value, err := strconv.ParseFloat(spelled, size)
	if err != nil {
		return value, false
	}
	return value, n.isPrinted(digits, value, -1, size) || n.isPrinted(digits, value, len(digits)-1, size)
}

// isPrinted reports whether value, printed with so many digits after the first,
// is the number that has these digits.
func (n Number) isPrinted(digits []byte, value float64, precision, size int) bool {
	const longestExpansion = 767
	var room, printedRoom [64]byte
	printed := strconv.AppendFloat(room[:0], value, 'e', min(precision, longestExpansion), size)
	p, _ := ScanNumber(printed, Marks{})
	return p.Digits-p.Scale == n.Digits-n.Scale &&
		bytes.Equal(trimZeros(appendDigits(printedRoom[:0], printed)), trimZeros(digits))
}

// Float32 is [Number.Float64] for 32 bits.
func (n Number) Float32(text []byte) (float32, bool) {
	const safeDigits32, exactTens32 = 6, 10
	if n.Digits == 0 {
		value, _ := n.Float64(text)
		return float32(value), true
	}
	var value float32
	fits := n.Digits <= safeDigits32 && uint32(n.Scale) <= exactTens32
	if fits {
		value = float32(n.Mantissa) / float32(exactTens[n.Scale])
	} else {
		var wide float64
		wide, fits = n.printedFloat(text, 32)
		value = float32(wide)
	}
	if n.Form&Negative != 0 {
		value = -value
	}
	return value, fits
}

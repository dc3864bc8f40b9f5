package text

import (
	"math"
	"strconv"
)

// Arrow's own float16 conversions truncate, and flush subnormals to zero.

const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
	halfNaN      = 0x7e00
)

// Float16 is [Number.Float64] for 16 bits. It returns the float's bits.
func (n Number) Float16(text []byte) (uint16, bool) {
	wide, _ := n.Float64(text)
	half := nearestHalf(wide)
	if n.Digits == 0 || half&^halfSign == halfInfinity {
		return half, n.Digits == 0
	}
	digits, magnitude := appendDigits(nil, text), half&^halfSign
	return half, n.isPrinted(digits, shortestHalf(magnitude), -1, 64) ||
		n.isPrinted(digits, halfValue(magnitude), len(digits)-1, 64)
}

func nearestHalf(value float64) uint16 {
	sign, magnitude := uint16(math.Float64bits(value)>>48)&halfSign, math.Abs(value)
	switch {
	case math.IsNaN(value):
		return halfNaN
	case magnitude >= 65520:
		return sign | halfInfinity
	}
	exponent := max(math.Ilogb(magnitude), -14)
	return sign | (uint16(exponent+14)<<10 + uint16(math.RoundToEven(math.Ldexp(magnitude, 10-exponent))))
}

func halfValue(half uint16) float64 {
	exponent, fraction := int(half>>10&31), float64(half&1023)
	var value float64
	switch {
	case half&^halfSign > halfInfinity:
		return math.NaN()
	case exponent == 31:
		value = math.Inf(1)
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	default:
		value = math.Ldexp(1024+fraction, exponent-25)
	}
	if half&halfSign != 0 {
		return -value
	}
	return value
}

// shortestHalf returns the float64 with the fewest digits that rounds to half.
func shortestHalf(half uint16) float64 {
	value := halfValue(half)
	for precision := range 5 {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', precision, 64), 64)
		if nearestHalf(short) == half {
			return short
		}
	}
	return value
}

package text

import (
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

// decimalEncoder writes all the digits of the scale. Widen gives a value's words,
// lowest first, with the sign extended.
func decimalEncoder[T any](t arrow.DecimalType, widen func(*T) (w0, w1, w2, w3 uint64)) encoder {
	scale := int(t.GetScale())
	width := max(t.BitWidth()/3, 24) + max(scale, -scale) + len("-0.")
	return slotEncoder(width, func(c cells, values []T) {
		for i := range values {
			w0, w1, w2, w3 := widen(&values[i])
			first, sign, magnitude := i*width, uint64(int64(w0)>>63), magnitudeOf(int64(w0))
			if (w1^sign)|(w2^sign)|(w3^sign) != 0 || magnitude >= 1e18 || uint(scale) > 18 {
				c.starts[i], c.ends[i] = uint32(first), uint32(len(appendDecimal(c.bytes[:first], [4]uint64{w0, w1, w2, w3}, scale)))
				continue
			}
			slot, whole, point := (*[24]byte)(c.bytes[first:]), magnitude/tens[scale], uint32(23-scale)
			if digits := withGap(magnitude, whole, scale); digits < 1e8 && scale < 7 {
				le.PutUint64(slot[16:], spread8(digits)|zeros)
			} else {
				putDigits(slot, digits)
			}
			start, end := point-digitCount(whole), uint32(24)
			if slot[start-1], slot[point] = '-', '.'; scale == 0 {
				end--
			}
			c.starts[i], c.ends[i] = uint32(first)+start+uint32(sign), uint32(first)+end
		}
	})
}

// withGap puts a zero digit, for the point to replace, after the whole part of a
// number that has so many digits of fraction.
func withGap(digits, whole uint64, fraction int) uint64 {
	return digits + 9*whole*tens[min(fraction, mantissaDigits)]
}

func appendDecimal(dst []byte, words [4]uint64, scale int) []byte {
	if int64(words[3]) < 0 {
		dst, words = append(dst, '-'), negated(words)
	}
	var room [80]byte
	start := len(room)
	for ; words[1]|words[2]|words[3] != 0; start -= 16 {
		var rest uint64
		for i := 3; i >= 0; i-- {
			words[i], rest = bits.Div64(rest, words[i], 1e16)
		}
		le.PutUint64(room[start-16:], spread8(rest/1e8)|zeros)
		le.PutUint64(room[start-8:], spread8(rest%1e8)|zeros)
	}
	var digitRoom [80]byte
	digits := append(strconv.AppendUint(digitRoom[:0], words[0], 10), room[start:]...)
	switch whole := len(digits) - scale; {
	case scale <= 0 && words[0] == 0:
		return append(dst, '0')
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale)
	case whole <= 0:
		return append(appendZeros(append(dst, "0."...), -whole), digits...)
	default:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

func widenInteger[T int32 | int64](value *T) (w0, w1, w2, w3 uint64) {
	sign := uint64(int64(*value) >> 63)
	return uint64(*value), sign, sign, sign
}

func widen128(value *[2]uint64) (w0, w1, w2, w3 uint64) {
	sign := uint64(int64(value[1]) >> 63)
	return value[0], value[1], sign, sign
}

func widen256(value *[4]uint64) (w0, w1, w2, w3 uint64) {
	return value[0], value[1], value[2], value[3]
}

package text

import (
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rugo/rugo/core/column"
)

// Numbers are written into slots of a fixed width, padded with zeros. A cell's
// span then leaves the padding out, so no store depends on a length.

var le = binary.LittleEndian

// spread8 puts each digit of a number below 1e8 in a byte, the first lowest.
func spread8(value uint64) uint64 {
	high := value * 109951163 >> 40
	return spreadQuads(value<<32 - high*(10000<<32-1))
}

// spreadQuads does so for a number below 10,000 in each half of a word.
func spreadQuads(quads uint64) uint64 {
	high := quads * 10486 >> 20 & 0x7f0000007f
	return spreadPairs(quads<<16 - high*(100<<16-1))
}

// spreadPairs does so for a number below 100 in each quarter of a word.
func spreadPairs(pairs uint64) uint64 {
	high := pairs * 103 >> 10 & 0x000f000f000f000f
	return pairs<<8 - high*(10<<8-1)
}

// padding counts the zeros before eight spread digits, of which the last stays.
func padding(digits uint64) uint32 { return uint32(bits.TrailingZeros64(digits|1<<56)) >> 3 }

// digitCount is one for zero.
func digitCount(value uint64) uint32 {
	count := uint32(bits.Len64(value|1)) * 1233 >> 12
	_, below := bits.Sub64(value|1, tens[count], 0)
	return count + 1 - uint32(below)
}

// putDigits writes a number as 24 digits.
func putDigits(dst *[24]byte, value uint64) {
	high := value / 1e8
	top := high / 1e8
	le.PutUint64(dst[0:], spreadQuads(top<<32)|zeros)
	le.PutUint64(dst[8:], spread8(high-top*1e8)|zeros)
	le.PutUint64(dst[16:], spread8(value-high*1e8)|zeros)
}

func encodeIntegers[T integer](s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	values := column.Values[T](data)[from:to]
	var all uint64
	for _, value := range values {
		all |= uint64(value)
	}
	if all < 1e8 {
		return fillSlots(s, values, 8, fillSmallIntegers)
	}
	return fillSlots(s, values, 24, fillIntegers)
}

func fillSmallIntegers[T integer](c cells, values []T) {
	slots, starts, ends := column.Cast[[8]byte](c.bytes)[:len(values)], c.starts[:len(values)], c.ends[:len(values)]
	for i, value := range values {
		digits := spread8(uint64(value))
		le.PutUint64(slots[i][:], digits|zeros)
		starts[i], ends[i] = uint32(8*i)+padding(digits), uint32(8*i+8)
	}
}

func fillIntegers[T integer](c cells, values []T) {
	slots, starts, ends := column.Cast[[24]byte](c.bytes)[:len(values)], c.starts[:len(values)], c.ends[:len(values)]
	for i, value := range values {
		slot, magnitude, sign := &slots[i], uint64(value), uint32(0)
		if value < 0 {
			sign = 1
		}
		magnitude = (magnitude ^ -uint64(sign)) + uint64(sign)
		var start uint32
		if magnitude < 1e8 {
			digits := spread8(magnitude)
			le.PutUint64(slot[16:], digits|zeros)
			start = 16 + padding(digits)
		} else {
			putDigits(slot, magnitude)
			start = 24 - digitCount(magnitude)
		}
		slot[start-1] = '-'
		starts[i], ends[i] = uint32(24*i)+start-sign, uint32(24*i+24)
	}
}

func encodeBools(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	c, err := s.newCells(to-from, len("falsetrue"))
	if err != nil {
		return c, err
	}
	copy(c.bytes, "falsetrue")
	values, first := data.Buffers()[1].Bytes(), data.Offset()+from
	for i := range c.starts {
		var bit uint32
		if bitutil.BitIsSet(values, first+i) {
			bit = 1
		}
		c.starts[i], c.ends[i] = 5*bit, 5+4*bit
	}
	c.size = len("false") * len(c.starts)
	return c, nil
}

// decimalEncoder writes all the digits of the scale. Widen gives a value's words,
// lowest first, with the sign extended.
func decimalEncoder[T any](t arrow.DecimalType, widen func(T) [4]uint64) encoder {
	scale := int(t.GetScale())
	width := max(t.BitWidth()/3, 24) + max(scale, -scale) + len("-0.")
	return slotEncoder(width, func(c cells, values []T) {
		for i, value := range values {
			words, first := widen(value), i*width
			sign := uint64(int64(words[0]) >> 63)
			magnitude := magnitudeOf(int64(words[0]))
			if words[1] != sign || words[2] != sign || words[3] != sign || magnitude >= 1e18 || uint(scale) > 18 {
				c.starts[i], c.ends[i] = uint32(first), uint32(len(appendDecimal(c.bytes[:first], words, scale)))
				continue
			}
			slot, whole, point := (*[24]byte)(c.bytes[first:]), magnitude/tens[scale], uint32(23-scale)
			putDigits(slot, withGap(magnitude, whole, scale))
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

func widen64(value int64) [4]uint64 {
	sign := uint64(value >> 63)
	return [4]uint64{uint64(value), sign, sign, sign}
}

func widen128(value [2]uint64) [4]uint64 {
	sign := uint64(int64(value[1]) >> 63)
	return [4]uint64{value[0], value[1], sign, sign}
}

package text

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
)

type floatSlot = [floatWidth]byte

const floatWidth = 32

// Floats outside this range are written with an exponent.
const smallestPlain, largestPlain = 1e-5, 1e16

const shortWidth = 16

// encodeFloat64s has a short slot for each value, and after them all a whole slot
// for each value that needs one.
func (st style) encodeFloat64s(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	values := column.Values[float64](data)[from:to]
	c, err := s.newCells(len(values), (shortWidth+floatWidth)*len(values))
	if err != nil {
		return c, err
	}
	at := uint32(shortWidth * len(values))
	if !shortFloats(c, values) {
		for i, end := range c.ends {
			if end == 0 {
				start, end := st.putFloat((*floatSlot)(c.bytes[at:]), values[i], 64)
				c.starts[i], c.ends[i] = at+start, at+end
				at += floatWidth
			}
		}
	}
	c.bytes, c.size = s.shrink(c.bytes, int(at)), int(at)
	return c, nil
}

// shortFloatsWords writes, from a row on, the floats that have up to seven digits
// on each side of the point, as most do. A decimal so short that reads back as the
// float is the only one, and so the shortest. Other floats get an end of zero. It
// reports whether there were none.
func shortFloatsWords(c cells, values []float64, from int) bool {
	slots, starts, ends := column.Cast[[shortWidth]byte](c.bytes)[:len(values)], c.starts[:len(values)], c.ends[:len(values)]
	all := true
	for i := from; i < len(values); i++ {
		magnitude := math.Abs(values[i])
		scaled := int64(magnitude*1e7 + 0.5)
		if uint64(scaled) >= 1e14 || float64(scaled)/1e7 != magnitude || uint64(scaled-1) < smallestPlain*1e7-1 {
			starts[i], ends[i], all = 0, 0, false
			continue
		}
		whole := uint64(int64(magnitude))
		before, after := spread8(whole), spread8(uint64(scaled)-whole*1e7)
		le.PutUint64(slots[i][0:], before|zeros)
		le.PutUint64(slots[i][8:], after|zeros&^0xff|'.')
		start := padding(before)
		slots[i][(start-1)&7] = '-'
		starts[i] = uint32(shortWidth*i) + start - uint32(math.Float64bits(values[i])>>63)
		ends[i] = uint32(shortWidth*i) + 8 + uint32(bits.Len64(after|1<<8)+7)>>3
	}
	return all
}

func (st style) fillFloat32s(c cells, values []float32) {
	slots := column.Cast[floatSlot](c.bytes)
	for i, value := range values {
		start, end := st.putFloat(&slots[i], float64(value), 32)
		c.starts[i], c.ends[i] = uint32(floatWidth*i)+start, uint32(floatWidth*i)+end
	}
}

func (st style) appendFloat16(dst []byte, half uint16) []byte {
	var slot floatSlot
	start, end := st.putFloat(&slot, shortestHalf(half), 64)
	return append(dst, slot[start:end]...)
}

// putFloat writes the shortest text that reads back as a float of the size.
func (st style) putFloat(slot *floatSlot, value float64, size int) (start, end uint32) {
	magnitude := math.Abs(value)
	if !(magnitude >= smallestPlain && magnitude < largestPlain) {
		return 0, uint32(len(st.appendExtreme(slot[:0], value, size)))
	}
	var digits uint64
	var exponent int
	if size == 64 {
		raw := math.Float64bits(magnitude)
		digits, exponent = shortest(raw&(1<<52-1)|1<<52, int(raw>>52)-1075)
	} else {
		raw := uint64(math.Float32bits(float32(magnitude)))
		digits, exponent = shortest(raw&(1<<23-1)|1<<23, int(raw>>23)-150)
	}
	whole := uint64(int64(magnitude))
	if exponent >= 0 {
		whole = digits * tens[exponent]
		digits, exponent = whole*10, -1
	}
	digits = withGap(digits, whole, -exponent)
	high := digits / 1e8
	top := high / 1e8
	first, second, third := spreadQuads(top<<32), spread8(high-top*1e8), spread8(digits-high*1e8)
	le.PutUint64(slot[8:], first|zeros)
	le.PutUint64(slot[16:], second|zeros)
	le.PutUint64(slot[24:], third|zeros)
	switch {
	case third != 0:
		end = 24 + uint32(bits.Len64(third)+7)>>3
	case second != 0:
		end = 16 + uint32(bits.Len64(second)+7)>>3
	default:
		end = 8 + uint32(bits.Len64(first)+7)>>3
	}
	point := uint32(floatWidth - 1 + exponent)
	start = point - digitCount(whole)
	slot[start-1], slot[point] = '-', '.'
	return start - uint32(math.Float64bits(value)>>63), max(end, point+2)
}

func (st style) appendExtreme(dst []byte, value float64, size int) []byte {
	word := "Infinity"
	switch {
	case value == 0:
		return strconv.AppendFloat(dst, value, 'f', 1, size)
	case math.IsNaN(value):
		word = "NaN"
	case math.IsInf(value, -1):
		word = "-Infinity"
	case !math.IsInf(value, 1):
		return strconv.AppendFloat(dst, value, 'e', -1, size)
	}
	if st.json {
		return append(append(append(dst, '"'), word...), '"')
	}
	return append(dst, word...)
}

// shortest finds the decimal with the fewest digits, not counting zeros at its
// end, that rounds to significand × 2^twos. This is Giulietti's Schubfach: at the
// right power of ten, the rounding interval holds at most one multiple of ten,
// and failing that, one of the two integers around the float.
func shortest(significand uint64, twos int) (digits uint64, exponent int) {
	// These are in quarters of the float's spacing, which halves below a power of two.
	center := 4 * significand
	low, high := center-2, center+2
	exponent = twos * 1262611 >> 22
	if significand&(significand-1) == 0 {
		low++
		exponent = (twos*1262611 - 524031) >> 22
	}
	power := powers[-exponent-minPower]
	if uint(-exponent) > 55 {
		// The power is inexact, and must be rounded up.
		power.lo++
	}
	shift := uint(twos+log2Ten(-exponent)+1) & 63
	open := significand & 1
	low = multiplyToOdd(power.hi, power.lo, low<<shift) + open
	high = multiplyToOdd(power.hi, power.lo, high<<shift) - open
	center = multiplyToOdd(power.hi, power.lo, center<<shift)

	// Each choice is arithmetic, since a branch on the last digit cannot be predicted.
	digits = (center + 1 + center>>2&1) >> 2
	digits = min(max(digits, (low+3)>>2), high>>2)
	round := high / 40 * 10
	_, outside := bits.Sub64(4*round, low, 0)
	return round ^ (round^digits)&-outside, exponent
}

// multiplyToOdd returns the top word of a product, made odd if it is inexact.
func multiplyToOdd(hi, lo, factor uint64) uint64 {
	top, middle := bits.Mul64(hi, factor)
	below, _ := bits.Mul64(lo, factor)
	middle, carry := bits.Add64(middle, below, 0)
	_, inexact := bits.Sub64(1, middle, 0)
	return (top + carry) | inexact
}

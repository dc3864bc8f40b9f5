package text

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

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
	// Most columns are all small or all large, so the first value tells which to try.
	if uint64(values[0]) < smallLimit {
		c, err := s.newCells(len(values), 8*len(values))
		if err != nil || smallIntegers(c, widened(values, c.bytes)) {
			return c, err
		}
	}
	return fillSlots(s, values, 24, fillIntegers)
}

// widened returns the values as words, copied to room if they are narrower.
func widened[T integer](values []T, room []byte) []uint64 {
	if words := column.Cast[uint64](values); len(words) == len(values) {
		return words
	}
	words := column.Cast[uint64](room)[:len(values)]
	for i, value := range values {
		words[i] = uint64(value)
	}
	return words
}

// smallLimit is the last power of two with eight digits.
const smallLimit = 1 << 26

// smallIntegersWords fills slots of eight bytes, which may hold the values, from
// a row on. It reports whether all were small.
func smallIntegersWords(c cells, values []uint64, from int) bool {
	slots, starts, ends := column.Cast[[8]byte](c.bytes)[:len(values)], c.starts[:len(values)], c.ends[:len(values)]
	var all uint64
	for i := from; i < len(values); i++ {
		all |= values[i]
		digits := spread8(values[i])
		le.PutUint64(slots[i][:], digits|zeros)
		starts[i], ends[i] = uint32(8*i)+padding(digits), uint32(8*i+8)
	}
	return all < smallLimit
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
		bit := uint32(values[(first+i)>>3]) >> ((first + i) & 7) & 1
		c.starts[i], c.ends[i] = 5*bit, 5+4*bit
	}
	c.size = len("false") * len(c.starts)
	return c, nil
}

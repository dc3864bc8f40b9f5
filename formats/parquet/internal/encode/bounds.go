package encode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
)

// longestBound is the length to which a longer string's bound is cut.
const longestBound = 64

func exactBounds(least, greatest []byte) meta.Statistics {
	return meta.Statistics{MinValue: least, MaxValue: greatest, IsMinValueExact: new(true), IsMaxValueExact: new(true)}
}

// An order is how byte arrays compare, and whether their bounds may be cut.
type order int

const (
	unordered order = iota
	textOrder
	binaryOrder
	// uncutOrder is that of bytes, for a type of which part of a value is no value.
	uncutOrder
	decimalOrder
	float16Order
)

func orderOf(leaf *Leaf) order {
	switch logical := leaf.logical; {
	case logical.Interval != nil, logical.Geometry != nil, logical.Geography != nil:
		return unordered
	case logical.Decimal != nil:
		return decimalOrder
	case logical.Float16 != nil:
		return float16Order
	case logical.JSON != nil, logical.BSON != nil, leaf.Type == meta.FixedLenByteArray:
		return uncutOrder
	case leaf.isText():
		return textOrder
	}
	return binaryOrder
}

// byteBounds keeps one byte more of each bound than will be written, which tells
// whether it is cut. Cutting values never reverses their order.
type byteBounds struct {
	order order
	// Both are nil until there is a value.
	least, greatest []byte
}

func (b *byteBounds) observe(offsets []int32, data []byte) {
	if b.order == unordered {
		return
	}
	for len(offsets) > 1 {
		if b.least != nil && b.order <= uncutOrder {
			if offsets = offsets[skipBetween(offsets, data, arrays.FirstWord(b.least), arrays.FirstWord(b.greatest)):]; len(offsets) == 1 {
				return
			}
		}
		if b.order == decimalOrder && len(b.least) >= 8 && len(b.least) <= 16 {
			if offsets = offsets[skipDecimalsBetween(offsets, data, b.least, b.greatest):]; len(offsets) == 1 {
				return
			}
		}
		b.observeOne(data[offsets[0]:min(int(offsets[1]), int(offsets[0])+longestBound+1)])
		offsets = offsets[1:]
	}
}

// skipBetween counts the leading values whose first word shows that they lie
// between the bounds.
func skipBetween(offsets []int32, data []byte, least, greatest uint64) int {
	start := int(offsets[0])
	for i, end := range offsets[1:] {
		if start+8 > len(data) {
			return i
		}
		excess := 64 - 8*uint(min(8, int(end)-start))
		if word := binary.BigEndian.Uint64(data[start:]) >> excess << excess; word <= least || word >= greatest {
			return i
		}
		start = int(end)
	}
	return len(offsets) - 1
}

// skipDecimalsBetween is [skipBetween] for signed values of one length, whose first and last
// words cover them.
func skipDecimalsBetween(offsets []int32, data, least, greatest []byte) int {
	wordsOf := func(value []byte) (first, last uint64) {
		return binary.BigEndian.Uint64(value) ^ 1<<63, binary.BigEndian.Uint64(value[len(value)-8:])
	}
	isBelow := func(first, last, otherFirst, otherLast uint64) uint64 {
		_, borrow := bits.Sub64(last, otherLast, 0)
		_, borrow = bits.Sub64(first, otherFirst, borrow)
		return borrow
	}
	leastFirst, leastLast := wordsOf(least)
	greatestFirst, greatestLast := wordsOf(greatest)
	for i, end := range offsets[1:] {
		first, last := wordsOf(data[offsets[i]:end])
		if isBelow(first, last, leastFirst, leastLast)|isBelow(greatestFirst, greatestLast, first, last) != 0 {
			return i
		}
	}
	return len(offsets) - 1
}

func (b *byteBounds) observeOne(value []byte) {
	switch {
	case b.least == nil:
		b.least, b.greatest = append([]byte{}, value...), append([]byte{}, value...)
	case b.compare(value, b.least) < 0:
		b.least = append(b.least[:0], value...)
	case b.compare(value, b.greatest) > 0:
		b.greatest = append(b.greatest[:0], value...)
	}
}

func (b *byteBounds) compare(x, y []byte) int {
	switch {
	case b.order == float16Order:
		return cmp.Compare(rankFloat16(x), rankFloat16(y))
	case b.order == decimalOrder && x[0] != y[0]:
		return cmp.Compare(int8(x[0]), int8(y[0]))
	}
	return bytes.Compare(x, y)
}

func rankFloat16(value []byte) int {
	magnitude := int(binary.LittleEndian.Uint16(value) & 0x7fff)
	if value[1] >= 0x80 {
		return -magnitude
	}
	return magnitude
}

// finish returns both bounds or neither, since readers mistake a lone one for a
// pair, and forgets them.
func (b *byteBounds) finish() meta.Statistics {
	least, greatest := b.least, b.greatest
	b.least, b.greatest = nil, nil
	if least == nil || b.order == uncutOrder && max(len(least), len(greatest)) > longestBound {
		return meta.Statistics{}
	}
	if b.order == float16Order { // A bound of zero must admit both zeros.
		if rankFloat16(least) == 0 {
			least[1] = 0x80
		}
		if rankFloat16(greatest) == 0 {
			greatest[1] = 0
		}
	}
	bounds := exactBounds(least, greatest)
	if len(least) > longestBound {
		bounds.MinValue, *bounds.IsMinValueExact = b.cut(least), false
	}
	if len(greatest) > longestBound {
		bounds.MaxValue, *bounds.IsMaxValueExact = b.above(b.cut(greatest)), false
	}
	if bounds.MaxValue == nil {
		return meta.Statistics{}
	}
	return bounds
}

func (b *byteBounds) cut(value []byte) []byte {
	end := longestBound
	for b.order == textOrder && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// above returns a value above all that begin with prefix, or nil if there is none.
func (b *byteBounds) above(prefix []byte) []byte {
	for len(prefix) > 0 {
		last, size := rune(prefix[len(prefix)-1]), 1
		if b.order == textOrder {
			last, size = utf8.DecodeLastRune(prefix)
		}
		prefix = slices.Clip(prefix[:len(prefix)-size])
		switch {
		case b.order == textOrder && utf8.ValidRune(last+1):
			return utf8.AppendRune(prefix, last+1)
		case b.order != textOrder && last < 0xff:
			return append(prefix, byte(last+1))
		}
	}
	return nil
}

package mosaic

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// boundsOf returns the least and the greatest of a page's values, as stored. A
// table lists values in order of first appearance, so it gives the same answer
// as the values would.
func boundsOf(p *page, of *physical) (least, greatest []byte) {
	stored := p.table
	if p.encoding == Plain {
		stored = p.data
	}
	width := of.kind.storedWidth()
	switch id := of.Type.ID(); {
	case len(stored) == 0:
		return nil, nil
	case of.kind.sized():
		return stringBounds(stored)
	case id == arrow.FLOAT64:
		return numberBounds(stored, 8, func(b []byte) float64 { return math.Float64frombits(binary.BigEndian.Uint64(b)) })
	case id == arrow.FLOAT32:
		return numberBounds(stored, 4, func(b []byte) float32 { return math.Float32frombits(binary.BigEndian.Uint32(b)) })
	case width == 12:
		return numberBounds(stored, 12, func(b []byte) int64 {
			return int64(binary.BigEndian.Uint64(b))*nanosPerMilli + int64(binary.BigEndian.Uint32(b[8:]))
		})
	case width == 8:
		return numberBounds(stored, 8, func(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) })
	case width == 4:
		return numberBounds(stored, 4, func(b []byte) int32 { return int32(binary.BigEndian.Uint32(b)) })
	case width == 2:
		return numberBounds(stored, 2, func(b []byte) int16 { return int16(binary.BigEndian.Uint16(b)) })
	}
	return numberBounds(stored, 1, func(b []byte) int8 { return int8(b[0]) })
}

// numberBounds compares as Paimon does: a leading NaN makes both bounds NaN,
// which says nothing, and a later one is passed over.
func numberBounds[T int8 | int16 | int32 | int64 | float32 | float64](stored []byte, width int, decode func([]byte) T) (least, greatest []byte) {
	low, high := decode(stored), decode(stored)
	lowAt, highAt := 0, 0
	for at := width; at < len(stored); at += width {
		if value := decode(stored[at:]); value < low {
			low, lowAt = value, at
		} else if value > high {
			high, highAt = value, at
		}
	}
	return stored[lowAt:][:width], stored[highAt:][:width]
}

func stringBounds(stored []byte) (least, greatest []byte) {
	var low, high []byte
	// Most values are ruled out by a first byte strictly between those of the bounds.
	var floor, ceiling byte
	for at := 0; at < len(stored); {
		if length := int(stored[at]); length > 0 && length < 0x80 && stored[at+1] > floor && stored[at+1] < ceiling {
			at += 1 + length
			continue
		}
		c := cursor{rest: stored[at:]}
		value, start := c.sized(), at
		at = len(stored) - len(c.rest)
		if start == 0 || bytes.Compare(value, low) < 0 {
			low, least, floor = value, stored[start:at], firstByte(value)
		}
		if start == 0 || bytes.Compare(value, high) > 0 {
			high, greatest, ceiling = value, stored[start:at], firstByte(value)
		}
	}
	return least, greatest
}

func firstByte(value []byte) byte {
	if len(value) == 0 {
		return 0
	}
	return value[0]
}

package mosaic

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// An int128 is laid out like Arrow's decimals.
type int128 struct{ low, high uint64 }

const nanosPerMilli = 1_000_000

// decodeFixed fills dst with the native form of the values that src starts with.
// The two may be the same memory.
func decodeFixed(k kind, dst, src []byte) error {
	switch k {
	case bits16Kind:
		values := column.Cast[uint16](dst)
		for i := range values {
			values[i] = binary.BigEndian.Uint16(src[2*i:])
		}
	case bits32Kind, lengthKind:
		swap32(dst, src)
	case bits64Kind:
		swap64(dst, src)
	case shortDecimalKind:
		values := column.Cast[int128](dst)
		for i := range values {
			value := binary.BigEndian.Uint64(src[8*i:])
			values[i] = int128{value, uint64(int64(value) >> 63)}
		}
	case nanosKind:
		return decodeNanos(column.Cast[int64](dst), src)
	default:
		copy(dst, src)
	}
	return nil
}

// swap64 fills dst with the words of src, each with its bytes reversed.
func swap64(dst, src []byte) {
	from, to := column.Cast[uint64](src[:len(dst)]), column.Cast[uint64](dst)
	for i, word := range from[:len(to)] {
		to[i] = bits.ReverseBytes64(word)
	}
}

func swap32(dst, src []byte) {
	from, to := column.Cast[uint32](src[:len(dst)]), column.Cast[uint32](dst)
	for i, word := range from[:len(to)] {
		to[i] = bits.ReverseBytes32(word)
	}
}

// splitNanos rounds down, so that the rest is never negative.
func splitNanos(nanos int64) (millis, rest int64) {
	millis, rest = nanos/nanosPerMilli, nanos%nanosPerMilli
	if rest < 0 {
		return millis - 1, rest + nanosPerMilli
	}
	return millis, rest
}

func decodeNanos(dst []int64, src []byte) error {
	for i := range dst {
		millis, rest := int64(binary.BigEndian.Uint64(src[12*i:])), int64(binary.BigEndian.Uint32(src[12*i+8:]))
		// The product alone may wrap around for a valid value.
		dst[i] = millis*nanosPerMilli + rest
		if m, r := splitNanos(dst[i]); m != millis || r != rest {
			return errors.New("a nanosecond timestamp is out of range")
		}
	}
	return nil
}

func decodeLongDecimals(dst []int128, offsets []int32, bytes []byte) error {
	for i := range dst {
		digits := bytes[offsets[i]:offsets[i+1]]
		if len(digits) > 16 {
			return errors.New("a decimal is longer than 16 bytes")
		}
		var value int128
		if len(digits) > 0 && digits[0] >= 0x80 {
			value = int128{math.MaxUint64, math.MaxUint64}
		}
		for _, b := range digits {
			value = int128{value.low<<8 | uint64(b), value.high<<8 | value.low>>56}
		}
		dst[i] = value
	}
	return nil
}

// unsize rewrites n sized values in place without their byte counts, and lays
// them out as Arrow does.
func unsize(offsets *column.Vec[int32], stored []byte, n int) ([]byte, error) {
	if n > len(stored) {
		return nil, errTruncated
	}
	if len(stored) > math.MaxInt32 {
		return nil, fmt.Errorf("a column takes over 2 GiB in one row group: %w", core.ErrLimit)
	}
	offsets.Append(0)
	ends := offsets.Extend(n)
	from, to := 0, 0
	for i := range ends {
		if from >= len(stored) {
			return nil, errTruncated
		}
		length := int(stored[from])
		if length < 0x80 && from+shortValue < len(stored) && length <= shortValue && to+shortValue <= from {
			(*arrays.Block)(stored[to:]).Set((*arrays.Block)(stored[from+1:]))
			from += 1 + length
		} else {
			c := cursor{rest: stored[from:]}
			if length = copy(stored[to:], c.sized()); c.err != nil {
				return nil, c.err
			}
			from = len(stored) - len(c.rest)
		}
		to += length
		ends[i] = int32(to)
	}
	return stored[:to], nil
}

// Package bitpack stores integers in any number of bits, lowest bit first and
// running across byte boundaries, as both Parquet and Mosaic do.
package bitpack

import (
	"math/bits"

	"github.com/parquet-go/bitpack"

	"github.com/rugo/rugo/core/column"
)

// Word is an integer of 32 or 64 bits. A width is at most that of its Word.
type Word interface {
	~int32 | ~uint32 | ~int64 | ~uint64
}

// IndexWidth is the number of bits in an index to one of so many entries.
func IndexWidth(entries int) int { return bits.Len(uint(max(entries, 1) - 1)) }

// Size is the number of bytes that so many values take.
func Size(values, width int) int { return (values*width + 7) / 8 }

// Pack writes the low bits of each value to the first [Size] bytes of dst.
func Pack[T Word](dst []byte, src []T, width int) {
	if width > 0 && len(src) > 0 {
		bitpack.Pack(dst[:Size(len(src), width)], src, uint(width))
	}
}

// PackAfter is [Pack] for a dst that holds count values already, and is long
// enough for those of src as well.
func PackAfter[T Word](dst []byte, count int, src []T, width int) {
	// Packing starts on a byte, as each group of eight does, so a group that was
	// left open is packed again.
	if open := count % 8; open > 0 {
		var group [8]T
		start := dst[count/8*width:]
		Unpack(group[:open], start[:cap(start)], width)
		added := copy(group[open:], src)
		Pack(start, group[:open+added], width)
		count, src = count+added, src[added:]
	}
	Pack(dst[count/8*width:], src, width)
}

// The kernels load this many bytes beyond the last value.
const padding = bitpack.PaddingInt64

// Unpack fills dst from src, which holds at least [Size] bytes. Pass all that
// follows the values too: the last few are slower when src ends with them.
func Unpack[T Word](dst []T, src []byte, width int) {
	if width == 0 || len(dst) == 0 {
		clear(dst)
		return
	}
	size := Size(len(dst), width)
	if len(src) >= size+padding {
		bitpack.Unpack(dst, src, uint(width))
		return
	}
	// Eight values take width bytes, so the rest starts on a byte.
	groups := max(0, size-padding) / width
	if groups > 0 {
		bitpack.Unpack(dst[:8*groups], src, uint(width))
	}
	var tail [2*padding + 64]byte
	copy(tail[:], src[groups*width:size:len(src)])
	bitpack.Unpack(dst[8*groups:], tail[:], uint(width))
}

// Vec is a growing run of packed values.
type Vec struct {
	Bytes        column.Vec[byte]
	Count, Width int
}

// Reset empties the Vec, and keeps its width and its memory.
func (v *Vec) Reset() {
	v.Bytes.Reset()
	v.Count = 0
}

// Append adds values that fit the width.
func (v *Vec) Append(values []uint32) {
	if len(values) == 0 {
		return
	}
	v.Bytes.Extend(Size(v.Count+len(values), v.Width) - len(v.Bytes.Values))
	PackAfter(v.Bytes.Values, v.Count, values, v.Width)
	v.Count += len(values)
}

// Unpack returns the values, in scratch.
func (v *Vec) Unpack(scratch *column.Vec[uint32]) []uint32 {
	values := scratch.Reuse(v.Count)
	Unpack(values, v.Bytes.Values[:cap(v.Bytes.Values)], v.Width)
	return values
}

// Widen packs the values again if they are narrower than width, with room for so many.
func (v *Vec) Widen(width, room int, scratch *column.Vec[uint32]) {
	if width <= v.Width {
		return
	}
	values := v.Unpack(scratch)
	v.Reset()
	v.Width = width
	v.Bytes.Reserve(Size(room, width))
	v.Append(values)
}

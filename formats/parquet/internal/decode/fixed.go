package decode

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/dict"
)

// buildValues returns the buffers of a leaf's array, with nil for its bitmap. The
// slots that valid leaves unset are zero or empty.
func (c *Column) buildValues(parts []Part, slots int, valid *bitmap) ([]*memory.Buffer, error) {
	switch {
	case c.isNull():
		return []*memory.Buffer{nil}, nil
	case arrow.IsLargeBinaryLike(c.storage.ID()):
		return buildStrings[int64](c, parts, slots, valid)
	case c.width == 0:
		return buildStrings[int32](c, parts, slots, valid)
	}
	out := column.NewVec[byte](c.allocator)
	defer out.Release()
	// The values go at the end, from where they can be spread forwards in place.
	dense := out.Extend(slots * c.width)[valid.nulls()*c.width:]
	for _, part := range parts {
		from, to := part.valueRange()
		size := (to - from) * c.width
		if s := part.Segment; s.dictionary == nil {
			copy(dense[:size], s.values.bytes[from*c.width:])
		} else if !gatherBytes(dense[:size], s.dictionary.values.bytes, s.indexes.Values[from:to], c.width) {
			return nil, errIndex
		}
		dense = dense[size:]
	}
	if valid.nulls() > 0 {
		spreadBytes(out.Values, c.width, valid)
	}
	if c.storage.ID() == arrow.BOOL {
		truths := atLeast(c.allocator, out.Values, 1)
		return []*memory.Buffer{nil, truths.words.Finish()}, nil
	}
	return []*memory.Buffer{nil, out.Finish()}, nil
}

// gatherBytes reports whether every index was within the dictionary.
func gatherBytes(dst, dictionary []byte, indexes []uint32, width int) bool {
	switch width {
	case 1:
		return gather[uint8](dst, dictionary, indexes)
	case 2:
		return gather[uint16](dst, dictionary, indexes)
	case 4:
		return gather[uint32](dst, dictionary, indexes)
	case 8:
		return gather[uint64](dst, dictionary, indexes)
	case 16:
		return gather[[2]uint64](dst, dictionary, indexes)
	}
	for i, index := range indexes {
		if int(index)*width >= len(dictionary) {
			return false
		}
		copy(dst[i*width:], dictionary[int(index)*width:][:width])
	}
	return true
}

func gather[T any](dst, dictionary []byte, indexes []uint32) bool {
	return dict.Gather(column.Cast[T](dst), column.Cast[T](dictionary), indexes)
}

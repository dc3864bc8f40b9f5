package decode

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// shortString is a string padded to a size that is copied without a loop or a
// branch. Its last byte is its length.
type shortString [32]byte

const (
	shortLength = len(shortString{}) - 1
	// Padding more strings than this would push them out of the cache.
	maxShortStrings = 1 << 13
)

// prepareStrings pads a dictionary's strings, if they are short and few.
func (s *Segment) prepareStrings() {
	if s.count > maxShortStrings || s.values.longest() > shortLength {
		return
	}
	s.short, s.mean = column.NewVec[shortString](s.column.allocator), s.textBytes(0, s.count)/int64(s.count)
	for i := range s.short.Extend(s.count) {
		padded := &s.short.Values[i]
		*padded = shortString{}
		padded[shortLength] = byte(copy(padded[:], s.values.at(i)))
	}
}

// offset is that of an ordinary or a large array.
type offset interface{ int32 | int64 }

func buildStrings[O offset](c *Column, parts []Part, slots int, valid *bitmap) ([]*memory.Buffer, error) {
	var size int64
	for _, part := range parts {
		from, to := part.valueRange()
		if dictionary := part.Segment.dictionary; dictionary != nil && dictionary.short.Values != nil {
			size += int64((to - from) * shortLength)
		} else {
			size += part.Segment.textBytes(from, to)
		}
	}
	if int64(O(size)) != size {
		return nil, fmt.Errorf("one row holds over 2 GiB of strings: %w", core.ErrLimit)
	}
	offsets, text := column.NewVec[O](c.allocator), column.NewVec[byte](c.allocator)
	defer offsets.Release()
	defer text.Release()
	out, at := text.Extend(int(size)), 0
	out = out[:len(out)+column.Slack]
	starts := offsets.Extend(slots + 1)[valid.nulls():]
	for _, part := range parts {
		from, to := part.valueRange()
		var err error
		if at, err = copyStrings(part.Segment, out, at, starts[:to-from], from); err != nil {
			return nil, err
		}
		starts = starts[to-from:]
	}
	starts[0], text.Values = O(at), out[:at]
	if valid.nulls() > 0 {
		spreadOffsets(offsets.Values, valid)
	}
	return []*memory.Buffer{nil, offsets.Finish(), text.Finish()}, nil
}

// copyStrings writes len(starts) values from the given one on to out[at:], which
// has slack, and returns where they end.
func copyStrings[O offset](s *Segment, out []byte, at int, starts []O, from int) (int, error) {
	switch {
	case len(starts) == 0:
		return at, nil
	case s.dictionary == nil && s.values.gap == 0:
		offsets := s.values.offsets[from:][:len(starts)+1]
		shift := O(at) - O(offsets[0])
		for i := range starts {
			starts[i] = O(offsets[i]) + shift
		}
		return at + copy(out[at:], s.values.bytes[offsets[0]:offsets[len(starts)]]), nil
	case s.dictionary == nil:
		return copyPlain(out, at, starts, s.values.bytes, s.values.offsets[from:]), nil
	case s.dictionary.short.Values != nil:
		return gatherShort(out, at, starts, s.dictionary.short.Values, s.indexes.Values[from:])
	}
	return gatherLong(out, at, starts, &s.dictionary.values, s.indexes.Values[from:]), nil
}

func copyPlain[O offset](out []byte, at int, starts []O, src []byte, offsets []int32) int {
	from := int(offsets[0])
	for i, end := range offsets[1:][:len(starts)] {
		starts[i] = O(at)
		at += copyString(out, at, src, from+lengthSize, int(end))
		from = int(end)
	}
	return at
}

func gatherLong[O offset](out []byte, at int, starts []O, dictionary *values, indexes []uint32) int {
	src, offsets, gap := dictionary.bytes, dictionary.offsets, dictionary.gap
	for i, index := range indexes[:len(starts)] {
		starts[i] = O(at)
		at += copyString(out, at, src, int(offsets[index]+gap), int(offsets[index+1]))
	}
	return at
}

// copyString copies a fixed amount where it can, since memmove's choice among
// sizes is mispredicted for strings of mixed lengths.
func copyString(out []byte, at int, src []byte, from, to int) int {
	const block = column.Slack
	if to-from > block || from+block > len(src) {
		return copy(out[at:], src[from:to])
	}
	(*arrays.Block)(out[at : at+block]).Set((*arrays.Block)(src[from : from+block]))
	return to - from
}

func gatherShort[O offset](out []byte, at int, starts []O, dictionary []shortString, indexes []uint32) (int, error) {
	for i, index := range indexes[:len(starts)] {
		if int(index) >= len(dictionary) {
			return 0, errIndex
		}
		// Halves are moved in registers, where the whole would go by way of the stack.
		from, to := &dictionary[index], out[at:at+len(shortString{})]
		*(*[16]byte)(to[:16]) = [16]byte(from[:16])
		*(*[16]byte)(to[16:]) = [16]byte(from[16:])
		starts[i] = O(at)
		at += int(from[shortLength])
	}
	return at, nil
}

package mosaic

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// A window is a range of cells, and the values among them.
type window struct {
	cells        int
	first, valid int
	validity     column.Validity
}

// decode makes an array of type t from a range of cells whose size has been checked.
func (c *cells) decode(t arrow.DataType, from, to int, work *scratch) (arrow.ArrayData, error) {
	w := window{cells: to - from, first: c.rank(from), validity: column.Validity{Bits: c.validity, Offset: from}}
	w.valid = c.rank(to) - w.first
	if w.valid < w.cells && !c.Nullable {
		return nil, errRequired
	}
	var (
		buffers  = []*memory.Buffer{nil, nil, nil}[:2]
		children []arrow.ArrayData
		err      error
	)
	switch {
	case c.kind.isStringOrBytes():
		buffers = buffers[:3]
		buffers[1], buffers[2], err = c.decodeStrings(w, work)
	case c.kind == lengthKind:
		if children, err = c.decodeChildren(t, from, to, work); err == nil {
			buffers[1], err = c.decodeOffsets(w, work)
		}
	default:
		buffers[1], err = c.decodeScalars(w, work)
	}
	if err != nil {
		column.ReleaseAll(children)
		return nil, err
	}
	buffers[0] = w.bitmap(work.allocator)
	return column.NewData(t, w.cells, w.cells-w.valid, buffers, children...), nil
}

func (w window) bitmap(allocator memory.Allocator) *memory.Buffer {
	if w.valid == w.cells {
		return nil
	}
	bitmap := column.NewVec[byte](allocator)
	clear(bitmap.Extend(bitmapSize(w.cells)))
	if w.valid > 0 {
		bitutil.CopyBitmap(w.validity.Bits, w.validity.Offset, w.cells, bitmap.Values, 0)
	}
	return bitmap.Finish()
}

func (c *cells) decodeScalars(w window, work *scratch) (*memory.Buffer, error) {
	out := column.NewVec[byte](work.allocator)
	defer out.Release()
	var err error
	switch dst := out.Extend(w.cells * c.kind.nativeWidth()); c.kind.nativeWidth() {
	case 1:
		err = fill(c, dst, w, work)
	case 2:
		err = fill(c, column.Cast[uint16](dst), w, work)
	case 4:
		err = fill(c, column.Cast[uint32](dst), w, work)
	case 8:
		err = fill(c, column.Cast[uint64](dst), w, work)
	default:
		err = fill(c, column.Cast[int128](dst), w, work)
	}
	if err != nil {
		return nil, err
	}
	if c.kind == boolKind {
		out.Values = packBooleans(out.Values)
	}
	return out.Finish(), nil
}

// packBooleans turns bytes into bits, in place.
func packBooleans(values []byte) []byte {
	for at := 0; at < len(values); at += 8 {
		var packed byte
		for i, value := range values[at:min(at+8, len(values))] {
			packed |= byte((uint(value)+0xff)>>8) << i
		}
		values[at/8] = packed
	}
	return values[:bitmapSize(len(values))]
}

// fill gives each cell its value, and zero if it is null.
func fill[T any](c *cells, dst []T, w window, work *scratch) error {
	if w.valid == w.cells {
		return values(c, dst, w.first, work)
	}
	clear(dst)
	if w.valid == 0 {
		return nil
	}
	dense := room[T](&work.dense, w.valid)
	if err := values(c, dense, w.first, work); err != nil {
		return err
	}
	next := 0
	for cell := 0; cell < w.cells; cell += 64 {
		for word := w.validity.Word(cell, min(64, w.cells-cell)); word != 0; word &= word - 1 {
			dst[cell+bits.TrailingZeros64(word)] = dense[next]
			next++
		}
	}
	return nil
}

func (c *cells) decodeOffsets(w window, work *scratch) (*memory.Buffer, error) {
	out := column.NewVec[int32](work.allocator)
	defer out.Release()
	offsets := out.Extend(w.cells + 1)
	if err := fill(c, offsets[1:], w, work); err != nil {
		return nil, err
	}
	offsets[0] = 0
	for i := range w.cells {
		offsets[i+1] += offsets[i]
	}
	return out.Finish(), nil
}

func (c *cells) decodeChildren(t arrow.DataType, from, to int, work *scratch) ([]arrow.ArrayData, error) {
	from, to = int(c.lengthBefore(from, work)), int(c.lengthBefore(to, work))
	m, isMap := t.(*arrow.MapType)
	if !isMap {
		items, err := c.children[0].decode(t.(*arrow.ListType).Elem(), from, to, work)
		return []arrow.ArrayData{items}, err
	}
	keys, err := c.children[0].decode(m.KeyType(), from, to, work)
	if err != nil {
		return nil, err
	}
	items, err := c.children[1].decode(m.ItemType(), from, to, work)
	if err != nil {
		keys.Release()
		return nil, err
	}
	return []arrow.ArrayData{column.NewData(m.Elem(), to-from, 0, []*memory.Buffer{nil}, keys, items)}, nil
}

func (c *cells) decodeStrings(w window, work *scratch) (offsets, bytes *memory.Buffer, err error) {
	out, content := column.NewVec[int32](work.allocator), column.NewVec[byte](work.allocator)
	defer out.Release()
	defer content.Release()
	dense := out.Extend(w.cells + 1)
	if w.valid < w.cells {
		dense = room[int32](&work.dense, w.valid+1)
	}
	dense[0] = 0
	switch {
	case w.valid == 0:
	case c.encoding == Plain:
		source := c.offsets.Values[w.first:][:len(dense)]
		content.Append(c.bytes[source[0]:source[w.valid]]...)
		for i, offset := range source {
			dense[i] = offset - source[0]
		}
	default:
		if err := c.lookUpStrings(dense[1:], &content, w.first, work); err != nil {
			return nil, nil, err
		}
	}
	if w.valid < w.cells {
		w.spreadOffsets(out.Values, dense)
	}
	return out.Finish(), content.Finish(), nil
}

// spreadOffsets gives each null cell an empty string.
func (w window) spreadOffsets(dst, dense []int32) {
	if w.valid == 0 {
		clear(dst)
		return
	}
	dst[0] = 0
	next := 0
	for cell := 0; cell < w.cells; cell += 64 {
		ends := dst[1+cell : 1+min(cell+64, w.cells)]
		word := w.validity.Word(cell, len(ends))
		for i := range ends {
			next += int(word & 1)
			ends[i], word = dense[next], word>>1
		}
	}
}

// lookUpStrings appends the values from first on to content, and stores their ends.
func (c *cells) lookUpStrings(ends []int32, content *column.Vec[byte], first int, work *scratch) error {
	if c.longest <= shortValue {
		content.Reserve(len(ends) * c.longest)
	}
	for len(ends) > 0 {
		indexes := c.indexes(first, min(len(ends), chunkValues), work)
		if c.longest <= 16 {
			if !c.appendTiny(ends, content, indexes) {
				return errIndex
			}
		} else if !c.appendEntries(ends, content, indexes) {
			return errIndex
		}
		ends, first = ends[len(indexes):], first+len(indexes)
	}
	return nil
}

// appendTiny copies 16 bytes for each entry, relying on the slack of both Vecs.
func (c *cells) appendTiny(ends []int32, content *column.Vec[byte], indexes []uint32) bool {
	starts := c.offsets.Values[:c.entries]
	lengths := column.Cast[int32](c.native)[:len(starts)]
	table, dst, at := c.bytes, content.Values, len(content.Values)
	ends = ends[:len(indexes)]
	for i, index := range indexes {
		if int(index) >= len(starts) {
			return false
		}
		start := int(uint32(starts[index]))
		*(*[16]byte)(dst[at : at+16]) = *(*[16]byte)(table[start : start+16])
		at += int(lengths[index])
		ends[i] = int32(at)
	}
	content.Values = dst[:at]
	return true
}

func (c *cells) appendEntries(ends []int32, content *column.Vec[byte], indexes []uint32) bool {
	offsets := c.offsets.Values
	for i, index := range indexes {
		if int(index) >= c.entries {
			return false
		}
		content.Append(c.bytes[offsets[index]:offsets[index+1]]...)
		ends[i] = int32(len(content.Values))
	}
	return true
}

// decodeValues makes an array of n values that are stored back to back.
func decodeValues(field *Field, stored []byte, n int) (arrow.Array, error) {
	work := newScratch(memory.NewGoAllocator())
	of := &physical{Field: field, kind: kindOf(field.Type)}
	c, err := newCells(of, page{encoding: Plain, cells: n, valid: n, data: append([]byte(nil), stored...)}, work)
	if err != nil {
		return nil, err
	}
	data, err := c.decode(field.Type, 0, n, work)
	if err != nil {
		return nil, err
	}
	return column.NewArray(data), nil
}

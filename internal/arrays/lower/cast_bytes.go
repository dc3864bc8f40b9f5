package lower

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// castBytes moves among the layouts of strings, or among those of binary values.
func (c caster) castBytes(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	switch to := to.(type) {
	case arrow.BinaryViewDataType:
		buffers, err := arrays.ViewBuffers(c.allocator, data)
		if err != nil {
			return nil, err
		}
		return c.like(data, to, buffers), nil
	case *arrow.FixedSizeBinaryType:
		return c.toFixedSize(data, to)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return toOffsets[int64](c, data, to)
	}
	return toOffsets[int32](c, data, to)
}

func (c caster) toFixedSize(data arrow.ArrayData, to *arrow.FixedSizeBinaryType) (arrow.ArrayData, error) {
	validity, value := column.ValidityOf(data), column.Bytes(data)
	for row := range data.Len() {
		if !validity.IsNull(row) && len(value(row)) != to.ByteWidth {
			return nil, misfit(data, row, to)
		}
	}
	if data.Len()*to.ByteWidth > math.MaxInt32 {
		return nil, arrays.ErrOverflow
	}
	bytes := column.NewVec[byte](c.allocator)
	dst := bytes.Extend(data.Len() * to.ByteWidth)
	clear(dst)
	for row := range data.Len() {
		if !validity.IsNull(row) {
			copy(dst[row*to.ByteWidth:], value(row))
		}
	}
	return c.like(data, to, []*memory.Buffer{bytes.Finish()}), nil
}

func toOffsets[O int32 | int64](c caster, data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	if data.Len() > 0 && len(data.Buffers()) > 2 && data.Buffers()[2] != nil {
		switch data.DataType().ID() {
		case arrow.STRING, arrow.BINARY:
			return shareBytes[int32, O](c, data, to)
		case arrow.LARGE_STRING, arrow.LARGE_BINARY:
			return shareBytes[int64, O](c, data, to)
		}
	}
	offsets, bytes := column.NewVec[O](c.allocator), column.NewVec[byte](c.allocator)
	defer offsets.Release()
	offsets.Append(0)
	ends := offsets.Extend(data.Len())
	validity, value, total := column.ValidityOf(data), column.Bytes(data), 0
	for row := range ends {
		if !validity.IsNull(row) {
			total += len(value(row))
		}
		ends[row] = O(total)
	}
	if int(O(total)) != total {
		return nil, arrays.ErrOverflow
	}
	bytes.Reserve(total)
	for row := range ends {
		if !validity.IsNull(row) {
			bytes.Values = append(bytes.Values, value(row)...)
		}
	}
	return c.like(data, to, []*memory.Buffer{offsets.Finish(), bytes.Finish()}), nil
}

// shareBytes changes the width of the offsets alone.
func shareBytes[From, To int32 | int64](c caster, data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	src := column.Buffer[From](data, 1, data.Len()+1)
	start, size := src[0], int(src[data.Len()]-src[0])
	if int(To(size)) != size {
		return nil, arrays.ErrOverflow
	}
	offsets := column.NewVec[To](c.allocator)
	dst := offsets.Extend(len(src))
	for i, offset := range src {
		dst[i] = To(offset - start)
	}
	return c.like(data, to, []*memory.Buffer{offsets.Finish(), memory.SliceBuffer(data.Buffers()[2], int(start), size)}), nil
}

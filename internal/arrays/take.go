package arrays

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// Take returns the rows at the indexes, and a null for each negative index.
func Take(allocator memory.Allocator, values arrow.Array, indexes []int32) (arrow.Array, error) {
	return wrap(TakeData(allocator, values.Data(), indexes))
}

func wrap(data arrow.ArrayData, err error) (arrow.Array, error) {
	if err != nil {
		return nil, err
	}
	return column.NewArray(data), nil
}

// TakeData is [Take] for an array's data.
func TakeData(allocator memory.Allocator, data arrow.ArrayData, indexes []int32) (arrow.ArrayData, error) {
	switch t := column.StorageType(data.DataType()).(type) {
	case *arrow.NullType:
		return column.NewData(data.DataType(), len(indexes), len(indexes), []*memory.Buffer{nil}), nil
	case *arrow.RunEndEncodedType:
		values, runs := Entries(data)
		return NewRuns(allocator, data.DataType(), values, remap(indexes, runs))
	case arrow.UnionType:
		return takeUnion(allocator, t, data, indexes)
	}
	taken := parts{allocator: allocator}
	defer taken.release()
	indexes = taken.takeValidity(data, indexes)
	if err := taken.take(data, indexes); err != nil {
		return nil, err
	}
	result := taken.finish(data.DataType(), len(indexes))
	if column.StorageType(data.DataType()).ID() == arrow.DICTIONARY {
		result.SetDictionary(data.Dictionary())
	}
	return result, nil
}

// remap looks each index up in table, and leaves negative ones as they are.
func remap(indexes, table []int32) []int32 {
	mapped := make([]int32, len(indexes))
	for i, index := range indexes {
		if mapped[i] = index; index >= 0 {
			mapped[i] = table[index]
		}
	}
	return mapped
}

// parts owns the pieces of an array that is being put together.
type parts struct {
	allocator memory.Allocator
	nulls     int
	buffers   []*memory.Buffer
	children  []arrow.ArrayData
}

func (p *parts) add(buffers ...*memory.Buffer) { p.buffers = append(p.buffers, buffers...) }

func (p *parts) share(buffers []*memory.Buffer) {
	for _, shared := range buffers {
		if shared != nil {
			shared.Retain()
		}
	}
	p.add(buffers...)
}

func (p *parts) addChild(child arrow.ArrayData, err error) error {
	if err == nil {
		p.children = append(p.children, child)
	}
	return err
}

func (p *parts) finish(t arrow.DataType, rows int) *array.Data {
	return array.NewData(t, rows, p.buffers, p.children, p.nulls, 0)
}

func (p *parts) release() {
	memory.ReleaseBuffers(p.buffers)
	column.ReleaseAll(p.children)
}

// takeValidity adds the bitmap, and returns indexes that are negative for every null.
func (p *parts) takeValidity(data arrow.ArrayData, indexes []int32) []int32 {
	if validity := column.ValidityOf(data); validity.Bits != nil {
		masked := make([]int32, len(indexes))
		for i, index := range indexes {
			if masked[i] = index; index >= 0 && validity.IsNull(int(index)) {
				masked[i] = -1
			}
		}
		indexes = masked
	}
	p.addValidity(indexes)
	return indexes
}

func (p *parts) addValidity(indexes []int32) {
	nulls := column.NewNulls(p.allocator)
	for row, index := range indexes {
		if index < 0 {
			nulls.Set(row)
		}
	}
	bitmap, count := nulls.Finish(len(indexes))
	p.nulls = count
	p.add(bitmap)
}

func (p *parts) take(data arrow.ArrayData, indexes []int32) error {
	switch t := column.StorageType(data.DataType()).(type) {
	case *arrow.BooleanType:
		p.add(takeBits(p.allocator, data, indexes))
	case *arrow.StringType, *arrow.BinaryType:
		return takeStrings[int32](p, data, indexes)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return takeStrings[int64](p, data, indexes)
	case arrow.BinaryViewDataType:
		p.add(gather(p.allocator, column.Values[[2]uint64](data), indexes))
		p.share(data.Buffers()[2:])
	case arrow.FixedWidthDataType:
		p.add(takeFixed(p.allocator, data, t.Bytes(), indexes))
	case *arrow.StructType:
		for i := range t.NumFields() {
			field := Field(data, i)
			err := p.addChild(TakeData(p.allocator, field, indexes))
			if field.Release(); err != nil {
				return err
			}
		}
	case arrow.ListLikeType:
		return p.takeLists(t, data, indexes)
	}
	return nil
}

func takeBits(allocator memory.Allocator, data arrow.ArrayData, indexes []int32) *memory.Buffer {
	vec := column.NewVec[byte](allocator)
	dst, src, offset := vec.Extend((len(indexes)+7)/8), column.RawBuffer(data, 1), data.Offset()
	clear(dst)
	for row, index := range indexes {
		if index >= 0 && bitutil.BitIsSet(src, offset+int(index)) {
			bitutil.SetBit(dst, row)
		}
	}
	return vec.Finish()
}

func takeFixed(allocator memory.Allocator, data arrow.ArrayData, width int, indexes []int32) *memory.Buffer {
	switch width {
	case 1:
		return gather(allocator, column.Values[uint8](data), indexes)
	case 2:
		return gather(allocator, column.Values[uint16](data), indexes)
	case 4:
		return gather(allocator, column.Values[uint32](data), indexes)
	case 8:
		return gather(allocator, column.Values[uint64](data), indexes)
	case 16:
		return gather(allocator, column.Values[[2]uint64](data), indexes)
	}
	vec := column.NewVec[byte](allocator)
	dst, value := vec.Extend(len(indexes)*width), column.Bytes(data)
	clear(dst)
	for row, index := range indexes {
		if index >= 0 {
			copy(dst[row*width:], value(int(index)))
		}
	}
	return vec.Finish()
}

func gather[T any](allocator memory.Allocator, values []T, indexes []int32) *memory.Buffer {
	vec := column.NewVec[T](allocator)
	dst := vec.Extend(len(indexes))
	for row, index := range indexes {
		var value T
		if index >= 0 {
			value = values[index]
		}
		dst[row] = value
	}
	return vec.Finish()
}

func takeStrings[O int32 | int64](p *parts, data arrow.ArrayData, indexes []int32) error {
	offsets, src := column.Buffer[O](data, 1, data.Len()+1), column.RawBuffer(data, 2)
	ends := column.NewVec[O](p.allocator)
	defer ends.Release()
	ends.Append(0)
	total, dstEnds := 0, ends.Extend(len(indexes))
	for row, index := range indexes {
		if index >= 0 {
			total += int(offsets[index+1] - offsets[index])
		}
		dstEnds[row] = O(total)
	}
	if int(O(total)) != total {
		return ErrOverflow
	}
	bytes := column.NewVec[byte](p.allocator)
	dst, start := bytes.Extend(total)[:total+Stride], 0
	for row, index := range indexes {
		end := int(dstEnds[row])
		if index >= 0 {
			CopyString(dst, start, src, int(offsets[index]), end-start)
		}
		start = end
	}
	p.add(ends.Finish(), bytes.Finish())
	return nil
}

func (p *parts) takeLists(t arrow.ListLikeType, data arrow.ArrayData, indexes []int32) error {
	nullSize := 0
	if fixed, ok := t.(*arrow.FixedSizeListType); ok {
		nullSize = int(fixed.Len())
	}
	span, offsets, total := column.Spans(data), make([]int32, len(indexes)+1), 0
	for row, index := range indexes {
		from, to := 0, nullSize
		if index >= 0 {
			from, to = span(int(index))
		}
		if total += to - from; max(total, to) > math.MaxInt32 {
			return ErrOverflow
		}
		offsets[row+1] = int32(total)
	}
	items := make([]int32, total)
	for row, index := range indexes {
		next, step := -1, 0
		if index >= 0 {
			next, _ = span(int(index))
			step = 1
		}
		for i := offsets[row]; i < offsets[row+1]; i++ {
			items[i] = int32(next)
			next += step
		}
	}
	p.add(ListBuffers(p.allocator, t, offsets)...)
	return p.addChild(TakeData(p.allocator, data.Children()[0], items))
}

// ListBuffers returns the buffers, after the bitmap, of any kind of list or map
// whose rows lie between the offsets.
func ListBuffers(allocator memory.Allocator, t arrow.DataType, offsets []int32) []*memory.Buffer {
	switch t.ID() {
	case arrow.FIXED_SIZE_LIST:
		return nil
	case arrow.LARGE_LIST, arrow.LARGE_LIST_VIEW:
		large := make([]int64, len(offsets))
		convert(large, offsets)
		return listBuffers(allocator, t, large)
	}
	return listBuffers(allocator, t, offsets)
}

func listBuffers[O int32 | int64](allocator memory.Allocator, t arrow.DataType, offsets []O) []*memory.Buffer {
	if t.ID() != arrow.LIST_VIEW && t.ID() != arrow.LARGE_LIST_VIEW {
		return []*memory.Buffer{Copy(allocator, offsets)}
	}
	sizes := make([]O, len(offsets)-1)
	for row := range sizes {
		sizes[row] = offsets[row+1] - offsets[row]
	}
	return []*memory.Buffer{Copy(allocator, offsets[:len(sizes)]), Copy(allocator, sizes)}
}

func takeUnion(allocator memory.Allocator, t arrow.UnionType, data arrow.ArrayData, indexes []int32) (arrow.ArrayData, error) {
	if t.NumFields() == 0 && len(indexes) > 0 {
		return nil, errors.New("a union of no types cannot hold a row")
	}
	variant := Variants(data)
	return NewUnion(allocator, data.DataType(), data.Children(), len(indexes), func(row int) (int, int) {
		if indexes[row] < 0 {
			return 0, -1
		}
		return variant(int(indexes[row]))
	})
}

// Null returns an array of so many nulls.
func Null(allocator memory.Allocator, t arrow.DataType, rows int) (arrow.Array, error) {
	return wrap(NullData(allocator, t, rows))
}

// NullData is [Null] for an array's data.
func NullData(allocator memory.Allocator, t arrow.DataType, rows int) (arrow.ArrayData, error) {
	none := emptyData(t)
	defer none.Release()
	return TakeData(allocator, none, slices.Repeat([]int32{-1}, rows))
}

// Empty returns the data of no rows, with all of its buffers. It needs no release.
func Empty(t arrow.DataType) arrow.ArrayData {
	data, _ := NullData(memory.NewGoAllocator(), t, 0) // Only rows can fail to fit.
	return data
}

func emptyData(t arrow.DataType) arrow.ArrayData {
	storage := column.StorageType(t)
	var children []arrow.ArrayData
	for _, field := range ChildFields(t) {
		children = append(children, emptyData(field.Type))
	}
	buffers := len(storage.Layout().Buffers)
	if storage.ID() == arrow.SPARSE_UNION || storage.ID() == arrow.DENSE_UNION {
		buffers++ // for the place of the bitmap
	}
	data := column.NewData(t, 0, 0, make([]*memory.Buffer, max(1, buffers)), children...)
	if dictionary, ok := storage.(*arrow.DictionaryType); ok {
		values := emptyData(dictionary.ValueType)
		defer values.Release()
		data.(*array.Data).SetDictionary(values)
	}
	return data
}

package column

import (
	"fmt"
	"math"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
)

// ErrOverflow is an array too large for the offsets, indexes or run ends of its
// type. Fewer rows at a time would fit.
var ErrOverflow = fmt.Errorf("one batch holds more than its type can count, which is %w", core.ErrLimit)

// StorageType is the type that lays t's values out: t itself, but for an extension.
func StorageType(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

// Relabel returns the same memory as another type with the same layout.
func Relabel(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	relabelled := array.NewData(t, data.Len(), data.Buffers(), data.Children(), data.NullN(), data.Offset())
	if StorageType(t).ID() == arrow.DICTIONARY {
		relabelled.SetDictionary(data.Dictionary())
	}
	return relabelled
}

// Slice returns rows from to to, which the caller releases.
func Slice(data arrow.ArrayData, from, to int) arrow.ArrayData {
	if from == 0 && to == data.Len() {
		data.Retain()
		return data
	}
	return array.NewSliceData(data, int64(from), int64(to))
}

// Field returns the rows of a child of a struct or sparse union that belong to
// the parent, which may be sliced. The caller releases them.
func Field(parent arrow.ArrayData, child int) arrow.ArrayData {
	return Slice(parent.Children()[child], parent.Offset(), parent.Offset()+parent.Len())
}

// buffer views n values of one of an array's buffers, from the array's offset.
func buffer[T any](data arrow.ArrayData, index, n int) []T {
	if data.Len() == 0 {
		return make([]T, n)
	}
	return Cast[T](data.Buffers()[index].Bytes())[data.Offset():][:n]
}

func bufferBytes(data arrow.ArrayData, index int) []byte {
	if held := data.Buffers()[index]; held != nil {
		return held.Bytes()
	}
	return nil
}

// Spans returns a function that gives the range of a row's bytes in a string or
// binary array that is not of views, or of its items in any kind of list or map.
func Spans(data arrow.ArrayData) func(row int) (from, to int) {
	switch t := StorageType(data.DataType()).(type) {
	case *arrow.FixedSizeListType:
		return strides(data.Offset(), int(t.Len()))
	case arrow.FixedWidthDataType:
		return strides(data.Offset(), t.Bytes())
	case *arrow.ListViewType:
		return viewSpans[int32](data)
	case *arrow.LargeListViewType:
		return viewSpans[int64](data)
	case *arrow.LargeListType, *arrow.LargeStringType, *arrow.LargeBinaryType:
		return offsetSpans[int64](data)
	}
	return offsetSpans[int32](data)
}

func strides(offset, width int) func(int) (int, int) {
	return func(row int) (int, int) { return (offset + row) * width, (offset + row + 1) * width }
}

func offsetSpans[O int32 | int64](data arrow.ArrayData) func(int) (int, int) {
	offsets := buffer[O](data, 1, data.Len()+1)
	return func(row int) (int, int) { return int(offsets[row]), int(offsets[row+1]) }
}

func viewSpans[O int32 | int64](data arrow.ArrayData) func(int) (int, int) {
	offsets, sizes := buffer[O](data, 1, data.Len()), buffer[O](data, 2, data.Len())
	return func(row int) (int, int) { return int(offsets[row]), int(offsets[row] + sizes[row]) }
}

// Bytes returns a function that gives the bytes of a row that is not null, for
// any string, binary or fixed-width array but one of booleans.
func Bytes(data arrow.ArrayData) func(row int) []byte {
	index := 2
	switch StorageType(data.DataType()).(type) {
	case arrow.BinaryViewDataType:
		return viewBytes(data)
	case arrow.FixedWidthDataType:
		index = 1
	}
	span, bytes := Spans(data), bufferBytes(data, index)
	return func(row int) []byte {
		from, to := span(row)
		return bytes[from:to]
	}
}

func viewBytes(data arrow.ArrayData) func(int) []byte {
	views := Values[arrow.ViewHeader](data)
	return func(row int) []byte {
		view := &views[row]
		if view.IsInline() {
			return view.InlineBytes()
		}
		return bufferBytes(data, 2+int(view.BufferIndex()))[view.BufferOffset():][:view.Len()]
	}
}

// Entries returns the values of a dictionary or run-end encoded array, and for
// each row the index of its value, which is negative for a null.
func Entries(data arrow.ArrayData) (values arrow.ArrayData, indexes []int32) {
	indexes = make([]int32, data.Len())
	t, ok := StorageType(data.DataType()).(*arrow.DictionaryType)
	if !ok {
		switch ends := data.Children()[0]; ends.DataType().ID() {
		case arrow.INT16:
			expandRuns(indexes, Values[int16](ends), data.Offset())
		case arrow.INT32:
			expandRuns(indexes, Values[int32](ends), data.Offset())
		default:
			expandRuns(indexes, Values[int64](ends), data.Offset())
		}
		return data.Children()[1], indexes
	}
	switch t.Bytes() {
	case 1:
		convert(indexes, Values[uint8](data))
	case 2:
		convert(indexes, Values[uint16](data))
	case 4:
		copy(indexes, Values[int32](data))
	default:
		convert(indexes, Values[int64](data))
	}
	if validity := ValidityOf(data); validity.Bits != nil {
		for row := range indexes {
			if validity.IsNull(row) {
				indexes[row] = -1
			}
		}
	}
	return data.Dictionary(), indexes
}

func expandRuns[E int16 | int32 | int64](indexes []int32, ends []E, offset int) {
	run := sort.Search(len(ends), func(i int) bool { return int(ends[i]) > offset })
	for row := range indexes {
		for int(ends[run]) <= offset+row {
			run++
		}
		indexes[row] = int32(run)
	}
}

type integer interface {
	uint8 | uint16 | int32 | int64
}

func convert[To, From integer](dst []To, src []From) {
	for i, value := range src {
		dst[i] = To(value)
	}
}

// Variants returns, for each row of a union, which child holds it and where.
func Variants(data arrow.ArrayData) func(row int) (child, index int) {
	t := StorageType(data.DataType()).(arrow.UnionType)
	codes, children := Values[int8](data), t.ChildIDs()
	if t.Mode() == arrow.SparseMode {
		offset := data.Offset()
		return func(row int) (int, int) { return children[codes[row]], offset + row }
	}
	offsets := buffer[int32](data, 2, data.Len())
	return func(row int) (int, int) { return children[codes[row]], int(offsets[row]) }
}

// Copy returns a buffer with the values.
func Copy[T any](allocator memory.Allocator, values []T) *memory.Buffer {
	vec := NewVec[T](allocator)
	vec.Append(values...)
	return vec.Finish()
}

// integers returns values, with zero for negative ones, as an integer type's buffer.
func integers(allocator memory.Allocator, t arrow.DataType, values []int32) (*memory.Buffer, error) {
	bits := t.(arrow.FixedWidthDataType).BitWidth()
	limit := int32(math.MaxInt32)
	if bits < 32 {
		limit = 1<<bits - 1
		if arrow.IsSignedInteger(t.ID()) {
			limit >>= 1
		}
	}
	switch bits {
	case 8:
		return narrow[uint8](allocator, values, limit)
	case 16:
		return narrow[uint16](allocator, values, limit)
	case 32:
		return narrow[int32](allocator, values, limit)
	}
	return narrow[int64](allocator, values, limit)
}

func narrow[T integer](allocator memory.Allocator, values []int32, limit int32) (*memory.Buffer, error) {
	vec := NewVec[T](allocator)
	defer vec.Release()
	dst := vec.Extend(len(values))
	for i, value := range values {
		if value > limit {
			return nil, ErrOverflow
		}
		dst[i] = T(max(value, 0))
	}
	return vec.Finish(), nil
}

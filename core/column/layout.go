package column

import (
	"github.com/apache/arrow-go/v18/arrow"
)

// StorageType is the type that lays t's values out: t itself, but for an extension.
func StorageType(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

// Buffer views n values of one of an array's buffers, from the array's offset.
func Buffer[T any](data arrow.ArrayData, index, n int) []T {
	if data.Len() == 0 {
		return make([]T, n)
	}
	return Cast[T](data.Buffers()[index].Bytes())[data.Offset():][:n]
}

// RawBuffer is the whole of one of an array's buffers, whatever its offset, or nil.
func RawBuffer(data arrow.ArrayData, index int) []byte {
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
	offsets := Buffer[O](data, 1, data.Len()+1)
	return func(row int) (int, int) { return int(offsets[row]), int(offsets[row+1]) }
}

func viewSpans[O int32 | int64](data arrow.ArrayData) func(int) (int, int) {
	offsets, sizes := Buffer[O](data, 1, data.Len()), Buffer[O](data, 2, data.Len())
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
	span, bytes := Spans(data), RawBuffer(data, index)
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
		return RawBuffer(data, 2+int(view.BufferIndex()))[view.BufferOffset():][:view.Len()]
	}
}

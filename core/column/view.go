package column

import "github.com/apache/arrow-go/v18/arrow"

// Values views a fixed-width array, sliced or not, as values of T, which must
// have the same width.
func Values[T any](data arrow.ArrayData) []T {
	if data.Len() == 0 {
		return nil
	}
	return Cast[T](data.Buffers()[1].Bytes())[data.Offset():][:data.Len()]
}

// Offsets returns the Len+1 offsets of a string, binary, list or map array.
func Offsets(data arrow.ArrayData) []int32 { return Buffer[int32](data, 1, data.Len()+1) }

// Strings views a string or binary array: value i is bytes[offsets[i]:offsets[i+1]].
// The capacity of bytes includes [Slack] only if a Vec made the array.
func Strings(data arrow.ArrayData) (offsets []int32, bytes []byte) {
	return Offsets(data), RawBuffer(data, 2)
}

// Validity is a view of an array's null bitmap.
type Validity struct {
	// Bits is nil when no row is null. Row i is bit Offset+i, and set if valid.
	Bits   []byte
	Offset int
}

// ValidityOf views the bitmap of an array that is not of the null type.
func ValidityOf(data arrow.ArrayData) Validity {
	buffers := data.Buffers()
	if data.NullN() == 0 || len(buffers) == 0 || buffers[0] == nil || buffers[0].Len() == 0 {
		return Validity{}
	}
	return Validity{Bits: buffers[0].Bytes(), Offset: data.Offset()}
}

// IsNull reports whether the row is null.
func (v Validity) IsNull(row int) bool {
	bit := v.Offset + row
	return v.Bits != nil && v.Bits[bit>>3]>>(bit&7)&1 == 0
}

// Word returns the validity of up to 64 rows from row on, lowest bit first. The
// bitmap must not be nil.
func (v Validity) Word(row, count int) uint64 {
	first := v.Offset + row
	shift := first & 7
	covering := v.Bits[first>>3 : (first+count+7)>>3]
	var word uint64
	for i, b := range covering[:min(8, len(covering))] {
		word |= uint64(b) << (8 * i)
	}
	word >>= shift
	if len(covering) > 8 {
		word |= uint64(covering[8]) << (64 - shift)
	}
	return word & (1<<count - 1)
}

// BatchSize is about how many bytes a batch's own rows take, sliced or not.
func BatchSize(batch arrow.RecordBatch) int64 {
	var size int64
	for _, values := range batch.Columns() {
		size += Size(values.Data(), 0, values.Len())
	}
	return size
}

// Size is about how many bytes rows from to to of an array take. An entry of a
// dictionary counts for each row that has it, as it does once written.
func Size(data arrow.ArrayData, from, to int) int64 {
	if from == to {
		return 0
	}
	rows := int64(to - from)
	switch t := StorageType(data.DataType()).(type) {
	case *arrow.StringType, *arrow.BinaryType:
		offsets := Offsets(data)
		return 4*rows + int64(offsets[to]-offsets[from])
	case *arrow.ListType, *arrow.MapType:
		offsets := Offsets(data)
		return 4*rows + Size(data.Children()[0], int(offsets[from]), int(offsets[to]))
	case *arrow.StructType:
		size := rows
		for _, child := range data.Children() {
			size += Size(child, data.Offset()+from, data.Offset()+to)
		}
		return size
	case *arrow.DictionaryType:
		entries := data.Dictionary()
		return rows * (int64(t.Bytes()) + Size(entries, 0, entries.Len())/int64(max(1, entries.Len())))
	case arrow.FixedWidthDataType:
		return rows * int64(max(1, t.BitWidth()/8))
	}
	return rareSize(data, from, to)
}

func rareSize(data arrow.ArrayData, from, to int) int64 {
	rows := int64(to - from)
	switch StorageType(data.DataType()).(type) {
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		offsets := Buffer[int64](data, 1, data.Len()+1)
		return 8*rows + offsets[to] - offsets[from]
	case arrow.BinaryViewDataType:
		size, views, validity := 16*rows, Values[arrow.ViewHeader](data), ValidityOf(data)
		for row := from; row < to; row++ {
			if !views[row].IsInline() && !validity.IsNull(row) {
				size += int64(views[row].Len())
			}
		}
		return size
	case *arrow.LargeListType, *arrow.FixedSizeListType:
		span := Spans(data)
		first, _ := span(from)
		_, end := span(to - 1)
		return 8*rows + Size(data.Children()[0], first, end)
	}
	// What is left is taken to have an average item of each child in each row.
	size := rows
	for _, child := range data.Children() {
		size += rows * Size(child, 0, child.Len()) / int64(max(1, child.Len()))
	}
	return size
}

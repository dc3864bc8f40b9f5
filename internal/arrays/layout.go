// Package arrays takes, joins, compares and re-encodes Arrow arrays of any type.
package arrays

import (
	"fmt"
	"math"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// ErrOverflow is an array too large for the offsets, indexes or run ends of its
// type. Fewer rows at a time would fit.
var ErrOverflow = fmt.Errorf("one batch holds more than its type can count, which is %w", core.ErrLimit)

// Relabel returns the same memory as another type with the same layout.
func Relabel(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	relabelled := array.NewData(t, data.Len(), data.Buffers(), data.Children(), data.NullN(), data.Offset())
	if column.StorageType(t).ID() == arrow.DICTIONARY {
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

// ChildFields returns the fields of the children that an array of type t has.
func ChildFields(t arrow.DataType) []arrow.Field {
	if nested, ok := column.StorageType(t).(arrow.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

// Field returns the rows of a child of a struct or sparse union that belong to
// the parent, which may be sliced. The caller releases them.
func Field(parent arrow.ArrayData, child int) arrow.ArrayData {
	return Slice(parent.Children()[child], parent.Offset(), parent.Offset()+parent.Len())
}

// Entries returns the values of a dictionary or run-end encoded array, and for
// each row the index of its value, which is negative for a null.
func Entries(data arrow.ArrayData) (values arrow.ArrayData, indexes []int32) {
	indexes = make([]int32, data.Len())
	t, ok := column.StorageType(data.DataType()).(*arrow.DictionaryType)
	if !ok {
		switch ends := data.Children()[0]; ends.DataType().ID() {
		case arrow.INT16:
			expandRuns(indexes, column.Values[int16](ends), data.Offset())
		case arrow.INT32:
			expandRuns(indexes, column.Values[int32](ends), data.Offset())
		default:
			expandRuns(indexes, column.Values[int64](ends), data.Offset())
		}
		return data.Children()[1], indexes
	}
	switch t.Bytes() {
	case 1:
		convert(indexes, column.Values[uint8](data))
	case 2:
		convert(indexes, column.Values[uint16](data))
	case 4:
		copy(indexes, column.Values[int32](data))
	default:
		convert(indexes, column.Values[int64](data))
	}
	FillNulls(indexes, data, -1)
	return data.Dictionary(), indexes
}

// FillNulls sets the value of each row of dst that is null in data.
func FillNulls[T any](dst []T, data arrow.ArrayData, value T) {
	if validity := column.ValidityOf(data); validity.Bits != nil {
		for row := range dst {
			if validity.IsNull(row) {
				dst[row] = value
			}
		}
	}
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
	t := column.StorageType(data.DataType()).(arrow.UnionType)
	codes, children := column.Values[int8](data), t.ChildIDs()
	if t.Mode() == arrow.SparseMode {
		offset := data.Offset()
		return func(row int) (int, int) { return children[codes[row]], offset + row }
	}
	offsets := column.Buffer[int32](data, 2, data.Len())
	return func(row int) (int, int) { return children[codes[row]], int(offsets[row]) }
}

// Copy returns a buffer with the values.
func Copy[T any](allocator memory.Allocator, values []T) *memory.Buffer {
	vec := column.NewVec[T](allocator)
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
	vec := column.NewVec[T](allocator)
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

// Package sortkey spells rows as bytes that compare as the rows do, so that sorting and
// matching need know no type.
//
// Two rows have the same key just when they are equal, and no key is the start of another.
// A null equals a null and comes last. A NaN equals a NaN and is above every number, and
// 0.0 equals -0.0. Lists and structs are ordered by their first difference, as in DuckDB.
package sortkey

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Each value begins with present or null. Text and lists finish with end.
const (
	end     = 0
	present = 1
	null    = 2
)

// Column is one part of a key.
type Column struct {
	Values     arrow.Array
	Descending bool
}

// An appender adds the key of one value to dst.
type appender func(dst []byte, row int) []byte

// IsOrdered is false for a type that has an interval or a union in it. Its keys tell only what is equal.
func IsOrdered(t arrow.DataType) bool {
	t = arrays.ValueType(t)
	hasUnordered := slices.ContainsFunc(arrays.ChildFields(t), func(field arrow.Field) bool { return !IsOrdered(field.Type) })
	return arrays.IsOrdered(t) && !arrow.IsUnion(t.ID()) && !hasUnordered
}

// Encode returns a binary array with the key of each row.
func Encode(allocator memory.Allocator, columns []Column, rows int) (arrow.Array, error) {
	appenders, estimate := make([]appender, len(columns)), 0
	for i, c := range columns {
		if appenders[i] = newAppender(c.Values.Data()); c.Descending {
			appenders[i] = reversed(appenders[i])
		}
		estimate += rows + int(column.Size(c.Values.Data(), 0, rows))
	}
	scratch, ends := column.NewVec[byte](allocator), column.NewVec[int32](allocator)
	defer scratch.Release()
	defer ends.Release()
	scratch.Reserve(estimate)
	keys, offsets := scratch.Values, ends.Extend(rows+1)
	offsets[0] = 0
	for row := range rows {
		for _, appendKey := range appenders {
			keys = appendKey(keys, row)
		}
		if len(keys) > math.MaxInt32 {
			return nil, arrays.ErrOverflow
		}
		offsets[row+1] = int32(len(keys))
	}
	buffers := []*memory.Buffer{nil, ends.Finish(), arrays.Copy(allocator, keys)}
	return column.NewArray(column.NewData(arrow.BinaryTypes.Binary, rows, 0, buffers)), nil
}

// reversed leaves the first byte as it is, so that nulls stay last.
func reversed(appendKey appender) appender {
	return func(dst []byte, row int) []byte {
		start := len(dst)
		dst = appendKey(dst, row)
		value := dst[start+1:]
		for ; len(value) >= 8; value = value[8:] {
			binary.LittleEndian.PutUint64(value, ^binary.LittleEndian.Uint64(value))
		}
		for i := range value {
			value[i] = ^value[i]
		}
		return dst
	}
}

func newAppender(data arrow.ArrayData) appender {
	switch column.StorageType(data.DataType()).ID() {
	case arrow.NULL:
		return func(dst []byte, _ int) []byte { return append(dst, null) }
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED:
		values, indexes := arrays.Entries(data)
		appendEntry := newAppender(values)
		return func(dst []byte, row int) []byte {
			if indexes[row] < 0 {
				return append(dst, null)
			}
			return appendEntry(dst, int(indexes[row]))
		}
	}
	validity, appendValue := column.ValidityOf(data), valueAppender(data)
	if validity.Bits == nil {
		return appendValue
	}
	return func(dst []byte, row int) []byte {
		if validity.IsNull(row) {
			return append(dst, null)
		}
		return appendValue(dst, row)
	}
}

func valueAppender(data arrow.ArrayData) appender {
	switch t := column.StorageType(data.DataType()).(type) {
	case *arrow.BooleanType:
		bits, offset := column.RawBuffer(data, 1), data.Offset()
		return func(dst []byte, row int) []byte {
			return append(dst, present, byte(arrays.OneIf(bitutil.BitIsSet(bits, offset+row))))
		}
	case *arrow.Float16Type:
		values := column.Values[float16.Num](data)
		return func(dst []byte, row int) []byte { return appendFloat(dst, float64(values[row].Float32())) }
	case *arrow.Float32Type:
		values := column.Values[float32](data)
		return func(dst []byte, row int) []byte { return appendFloat(dst, float64(values[row])) }
	case *arrow.Float64Type:
		values := column.Values[float64](data)
		return func(dst []byte, row int) []byte { return appendFloat(dst, values[row]) }
	case *arrow.FixedSizeBinaryType:
		value := column.Bytes(data)
		return func(dst []byte, row int) []byte { return append(append(dst, present), value(row)...) }
	case arrow.BinaryDataType:
		return textAppender(data)
	case arrow.FixedWidthDataType:
		return integerAppender(data, t)
	}
	return nestedAppender(data)
}

func appendFloat(dst []byte, value float64) []byte {
	const sign = 1 << 63
	bits := math.Float64bits(value)
	switch {
	case math.IsNaN(value):
		bits = math.MaxUint64
	case value == 0:
		bits = sign
	default:
		bits ^= uint64(int64(bits)>>63) | sign
	}
	return binary.BigEndian.AppendUint64(append(dst, present), bits)
}

// integerAppender also serves decimals, dates and times. Flipping the sign puts negative values first.
func integerAppender(data arrow.ArrayData, t arrow.FixedWidthDataType) appender {
	sign := byte(0x80)
	if arrow.IsUnsignedInteger(t.ID()) {
		sign = 0
	}
	switch t.Bytes() {
	case 4:
		values, flip := column.Values[uint32](data), uint32(sign)<<24
		return func(dst []byte, row int) []byte {
			return binary.BigEndian.AppendUint32(append(dst, present), values[row]^flip)
		}
	case 8:
		values, flip := column.Values[uint64](data), uint64(sign)<<56
		return func(dst []byte, row int) []byte {
			return binary.BigEndian.AppendUint64(append(dst, present), values[row]^flip)
		}
	}
	value := column.Bytes(data)
	return func(dst []byte, row int) []byte {
		start := len(dst) + 1
		dst = append(append(dst, present), value(row)...)
		slices.Reverse(dst[start:])
		dst[start] ^= sign
		return dst
	}
}

// escape lets end finish a text: the bytes 0 and 1 are spelled as 1 1 and 1 2.
const escape = 1

func needsEscapes(text []byte) bool {
	return bytes.IndexByte(text, end) >= 0 || bytes.IndexByte(text, escape) >= 0
}

// plainTextAppender is nil unless one look at the whole array shows that it needs no escapes.
func plainTextAppender[O int32 | int64](data arrow.ArrayData) appender {
	// Looking through a huge dictionary for every batch would cost more than it saves.
	const mostScanned = 4 << 20
	offsets, content := column.Buffer[O](data, 1, data.Len()+1), column.RawBuffer(data, 2)
	if all := content[offsets[0]:offsets[data.Len()]]; len(all) > mostScanned || needsEscapes(all) {
		return nil
	}
	return func(dst []byte, row int) []byte {
		dst = append(append(dst, present), content[offsets[row]:offsets[row+1]]...)
		return append(dst, end)
	}
}

func textAppender(data arrow.ArrayData) appender {
	var plain appender
	switch column.StorageType(data.DataType()).ID() {
	case arrow.STRING, arrow.BINARY:
		plain = plainTextAppender[int32](data)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		plain = plainTextAppender[int64](data)
	}
	if plain != nil {
		return plain
	}
	value := column.Bytes(data)
	return func(dst []byte, row int) []byte {
		text := value(row)
		dst = append(dst, present)
		if !needsEscapes(text) {
			return append(append(dst, text...), end)
		}
		for _, b := range text {
			if b <= escape {
				dst = append(dst, escape, b+1)
			} else {
				dst = append(dst, b)
			}
		}
		return append(dst, end)
	}
}

func nestedAppender(data arrow.ArrayData) appender {
	children := make([]appender, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = newAppender(child)
	}
	switch column.StorageType(data.DataType()).(type) {
	case arrow.UnionType:
		variant := arrays.Variants(data)
		return func(dst []byte, row int) []byte {
			child, index := variant(row)
			return children[child](append(dst, present, byte(child)), index)
		}
	case arrow.ListLikeType:
		span := column.Spans(data)
		return func(dst []byte, row int) []byte {
			dst = append(dst, present)
			for item, last := span(row); item < last; item++ {
				dst = children[0](dst, item)
			}
			return append(dst, end)
		}
	}
	offset := data.Offset()
	return func(dst []byte, row int) []byte {
		dst = append(dst, present)
		for _, appendField := range children {
			dst = appendField(dst, offset+row)
		}
		return dst
	}
}

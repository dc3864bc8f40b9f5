// Package rowpack packs the plain columns of a batch into one, a row to a value, and back.
// Moving a row then takes one copy, where it would take a cache miss for each column.
//
// A row has a bit for each null, then the values of one width, then each string after its length.
package rowpack

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
)

// Layout says where the columns of a schema go. It may be used concurrently.
type Layout struct {
	// Schema has the columns that are left as they are, and then the packed one.
	Schema *arrow.Schema

	original *arrow.Schema
	// loose lists the columns that are left.
	loose          []int
	fixed, strings []field
	// A row starts with nullBytes, and its strings start at fixedBytes.
	nullBytes, fixedBytes int
}

// field is a packed column. A boolean has a width of 1, and a string that of its offsets.
type field struct {
	column, nullBit int
	place, width    int
	isBoolean       bool
}

const (
	// fewestPacked are as many columns as repay packing them.
	fewestPacked = 3
	// blockRows are gone through for all columns in turn, so that they stay in the nearest cache.
	blockRows = 128
	// A string's length takes a byte, and from longString on that and four more.
	longString = 255
)

// NewLayout is nil for a schema that would gain nothing.
func NewLayout(schema *arrow.Schema) *Layout {
	l := &Layout{original: schema}
	var fields []arrow.Field
	for i, own := range schema.Fields() {
		f := field{column: i, nullBit: i - len(l.loose)}
		switch t := column.StorageType(own.Type).(type) {
		case *arrow.StringType, *arrow.BinaryType:
			f.width = 4
			l.strings = append(l.strings, f)
		case *arrow.LargeStringType, *arrow.LargeBinaryType:
			f.width = 8
			l.strings = append(l.strings, f)
		default:
			if f.width = widthOf(t); f.width == 0 {
				l.loose, fields = append(l.loose, i), append(fields, own)
				continue
			}
			f.isBoolean = t.ID() == arrow.BOOL
			l.fixed = append(l.fixed, f)
		}
	}
	packed := len(l.fixed) + len(l.strings)
	if packed < fewestPacked {
		return nil
	}
	l.nullBytes = (packed + 7) / 8
	l.fixedBytes = l.nullBytes
	for i := range l.fixed {
		l.fixed[i].place = l.fixedBytes
		l.fixedBytes += l.fixed[i].width
	}
	l.Schema = arrow.NewSchema(append(fields, arrow.Field{Type: arrow.BinaryTypes.LargeBinary}), nil)
	return l
}

// widthOf is zero for a type whose values are not simply bytes of one width.
func widthOf(t arrow.DataType) int {
	fixed, isFixed := t.(arrow.FixedWidthDataType)
	if !isFixed || t.ID() == arrow.DICTIONARY {
		return 0
	}
	return (fixed.BitWidth() + 7) / 8
}

func offsetsOf[O int32 | int64](data arrow.ArrayData) []O {
	return column.Buffer[O](data, 1, data.Len()+1)
}

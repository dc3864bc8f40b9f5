package core

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// ViewTable builds the table of a [View] a row at a time.
type ViewTable struct{ builder *array.RecordBuilder }

// NewViewTable takes a name for each column. One that starts with # holds
// integers, one with ? booleans, and any other strings.
func NewViewTable(columns ...string) ViewTable {
	fields := make([]arrow.Field, len(columns))
	for i, name := range columns {
		fields[i] = arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
		switch name[0] {
		case '#':
			fields[i].Name, fields[i].Type = name[1:], arrow.PrimitiveTypes.Int64
		case '?':
			fields[i].Name, fields[i].Type = name[1:], arrow.FixedWidthTypes.Boolean
		}
	}
	return ViewTable{array.NewRecordBuilder(memory.NewGoAllocator(), arrow.NewSchema(fields, nil))}
}

// Add appends a row of int, int64, bool and string cells. Nil is a null.
func (t ViewTable) Add(row ...any) {
	for i, cell := range row {
		switch cell := cell.(type) {
		case int:
			t.builder.Field(i).(*array.Int64Builder).Append(int64(cell))
		case int64:
			t.builder.Field(i).(*array.Int64Builder).Append(cell)
		case bool:
			t.builder.Field(i).(*array.BooleanBuilder).Append(cell)
		case string:
			t.builder.Field(i).(*array.StringBuilder).Append(strings.ToValidUTF8(cell, "\uFFFD"))
		default:
			t.builder.Field(i).AppendNull()
		}
	}
}

// Batch returns the rows, which are left to the garbage collector.
func (t ViewTable) Batch() arrow.RecordBatch { return t.builder.NewRecordBatch() }

package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// NewData assembles an array's data. It takes over the caller's references to
// the buffers, of which any may be nil, and to the children.
func NewData(t arrow.DataType, rows, nulls int, buffers []*memory.Buffer, children ...arrow.ArrayData) arrow.ArrayData {
	data := array.NewData(t, rows, buffers, children, nulls, 0)
	memory.ReleaseBuffers(buffers)
	ReleaseAll(children)
	return data
}

// NewArray wraps data, and takes over the caller's reference to it.
func NewArray(data arrow.ArrayData) arrow.Array {
	defer data.Release()
	return array.MakeFromData(data)
}

// NewBatch assembles a batch, and takes over the caller's references to the columns.
func NewBatch(schema *arrow.Schema, columns []arrow.Array, rows int) arrow.RecordBatch {
	defer ReleaseAll(columns)
	return array.NewRecordBatch(schema, columns, int64(rows))
}

// ReleaseAll releases those of the arrays, data or batches that are not nil.
func ReleaseAll[T interface{ Release() }](all []T) {
	for _, one := range all {
		if any(one) != nil {
			one.Release()
		}
	}
}

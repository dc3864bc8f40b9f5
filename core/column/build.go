package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Nulls builds a validity bitmap from the rows that are null, so that a row
// with a value costs nothing.
type Nulls struct {
	bits  Vec[byte]
	count int
}

// NewNulls returns a bitmap in which every row is valid.
func NewNulls(allocator memory.Allocator) Nulls { return Nulls{bits: NewVec[byte](allocator)} }

// Set marks a row as null. It is called at most once for each row.
func (n *Nulls) Set(row int) {
	if row>>3 >= len(n.bits.Values) {
		n.cover(row + 512)
	}
	n.bits.Values[row>>3] &^= 1 << (row & 7)
	n.count++
}

func (n *Nulls) cover(rows int) {
	added := n.bits.Extend(max(0, (rows+7)>>3-len(n.bits.Values)))
	for i := range added {
		added[i] = 0xff
	}
}

// Count is the number of nulls so far.
func (n *Nulls) Count() int { return n.count }

// Finish returns the bitmap of so many rows, nil if none is null, and the number
// of nulls. It leaves n empty.
func (n *Nulls) Finish(rows int) (*memory.Buffer, int) {
	count := n.count
	if count == 0 {
		return nil, 0
	}
	n.cover(rows)
	n.bits.Values, n.count = n.bits.Values[:(rows+7)>>3], 0
	return n.bits.Finish(), count
}

// Release frees the bitmap, and leaves n empty.
func (n *Nulls) Release() {
	n.bits.Release()
	n.count = 0
}

// NewData assembles an array's data. It takes over the caller's references to
// the buffers, of which any may be nil, and to the children.
func NewData(t arrow.DataType, rows, nulls int, buffers []*memory.Buffer, children ...arrow.ArrayData) arrow.ArrayData {
	data := array.NewData(t, rows, buffers, children, nulls, 0)
	for _, buffer := range buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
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

package arrange_test

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/arrange"
)

// cell is one value of an array.
type cell struct {
	values arrow.Array
	row    int
}

// resolved looks through encodings and extensions.
func (c cell) resolved() (_ cell, isNull bool) {
	switch values := c.values.(type) {
	case *array.Null:
		return c, true
	case array.ExtensionArray:
		return cell{values.Storage(), c.row}.resolved()
	case *array.RunEndEncoded:
		return cell{values.Values(), values.GetPhysicalIndex(c.row)}.resolved()
	case *array.Dictionary:
		if values.IsValid(c.row) {
			return cell{values.Dictionary(), values.GetValueIndex(c.row)}.resolved()
		}
	}
	return c, c.values.IsNull(c.row)
}

// parts are the items of a list, the fields of a struct, or the value of a union.
func (c cell) parts() (parts []cell) {
	switch values := c.values.(type) {
	case *array.Struct:
		for i := range values.NumField() {
			parts = append(parts, cell{values.Field(i), c.row})
		}
	case array.ListLike:
		for item, end := column.Spans(values.Data())(c.row); item < end; item++ {
			parts = append(parts, cell{values.ListValues(), item})
		}
	case array.Union:
		child, index := arrays.Variants(values.Data())(c.row)
		parts = append(parts, cell{array.MakeFromData(values.Data().Children()[child]), index})
	}
	return parts
}

func (c cell) float() (_ float64, isFloat bool) {
	switch values := c.values.(type) {
	case *array.Float16:
		return float64(values.Value(c.row).Float32()), true
	case *array.Float32:
		return float64(values.Value(c.row)), true
	case *array.Float64:
		return values.Value(c.row), true
	}
	return 0, false
}

// compareCells orders in any way the values that have no order.
func compareCells(a, b cell, descending bool) int {
	a, aIsNull := a.resolved()
	b, bIsNull := b.resolved()
	switch {
	case aIsNull || bIsNull:
		return arrays.OneIf(aIsNull) - arrays.OneIf(bIsNull)
	case descending:
		return compareCells(b, a, false)
	case !arrays.IsOrdered(a.values.DataType()):
		return bytes.Compare(column.Bytes(a.values.Data())(a.row), column.Bytes(b.values.Data())(b.row))
	}
	if union, ok := a.values.(array.Union); ok {
		if order := cmp.Compare(union.ChildID(a.row), b.values.(array.Union).ChildID(b.row)); order != 0 {
			return order
		}
	}
	if arrow.IsNested(a.values.DataType().ID()) {
		return slices.CompareFunc(a.parts(), b.parts(), func(x, y cell) int { return compareCells(x, y, false) })
	}
	x, _ := a.float()
	y, _ := b.float()
	if math.IsNaN(x) || math.IsNaN(y) {
		return arrays.OneIf(math.IsNaN(x)) - arrays.OneIf(math.IsNaN(y))
	}
	return int(must(arrays.NewComparer(a.values, b.values))(a.row, b.row)) - int(arrays.Same)
}

// row is one row of a batch.
type row struct {
	batch arrow.RecordBatch
	index int
}

func rowsOf(table formattest.Table) (rows []row) {
	for _, batch := range table.Batches {
		for index := range int(batch.NumRows()) {
			rows = append(rows, row{batch, index})
		}
	}
	return rows
}

func tableOf(schema *arrow.Schema, rows []row) formattest.Table {
	table := formattest.Table{Schema: schema}
	for _, r := range rows {
		table.Batches = append(table.Batches, r.batch.NewSlice(int64(r.index), int64(r.index+1)))
	}
	return table
}

func byKeys(keys []arrange.Key) func(a, b row) int {
	return func(a, b row) int {
		for _, key := range keys {
			at := key.Indexes[0]
			if order := compareCells(cell{a.batch.Column(at), a.index}, cell{b.batch.Column(at), b.index}, key.Descending); order != 0 {
				return order
			}
		}
		return 0
	}
}

func sortPlainly(table formattest.Table, keys []arrange.Key) []row {
	return slices.SortedStableFunc(slices.Values(rowsOf(table)), byKeys(keys))
}

func distinctPlainly(table formattest.Table, keys []arrange.Key) []row {
	compare, isFirst := byKeys(keys), map[row]bool{}
	for _, first := range slices.CompactFunc(sortPlainly(table, keys), func(a, b row) bool { return compare(a, b) == 0 }) {
		isFirst[first] = true
	}
	return slices.DeleteFunc(rowsOf(table), func(r row) bool { return !isFirst[r] })
}

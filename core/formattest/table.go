package formattest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Table is a sequence of batches.
type Table struct {
	Schema  *arrow.Schema
	Batches []arrow.RecordBatch
}

// NumRows counts the rows of every batch.
func (t Table) NumRows() int64 {
	var rows int64
	for _, batch := range t.Batches {
		rows += batch.NumRows()
	}
	return rows
}

// Release releases every batch.
func (t Table) Release() { column.ReleaseAll(t.Batches) }

// Slice returns rows from to to, which are left to the garbage collector.
func (t Table) Slice(from, to int64) Table {
	slice := Table{Schema: t.Schema}
	for _, batch := range t.Batches {
		if start, end := max(from, 0), min(to, batch.NumRows()); start < end {
			slice.Batches = append(slice.Batches, batch.NewSlice(start, end))
		}
		from, to = from-batch.NumRows(), to-batch.NumRows()
	}
	return slice
}

// Select returns the columns at the indexes, which are left to the garbage collector.
func (t Table) Select(indexes ...int) Table {
	fields := make([]arrow.Field, len(indexes))
	for i, index := range indexes {
		fields[i] = t.Schema.Field(index)
	}
	selected := Table{Schema: arrow.NewSchema(fields, nil)}
	for _, batch := range t.Batches {
		selected.Batches = append(selected.Batches, stream.Pick(batch, selected.Schema, indexes))
	}
	return selected
}

// Compare describes the first difference in names, types or values, wherever the
// batches are cut. Floats are compared by their bits.
func Compare(got, want Table) error {
	if err := compareSchemas(got.Schema, want.Schema); err != nil {
		return err
	}
	for i := range want.Schema.NumFields() {
		if err := compareColumn(cursor{batches: got.Batches, index: i}, cursor{batches: want.Batches, index: i}); err != nil {
			return fmt.Errorf("column %q (%s), %w", want.Schema.Field(i).Name, want.Schema.Field(i).Type, err)
		}
	}
	if got.NumRows() != want.NumRows() {
		return fmt.Errorf("got %d rows, want %d", got.NumRows(), want.NumRows())
	}
	return nil
}

func compareSchemas(got, want *arrow.Schema) error {
	for i := range min(got.NumFields(), want.NumFields()) {
		if a, b := got.Field(i), want.Field(i); a.Name != b.Name || signature(a.Type) != signature(b.Type) {
			return fmt.Errorf("column %d: got %q of %s, want %q of %s", i, a.Name, a.Type, b.Name, b.Type)
		}
	}
	if got.NumFields() != want.NumFields() {
		return fmt.Errorf("got %d columns, want %d", got.NumFields(), want.NumFields())
	}
	return nil
}

func compareColumn(got, want cursor) error {
	for row := 0; got.next() && want.next(); row++ {
		if !bytes.Equal(got.key, want.key) {
			return fmt.Errorf("row %d: got %s, want %s", row, got.describe(), want.describe())
		}
	}
	return nil
}

// cursor walks one column through a table's batches.
type cursor struct {
	batches  []arrow.RecordBatch
	index    int
	values   arrow.Array
	identity func([]byte, int) []byte
	row      int
	key      []byte
}

func (c *cursor) next() bool {
	for c.row++; c.values == nil || c.row >= c.values.Len(); c.row = 0 {
		if len(c.batches) == 0 {
			return false
		}
		c.values, c.batches = c.batches[0].Column(c.index), c.batches[1:]
		c.identity = arrays.Identity(c.values.Data())
	}
	c.key = c.identity(c.key[:0], c.row)
	return true
}

func (c *cursor) describe() string {
	return fmt.Sprintf("%.200q (bits %.24x)", c.values.ValueStr(c.row), c.key)
}

// WriteAll returns the table as a file.
func WriteAll(ctx context.Context, format core.Format, table Table, config core.CreateConfig) ([]byte, error) {
	var file bytes.Buffer
	err := writeTo(ctx, &file, format, table, config)
	return file.Bytes(), err
}

func writeTo(ctx context.Context, sink io.Writer, format core.Format, table Table, config core.CreateConfig) error {
	writer, err := format.Create(ctx, sink, table.Schema, config)
	if err != nil {
		return err
	}
	defer writer.Close()
	if err := writeBatches(ctx, writer, table, config.Env.WithDefaults().Allocator); err != nil {
		return err
	}
	return writer.Finish(ctx)
}

// writeBatches lends the writer copies, so that the allocator sees how it treats them.
func writeBatches(ctx context.Context, writer core.Writer, table Table, allocator memory.Allocator) error {
	for _, batch := range table.Batches {
		lent := cloneBatch(allocator, batch)
		err := writer.Write(ctx, lent)
		if lent.Release(); err != nil {
			return err
		}
	}
	return nil
}

// ReadAll scans a file. The caller releases the table, which is empty after an error.
func ReadAll(ctx context.Context, format core.Format, content []byte, config core.OpenConfig, scan core.Scan) (Table, error) {
	file, err := format.Open(ctx, source.Bytes("sample", content), config)
	if err != nil {
		return Table{}, err
	}
	defer file.Close()
	reader, err := file.Scan(ctx, scan)
	if err != nil {
		return Table{}, err
	}
	defer reader.Close()
	held, err := stream.Last(ctx, reader, math.MaxInt64)
	if err != nil {
		return Table{}, err
	}
	return Table{Schema: held.Schema(), Batches: held.Batches()}, nil
}

// cloneBatch copies every buffer whole, so that slices stay slices.
func cloneBatch(allocator memory.Allocator, batch arrow.RecordBatch) arrow.RecordBatch {
	columns := make([]arrow.Array, batch.NumCols())
	for i, values := range batch.Columns() {
		columns[i] = column.NewArray(cloneData(allocator, values.Data()))
	}
	return column.NewBatch(batch.Schema(), columns, int(batch.NumRows()))
}

func cloneData(allocator memory.Allocator, data arrow.ArrayData) arrow.ArrayData {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		if buffer != nil {
			buffers[i] = memory.NewResizableBuffer(allocator)
			buffers[i].Resize(buffer.Len())
			copy(buffers[i].Bytes(), buffer.Bytes())
		}
	}
	defer memory.ReleaseBuffers(buffers)
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = cloneData(allocator, child)
	}
	defer column.ReleaseAll(children)
	clone := array.NewData(data.DataType(), data.Len(), buffers, children, data.NullN(), data.Offset())
	if values, _ := data.Dictionary().(*array.Data); values != nil {
		dictionary := cloneData(allocator, values)
		defer dictionary.Release()
		clone.SetDictionary(dictionary)
	}
	return clone
}

// Package arrange sorts rows, drops repeated ones and draws samples, in bounded memory.
//
// What does not fit in the pool's budget is set aside on disk. Neither the budget nor the
// number of threads changes which batches come out, or how they are laid out.
package arrange

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/nested"
	"github.com/rugo/rugo/internal/arrays/sortkey"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Input is rows, and what is to be passed on of each. The reader that is made of it takes over Rows.
type Input struct {
	Rows core.Reader
	// Schema is that of the output, and has a column for each of Kept.
	Schema *arrow.Schema
	Kept   []nested.Path
}

// Key is a column or a field by which rows are compared.
type Key struct {
	nested.Path
	Descending bool
}

func (in Input) kept(allocator memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	return nested.Pick(allocator, batch, in.Schema, in.Kept)
}

// mapKeyed gives join what is kept of each batch, and the keys of its rows.
func (in Input) mapKeyed(env core.Env, keys []Key, schema *arrow.Schema, join func(arrow.RecordBatch, arrow.Array) (arrow.RecordBatch, error)) core.Reader {
	return stream.Map(env.Pool, in.Rows, schema, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		encoded, err := encodeKeys(env.Allocator, batch, keys)
		if err != nil {
			return nil, err
		}
		defer encoded.Release()
		kept, err := in.kept(env.Allocator, batch)
		if err != nil {
			return nil, err
		}
		defer kept.Release()
		return join(kept, encoded)
	})
}

func encodeKeys(allocator memory.Allocator, batch arrow.RecordBatch, keys []Key) (arrow.Array, error) {
	columns := make([]sortkey.Column, len(keys))
	for i, key := range keys {
		values, err := key.Of(allocator, batch.Columns())
		if err != nil {
			return nil, err
		}
		defer values.Release()
		columns[i] = sortkey.Column{Values: values, Descending: key.Descending}
	}
	return sortkey.Encode(allocator, columns, int(batch.NumRows()))
}

// keyColumn views the keys that are the last column of a batch.
type keyColumn struct {
	offsets []int32
	content []byte
}

func keysOf(batch arrow.RecordBatch) keyColumn {
	offsets, content := column.Strings(fromEnd(batch, 1))
	return keyColumn{offsets, content}
}

func (k *keyColumn) at(row int32) []byte { return k.content[k.offsets[row]:k.offsets[row+1]] }

func fromEnd(batch arrow.RecordBatch, n int) arrow.ArrayData {
	return batch.Column(int(batch.NumCols()) - n).Data()
}

// widened has further columns, for this package's own use.
func widened(schema *arrow.Schema, types ...arrow.DataType) *arrow.Schema {
	fields := schema.Fields()
	for _, t := range types {
		fields = append(fields, arrow.Field{Type: t})
	}
	return arrow.NewSchema(fields, nil)
}

// withColumns adds columns to a batch's own, and takes over neither.
func withColumns(schema *arrow.Schema, batch arrow.RecordBatch, added ...arrow.Array) arrow.RecordBatch {
	columns := make([]arrow.Array, 0, schema.NumFields())
	return array.NewRecordBatch(schema, append(append(columns, batch.Columns()...), added...), batch.NumRows())
}

// narrowed has as many of a batch's first columns as the schema has.
func narrowed(schema *arrow.Schema, batch arrow.RecordBatch) arrow.RecordBatch {
	return array.NewRecordBatch(schema, batch.Columns()[:schema.NumFields()], batch.NumRows())
}

func newWords(allocator memory.Allocator, words []uint64) arrow.Array {
	buffers := []*memory.Buffer{nil, arrays.Copy(allocator, words)}
	return column.NewArray(column.NewData(arrow.PrimitiveTypes.Uint64, len(words), 0, buffers))
}

// takeAscending spares the copy if the rows are all that there are.
func takeAscending(allocator memory.Allocator, batch arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	if int64(len(rows)) == batch.NumRows() {
		batch.Retain()
		return batch, nil
	}
	return stream.Take(allocator, batch, rows)
}

// heldSize counts Arrow's own records too, which outweigh the values of a tiny batch.
func heldSize(batch arrow.RecordBatch) int64 {
	const perColumn = 512
	return column.BatchSize(batch) + perColumn*(1+batch.NumCols())
}

// apart returns an allocator for memory that is needed only for a while. A shared recycler would
// keep it to the end, in sizes that nothing else asks for, whereas this one can be collected.
func apart(allocator memory.Allocator) memory.Allocator {
	if _, recycles := allocator.(*column.Recycler); recycles {
		return &column.Recycler{}
	}
	return allocator
}

// closer is an [io.Closer] made of a function.
type closer func() error

func (c closer) Close() error { return c() }

type batchJob = pipeline.Job[arrow.RecordBatch]

// takeJob takes over a batch, and yields the schema's columns of some of its ascending rows.
func takeJob(env core.Env, schema *arrow.Schema, layouts tidiers, batch arrow.RecordBatch, rows []int32) batchJob {
	return batchJob{Bytes: column.BatchSize(batch), Skip: batch.Release, Run: func() (arrow.RecordBatch, error) {
		defer batch.Release()
		shown := narrowed(schema, batch)
		defer shown.Release()
		return layouts.take(env.Allocator, shown, rows)
	}}
}

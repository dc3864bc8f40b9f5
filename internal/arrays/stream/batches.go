package stream

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Held is a reader of batches that are in memory.
type Held struct {
	schema  *arrow.Schema
	batches []arrow.RecordBatch
}

// Of returns a reader of one batch, which it takes over.
func Of(batch arrow.RecordBatch) *Held {
	return &Held{schema: batch.Schema(), batches: []arrow.RecordBatch{batch}}
}

// Empty returns a reader of no rows.
func Empty(schema *arrow.Schema) *Held { return &Held{schema: schema} }

// Last reads r to its end, and holds at most its last n rows.
func Last(ctx context.Context, r core.Reader, n int64) (*Held, error) {
	held := &Held{schema: r.Schema()}
	var rows int64
	for batch, err := range core.Batches(ctx, r) {
		if err != nil {
			held.Close()
			return nil, err
		}
		batch.Retain()
		held.batches = append(held.batches, batch)
		for rows += batch.NumRows(); rows > n; {
			rows -= held.drop(rows - n)
		}
	}
	return held, nil
}

// drop removes up to limit rows of the first batch, and returns how many.
func (h *Held) drop(limit int64) int64 {
	first := h.batches[0]
	defer first.Release()
	if first.NumRows() <= limit {
		h.batches = h.batches[1:]
		return first.NumRows()
	}
	h.batches[0] = first.NewSlice(limit, first.NumRows())
	return limit
}

// Batches are those not yet read. They stay the reader's.
func (h *Held) Batches() []arrow.RecordBatch { return h.batches }

// NumRows counts the rows not yet read.
func (h *Held) NumRows() (rows int64) {
	for _, batch := range h.batches {
		rows += batch.NumRows()
	}
	return rows
}

// Schema implements [core.Reader].
func (h *Held) Schema() *arrow.Schema { return h.schema }

func (h *Held) Read(context.Context) (arrow.RecordBatch, error) {
	if len(h.batches) == 0 {
		return nil, io.EOF
	}
	batch := h.batches[0]
	h.batches = h.batches[1:]
	return batch, nil
}

// Close implements [core.Reader].
func (h *Held) Close() error {
	column.ReleaseAll(h.batches)
	h.batches = nil
	return nil
}

// Lookahead is a reader whose first batches can be looked at before they are read.
type Lookahead struct {
	Held
	rest core.Reader
	err  error
}

// NewLookahead takes over r.
func NewLookahead(r core.Reader) *Lookahead {
	return &Lookahead{Held: Held{schema: r.Schema()}, rest: r}
}

// Fill reads ahead until it has so many rows or bytes. The batches stay the reader's.
func (l *Lookahead) Fill(ctx context.Context, rows, bytes int64) ([]arrow.RecordBatch, error) {
	for rows > 0 && bytes > 0 {
		var batch arrow.RecordBatch
		if batch, l.err = l.rest.Read(ctx); IsEnd(l.err) {
			break
		} else if l.err != nil {
			return nil, l.err
		}
		l.batches, rows, bytes = append(l.batches, batch), rows-batch.NumRows(), bytes-column.BatchSize(batch)
	}
	return l.batches, nil
}

func (l *Lookahead) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if len(l.batches) > 0 {
		return l.Held.Read(ctx)
	}
	if l.err != nil {
		return nil, l.err
	}
	return l.rest.Read(ctx)
}

// Close closes the reader.
func (l *Lookahead) Close() error { return errors.Join(l.Held.Close(), l.rest.Close()) }

// Columns returns some of a batch's columns, which stay the batch's.
func Columns(batch arrow.RecordBatch, indexes []int) []arrow.Array {
	columns := make([]arrow.Array, len(indexes))
	for i, index := range indexes {
		columns[i] = batch.Column(index)
	}
	return columns
}

// Pick returns a batch of some of another's columns, under the given schema.
func Pick(batch arrow.RecordBatch, schema *arrow.Schema, indexes []int) arrow.RecordBatch {
	return array.NewRecordBatch(schema, Columns(batch, indexes), batch.NumRows())
}

// Take returns a batch of some of another's rows.
func Take(allocator memory.Allocator, batch arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	return Build(batch.Schema(), len(rows), func(i int) (arrow.Array, error) { return arrays.Take(allocator, batch.Column(i), rows) })
}

// Compact is [arrays.Compact] for each column of a batch.
func Compact(allocator memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if !slices.ContainsFunc(batch.Columns(), func(values arrow.Array) bool { return arrays.MayCompact(values.DataType()) }) {
		batch.Retain()
		return batch, nil
	}
	return Build(batch.Schema(), int(batch.NumRows()), func(i int) (arrow.Array, error) {
		data, err := arrays.Compact(allocator, batch.Column(i).Data())
		if err != nil {
			return nil, err
		}
		return column.NewArray(data), nil
	})
}

// Build makes a batch of the columns that makeColumn returns.
func Build(schema *arrow.Schema, rows int, makeColumn func(i int) (arrow.Array, error)) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, schema.NumFields())
	for i := range columns {
		var err error
		if columns[i], err = makeColumn(i); err != nil {
			column.ReleaseAll(columns[:i])
			return nil, &core.DataError{Column: schema.Field(i).Name, Err: err}
		}
	}
	return column.NewBatch(schema, columns, rows), nil
}

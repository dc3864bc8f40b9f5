// Package stream builds readers out of readers: mapped, limited and side by side.
package stream

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
)

// Mapper calls a function on each batch of a reader, in parallel, and yields the
// results in order.
type Mapper[T any] struct {
	source core.Reader
	queue  *pipeline.Queue[T]
	do     func(batch arrow.RecordBatch, firstRow int64) (T, error)
	rows   int64
	err    error
}

// NewMapper gives do each batch with the number of rows before it. The batch is
// released when do returns. Close gives unclaimed results to discard, which may be nil.
func NewMapper[T any](
	pool *pipeline.Pool, source core.Reader, do func(batch arrow.RecordBatch, firstRow int64) (T, error), discard func(T),
) *Mapper[T] {
	return &Mapper[T]{source: source, queue: pipeline.NewQueue(pool, 2, discard), do: do}
}

// Next returns io.EOF after the last result.
func (m *Mapper[T]) Next(ctx context.Context) (T, error) {
	for m.err == nil && !m.queue.Ready() && m.queue.HasRoom(0) {
		var batch arrow.RecordBatch
		if batch, m.err = m.source.Read(ctx); m.err == nil {
			m.push(batch)
		}
	}
	if m.queue.Len() == 0 {
		var none T
		return none, m.err
	}
	return m.queue.Pop(ctx)
}

func (m *Mapper[T]) push(batch arrow.RecordBatch) {
	firstRow := m.rows
	m.rows += batch.NumRows()
	m.queue.Push(pipeline.Job[T]{
		Bytes: column.BatchSize(batch),
		Skip:  batch.Release,
		Run: func() (T, error) {
			defer batch.Release()
			return m.do(batch, firstRow)
		},
	})
}

// Close stops the work. It leaves the source open.
func (m *Mapper[T]) Close() { m.queue.Close() }

// Reduce maps every batch of r in parallel, and folds the results in order.
func Reduce[T any](
	ctx context.Context, pool *pipeline.Pool, r core.Reader,
	do func(batch arrow.RecordBatch, firstRow int64) (T, error), fold func(T) error,
) error {
	mapper := NewMapper(pool, r, do, nil)
	defer mapper.Close()
	for {
		result, err := mapper.Next(ctx)
		if IsEnd(err) {
			return nil
		}
		if err == nil {
			err = fold(result)
		}
		if err != nil {
			return err
		}
	}
}

// IsEnd reports whether a reader's error is the clean end of its rows. A wrapped
// EOF is a file cut short.
func IsEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

// Map returns a reader of what do makes of each batch of r, which it takes over.
// A nil result is left out.
func Map(pool *pipeline.Pool, r core.Reader, schema *arrow.Schema, do func(arrow.RecordBatch) (arrow.RecordBatch, error)) core.Reader {
	each := func(batch arrow.RecordBatch, _ int64) (arrow.RecordBatch, error) { return do(batch) }
	return &mapped{schema: schema, mapper: NewMapper(pool, r, each, release)}
}

func release(batch arrow.RecordBatch) {
	if batch != nil {
		batch.Release()
	}
}

type mapped struct {
	schema *arrow.Schema
	mapper *Mapper[arrow.RecordBatch]
}

func (m *mapped) Schema() *arrow.Schema { return m.schema }

func (m *mapped) Read(ctx context.Context) (arrow.RecordBatch, error) {
	for {
		if batch, err := m.mapper.Next(ctx); batch != nil || err != nil {
			return batch, err
		}
	}
}

func (m *mapped) Close() error {
	m.mapper.Close()
	return m.mapper.source.Close()
}

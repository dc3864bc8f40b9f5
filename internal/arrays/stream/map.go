// Package stream builds readers out of readers: mapped, limited and side by side.
package stream

import (
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
)

// Feed runs the jobs that a function gives, ahead of its caller, and yields their results in order.
type Feed[T any] struct {
	queue *pipeline.Queue[T]
	next  func(context.Context) (pipeline.Job[T], error)
	// waiting is a job for which there was no room.
	waiting *pipeline.Job[T]
	// end is what follows the queued jobs: io.EOF, or an error.
	end error
}

// NewFeed takes jobs from next until it fails. Close gives unclaimed results to discard, which may be nil.
func NewFeed[T any](pool *pipeline.Pool, next func(context.Context) (pipeline.Job[T], error), discard func(T)) *Feed[T] {
	return &Feed[T]{queue: pipeline.NewQueue(pool, 2, discard), next: next}
}

// Next returns the error of next, such as io.EOF, after the last result.
func (f *Feed[T]) Next(ctx context.Context) (result T, err error) {
	f.fill(ctx)
	if f.queue.Len() == 0 {
		return result, f.end
	}
	if result, err = f.queue.Pop(ctx); err != nil && ctx.Err() == nil {
		f.Close()
		f.end = err
	}
	return result, err
}

func (f *Feed[T]) fill(ctx context.Context) {
	for f.end == nil && !f.queue.Ready() && f.queue.HasRoom(0) {
		if f.waiting == nil {
			var job pipeline.Job[T]
			if job, f.end = f.next(ctx); f.end != nil {
				return
			}
			f.waiting = &job
		}
		if !f.queue.HasRoom(f.waiting.Bytes) {
			return
		}
		f.queue.Push(*f.waiting)
		f.waiting = nil
	}
}

// Each gives use every result that is left, and closes the feed.
func (f *Feed[T]) Each(ctx context.Context, use func(T) error) error {
	defer f.Close()
	for {
		result, err := f.Next(ctx)
		if IsEnd(err) {
			return nil
		}
		if err == nil {
			err = use(result)
		}
		if err != nil {
			return err
		}
	}
}

// Close stops the work.
func (f *Feed[T]) Close() {
	if f.waiting != nil && f.waiting.Skip != nil {
		f.waiting.Skip()
	}
	f.waiting = nil
	f.queue.Close()
	f.end = os.ErrClosed
}

// jobsOf gives do each batch of r with the number of rows before it, and then releases it.
func jobsOf[T any](r core.Reader, do func(batch arrow.RecordBatch, firstRow int64) (T, error)) func(context.Context) (pipeline.Job[T], error) {
	var rows int64
	return func(ctx context.Context) (pipeline.Job[T], error) {
		batch, err := r.Read(ctx)
		if err != nil {
			return pipeline.Job[T]{}, err
		}
		firstRow := rows
		rows += batch.NumRows()
		return pipeline.Job[T]{Bytes: column.BatchSize(batch), Skip: batch.Release, Run: func() (T, error) {
			defer batch.Release()
			return do(batch, firstRow)
		}}, nil
	}
}

// Reduce maps every batch of r in parallel, and folds the results in order.
func Reduce[T any](
	ctx context.Context, pool *pipeline.Pool, r core.Reader,
	do func(batch arrow.RecordBatch, firstRow int64) (T, error), fold func(T) error,
) error {
	return NewFeed(pool, jobsOf(r, do), nil).Each(ctx, fold)
}

// IsEnd reports whether a reader's error is the clean end of its rows. A wrapped
// EOF is a file cut short.
func IsEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

// Map returns a reader of what do makes of each batch of r, which it takes over.
// A nil result is left out.
func Map(pool *pipeline.Pool, r core.Reader, schema *arrow.Schema, do func(arrow.RecordBatch) (arrow.RecordBatch, error)) core.Reader {
	each := func(batch arrow.RecordBatch, _ int64) (arrow.RecordBatch, error) { return do(batch) }
	return MapCounted(pool, r, schema, each)
}

// MapCounted is [Map] that also tells do how many rows came before the batch.
func MapCounted(pool *pipeline.Pool, r core.Reader, schema *arrow.Schema, do func(arrow.RecordBatch, int64) (arrow.RecordBatch, error)) core.Reader {
	return Fed(schema, NewFeed(pool, jobsOf(r, do), Release), r)
}

// Fed returns a reader of a feed's batches, without the nil ones. It closes source after the feed.
func Fed(schema *arrow.Schema, feed *Feed[arrow.RecordBatch], source io.Closer) core.Reader {
	return &mapped{schema: schema, feed: feed, source: source}
}

// Release releases a batch that may be nil.
func Release(batch arrow.RecordBatch) {
	if batch != nil {
		batch.Release()
	}
}

type mapped struct {
	schema *arrow.Schema
	feed   *Feed[arrow.RecordBatch]
	source io.Closer
}

func (m *mapped) Schema() *arrow.Schema { return m.schema }

func (m *mapped) Read(ctx context.Context) (arrow.RecordBatch, error) {
	for {
		if batch, err := m.feed.Next(ctx); batch != nil || err != nil {
			return batch, err
		}
	}
}

func (m *mapped) Close() error {
	m.feed.Close()
	return m.source.Close()
}

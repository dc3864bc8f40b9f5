package pieces

import (
	"context"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/lower"
	"github.com/rugo/rugo/core/pipeline"
)

// Encoder is a format whose files are a head, pieces that encode apart, and a foot.
type Encoder[T any] interface {
	// Encode runs concurrently. before counts the rows ahead of the batch.
	Encode(batch arrow.RecordBatch, before int64) (T, error)
	// Emit writes what Encode made, in order.
	Emit(piece T) error
	// End completes the file.
	End() error
}

// NewWriter returns a writer that lowers batches by plan and gives them to encoder.
func NewWriter[T any](env core.Env, plan *lower.Plan, encoder Encoder[T]) core.Writer {
	return &writer[T]{env: env, plan: plan, encoder: encoder, queue: pipeline.NewQueue[T](env.Pool, 2, nil)}
}

type writer[T any] struct {
	env     core.Env
	plan    *lower.Plan
	encoder Encoder[T]
	queue   *pipeline.Queue[T]
	rows    int64
	err     error
}

func (w *writer[T]) Write(ctx context.Context, batch arrow.RecordBatch) error {
	if w.err == nil {
		w.err = ctx.Err()
	}
	for piece := range Of(batch) {
		size := 2 * column.BatchSize(piece)
		for w.err == nil && (w.queue.Ready() || !w.queue.HasRoom(size)) {
			w.emit(ctx)
		}
		if w.err != nil {
			piece.Release()
			break
		}
		before := w.rows
		w.rows += piece.NumRows()
		w.queue.Push(pipeline.Job[T]{Bytes: size, Skip: piece.Release, Run: func() (T, error) { return w.encode(piece, before) }})
	}
	return w.err
}

func (w *writer[T]) encode(piece arrow.RecordBatch, before int64) (none T, err error) {
	defer piece.Release()
	lowered, err := w.plan.Lower(w.env.Allocator, piece)
	if err != nil {
		return none, err
	}
	defer lowered.Release()
	return w.encoder.Encode(lowered, before)
}

func (w *writer[T]) emit(ctx context.Context) {
	var piece T
	if piece, w.err = w.queue.Pop(ctx); w.err == nil {
		w.err = w.encoder.Emit(piece)
	}
}

func (w *writer[T]) Flush(ctx context.Context) error {
	if w.err == nil {
		w.err = ctx.Err()
	}
	for w.err == nil && w.queue.Len() > 0 {
		w.emit(ctx)
	}
	return w.err
}

func (w *writer[T]) Finish(ctx context.Context) error {
	if w.Flush(ctx) == nil {
		w.err = w.encoder.End()
	}
	if w.err != nil {
		return w.err
	}
	return w.Close()
}

func (w *writer[T]) Close() error {
	if w.err == nil {
		w.err = os.ErrClosed
	}
	w.queue.Close()
	return nil
}

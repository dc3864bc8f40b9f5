// Package writing has what the formats' writers share: a first error that is final, one
// check of a batch's columns, and a writer that encodes in parallel and emits in order.
package writing

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Piece is some rows of a batch, which is the writer's to release.
type Piece struct {
	Batch    arrow.RecordBatch
	From, To int64
	// Before counts the file's rows ahead of the piece.
	Before int64
}

// Rows returns the piece as a batch, which the caller releases.
func (p Piece) Rows() arrow.RecordBatch { return stream.Slice(p.Batch, p.From, p.To) }

// Encoding is a format whose files are pieces that encode apart. Only the first two
// functions are required, and only Encode runs concurrently.
type Encoding[T any] struct {
	Encode func(Piece) (T, error)
	// Emit writes what Encode made, in order, and takes it over.
	Emit func(context.Context, T) error
	// Flush and End follow the last Emit of a Flush and of a Finish.
	Flush, End func() error
	// Discard frees what was never emitted, and Release all else.
	Discard func(T)
	Release func()

	// RowsPerPiece replaces [stream.RowsPerPiece].
	RowsPerPiece func(arrow.RecordBatch) int64
	// InTurn says that each piece depends on the one before.
	InTurn bool
	// LargeJobs says that one job for each thread is enough to hide the wait for the next.
	LargeJobs bool
}

// NewWriter returns a writer of batches that have the schema.
func NewWriter[T any](pool *pipeline.Pool, schema *arrow.Schema, encoding Encoding[T]) core.Writer {
	jobsPerThread := 2
	if encoding.LargeJobs {
		jobsPerThread = 1
	}
	if encoding.RowsPerPiece == nil {
		encoding.RowsPerPiece = stream.RowsPerPiece
	}
	w := &writer[T]{encoding: encoding, schema: schema, queue: pipeline.NewQueue(pool, jobsPerThread, encoding.Discard)}
	if encoding.InTurn {
		w.lane = &pipeline.Lane{}
	}
	return w
}

type writer[T any] struct {
	encoding Encoding[T]
	schema   *arrow.Schema
	queue    *pipeline.Queue[T]
	lane     *pipeline.Lane
	rows     int64
	guard    Guard
}

func (w *writer[T]) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.guard.Do(ctx, func() error {
		if err := CheckBatch(w.schema, batch); err != nil || batch.NumRows() == 0 {
			return err
		}
		rows, step := batch.NumRows(), w.encoding.RowsPerPiece(batch)
		// A job holds its rows, and up to twice their size once encoded.
		bytes := 3 * column.BatchSize(batch) / ((rows + step - 1) / step)
		for from := int64(0); from < rows; from += step {
			for w.queue.Ready() || !w.queue.HasRoom(bytes) {
				if err := w.emit(ctx); err != nil {
					return err
				}
			}
			w.push(Piece{Batch: batch, From: from, To: min(from+step, rows), Before: w.rows + from}, bytes)
		}
		w.rows += rows
		return nil
	})
}

func (w *writer[T]) push(piece Piece, bytes int64) {
	piece.Batch.Retain()
	w.queue.Push(pipeline.Job[T]{Bytes: bytes, Lane: w.lane, Skip: piece.Batch.Release, Run: func() (T, error) {
		defer piece.Batch.Release()
		return w.encoding.Encode(piece)
	}})
}

func (w *writer[T]) emit(ctx context.Context) error {
	encoded, err := w.queue.Pop(ctx)
	if err != nil {
		return err
	}
	return w.encoding.Emit(ctx, encoded)
}

func (w *writer[T]) drain(ctx context.Context, then func() error) error {
	return w.guard.Do(ctx, func() error {
		for w.queue.Len() > 0 {
			if err := w.emit(ctx); err != nil {
				return err
			}
		}
		if then == nil {
			return nil
		}
		return then()
	})
}

func (w *writer[T]) Flush(ctx context.Context) error { return w.drain(ctx, w.encoding.Flush) }

func (w *writer[T]) Finish(ctx context.Context) error {
	defer w.guard.Stop(ErrEnded)
	return w.drain(ctx, w.encoding.End)
}

func (w *writer[T]) Close() error {
	w.guard.Stop(ErrEnded)
	w.queue.Close()
	if w.encoding.Release != nil {
		w.encoding.Release()
	}
	return nil
}

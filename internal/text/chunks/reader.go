package chunks

import (
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// Rows is a format's side of a [Reader].
type Rows[C Chunk] interface {
	// Judge takes in the next chunk, and reports whether the types hold for it.
	Judge(c C) (holds bool, err error)
	// Yield tells of the chunk's bad rows, and hands over its batch, which may be nil.
	Yield(c C) (arrow.RecordBatch, error)
	// SurveyRest settles the types after a chunk has refuted them.
	SurveyRest(ctx context.Context) error
	// End follows the last chunk, and reports whether the types held for all of them together.
	End(ctx context.Context) (held bool, err error)
	// Unchanged follows a refutation, and names the columns that the settled types read as the guess did.
	Unchanged() []string
	// Locate makes an error say where in the file it is.
	Locate(ctx context.Context, err error) error
	// Close follows that of the pass.
	Close()
}

// Refuted is a [core.ErrTypesChanged] that names the columns whose values so far were right.
type Refuted struct{ Unchanged []string }

func (*Refuted) Error() string { return core.ErrTypesChanged.Error() }
func (*Refuted) Unwrap() error { return core.ErrTypesChanged }

// Reader is a [core.Reader] of a pass's batches.
type Reader[C Chunk] struct {
	schema *arrow.Schema
	pass   *Pass[C]
	rows   Rows[C]
	err    error
}

// NewReader takes over the pass.
func NewReader[C Chunk](schema *arrow.Schema, pass *Pass[C], rows Rows[C]) *Reader[C] {
	return &Reader[C]{schema: schema, pass: pass, rows: rows}
}

// Schema implements [core.Reader].
func (r *Reader[C]) Schema() *arrow.Schema { return r.schema }

func (r *Reader[C]) Read(ctx context.Context) (batch arrow.RecordBatch, _ error) {
	for batch == nil && r.err == nil {
		var err error
		if batch, err = r.next(ctx); err != nil {
			r.err = r.rows.Locate(ctx, err)
		}
	}
	return batch, r.err
}

// next sets r.err itself where the rows end without a fault.
func (r *Reader[C]) next(ctx context.Context) (arrow.RecordBatch, error) {
	if r.pass.isDone() && ctx.Err() == nil {
		held, err := r.rows.End(ctx)
		r.err = io.EOF
		if !held {
			r.err = core.ErrTypesChanged
		}
		return nil, err
	}
	c, err := r.pass.Next(ctx)
	if err != nil {
		return nil, err
	}
	holds, err := r.rows.Judge(c)
	if holds && err == nil {
		return r.rows.Yield(c)
	}
	c.Release()
	if err != nil {
		return nil, err
	}
	// With the whole file surveyed, the next scan is the last.
	r.stop(core.ErrTypesChanged)
	if err = r.rows.SurveyRest(ctx); err == nil {
		r.err = &Refuted{r.rows.Unchanged()}
	}
	return nil, err
}

func (r *Reader[C]) stop(err error) {
	r.pass.Close()
	r.rows.Close()
	r.err = err
}

// Close implements [core.Reader].
func (r *Reader[C]) Close() error {
	r.stop(os.ErrClosed)
	return nil
}

package rugo

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/stream"
)

// Read starts reading the table. The caller releases each batch, and closes the reader.
func (t *Table) Read(ctx context.Context) (core.Reader, error) { return t.scan(ctx, t.request()) }

// ReadRowGroup reads one of the table's row groups.
func (t *Table) ReadRowGroup(ctx context.Context, index int) (core.Reader, error) {
	req := t.request()
	req.rowGroups = []int{index}
	return t.scan(ctx, req)
}

// Batches ranges over the table. Each batch is released when the loop moves on,
// so retain one to keep it. An error is the last thing yielded.
func (t *Table) Batches(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		r, err := t.Read(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		core.Batches(ctx, r)(yield)
	}
}

// Arrow reads the whole table into memory. The caller releases it.
func (t *Table) Arrow(ctx context.Context) (arrow.Table, error) {
	all, err := t.hold(ctx, t.request(), math.MaxInt64)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	return array.NewTableFromRecords(all.Schema(), all.Batches()), nil
}

// hold keeps the last n rows of a request in memory.
func (t *Table) hold(ctx context.Context, req request, n int64) (held *stream.Held, err error) {
	err = t.consume(ctx, req, func(r core.Reader) (err error) {
		held, err = stream.Last(ctx, r, n)
		return err
	})
	if err != nil && held != nil {
		held.Close()
	}
	return held, err
}

// Head reads the first n rows, and little more of the file. It alone takes the
// types of a text file from the rows that it has read.
func (t *Table) Head(ctx context.Context, n int64) (core.Reader, error) {
	req := t.request()
	if req.limit = max(n, 1); n > 0 && (len(t.job.Where) == 0 || !t.Format().Infers) {
		return t.scan(ctx, req)
	}
	held, err := t.hold(ctx, req, max(n, 0))
	if err != nil {
		return nil, err
	}
	return held, nil
}

// Tail reads the last n rows, from as few row groups as hold them.
func (t *Table) Tail(ctx context.Context, n int64) (core.Reader, error) {
	sizes, err := t.RowGroupSizes(ctx)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	// Where may leave too few rows, so each try reads four times as many.
	req, first, covered := t.request(), len(sizes), int64(0)
	for wanted := n; ; wanted = 4 * covered {
		for first > 0 && (covered < wanted || req.rowGroups == nil) {
			first--
			covered += sizes[first]
			req.rowGroups = append(req.rowGroups, 0)
		}
		for i := range req.rowGroups {
			req.rowGroups[i] = first + i
		}
		held, err := t.hold(ctx, req, max(n, 0))
		if err != nil {
			return nil, err
		}
		if first == 0 || held.NumRows() >= n {
			return held, nil
		}
		held.Close()
	}
}

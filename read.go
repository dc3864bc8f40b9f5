package rugo

import (
	"context"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
)

// Read starts reading the table. The caller releases each batch, and closes the reader.
func (t *Table) Read(ctx context.Context) (core.Reader, error) { return t.plan.Read(ctx) }

// ReadRowGroup reads one of the table's row groups.
func (t *Table) ReadRowGroup(ctx context.Context, index int) (core.Reader, error) {
	return t.plan.InGroups([]int{index}).Read(ctx)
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
	all, err := t.plan.Hold(ctx, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	return array.NewTableFromRecords(all.Schema(), all.Batches()), nil
}

// Head reads the first n rows, and little more of the table. It takes the types of
// text from the rows that it has read.
func (t *Table) Head(ctx context.Context, n int64) (core.Reader, error) { return t.plan.Head(ctx, n) }

// Tail reads the last n rows, from as few row groups as hold them.
func (t *Table) Tail(ctx context.Context, n int64) (core.Reader, error) { return t.plan.Tail(ctx, n) }

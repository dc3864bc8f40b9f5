package stream

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
)

// Cursor hands out a reader's rows in pieces of the caller's choosing. It is
// itself a reader, of the rows that are left.
type Cursor struct {
	core.Reader
	batch arrow.RecordBatch
	taken int64
	err   error
}

// NewCursor takes over r.
func NewCursor(r core.Reader) *Cursor { return &Cursor{Reader: r} }

// Peek returns the batch that the next rows are in, which stays the cursor's,
// and how many of its rows are left.
func (c *Cursor) Peek(ctx context.Context) (arrow.RecordBatch, int64, error) {
	if c.batch == nil && c.err == nil {
		c.batch, c.err = c.Reader.Read(ctx)
		c.taken = 0
	}
	if c.batch == nil {
		return nil, 0, c.err
	}
	return c.batch, c.batch.NumRows() - c.taken, nil
}

// Next returns at least one row and at most limit. The caller releases them.
func (c *Cursor) Next(ctx context.Context, limit int64) (arrow.RecordBatch, error) {
	batch, left, err := c.Peek(ctx)
	if err != nil {
		return nil, err
	}
	from := c.taken
	if c.taken += min(limit, left); c.taken == batch.NumRows() {
		c.batch = nil
		if from == 0 {
			return batch, nil
		}
		defer batch.Release()
	}
	return batch.NewSlice(from, c.taken), nil
}

func (c *Cursor) Read(ctx context.Context) (arrow.RecordBatch, error) { return c.Next(ctx, 1<<62) }

// Close closes the reader.
func (c *Cursor) Close() error {
	Release(c.batch)
	c.batch = nil
	return c.Reader.Close()
}

// Limit returns a reader of the first rows of r, which it takes over.
func Limit(r core.Reader, rows int64) core.Reader { return NewCursor(r).First(rows) }

// First returns a reader of the cursor's next rows. Closing it closes the cursor.
func (c *Cursor) First(rows int64) core.Reader { return &limited{Cursor: c, left: rows} }

type limited struct {
	*Cursor
	left int64
}

func (l *limited) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if l.left <= 0 {
		return nil, io.EOF
	}
	batch, err := l.Next(ctx, l.left)
	if err == nil {
		l.left -= batch.NumRows()
	}
	return batch, err
}

// Zip is a reader whose rows have the columns of Left and then those of Right.
// It ends when either does, and the other's remaining rows can then be read.
type Zip struct {
	Left, Right *Cursor
	schema      *arrow.Schema
}

// NewZip takes over both readers. The schema has left's metadata.
func NewZip(left, right core.Reader) *Zip {
	metadata := left.Schema().Metadata()
	fields := slices.Concat(left.Schema().Fields(), right.Schema().Fields())
	return &Zip{Left: NewCursor(left), Right: NewCursor(right), schema: arrow.NewSchema(fields, &metadata)}
}

// Schema implements [core.Reader].
func (z *Zip) Schema() *arrow.Schema { return z.schema }

func (z *Zip) Read(ctx context.Context) (arrow.RecordBatch, error) {
	// Both are asked, so that the end of one does not hide the other's error.
	if _, _, err := z.Left.Peek(ctx); err != nil && !IsEnd(err) {
		return nil, err
	}
	_, available, err := z.Right.Peek(ctx)
	if err != nil {
		return nil, err
	}
	left, err := z.Left.Next(ctx, available)
	if err != nil {
		return nil, err
	}
	defer left.Release()
	right, err := z.Right.Next(ctx, left.NumRows())
	if err != nil {
		return nil, err
	}
	defer right.Release()
	return array.NewRecordBatch(z.schema, slices.Concat(left.Columns(), right.Columns()), left.NumRows()), nil
}

// Close closes both readers.
func (z *Zip) Close() error { return errors.Join(z.Left.Close(), z.Right.Close()) }

// Count reads what is left of r, and returns the number of rows.
func Count(ctx context.Context, r core.Reader) (rows int64, err error) {
	for batch, err := range core.Batches(ctx, r) {
		if err != nil {
			return 0, err
		}
		rows += batch.NumRows()
	}
	return rows, nil
}

// Borrowed is r for a user that closes its reader, when r is another's to close.
func Borrowed(r core.Reader) core.Reader { return borrowed{r} }

type borrowed struct{ core.Reader }

func (borrowed) Close() error { return nil }

package sink

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/plan"
)

// pour gives a receiver all the rows of a plan. It takes them from r, unless they can be copied
// undecoded into outputs such as w.
func pour(ctx context.Context, p plan.Plan, r core.Reader, w *Writer, to plan.Receiver) error {
	if w.splices() {
		if done, err := p.Splice(ctx, w.encoding.format.Describe().Name, to); done {
			return err
		}
	}
	return to.WriteAll(ctx, r)
}

// splices is false for rows that are to be verified, since those must be decoded.
func (w *Writer) splices() bool {
	_, able := w.inner.(core.Splicer)
	return able && !w.config.Verify
}

// whole is a [plan.Receiver] with one output.
type whole struct{ *Writer }

func (whole) Room() int64 { return math.MaxInt64 }

func (w whole) Splice(_ context.Context, rows int64, do func(core.Splicer) error) error {
	err := do(w.inner.(core.Splicer))
	if err == nil {
		w.rows += rows
	}
	return err
}

// counted is a [plan.Receiver] that fills numbered parts with so many rows each.
type counted struct {
	*splitter
	folder string
	schema *arrow.Schema
	// open is nil between parts.
	open  *Writer
	ended []Part
}

// byRows writes the rows of r, which are all the plan's unless they are a folder's. A table
// without rows gives one part, to keep its columns.
func (s *splitter) byRows(ctx context.Context, folder string, r core.Reader) ([]Part, error) {
	c := &counted{splitter: s, folder: folder, schema: r.Schema()}
	defer func() {
		if c.open != nil {
			c.open.Close()
		}
	}()
	if err := c.start(ctx); err != nil {
		return nil, err
	}
	var err error
	if s.how.By == nil && !s.plan.HasSmallFiles() {
		err = pour(ctx, s.plan, r, c.open, c)
	} else {
		err = c.WriteAll(ctx, r)
	}
	if err == nil && c.open != nil {
		err = c.finish(ctx)
	}
	return c.ended, err
}

func (c *counted) Room() int64 {
	if c.open == nil {
		return c.how.Rows
	}
	return c.how.Rows - c.open.rows
}

func (c *counted) Splice(ctx context.Context, rows int64, do func(core.Splicer) error) error {
	return c.fill(ctx, func(w *Writer) error { return whole{w}.Splice(ctx, rows, do) })
}

func (c *counted) WriteAll(ctx context.Context, r core.Reader) error {
	rows := stream.NewCursor(stream.Borrowed(r))
	defer rows.Close()
	for {
		_, _, err := rows.Peek(ctx)
		if stream.IsEnd(err) {
			return nil
		}
		if err == nil {
			err = c.fill(ctx, func(w *Writer) error { return w.WriteAll(ctx, rows.First(c.Room())) })
		}
		if err != nil {
			return err
		}
	}
}

// fill adds to the open part, or to a new one, and ends it once it is full.
func (c *counted) fill(ctx context.Context, add func(*Writer) error) error {
	if c.open == nil {
		if err := c.start(ctx); err != nil {
			return err
		}
	}
	if err := add(c.open); err != nil || c.Room() > 0 {
		return err
	}
	return c.finish(ctx)
}

func (c *counted) start(ctx context.Context) (err error) {
	c.open, err = c.begin(ctx, c.partPath(c.folder, len(c.ended)), c.schema)
	return err
}

func (c *counted) finish(ctx context.Context) error {
	part, err := c.end(ctx, c.open, func(*Writer) error { return nil })
	c.open, c.ended = nil, append(c.ended, part)
	return err
}

package sink

import (
	"context"
	"io"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/store"
)

// sizer fills parts to a size. How well rows compress is known only once they
// are written, so it closes in on the size in steps, and measures after each.
type sizer struct {
	rows   *stream.Cursor
	target float64
	// ratio is stored bytes to bytes in memory, in the last step.
	ratio float64
	// A file ends with a footer of a fixed part and a part for each step.
	footer, footerPerStep float64
}

const (
	// stepRows makes a step a row group of the usual size.
	stepRows = 1 << 17
	// A part is done once it lacks less than this share of its size.
	sizeTolerance = 0.04
)

// newSizer learns its first figures by writing the first batch to nowhere.
func newSizer(ctx context.Context, s *splitter, rows *stream.Cursor) (*sizer, error) {
	z := &sizer{rows: rows, target: float64(s.how.Size), ratio: 1}
	batch, _, err := rows.Peek(ctx)
	if stream.IsEnd(err) {
		return z, nil
	} else if err != nil {
		return nil, err
	}
	head, bare, err := s.trial(ctx, rows.Schema(), nil)
	if err != nil {
		return nil, err
	}
	body, footer, err := s.trial(ctx, rows.Schema(), batch)
	z.footer, z.footerPerStep = bare, max(0, footer-bare)
	z.ratio = max(1, body-head) / float64(max(1, column.BatchSize(batch)))
	return z, err
}

// trial returns the bytes written up to the end of the batch, and those after it.
func (s *splitter) trial(ctx context.Context, schema *arrow.Schema, batch arrow.RecordBatch) (body, footer float64, err error) {
	nowhere := Output{Target: store.Target{Path: s.partPath("", 0)}, config: s.config, encoding: s.encoding, stdout: io.Discard}
	w, err := nowhere.createPart(ctx, schema)
	if err != nil {
		return 0, 0, err
	}
	defer w.Close()
	if batch != nil {
		_ = w.Write(ctx, batch) // the first error is final, so complete reports it
	}
	_ = w.Flush(ctx)
	body = float64(w.counter.written.Load())
	err = w.complete(ctx)
	return body, float64(w.counter.written.Load()) - body, err
}

func (z *sizer) fill(ctx context.Context, w *Writer) error {
	if err := w.Flush(ctx); err != nil {
		return err
	}
	for steps := 1.0; ; steps++ {
		before := float64(w.counter.written.Load())
		room := z.target - before - z.footer - steps*z.footerPerStep
		if steps > 1 && room < sizeTolerance*z.target {
			return nil
		}
		if room > z.target/4 {
			room *= 0.6 // a wrong ratio then leaves room to make up for it
		}
		taken, err := z.step(ctx, w, room/z.ratio)
		if err != nil || taken == 0 {
			return err
		}
		if err := w.Flush(ctx); err != nil {
			return err
		}
		z.ratio = max(1, float64(w.counter.written.Load())-before) / taken
	}
}

// step writes about so many bytes of rows, and returns how many it did. A part
// gets at least one row, and no other that would take it far past its size.
func (z *sizer) step(ctx context.Context, w *Writer, bytes float64) (taken float64, err error) {
	for last := w.rows + stepRows; w.rows < last; {
		batch, left, err := z.rows.Peek(ctx)
		if stream.IsEnd(err) {
			break
		} else if err != nil {
			return 0, err
		}
		rows := rowsWithin(batch, batch.NumRows()-left, bytes-taken)
		if rows == 0 && w.rows > 0 {
			break
		}
		piece, err := z.rows.Next(ctx, min(max(rows, 1), last-w.rows))
		if err != nil {
			return 0, err
		}
		taken += float64(max(1, column.BatchSize(piece)))
		err = w.Write(ctx, piece)
		piece.Release()
		if err != nil {
			return 0, err
		}
	}
	return taken, nil
}

// rowsWithin is how many rows of the batch, from first on, fit in so many bytes.
func rowsWithin(batch arrow.RecordBatch, first int64, bytes float64) int64 {
	return int64(sort.Search(int(batch.NumRows()-first), func(rows int) bool {
		var size int64
		for _, values := range batch.Columns() {
			size += column.Size(values.Data(), int(first), int(first)+rows+1)
		}
		return float64(size) > bytes
	}))
}

package sink

import (
	"cmp"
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
	// lateRatio is as ratio, for what is held back until the end, such as an Arrow file's dictionaries.
	lateRatio float64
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
	if err == nil && z.footerPerStep > sizeTolerance*z.target {
		err = z.learnLateBytes(ctx, s, batch)
	}
	// Where an empty part is too large already, a row in each would only make more of them.
	if fixed := z.footer + z.footerPerStep; fixed >= z.target {
		z.target += fixed
	}
	return z, err
}

// learnLateBytes tells how much of a large footer grows with the rows, if that is most of it.
func (z *sizer) learnLateBytes(ctx context.Context, s *splitter, batch arrow.RecordBatch) error {
	one, some := stream.Slice(batch, 0, 1), stream.Slice(batch, 0, max(1, rowsWithin(batch, 0, z.target)))
	defer one.Release()
	defer some.Release()
	_, least, oneErr := s.trial(ctx, z.rows.Schema(), one)
	_, more, someErr := s.trial(ctx, z.rows.Schema(), some)
	if z.footer+z.footerPerStep > 2*least {
		z.footerPerStep = max(0, least-z.footer)
		z.lateRatio = max(0, more-least) / float64(max(1, column.BatchSize(some)))
	}
	return cmp.Or(oneErr, someErr)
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
	late := 0.0
	for steps := 1.0; ; steps++ {
		before := float64(w.counter.written.Load())
		room := z.target - before - late - z.footer - steps*z.footerPerStep
		if steps > 1 && room < sizeTolerance*z.target {
			return nil
		}
		if room > z.target/4 {
			room *= 0.6 // a wrong ratio then leaves room to make up for it
		}
		taken, err := z.step(ctx, w, room/(z.ratio+z.lateRatio))
		if err != nil || taken == 0 {
			return err
		}
		if err := w.Flush(ctx); err != nil {
			return err
		}
		z.ratio = max(1, float64(w.counter.written.Load())-before) / taken
		late += taken * z.lateRatio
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

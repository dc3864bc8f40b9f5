package cells

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text/infer"
	"github.com/rugo/rugo/internal/text/notes"
)

// sighting is what a column's cells spell, and the first that is marked as text.
type sighting struct {
	infer.Column
	text     []byte
	textLine int64
}

func (t *Table) survey(ctx context.Context, pass Pass, limit int64) (seen []sighting, rows int64, err error) {
	var lane pipeline.Lane
	observe := jobsOf(pass, limit, &lane, func(chunk *Chunk) (int, error) {
		seen = t.observe(seen, chunk)
		return chunk.Rows, nil
	})
	err = stream.NewFeed(t.env.Pool, observe, nil).Each(ctx, func(more int) error {
		rows += int64(more)
		return nil
	})
	return seen, rows, err
}

// jobsOf makes a job of each chunk, until a limit above zero is reached.
func jobsOf[T any](pass Pass, limit int64, lane *pipeline.Lane, do func(*Chunk) (T, error)) func(context.Context) (pipeline.Job[T], error) {
	var rows int64
	return func(ctx context.Context) (job pipeline.Job[T], _ error) {
		if limit > 0 && rows >= limit {
			return job, io.EOF
		}
		chunk, err := pass.Next(ctx)
		if err != nil {
			return job, err
		}
		rows += int64(chunk.Rows)
		return pipeline.Job[T]{Bytes: 4 * int64(chunk.Size()), Lane: lane, Skip: chunk.Release, Run: func() (T, error) {
			defer chunk.Release()
			return do(chunk)
		}}, nil
	}
}

func (t *Table) observe(seen []sighting, chunk *Chunk) []sighting {
	seen = append(seen, make([]sighting, max(0, chunk.Width()-len(seen)))...)
	for i := range chunk.Width() {
		cells := chunk.cells(i)
		seen[i].Observe(&cells, &t.rules)
		if row := chunk.columns[i].firstWord - 1; row >= 0 && seen[i].textLine == 0 {
			seen[i].text = bytes.Clone(cells.At(row))
			seen[i].textLine = cells.Line(row)
		}
	}
	return seen
}

// conclude settles the types, and tells of columns that are text only because
// their cells are marked so.
func (t *Table) conclude(table *infer.Table, seen []sighting) *infer.Evidence {
	for i := range seen {
		table.Columns[i] = seen[i].Column
	}
	spelled := table.Clone().Settle().Plans
	for i := range seen {
		if seen[i].textLine > 0 {
			table.Columns[i].ObserveText(seen[i].text, seen[i].textLine)
		}
	}
	evidence := table.Settle()
	var marked []core.Note
	for i, plan := range spelled {
		if !plan.IsText() && evidence.Plans[i].IsText() && len(evidence.Notes(t.name, []int{i})) == 0 {
			marked = append(marked, core.Note{Line: seen[i].textLine, Column: plan.Field.Name, Message: fmt.Sprintf(
				"read as text because the file stores %.40q as text; --type converts it", seen[i].text)})
		}
	}
	if len(marked) > 0 {
		t.note([]core.Note{notes.First(marked)})
	}
	return evidence
}

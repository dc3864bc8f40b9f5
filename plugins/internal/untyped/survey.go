package untyped

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/pipeline"
)

// sighting is what a column's cells spell, and the first that is marked as text.
type sighting struct {
	infer.Column
	text     []byte
	textLine int64
}

func (t *Table) survey(ctx context.Context, pass Pass, limit int64) (_ []sighting, rows int64, err error) {
	var (
		seen  []sighting
		lane  pipeline.Lane
		queue = pipeline.NewQueue[struct{}](t.Env.Pool, 2, nil)
	)
	defer queue.Close()
	for err == nil && (limit == 0 || rows < limit) {
		var chunk Chunk
		if chunk, err = pass.Next(ctx); err != nil {
			break
		}
		rows += int64(chunk.Rows)
		queue.Push(pipeline.Job[struct{}]{Bytes: chunk.Bytes, Lane: &lane, Skip: chunk.Release, Run: func() (struct{}, error) {
			seen = t.observe(seen, chunk)
			return struct{}{}, nil
		}})
		if !queue.HasRoom(chunk.Bytes) {
			_, err = queue.Pop(ctx)
		}
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		err = nil
	}
	for err == nil && queue.Len() > 0 {
		_, err = queue.Pop(ctx)
	}
	if err != nil {
		return nil, 0, err
	}
	return seen, rows, nil
}

func (t *Table) observe(seen []sighting, chunk Chunk) []sighting {
	defer chunk.Release()
	seen = append(seen, make([]sighting, max(0, len(chunk.Columns)-len(seen)))...)
	for i := range chunk.Columns {
		column := &chunk.Columns[i]
		seen[i].Observe(&column.Cells, &t.Rules)
		if row := column.Text - 1; row >= 0 && seen[i].textLine == 0 {
			seen[i].text, seen[i].textLine = bytes.Clone(column.Cells.At(row)), column.Cells.Line(row)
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
	var notes []core.Note
	for i, plan := range spelled {
		if !plan.IsText() && evidence.Plans[i].IsText() && len(evidence.Notes(t.Name, []int{i})) == 0 {
			notes = append(notes, core.Note{Line: seen[i].textLine, Column: plan.Field.Name, Message: fmt.Sprintf(
				"read as text because the file stores %.40q as text; --type converts it", seen[i].text)})
		}
	}
	if len(notes) > 1 {
		notes[0].Message += fmt.Sprintf(" (and %d more like it)", len(notes)-1)
	}
	t.note(notes[:min(1, len(notes))])
	return evidence
}

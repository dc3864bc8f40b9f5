package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text/chunks"
)

// salvage is a draft that was written on a wrong guess at the types. The columns that were
// guessed rightly are spliced into the next draft, and so are not encoded twice.
type salvage struct {
	first       *Writer
	isUnchanged map[string]bool
}

// salvageOf reports false unless the draft is worth keeping while another is written.
func salvageOf(w *Writer, p plan.Plan) (salvage, bool) {
	refuted, isRefuted := errors.AsType[*chunks.Refuted](w.guard.Err())
	if !isRefuted || !p.RepeatsItsRows() || !w.splices() || w.compressor != nil || !w.draft.HasRoomForAnother(w.counter.written.Load()) {
		return salvage{}, false
	}
	s := salvage{first: w, isUnchanged: map[string]bool{}}
	for _, name := range refuted.Unchanged {
		s.isUnchanged[name] = true
	}
	return s, true
}

// rewrite writes the rows of the second pass.
func (s salvage) rewrite(ctx context.Context, w *Writer, r core.Reader) error {
	rows := stream.NewCursor(stream.Borrowed(r))
	defer rows.Close()
	if err := s.into(ctx, w, rows); err != nil {
		return table.InFile(w.name, err)
	}
	return w.WriteAll(ctx, rows)
}

// into writes as many of the rows as the first draft's row groups can help with, and drops that.
func (s salvage) into(ctx context.Context, w *Writer, rows *stream.Cursor) error {
	defer s.first.Close()
	if err := cmp.Or(s.first.inner.Finish(ctx), s.first.draft.Finish(ctx)); err != nil {
		return err
	}
	in, err := s.first.reopen(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := in.Open(ctx, core.OpenConfig{Env: w.config.Env})
	if err != nil {
		return err
	}
	defer file.Close()
	groups, err := file.RowGroups(ctx, []string{})
	for index := 0; index < len(groups) && err == nil; index++ {
		err = s.splice(ctx, w, file, index, rows, groups[index].NumRows)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// splice returns errors.ErrUnsupported only if it has taken none of the rows.
func (s salvage) splice(ctx context.Context, w *Writer, file *table.File, index int, rows *stream.Cursor, count int64) error {
	columns, changed, schema := s.origins(w.schema)
	if len(changed) == 0 || len(changed) == len(columns) {
		return errors.ErrUnsupported
	}
	isTaken := false
	group := core.StoredGroup{Index: index, Columns: columns, Changed: func(context.Context) (core.Reader, error) {
		isTaken = true
		return stream.Map(w.config.Env.Pool, stream.Borrowed(rows.First(count)), schema, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
			return stream.Pick(batch, schema, changed), nil
		}), nil
	}}
	err := whole{w}.Splice(ctx, count, func(writer core.Splicer) error { return file.SpliceInto(ctx, writer, group) })
	if isTaken && errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("copying from the first draft: %s", err.Error())
	}
	return err
}

// origins gives each column's index in the first draft, or [core.Unknown], and then the columns that have none.
func (s salvage) origins(next *arrow.Schema) (columns, changed []int, schema *arrow.Schema) {
	var fields []arrow.Field
	for i, field := range next.Fields() {
		if found := s.first.schema.FieldIndices(field.Name); len(found) == 1 && s.isUnchanged[field.Name] {
			columns = append(columns, found[0])
		} else {
			columns, changed, fields = append(columns, core.Unknown), append(changed, i), append(fields, field)
		}
	}
	return columns, changed, arrow.NewSchema(fields, nil)
}

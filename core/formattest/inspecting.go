package formattest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
)

func unlessUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func (t *trial) checkInspector(one sample) error {
	return t.inspect(one, func(file core.File) error {
		schema, err := file.Schema(t.ctx)
		if err == nil {
			err = compareSchemas(schema, one.rows.Schema)
		}
		if err != nil {
			return during(err, "Schema")
		}
		rows, err := file.NumRows(t.ctx)
		if err == nil && rows != one.rows.NumRows() {
			return fmt.Errorf("NumRows is %d, but a scan gives %d", rows, one.rows.NumRows())
		}
		return during(unlessUnsupported(err), "NumRows")
	})
}

func (t *trial) checkRowGroups(one sample) error {
	return t.inspect(one, func(file core.File) error {
		groups, err := file.RowGroups(t.ctx, nil)
		if err != nil {
			return unlessUnsupported(err)
		}
		var start int64
		alternate, indexes := Table{Schema: one.rows.Schema}, []int{}
		for i, group := range groups {
			rows := one.rows.Slice(start, start+group.NumRows)
			start += group.NumRows
			for _, chunk := range group.Chunks {
				if err := checkChunk(chunk, rows); err != nil {
					return during(err, "row group %d, column %q", i, chunk.Column)
				}
			}
			if i%2 == 0 {
				alternate.Batches, indexes = append(alternate.Batches, rows.Batches...), append(indexes, i)
			}
		}
		if start != one.rows.NumRows() {
			return fmt.Errorf("the row groups have %d rows, but a scan gives %d", start, one.rows.NumRows())
		}
		return errors.Join(t.checkSelection(file, indexes, alternate), t.checkSelection(file, []int{}, Table{Schema: one.rows.Schema}),
			t.checkChunksOf(file, one.rows.Schema.Field(0).Name))
	})
}

func (t *trial) checkSelection(file core.File, groups []int, want Table) error {
	return during(t.expect(file, core.Scan{RowGroups: groups}, want), "scanning row groups %v", groups)
}

func (t *trial) checkChunksOf(file core.File, name string) error {
	groups, err := file.RowGroups(t.ctx, []string{name})
	for _, group := range groups {
		if slices.ContainsFunc(group.Chunks, func(chunk core.Chunk) bool { return chunk.Column != name }) {
			return fmt.Errorf("the chunks of %q include those of other columns", name)
		}
	}
	return err
}

func checkChunk(chunk core.Chunk, rows Table) error {
	index, err := core.ColumnIndex(rows.Schema, chunk.Column)
	if err != nil || chunk.Leaf != "" {
		return err
	}
	var nulls int64
	for _, batch := range rows.Batches {
		values := batch.Column(index)
		nulls += int64(values.NullN())
		if chunk.Bounds != nil {
			if err := checkBounds(chunk.Bounds, values); err != nil {
				return err
			}
		}
	}
	if chunk.NullCount != core.Unknown && chunk.NullCount != nulls {
		return fmt.Errorf("the null count is %d, but the rows have %d", chunk.NullCount, nulls)
	}
	return nil
}

func checkBounds(bounds, values arrow.Array) error {
	if bounds.Len() != 2 || bounds.NullN() > 0 {
		return fmt.Errorf("the bounds %s are not two values", bounds)
	}
	compare, err := arrays.NewComparer(values, bounds)
	if err != nil {
		return err
	}
	for row := range values.Len() {
		if values.IsValid(row) && (compare(row, 0) == arrays.Before || compare(row, 1) == arrays.After) {
			return fmt.Errorf("%s lies outside the bounds %s", values.ValueStr(row), bounds)
		}
	}
	return nil
}

func (t *trial) checkViews(one sample) error {
	return t.inspect(one, func(file core.File) error {
		for _, view := range t.Views {
			for _, columns := range [][]string{nil, {one.rows.Schema.Field(0).Name}} {
				batch, err := file.View(t.ctx, view.Name, columns)
				if _, wantsColumns := errors.AsType[*core.OptionError](err); wantsColumns && columns == nil {
					continue
				}
				if err == nil && batch.NumCols() == 0 {
					err = errors.New("it has no columns")
				}
				if err != nil {
					return during(err, "the view %s of columns %q", view.Name, columns)
				}
			}
		}
		if _, err := file.View(t.ctx, "no such view", nil); err == nil {
			return errors.New("an unknown view is not an error")
		}
		return nil
	})
}

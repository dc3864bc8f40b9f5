package rugo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/internal/rowdiff"
)

// RowDiff is how the values of a right table differ from those of a left one.
type RowDiff struct {
	// ColumnsAdded and ColumnsRemoved are on one side only, and are not compared.
	ColumnsAdded, ColumnsRemoved []string
	// ColumnsRetyped hold values of different kinds, such as text and numbers. They
	// are compared as text.
	ColumnsRetyped          []string
	Added, Removed, Changed int64
	// First has the first few differences in the left table's order, added rows last.
	First []RowChange
}

// Identical reports whether both tables have the same columns and values.
func (d RowDiff) Identical() bool {
	return len(d.ColumnsAdded)+len(d.ColumnsRemoved)+len(d.ColumnsRetyped) == 0 && d.Added+d.Removed+d.Changed == 0
}

// RowChange is a row that was added, removed or changed.
type RowChange struct {
	// LeftRow and RightRow count from 1, and are 0 on the side that lacks the row.
	LeftRow, RightRow int64
	Key               []CellChange
	// Cells are those that differ, or all of a row that one side lacks.
	Cells []CellChange
}

// CellChange holds a column's two values as JSON text, or "" for a side that
// lacks the row.
type CellChange struct{ Column, Left, Right string }

// DiffRows compares values, whatever the tables' formats and the order of their
// columns. Rows are paired by position, or in any order by the key columns. It
// keeps the first show differences, and spills to disk rather than grow.
//
// A column whose types differ is compared in a type that holds both, text being
// read as the other side's type where its values fit. Failing that, it is
// compared as text.
func DiffRows(ctx context.Context, left, right *Table, key []string, show int) (_ RowDiff, err error) {
	defer pipeline.Recover(&err)
	if err := checkDistinct("key", key); err != nil {
		return RowDiff{}, err
	}
	c, err := newComparison(ctx, left, right)
	defer c.close()
	if err != nil {
		return RowDiff{}, err
	}
	keys, err := c.keyIndexes(key)
	if err != nil {
		return RowDiff{}, err
	}
	result, err := c.run(ctx, keys, max(show, 0))
	// An int64 and a float64 have a common type only until a value proves otherwise.
	for c.fallBackToText(err) {
		result, err = c.run(ctx, keys, max(show, 0))
	}
	if err != nil {
		return RowDiff{}, err
	}
	diff := RowDiff{
		ColumnsAdded: c.columns.Added, ColumnsRemoved: c.columns.Removed, ColumnsRetyped: c.retyped,
		Added: result.Added, Removed: result.Removed, Changed: result.Changed,
	}
	diff.First, err = c.changes(ctx, result.First, keys)
	return diff, err
}

func (c *comparison) keyIndexes(key []string) (indexes []int, err error) {
	for _, name := range key {
		for _, side := range c.sides {
			if _, err := core.ColumnIndex(side.schema, name); err != nil {
				return nil, side.named(err)
			}
		}
		indexes = append(indexes, c.common.FieldIndices(name)[0])
	}
	return indexes, nil
}

func (c *comparison) run(ctx context.Context, keys []int, show int) (rowdiff.Result, error) {
	if c.common.NumFields() == 0 { // no row can be paired with another
		removed, leftErr := c.sides[0].Count(ctx)
		added, rightErr := c.sides[1].Count(ctx)
		return rowdiff.Result{Added: added, Removed: removed}, errors.Join(leftErr, rightErr)
	}
	left, err := c.read(ctx, 0, nil)
	if err != nil {
		return rowdiff.Result{}, err
	}
	right, err := c.read(ctx, 1, nil)
	if err != nil {
		return rowdiff.Result{}, errors.Join(err, left.Close())
	}
	env := c.sides[0].job.env
	if len(keys) == 0 {
		return rowdiff.ByPosition(ctx, env, left, right, show)
	}
	return rowdiff.ByKey(ctx, env, left, right, keys, show)
}

// changes reads the differing rows once more, to show their values.
func (c *comparison) changes(ctx context.Context, pairs []rowdiff.Pair, keys []int) (changes []RowChange, err error) {
	cells := [2]map[int64][]string{{}, {}}
	for _, pair := range pairs {
		cells[0][pair.Left], cells[1][pair.Right] = nil, nil
	}
	for side, wanted := range cells {
		delete(wanted, rowdiff.Absent)
		if err := c.fetch(ctx, side, wanted); err != nil {
			return nil, err
		}
		wanted[rowdiff.Absent] = make([]string, c.common.NumFields())
	}
	for _, pair := range pairs {
		change := RowChange{LeftRow: pair.Left + 1, RightRow: pair.Right + 1}
		for i, name := range core.ColumnNames(c.common) {
			cell := CellChange{Column: name, Left: cells[0][pair.Left][i], Right: cells[1][pair.Right][i]}
			if slices.Contains(keys, i) {
				change.Key = append(change.Key, cell)
			} else if cell.Left != cell.Right {
				change.Cells = append(change.Cells, cell)
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// fetch fills in the cells of the rows that wanted has as keys.
func (c *comparison) fetch(ctx context.Context, side int, wanted map[int64][]string) error {
	rows := slices.Sorted(maps.Keys(wanted))
	if len(rows) == 0 {
		return nil
	}
	groups, places := c.sides[side].groupsHolding(ctx, rows)
	r, err := c.read(ctx, side, groups)
	if err != nil {
		return err
	}
	defer r.Close()
	var first int64
	for batch, err := range core.Batches(ctx, r) {
		for ; err == nil && len(rows) > 0 && places[0] < first+batch.NumRows(); rows, places = rows[1:], places[1:] {
			wanted[rows[0]], err = jsonCells(batch, int(places[0]-first))
		}
		if err != nil || len(rows) == 0 {
			return err
		}
		first += batch.NumRows()
	}
	return c.sides[side].named(errors.New("the file changed while it was being compared"))
}

// groupsHolding returns the row groups that hold some ascending rows, or nil for
// the whole table, and the places of the rows among those that are then read.
func (t *Table) groupsHolding(ctx context.Context, rows []int64) (groups []int, places []int64) {
	sizes, err := t.RowGroupSizes(ctx)
	if err != nil || len(t.job.Where) > 0 {
		return nil, rows
	}
	var end, skipped int64
	for group, size := range sizes {
		if end += size; len(rows) == 0 || rows[0] >= end {
			skipped += size
			continue
		}
		for groups = append(groups, group); len(rows) > 0 && rows[0] < end; rows = rows[1:] {
			places = append(places, rows[0]-skipped)
		}
	}
	return groups, append(places, rows...)
}

func jsonCells(batch arrow.RecordBatch, row int) ([]string, error) {
	cells := make([]string, batch.NumCols())
	for i, values := range batch.Columns() {
		spell, err := text.JSON(values)
		if err != nil {
			return nil, err
		}
		cells[i] = string(spell(nil, row))
	}
	return cells, nil
}

// Package filter applies predicates: exactly to rows, and to row groups by their
// statistics. It is the one implementation, above every format.
package filter

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/text"
)

// Filter is predicates bound to a schema. A row passes if it satisfies them all.
// It may be used concurrently.
type Filter []test

type test struct {
	core.Predicate
	index   int
	literal arrow.Array // nil for a test of nullness
	accepts [4]bool     // by column.Order
}

var accepted = map[core.Op][4]bool{
	core.Equal:          {column.Same: true},
	core.NotEqual:       {column.Before: true, column.After: true, column.Unordered: true},
	core.Less:           {column.Before: true},
	core.LessOrEqual:    {column.Before: true, column.Same: true},
	core.Greater:        {column.After: true},
	core.GreaterOrEqual: {column.Same: true, column.After: true},
	core.IsNull:         {},
	core.IsNotNull:      {},
}

// Columns lists the distinct columns that the predicates name.
func Columns(predicates []core.Predicate) []string {
	names := []string{}
	for _, predicate := range predicates {
		if !slices.Contains(names, predicate.Column) {
			names = append(names, predicate.Column)
		}
	}
	return names
}

// Bind fails on an unknown column, and on a literal that its column cannot hold.
func Bind(schema *arrow.Schema, predicates []core.Predicate) (Filter, error) {
	filter := make(Filter, len(predicates))
	for i, predicate := range predicates {
		index, err := core.ColumnIndex(schema, predicate.Column)
		if err != nil {
			return nil, err
		}
		filter[i] = test{Predicate: predicate, index: index}
		if err := filter[i].bind(column.ResolvedType(schema.Field(index).Type)); err != nil {
			return nil, &core.DataError{Column: predicate.Column, Err: fmt.Errorf("--where: %w", err)}
		}
	}
	return filter, nil
}

func (t *test) bind(columnType arrow.DataType) (err error) {
	var known bool
	if t.accepts, known = accepted[t.Op]; !known {
		return fmt.Errorf("no operator %q", t.Op)
	}
	if t.Op == core.IsNull || t.Op == core.IsNotNull {
		return nil
	}
	if arrow.IsNested(columnType.ID()) || columnType.ID() == arrow.NULL {
		return fmt.Errorf("a %s can be tested only with `is null` and `is not null`", text.LogicalName(columnType))
	}
	if !column.IsOrdered(columnType) && t.Op != core.Equal && t.Op != core.NotEqual {
		return errors.New("intervals have no order")
	}
	if t.literal, err = text.ParseValue(columnType, t.Value); err != nil {
		return err
	}
	_, err = column.NewComparer(t.literal, t.literal)
	return err
}

// Select returns the rows that pass, of columns that have the bound schema.
func (f Filter) Select(columns []arrow.Array, numRows int) ([]int32, error) {
	rows := make([]int32, numRows)
	for i := range rows {
		rows[i] = int32(i)
	}
	for _, t := range f {
		var err error
		if rows, err = t.narrow(columns[t.index], rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// narrow keeps, in place, the rows that pass one test.
func (t test) narrow(values arrow.Array, rows []int32) ([]int32, error) {
	values, placeOf := column.Resolve(values)
	validity := column.ValidityOf(values.Data())
	var compare column.Comparer
	if t.literal != nil {
		var err error
		if compare, err = column.NewComparer(values, t.literal); err != nil {
			return nil, err
		}
	}
	kept := 0
	for _, row := range rows {
		place := int(row)
		if placeOf != nil {
			place = placeOf(place)
		}
		null := place < 0 || validity.IsNull(place)
		passes := null == (t.Op == core.IsNull)
		if passes && compare != nil {
			passes = t.accepts[compare(place, 0)]
		}
		rows[kept] = row
		if passes {
			kept++
		}
	}
	return rows[:kept], nil
}

// Excludes reports whether a row group's statistics prove that no row passes.
func (f Filter) Excludes(group core.RowGroup) bool {
	for _, t := range f {
		for _, chunk := range group.Chunks {
			if chunk.Column == t.Column && chunk.Leaf == "" && t.excludes(chunk, group.NumRows) {
				return true
			}
		}
	}
	return false
}

func (t test) excludes(chunk core.Chunk, rows int64) bool {
	switch {
	case t.Op == core.IsNull:
		return chunk.NullCount == 0 && arrow.TypeEqual(chunk.Type, column.ResolvedType(chunk.Type))
	case chunk.NullCount == rows:
		return true
	case t.literal == nil || chunk.Bounds == nil || !arrow.TypeEqual(chunk.Bounds.DataType(), t.literal.DataType()):
		return false
	case t.Op == core.NotEqual && arrow.IsFloating(t.literal.DataType().ID()):
		return false // bounds do not rule out a NaN, which passes
	}
	compare, err := column.NewComparer(chunk.Bounds, t.literal)
	if err != nil {
		return false
	}
	low, high := compare(0, 0), compare(1, 0)
	return low <= high && high != column.Unordered && !slices.Contains(t.accepts[low:high+1], true)
}

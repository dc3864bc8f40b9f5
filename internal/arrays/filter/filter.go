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
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// Filter is predicates bound to a schema. A row passes if it satisfies them all.
// It may be used concurrently.
type Filter []test

type test struct {
	core.Predicate
	index   int
	literal arrow.Array // nil for a test of nullness
	accepts [4]bool     // by arrays.Order
	// misleads says that the test orders text by what was meant as a number or a date.
	misleads bool
}

var accepted = map[core.Op][4]bool{
	core.Equal:          {arrays.Same: true},
	core.NotEqual:       {arrays.Before: true, arrays.After: true, arrays.Unordered: true},
	core.Less:           {arrays.Before: true},
	core.LessOrEqual:    {arrays.Before: true, arrays.Same: true},
	core.Greater:        {arrays.After: true},
	core.GreaterOrEqual: {arrays.Same: true, arrays.After: true},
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
		if err := filter[i].bind(arrays.ResolvedType(schema.Field(index).Type)); err != nil {
			return nil, &core.DataError{Column: predicate.Column, Err: core.Advise("%s: %w", core.Flag("where"), err)}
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
	if !arrays.IsOrdered(columnType) && t.Op != core.Equal && t.Op != core.NotEqual {
		return errors.New("intervals have no order")
	}
	isOrdering := t.Op != core.Equal && t.Op != core.NotEqual
	t.misleads = t.Bare && isOrdering && text.LogicalName(columnType) == "varchar" && typeOfBare(t.Value) != ""
	if t.literal, err = text.ParseValue(columnType, t.Value); err != nil {
		return err
	}
	_, err = arrays.NewComparer(t.literal, t.literal)
	return err
}

// typeOfBare is "" for a value that is neither a number nor a date or time.
func typeOfBare(value string) string {
	if number, ok := text.ScanNumber([]byte(value), text.Marks{}); ok && number.Form&(text.NaN|text.Infinity) == 0 {
		return "float64"
	}
	moment, ok := text.ScanMoment([]byte(value), text.DayFirst)
	if !ok {
		if moment, ok = text.ScanMoment([]byte(value), text.MonthFirst); !ok {
			return ""
		}
	}
	switch moment.Parts & (text.HasDate | text.HasTime) {
	case text.HasDate:
		return "date"
	case text.HasTime:
		return "time"
	case text.HasDate | text.HasTime:
		return "timestamp"
	}
	return ""
}

// refuseText waits for a value to be compared, since a column with none is text too.
func (t test) refuseText() error {
	return &core.DataError{Column: t.Column, Err: core.Advise(
		"%s: the column is text, in which 9 comes after 10; %s %s=%s types it in a text file, and quotes, as in %s '%s', compare text",
		core.Flag("where"), core.Flag("type"), t.Column, typeOfBare(t.Value), t.Op, t.Value)}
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
	if t.misleads {
		isNull := arrays.NullTest(values)
		if slices.ContainsFunc(rows, func(row int32) bool { return !isNull(int(row)) }) {
			return nil, t.refuseText()
		}
	}
	values, placeOf := arrays.Resolve(values)
	validity := column.ValidityOf(values.Data())
	var compare arrays.Comparer
	if t.literal != nil {
		var err error
		if compare, err = arrays.NewComparer(values, t.literal); err != nil {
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
		return chunk.NullCount == 0 && arrow.TypeEqual(chunk.Type, arrays.ResolvedType(chunk.Type))
	case chunk.NullCount == rows:
		return true
	case t.misleads || t.literal == nil || chunk.Bounds == nil || !arrow.TypeEqual(chunk.Bounds.DataType(), t.literal.DataType()):
		return false
	case t.Op == core.NotEqual && arrow.IsFloating(t.literal.DataType().ID()):
		return false // bounds do not rule out a NaN, which passes
	}
	compare, err := arrays.NewComparer(chunk.Bounds, t.literal)
	if err != nil {
		return false
	}
	low, high := compare(0, 0), compare(1, 0)
	return low <= high && high != arrays.Unordered && !slices.Contains(t.accepts[low:high+1], true)
}

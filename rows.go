package rugo

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/native"
	"github.com/rugo/rugo/internal/text"
)

// Row is one row of a table, valid until the loop moves on. Its values are the
// caller's to keep:
//
//	null                      nil
//	bool, integers, floats    bool, int8 to uint64, float32 (for float16 too), float64
//	varchar, json             string
//	binary                    []byte
//	date, timestamp           time.Time, in UTC
//	time of day               time.Duration since midnight
//	list                      []any
//	struct                    map[string]any
//	map                       [][2]any, its keys and values in order
//	decimal and all others    string, spelled exactly as in CSV
type Row struct {
	batch *rowBatch
	index int
}

type rowBatch struct {
	schema  *arrow.Schema
	byName  map[string]int
	getters []native.Getter
}

// Schema is that of the row's table.
func (r Row) Schema() *arrow.Schema { return r.batch.schema }

// At returns the value of a column by its position.
func (r Row) At(column int) any { return r.batch.getters[column](r.index) }

// Get returns the value of a column by its name, and whether there is such a column.
func (r Row) Get(name string) (any, bool) {
	column, found := r.batch.byName[name]
	if !found {
		return nil, false
	}
	return r.At(column), true
}

// Values returns the values of all columns.
func (r Row) Values() []any {
	if r.batch == nil { // the row that came with an error
		return nil
	}
	values := make([]any, len(r.batch.getters))
	for i := range values {
		values[i] = r.At(i)
	}
	return values
}

// Rows ranges over the table a row at a time. An error is the last thing yielded.
func (t *Table) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var current rowBatch
		for batch, err := range t.Batches(ctx) {
			if err == nil {
				err = current.load(batch)
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			for index := range int(batch.NumRows()) {
				if !yield(Row{batch: &current, index: index}, nil) {
					return
				}
			}
		}
	}
}

func (b *rowBatch) load(batch arrow.RecordBatch) (err error) {
	if b.schema == nil {
		b.schema, b.byName, b.getters = batch.Schema(), map[string]int{}, make([]native.Getter, batch.NumCols())
		for i, name := range core.ColumnNames(b.schema) {
			b.byName[name] = i
		}
	}
	for i, values := range batch.Columns() {
		if b.getters[i], err = native.NewGetter(values); err != nil {
			return err
		}
	}
	return nil
}

// Column reads one column as a slice of T, the type that [Row] gives its values,
// or of any. Where valid is false, the value is null, and T's zero stands for it.
func Column[T any](ctx context.Context, t *Table, name string) (values []T, valid []bool, err error) {
	err = t.plan.Picking([]string{name}).Run(ctx, func(r core.Reader) error {
		values, valid = values[:0], valid[:0]
		field := r.Schema().Field(0)
		var misfit error
		if wanted, held := reflect.TypeFor[T](), native.TypeOf(field.Type); !held.AssignableTo(wanted) {
			err := fmt.Errorf("%s values are %s in Go, not %s", text.LogicalName(field.Type), held, wanted)
			misfit = &core.DataError{Path: t.Name(), Column: name, Err: err}
		}
		// Reading goes on after a misfit, since a late value may change a guessed type.
		for batch, err := range core.Batches(ctx, r) {
			if err == nil && misfit == nil {
				values, valid, err = appendColumn(values, valid, batch.Column(0))
			}
			if err != nil {
				return err
			}
		}
		return misfit
	})
	if err != nil {
		return nil, nil, err
	}
	return values, valid, nil
}

func appendColumn[T any](values []T, valid []bool, from arrow.Array) ([]T, []bool, error) {
	if native.IsStoredAs[T](from.DataType()) {
		values = append(values, column.Values[T](from.Data())...)
		validity := column.ValidityOf(from.Data())
		for row := range from.Len() {
			if valid = append(valid, !validity.IsNull(row)); !valid[len(valid)-1] {
				values[len(valid)-1] = *new(T)
			}
		}
		return values, valid, nil
	}
	get, err := native.NewGetter(from)
	if err != nil {
		return nil, nil, err
	}
	for row := range from.Len() {
		value, ok := get(row).(T)
		values, valid = append(values, value), append(valid, ok)
	}
	return values, valid, nil
}

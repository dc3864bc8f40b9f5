package table

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// MayAdopt reports whether a column that inference typed may be read as another
// file's type instead. A stated type would take more, such as 00501 for a number,
// but nobody has stated this one.
func MayAdopt(ctx context.Context, file Member, inferred arrow.Field, other arrow.DataType) (bool, error) {
	rule := adoption{quotesText: file.Describe().QuotesText}
	if rule.keepsMeaning(inferred.Type, nil, other) {
		return true, nil
	}
	r, err := file.Scan(ctx, core.Scan{Columns: []string{inferred.Name}})
	if err != nil {
		return false, err
	}
	for batch, err := range core.Batches(ctx, r) {
		if err != nil || !rule.keepsMeaning(batch.Column(0).DataType(), batch.Column(0), other) {
			return false, errors.Join(err, r.Close())
		}
	}
	return true, r.Close()
}

// IsNumber looks through dictionaries.
func IsNumber(t arrow.DataType) bool {
	return text.IsNumeric(arrays.ResolvedType(t))
}

type adoption struct{ quotesText bool }

// keepsMeaning judges some values, or any of the type if values is nil.
func (a adoption) keepsMeaning(inferred arrow.DataType, values arrow.Array, other arrow.DataType) bool {
	if values != nil && values.NullN() == values.Len() {
		return true
	}
	if other = arrays.ResolvedType(other); text.LogicalName(other) == "varchar" {
		return inferred.ID() == arrow.STRING || !a.quotesText
	}
	switch inferred := inferred.(type) {
	case *arrow.StringType:
		// Inference had a reason not to see a number or a bool.
		return !IsNumber(other) && other.ID() != arrow.BOOL && (a.quotesText || !hasZone(other)) || a.areStandIns(values)
	case *arrow.Int64Type, *arrow.Float64Type, *arrow.Decimal128Type:
		// A stated bool would take 1, and a stated date 20240131.
		return !slices.Contains([]arrow.Type{arrow.BOOL, arrow.DATE32, arrow.DATE64, arrow.TIMESTAMP}, other.ID())
	case *arrow.TimestampType, *arrow.Date32Type:
		return hasZone(inferred) == hasZone(other)
	case *arrow.ListType:
		list, ok := other.(arrow.ListLikeType)
		return ok && a.keepsMeaning(inferred.Elem(), child(values, 0), list.Elem())
	case *arrow.StructType:
		for i, field := range inferred.Fields() {
			if t := memberType(other, field.Name); t == nil || !a.keepsMeaning(field.Type, child(values, i), t) {
				return false
			}
		}
	}
	return true
}

// areStandIns reports whether text holds only what rugo writes for values of other
// types: the mark of a row of nulls in CSV, and the floats that JSON lacks.
func (a adoption) areStandIns(values arrow.Array) bool {
	cells, ok := values.(*array.String)
	standIns := []string{""}
	if a.quotesText {
		standIns = []string{"NaN", "Infinity", "-Infinity"}
	}
	for row := 0; ok && row < cells.Len(); row++ {
		ok = cells.IsNull(row) || slices.Contains(standIns, cells.Value(row))
	}
	return ok
}

func child(parent arrow.Array, index int) arrow.Array {
	switch parent := parent.(type) {
	case *array.List:
		return parent.ListValues()
	case *array.Struct:
		return parent.Field(index)
	}
	return nil
}

func hasZone(t arrow.DataType) bool {
	timestamp, ok := t.(*arrow.TimestampType)
	return ok && timestamp.TimeZone != ""
}

// memberType is the type under a key of a struct or a map, or nil.
func memberType(t arrow.DataType, key string) arrow.DataType {
	switch t := t.(type) {
	case *arrow.MapType:
		return t.ItemType()
	case *arrow.StructType:
		field, _ := t.FieldByName(key)
		return field.Type
	}
	return nil
}

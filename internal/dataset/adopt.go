package dataset

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/text"
)

// MayAdopt reports whether a column that inference typed may be read as another
// file's type instead. A stated type would take more, such as 00501 for a number,
// but nobody has stated this one.
func MayAdopt(ctx context.Context, file Member, inferred arrow.Field, other arrow.DataType) (bool, error) {
	if keepsMeaning(inferred.Type, other, QuotesText(file.Describe())) {
		return true, nil
	}
	r, err := file.Scan(ctx, core.Scan{Columns: []string{inferred.Name}})
	if err != nil {
		return false, err
	}
	for batch, err := range core.Batches(ctx, r) {
		if err != nil || batch.Column(0).NullN() < int(batch.NumRows()) {
			return false, errors.Join(err, r.Close())
		}
	}
	return true, r.Close() // nulls fit any type
}

// QuotesText reports whether a text format tells the text "1" from the number.
func QuotesText(format core.Descriptor) bool { return format.Syntax == "json" }

// IsNumber looks through dictionaries.
func IsNumber(t arrow.DataType) bool {
	id := column.ResolvedType(t).ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
}

func keepsMeaning(inferred, other arrow.DataType, quotesText bool) bool {
	other = column.ResolvedType(other)
	if text.LogicalName(other) == "varchar" {
		return inferred.ID() == arrow.STRING || !quotesText
	}
	switch inferred := inferred.(type) {
	case *arrow.StringType:
		// Inference had a reason not to see a number or a bool.
		return !IsNumber(other) && other.ID() != arrow.BOOL && (quotesText || !hasZone(other))
	case *arrow.TimestampType, *arrow.Date32Type:
		return hasZone(inferred) == hasZone(other)
	case *arrow.ListType:
		list, ok := other.(arrow.ListLikeType)
		return ok && keepsMeaning(inferred.Elem(), list.Elem(), quotesText)
	case *arrow.StructType:
		for _, field := range inferred.Fields() {
			if t := memberType(other, field.Name); t == nil || !keepsMeaning(field.Type, t, quotesText) {
				return false
			}
		}
	}
	return true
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

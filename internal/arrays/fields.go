package arrays

import "github.com/apache/arrow-go/v18/arrow"

// MapFields returns the field with change applied to it and to every field within
// it, children first. It does not look inside extensions.
func MapFields(field arrow.Field, change func(arrow.Field) arrow.Field) arrow.Field {
	each := func(fields []arrow.Field) []arrow.Field {
		changed := make([]arrow.Field, len(fields))
		for i, child := range fields {
			changed[i] = MapFields(child, change)
		}
		return changed
	}
	switch t := field.Type.(type) {
	case *arrow.DictionaryType:
		values := MapFields(arrow.Field{Type: t.ValueType}, change).Type
		field.Type = &arrow.DictionaryType{IndexType: t.IndexType, ValueType: values, Ordered: t.Ordered}
	case *arrow.RunEndEncodedType:
		runs := arrow.RunEndEncodedOf(t.RunEnds(), each(t.Fields())[1].Type)
		runs.ValueNullable = t.ValueNullable
		field.Type = runs
	case *arrow.MapType:
		entries := arrow.MapOfFields(MapFields(t.KeyField(), change), MapFields(t.ItemField(), change))
		entries.KeysSorted = t.KeysSorted
		field.Type = entries
	case arrow.ListLikeType:
		field.Type = ListLike(t, MapFields(t.ElemField(), change))
	case *arrow.StructType:
		field.Type = arrow.StructOf(each(t.Fields())...)
	case arrow.UnionType:
		field.Type = arrow.UnionOf(t.Mode(), each(t.Fields()), t.TypeCodes())
	}
	return change(field)
}

// ListLike returns the same kind of list as t, of other items.
func ListLike(t arrow.DataType, item arrow.Field) arrow.DataType {
	switch t := t.(type) {
	case *arrow.LargeListType:
		return arrow.LargeListOfField(item)
	case *arrow.ListViewType:
		return arrow.ListViewOfField(item)
	case *arrow.LargeListViewType:
		return arrow.LargeListViewOfField(item)
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), item)
	}
	return arrow.ListOfField(item)
}

// MaxDigits is the greatest precision of a width of decimal.
func MaxDigits(id arrow.Type) int32 {
	switch id {
	case arrow.DECIMAL32:
		return 9
	case arrow.DECIMAL64:
		return 18
	case arrow.DECIMAL128:
		return 38
	}
	return 76
}

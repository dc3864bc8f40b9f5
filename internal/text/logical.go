package text

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/arrays"
)

// LogicalName is [TypeName] without what is only a layout in Arrow's memory:
// large offsets, views, dictionaries and runs. It is the name that users see, so
// that text is varchar whichever tool wrote it.
func LogicalName(t arrow.DataType) string { return TypeName(logicalType(t)) }

func logicalType(t arrow.DataType) arrow.DataType {
	switch t := arrays.ResolvedType(t).(type) {
	case *arrow.LargeStringType, *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.MapType:
		return arrow.MapOfFields(logicalField(t.KeyField()), logicalField(t.ItemField()))
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), logicalField(t.ElemField()))
	case arrow.ListLikeType:
		return arrow.ListOfField(logicalField(t.ElemField()))
	case *arrow.StructType:
		fields := t.Fields()
		for i := range fields {
			fields[i] = logicalField(fields[i])
		}
		return arrow.StructOf(fields...)
	default:
		return t
	}
}

func logicalField(field arrow.Field) arrow.Field {
	field.Type = logicalType(field.Type)
	return field
}

// IsSameType ignores what users never see, such as the name of a list's item.
func IsSameType(a, b arrow.DataType) bool { return LogicalName(a) == LogicalName(b) }

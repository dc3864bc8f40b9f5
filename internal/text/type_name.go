package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// simpleType is a type whose name has no parameters.
type simpleType struct {
	name     string
	dataType arrow.DataType
	aliases  string
}

func simpleTypes() []simpleType {
	numbers, fixed, variable := &arrow.PrimitiveTypes, &arrow.FixedWidthTypes, &arrow.BinaryTypes
	return []simpleType{
		{"varchar", variable.String, "string str text utf8"},
		{"int64", numbers.Int64, "int integer bigint long"},
		{"float64", numbers.Float64, "float double"},
		{"bool", fixed.Boolean, "boolean"},
		{"date", fixed.Date32, "date32"},
		{"int8", numbers.Int8, "tinyint"},
		{"int16", numbers.Int16, "smallint"},
		{"int32", numbers.Int32, ""},
		{"uint8", numbers.Uint8, ""},
		{"uint16", numbers.Uint16, ""},
		{"uint32", numbers.Uint32, ""},
		{"uint64", numbers.Uint64, ""},
		{"float16", fixed.Float16, "half"},
		{"float32", numbers.Float32, "real"},
		{"date64", fixed.Date64, ""},
		{"binary", variable.Binary, "blob bytes varbinary"},
		{"large_varchar", variable.LargeString, "large_string"},
		{"large_binary", variable.LargeBinary, ""},
		{"varchar_view", variable.StringView, "string_view"},
		{"binary_view", variable.BinaryView, ""},
		{"month_interval", fixed.MonthInterval, ""},
		{"day_time_interval", fixed.DayTimeInterval, ""},
		{"interval", fixed.MonthDayNanoInterval, "month_day_nano_interval"},
		{"null", arrow.Null, ""},
	}
}

// TypeName is the name by which users know a type, such as varchar, decimal(9,2)
// or list<timestamp[us]>. An extension other than JSON and UUID goes by the name
// of its storage.
func TypeName(t arrow.DataType) string {
	switch t := t.(type) {
	case arrow.ExtensionType:
		if key := t.ExtensionName(); key == core.JSONKey || key == core.UUIDKey {
			return strings.TrimPrefix(key, "arrow.")
		}
		return TypeName(t.StorageType())
	case arrow.DecimalType:
		return fmt.Sprintf("%s(%d,%d)", strings.TrimSuffix(core.TypeKey(t), "128"), t.GetPrecision(), t.GetScale())
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return fmt.Sprintf("timestamp[%s, %s]", t.Unit, quoteName(t.TimeZone))
		}
		return fmt.Sprintf("timestamp[%s]", t.Unit)
	case *arrow.DurationType:
		return fmt.Sprintf("duration[%s]", t.Unit)
	case arrow.TemporalWithUnit:
		return fmt.Sprintf("time[%s]", t.TimeUnit())
	case *arrow.FixedSizeBinaryType:
		return fmt.Sprintf("binary(%d)", t.ByteWidth)
	case *arrow.DictionaryType:
		return fmt.Sprintf("%sdictionary<%s, %s>", prefixIf(t.Ordered, "ordered_"), TypeName(t.IndexType), TypeName(t.ValueType))
	case arrow.NestedType:
		return nestedName(t)
	}
	for _, simple := range simpleTypes() {
		if simple.dataType.ID() == t.ID() {
			return simple.name
		}
	}
	return t.String()
}

func nestedName(t arrow.NestedType) string {
	var parts []string
	switch t := t.(type) {
	case *arrow.MapType:
		return fmt.Sprintf("%smap<%s, %s>", prefixIf(t.KeysSorted, "sorted_"), TypeName(t.KeyType()), elementName(t.ItemField()))
	case *arrow.RunEndEncodedType:
		parts = []string{TypeName(t.RunEnds()), TypeName(t.Encoded())}
	case *arrow.FixedSizeListType:
		parts = []string{elementName(t.ElemField()), strconv.Itoa(int(t.Len()))}
	case arrow.ListLikeType:
		parts = []string{elementName(t.ElemField())}
	default:
		for i, field := range t.Fields() {
			part := quoteName(field.Name) + ": " + elementName(field)
			if union, ok := t.(arrow.UnionType); ok {
				part += fmt.Sprintf(" = %d", union.TypeCodes()[i])
			}
			parts = append(parts, part)
		}
	}
	return core.TypeKey(t) + "<" + strings.Join(parts, ", ") + ">"
}

func elementName(field arrow.Field) string {
	if field.Nullable {
		return TypeName(field.Type)
	}
	return TypeName(field.Type) + " not null"
}

func prefixIf(condition bool, prefix string) string {
	if condition {
		return prefix
	}
	return ""
}

func quoteName(name string) string {
	if name == "" || strings.ContainsFunc(name, endsWord) {
		return strconv.Quote(name)
	}
	return name
}

func endsWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+/.", r)
}

package formattest

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// Types returns an example of every family of Arrow types, and of awkward nestings.
func Types() []arrow.DataType { return append(scalarTypes(), nestedTypes()...) }

func scalarTypes() []arrow.DataType {
	number, binary, fixed := arrow.PrimitiveTypes, arrow.BinaryTypes, arrow.FixedWidthTypes
	return []arrow.DataType{
		arrow.Null, fixed.Boolean,
		number.Int8, number.Int16, number.Int32, number.Int64,
		number.Uint8, number.Uint16, number.Uint32, number.Uint64,
		fixed.Float16, number.Float32, number.Float64,
		&arrow.Decimal32Type{Precision: 9, Scale: 2},
		&arrow.Decimal64Type{Precision: 18, Scale: 4},
		&arrow.Decimal128Type{Precision: 5, Scale: 2},
		&arrow.Decimal128Type{Precision: 18, Scale: 0},
		&arrow.Decimal128Type{Precision: 38, Scale: 10},
		&arrow.Decimal128Type{Precision: 6, Scale: -2},
		&arrow.Decimal128Type{Precision: 3, Scale: 5},
		&arrow.Decimal256Type{Precision: 30, Scale: 3},
		&arrow.Decimal256Type{Precision: 76, Scale: 20},
		binary.String, binary.LargeString, binary.StringView,
		binary.Binary, binary.LargeBinary, binary.BinaryView, &arrow.FixedSizeBinaryType{ByteWidth: 5},
		fixed.Date32, fixed.Date64, fixed.Time32s, fixed.Time32ms, fixed.Time64us, fixed.Time64ns,
		&arrow.TimestampType{Unit: arrow.Second}, &arrow.TimestampType{Unit: arrow.Millisecond},
		&arrow.TimestampType{Unit: arrow.Microsecond}, &arrow.TimestampType{Unit: arrow.Nanosecond},
		fixed.Timestamp_s, fixed.Timestamp_us, fixed.Timestamp_ns,
		&arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "+05:30"},
		fixed.Duration_s, fixed.Duration_ms, fixed.Duration_us, fixed.Duration_ns,
		fixed.MonthInterval, fixed.DayTimeInterval, fixed.MonthDayNanoInterval,
		core.JSONType(), core.UUIDType(),
		&arrow.DictionaryType{IndexType: number.Int8, ValueType: binary.String},
		&arrow.DictionaryType{IndexType: number.Uint32, ValueType: &arrow.TimestampType{Unit: arrow.Second}},
		arrow.RunEndEncodedOf(number.Int32, binary.String),
	}
}

func nestedTypes() []arrow.DataType {
	number, text := arrow.PrimitiveTypes, arrow.BinaryTypes.String
	point := arrow.StructOf(optional("x", number.Float64), arrow.Field{Name: "id", Type: number.Uint32})
	variants := []arrow.Field{optional("number", number.Int32), optional("text", text)}
	return []arrow.DataType{
		arrow.ListOf(number.Int32), arrow.ListOf(text), arrow.ListOfNonNullable(number.Int64),
		arrow.ListOf(arrow.ListOf(arrow.FixedWidthTypes.Boolean)), arrow.ListOf(arrow.Null),
		arrow.LargeListOf(arrow.BinaryTypes.LargeString), arrow.FixedSizeListOf(3, number.Float32),
		arrow.ListViewOf(number.Int16), arrow.LargeListViewOf(text),
		arrow.ListOf(&arrow.DictionaryType{IndexType: number.Int32, ValueType: text}),
		arrow.StructOf(), point, arrow.ListOf(point),
		arrow.StructOf(optional("at", point), optional("trail", arrow.ListOf(arrow.ListOf(point))), optional("tags", arrow.MapOf(text, text))),
		arrow.MapOf(text, number.Int64), arrow.MapOf(number.Int32, arrow.ListOf(text)),
		arrow.MapOf(text, point), arrow.MapOf(arrow.ListOf(number.Uint8), text),
		arrow.SparseUnionOf(variants, []arrow.UnionTypeCode{0, 1}),
		arrow.DenseUnionOf(variants, []arrow.UnionTypeCode{7, 3}),
	}
}

func optional(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// SchemaOf returns a nullable column for each type, named c0, c1 and so on.
func SchemaOf(types ...arrow.DataType) *arrow.Schema {
	fields := make([]arrow.Field, len(types))
	for i, t := range types {
		fields[i] = optional(fmt.Sprintf("c%d", i), t)
	}
	return arrow.NewSchema(fields, nil)
}

// HeldTypes returns those of [Types] that the set holds at every depth.
func HeldTypes(holds core.TypeSet) []arrow.DataType {
	return slices.DeleteFunc(Types(), func(t arrow.DataType) bool { return !holdsWhole(holds, t) })
}

func holdsWhole(holds core.TypeSet, t arrow.DataType) bool {
	for _, part := range partsOf(t) {
		if !holdsWhole(holds, part.Type) {
			return false
		}
	}
	return holds.Holds(t)
}

// partsOf returns the fields whose values make up a value of t.
func partsOf(t arrow.DataType) []arrow.Field {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return nil
	case *arrow.DictionaryType:
		return []arrow.Field{{Type: t.ValueType}}
	case *arrow.MapType:
		return []arrow.Field{{Type: t.KeyType()}, {Type: t.ItemType()}}
	case arrow.ListLikeType:
		return []arrow.Field{{Type: t.Elem()}}
	case arrow.NestedType:
		return t.Fields()
	}
	return nil
}

// signature spells a type without what formats are free to change: metadata,
// nullability, and the names of the parts of lists and maps.
func signature(t arrow.DataType) string {
	parts := partsOf(t)
	spelled := t.Name()
	switch t := t.(type) {
	case arrow.ExtensionType:
		return t.ExtensionName()
	case *arrow.DictionaryType:
		spelled += fmt.Sprintf("[%s, ordered=%t]", t.IndexType, t.Ordered)
	case *arrow.FixedSizeListType:
		spelled += fmt.Sprintf("[%d]", t.Len())
	case arrow.UnionType:
		spelled += fmt.Sprint(t.TypeCodes())
	}
	if len(parts) == 0 {
		return t.String()
	}
	for _, part := range parts {
		spelled += "<" + part.Name + " " + signature(part.Type) + ">"
	}
	return spelled
}

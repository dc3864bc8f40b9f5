package lower

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Widen returns the narrowest type for the values of both a and b, if there is one.
//
// Two kinds of pair have a common type for all but extreme values, which [Cast]
// then refuses: 64-bit integers with floats, and times with finer units.
func Widen(a, b arrow.DataType) (arrow.DataType, bool) {
	t := widen(a, b)
	return t, t != nil
}

func widen(a, b arrow.DataType) arrow.DataType {
	switch {
	case sameType(a, b) || b.ID() == arrow.NULL:
		return a
	case a.ID() == arrow.NULL:
		return b
	case a.ID() == arrow.DICTIONARY && sameType(Unordered(a), Unordered(b)):
		return Unordered(a)
	case isEncoded(a) || isEncoded(b):
		return widen(arrays.EntryType(a), arrays.EntryType(b))
	case a.ID() == arrow.EXTENSION && core.TypeKey(a) == core.TypeKey(b):
		return a
	case a.ID() == arrow.EXTENSION || b.ID() == arrow.EXTENSION:
		return widen(column.StorageType(a), column.StorageType(b))
	case isText(a) && isText(b):
		return arrow.BinaryTypes.String
	case isBinary(a) && isBinary(b):
		return arrow.BinaryTypes.Binary
	case arrow.IsNested(a.ID()):
		return widenNested(a, b)
	case arrow.IsFloating(a.ID()) || arrow.IsFloating(b.ID()):
		return widenFloats(a, b)
	}
	measureA, stepA := measureOf(a)
	measureB, stepB := measureOf(b)
	switch {
	case measureA != measureB || measureA == notCounted:
		return nil
	case measureA == plainCount:
		return widenExact(a, b)
	case measureA == instant:
		return widenInstants(a, b)
	case stepA < stepB:
		return a
	}
	return b
}

// valueBits counts an integer type's bits without the sign.
func valueBits(t arrow.DataType) int {
	if arrow.IsSignedInteger(t.ID()) {
		return 8*widthOf(t) - 1
	}
	return 8 * widthOf(t)
}

// integerDigits is how many digits may come before the point.
func integerDigits(t arrow.DataType) int32 {
	if t, ok := t.(arrow.DecimalType); ok {
		return t.GetPrecision() - t.GetScale()
	}
	return int32(valueBits(t)*30103/100000 + 1)
}

func widenFloats(a, b arrow.DataType) arrow.DataType {
	needed := 0
	for _, t := range []arrow.DataType{a, b} {
		switch {
		case arrow.IsFloating(t.ID()):
			needed = max(needed, floatLayoutOf(t).fractionBits+1)
		case arrow.IsInteger(t.ID()):
			needed = max(needed, valueBits(t))
		default:
			return nil
		}
	}
	for _, t := range []arrow.DataType{arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Float32} {
		if needed <= floatLayoutOf(t).fractionBits+1 {
			return t
		}
	}
	return arrow.PrimitiveTypes.Float64
}

func widenExact(a, b arrow.DataType) arrow.DataType {
	if arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()) {
		number := arrow.PrimitiveTypes
		candidates := []arrow.DataType{number.Int16, number.Int32, number.Int64}
		if arrow.IsUnsignedInteger(a.ID()) && arrow.IsUnsignedInteger(b.ID()) {
			candidates = []arrow.DataType{number.Uint16, number.Uint32, number.Uint64}
		}
		for _, t := range candidates {
			if valueBits(t) >= max(valueBits(a), valueBits(b)) {
				return t
			}
		}
	}
	scale := max(scaleOf(a), scaleOf(b))
	precision := max(integerDigits(a), integerDigits(b)) + scale
	for _, id := range []arrow.Type{arrow.DECIMAL128, arrow.DECIMAL256} {
		if t, err := arrow.NewDecimalType(id, precision, scale); err == nil {
			return t
		}
	}
	return nil
}

// widenInstants keeps moments in a zone apart from dates and times in none.
func widenInstants(a, b arrow.DataType) arrow.DataType {
	if a.ID() != arrow.TIMESTAMP && b.ID() != arrow.TIMESTAMP {
		return arrow.FixedWidthTypes.Date64
	}
	var both [2]arrow.TimestampType
	for i, t := range []arrow.DataType{a, b} {
		if t, ok := t.(*arrow.TimestampType); ok {
			both[i].Unit, both[i].TimeZone = t.Unit, t.TimeZone
		}
	}
	widened := &arrow.TimestampType{Unit: max(both[0].Unit, both[1].Unit), TimeZone: both[0].TimeZone}
	switch {
	case (both[0].TimeZone == "") != (both[1].TimeZone == ""):
		return nil
	case both[0].TimeZone != both[1].TimeZone:
		widened.TimeZone = "UTC"
	}
	return widened
}

func widenField(a, b arrow.Field) (arrow.Field, bool) {
	a.Nullable = a.Nullable || b.Nullable || a.Type.ID() == arrow.NULL || b.Type.ID() == arrow.NULL
	a.Type = widen(a.Type, b.Type)
	return a, a.Type != nil
}

func widenNested(a, b arrow.DataType) arrow.DataType {
	if (a.ID() == arrow.MAP) != (b.ID() == arrow.MAP) {
		return nil
	}
	switch a := a.(type) {
	case *arrow.MapType:
		key, keyOK := widenField(a.KeyField(), b.(*arrow.MapType).KeyField())
		item, itemOK := widenField(a.ItemField(), b.(*arrow.MapType).ItemField())
		if key.Nullable = false; keyOK && itemOK {
			return arrow.MapOfFields(key, item)
		}
	case arrow.ListLikeType:
		if b, ok := b.(arrow.ListLikeType); ok {
			if item, ok := widenField(a.ElemField(), b.ElemField()); ok {
				return arrow.ListOfField(item)
			}
		}
	case *arrow.StructType:
		if b, ok := b.(*arrow.StructType); ok && !repeatsName(a) && !repeatsName(b) {
			return widenStructs(a, b)
		}
	}
	return nil
}

func repeatsName(t *arrow.StructType) bool {
	return slices.ContainsFunc(t.Fields(), func(field arrow.Field) bool { return len(t.FieldIndices(field.Name)) > 1 })
}

func widenStructs(a, b *arrow.StructType) arrow.DataType {
	fields := a.Fields()
	for i, field := range fields {
		other, ok := b.FieldByName(field.Name)
		if !ok {
			other = arrow.Field{Type: arrow.Null}
		}
		if fields[i], ok = widenField(field, other); !ok {
			return nil
		}
	}
	for _, field := range b.Fields() {
		if _, ok := a.FieldIdx(field.Name); !ok {
			field.Nullable = true
			fields = append(fields, field)
		}
	}
	return arrow.StructOf(fields...)
}

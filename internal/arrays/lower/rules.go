package lower

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
)

// NegativeScale, in a [core.TypeSet], says that decimals may have one.
const NegativeScale = "negative_scale"

// rules choose the type that stands in for each type that a format lacks.
type rules struct {
	holds                    core.TypeSet
	holdsLists, holdsStructs bool
	// flattens says that structs are kept by fit, and then split into columns.
	flattens bool
}

func newRules(holds core.TypeSet) rules {
	r := rules{holds: holds}
	r.holdsLists, r.holdsStructs = r.has("list"), r.has("struct")
	r.flattens = r.holdsLists && !r.holdsStructs
	return r
}

func (r rules) has(key string) bool { return r.holds == nil || slices.Contains(r.holds, key) }

func (r rules) fitField(field arrow.Field) (arrow.Field, error) {
	fitted, err := r.fit(field.Type)
	if err != nil || sameType(fitted, field.Type) {
		return field, err
	}
	field.Nullable = field.Nullable || field.Type.ID() == arrow.NULL
	field.Type, field.Metadata = fitted, ipcmeta.WithoutExtension(field.Metadata)
	return field, nil
}

// fit steps from type to type until it reaches one that is held.
func (r rules) fit(t arrow.DataType) (arrow.DataType, error) {
	if r.holds == nil {
		return t, nil
	}
	for step := t; ; step = r.next(step) {
		switch {
		case step == nil && r.has("string"):
			return arrow.BinaryTypes.String, nil
		case step == nil:
			return nil, core.Unsupported("the format cannot hold %s", t)
		case r.keeps(step):
			return r.fitChildren(step)
		}
	}
}

// keeps reports whether t is held, leaving its children aside where they can change.
func (r rules) keeps(t arrow.DataType) bool {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return r.holds.Holds(t) && (core.TypeKey(t) != core.JSONKey || t.StorageType().ID() == arrow.STRING)
	case *arrow.StructType:
		return t.NumFields() > 0 && (r.holdsStructs || r.flattens)
	case *arrow.DictionaryType:
		return r.holds.Holds(t) && r.isFit(t.ValueType)
	case *arrow.RunEndEncodedType:
		return r.holds.Holds(t) && r.isFit(t.Encoded())
	case *arrow.FixedSizeBinaryType:
		return r.holds.Holds(t) && t.ByteWidth > 0
	case arrow.DecimalType:
		return r.holds.Holds(t) && t.GetScale() <= t.GetPrecision() && (t.GetScale() >= 0 || r.has(NegativeScale))
	}
	return r.holds.Holds(t)
}

func (r rules) isFit(t arrow.DataType) bool {
	fitted, err := r.fit(t)
	return err == nil && sameType(fitted, t)
}

func (r rules) fitChildren(t arrow.DataType) (arrow.DataType, error) {
	var fields []arrow.Field
	switch t := t.(type) {
	case arrow.ExtensionType, *arrow.RunEndEncodedType:
		return t, nil
	case *arrow.MapType:
		fields = []arrow.Field{t.KeyField(), t.ItemField()}
	case arrow.NestedType:
		fields = slices.Clone(t.Fields())
	default:
		return t, nil
	}
	for i, field := range fields {
		var err error
		if fields[i], err = r.fitField(field); err != nil {
			return nil, err
		}
	}
	switch t := t.(type) {
	case *arrow.MapType:
		return r.fitMap(t, fields[0], fields[1]), nil
	case arrow.UnionType:
		return arrow.UnionOf(t.Mode(), fields, t.TypeCodes()), nil
	case arrow.ListLikeType:
		return arrays.ListLike(t, fields[0]), nil
	}
	return arrow.StructOf(fields...), nil
}

func (r rules) fitMap(t *arrow.MapType, key, item arrow.Field) arrow.DataType {
	if key.Nullable || r.flattens && (arrow.IsNested(key.Type.ID()) || hasStruct(item.Type)) {
		return entriesOf(key, item)
	}
	fitted := arrow.MapOfFields(key, item)
	fitted.KeysSorted = t.KeysSorted && !r.flattens
	return fitted
}

func entriesOf(key, item arrow.Field) arrow.DataType {
	return arrow.ListOfField(arrow.Field{Name: "entries", Type: arrow.StructOf(key, item)})
}

// next returns the type to try after t, or nil if only text is left.
func (r rules) next(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case arrow.ExtensionType:
		if core.TypeKey(t) == core.JSONKey && t.StorageType().ID() != arrow.STRING {
			return core.JSONType()
		}
		return t.StorageType()
	case *arrow.DictionaryType:
		return t.ValueType
	case *arrow.RunEndEncodedType:
		return t.Encoded()
	case arrow.DecimalType:
		return r.nextDecimal(t)
	case arrow.TemporalWithUnit:
		return r.nextTemporal(t)
	case arrow.NestedType:
		return r.nextNested(t)
	}
	number := arrow.PrimitiveTypes
	switch t.ID() {
	case arrow.NULL:
		return arrow.FixedWidthTypes.Boolean
	case arrow.INT8, arrow.UINT8:
		return number.Int16
	case arrow.INT16, arrow.UINT16:
		return number.Int32
	case arrow.INT32, arrow.UINT32:
		return number.Int64
	case arrow.INT64, arrow.UINT64:
		return &arrow.Decimal128Type{Precision: integerDigits(t)}
	case arrow.FLOAT16:
		return number.Float32
	case arrow.FLOAT32:
		return number.Float64
	case arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return arrow.BinaryTypes.Binary
	case arrow.DATE64:
		return arrow.FixedWidthTypes.Date32
	case arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		if r.holdsLists {
			return intervalParts(t)
		}
	}
	return nil
}

func (r rules) nextNested(t arrow.NestedType) arrow.DataType {
	if !r.holdsLists || t.ID() == arrow.LIST {
		return nil
	}
	switch t := t.(type) {
	case *arrow.MapType:
		return entriesOf(t.KeyField(), t.ItemField())
	case arrow.ListLikeType:
		return arrow.ListOfField(t.ElemField())
	case arrow.UnionType:
		fields := []arrow.Field{{Name: "type_code", Type: arrow.PrimitiveTypes.Int8}}
		for _, variant := range t.Fields() {
			variant.Nullable = true
			fields = append(fields, variant)
		}
		return arrow.StructOf(fields...)
	}
	return arrow.FixedWidthTypes.Boolean // for a struct with no fields
}

func intervalParts(t arrow.DataType) arrow.DataType {
	part := func(name string) arrow.Field { return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int32} }
	switch t.ID() {
	case arrow.INTERVAL_MONTHS:
		return arrow.PrimitiveTypes.Int32
	case arrow.INTERVAL_DAY_TIME:
		return arrow.StructOf(part("days"), part("milliseconds"))
	}
	return arrow.StructOf(part("months"), part("days"), arrow.Field{Name: "nanoseconds", Type: arrow.PrimitiveTypes.Int64})
}

// nextDecimal prefers the commonest width.
func (r rules) nextDecimal(t arrow.DecimalType) arrow.DataType {
	precision, scale := max(t.GetPrecision(), t.GetScale()), t.GetScale()
	if scale < 0 && !r.has(NegativeScale) {
		precision, scale = precision-scale, 0
	}
	for _, id := range []arrow.Type{arrow.DECIMAL128, arrow.DECIMAL64, arrow.DECIMAL32, arrow.DECIMAL256} {
		if candidate, err := arrow.NewDecimalType(id, precision, scale); err == nil && r.holds.Holds(candidate) {
			return candidate
		}
	}
	return nil
}

// nextTemporal takes a finer unit if one is held. A count of the original unit
// suits the formats of programs; people's formats, which have no lists, get text.
func (r rules) nextTemporal(t arrow.TemporalWithUnit) arrow.DataType {
	for unit := t.TimeUnit() + 1; unit <= arrow.Nanosecond; unit++ {
		if finer := withUnit(t, unit); r.holds.Holds(finer) {
			return finer
		}
	}
	if r.holdsLists {
		return arrow.PrimitiveTypes.Int64
	}
	return nil
}

func withUnit(t arrow.DataType, unit arrow.TimeUnit) arrow.DataType {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: unit, TimeZone: t.TimeZone}
	case *arrow.DurationType:
		return &arrow.DurationType{Unit: unit}
	}
	if unit <= arrow.Millisecond {
		return &arrow.Time32Type{Unit: unit}
	}
	return &arrow.Time64Type{Unit: unit}
}

// restorable returns the field as raising can give it back. A dictionary is
// rebuilt in order of first appearance, so it must not claim that this order
// means something.
func (r rules) restorable(field arrow.Field) arrow.Field { return withoutOrders(field, r.keeps) }

package tree

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// leafType reads a leaf whose annotation is unknown, or does not suit it, as its
// physical type.
func leafType(e *meta.SchemaElement) (arrow.DataType, error) {
	if uint32(e.Type.V) > uint32(meta.FixedLenByteArray) {
		return nil, core.Unsupported("physical type %s is unknown", e.Type.V)
	}
	if e.Type.V == meta.FixedLenByteArray && (e.TypeLength < 1 || e.TypeLength > core.MaxValueBytes) {
		return nil, fmt.Errorf("%w: values of %d bytes", errDamaged, e.TypeLength)
	}
	logical := e.Logical()
	if logical.Null != nil {
		return arrow.Null, nil
	}
	switch e.Type.V {
	case meta.Boolean:
		return arrow.FixedWidthTypes.Boolean, nil
	case meta.Float:
		return arrow.PrimitiveTypes.Float32, nil
	case meta.Double:
		return arrow.PrimitiveTypes.Float64, nil
	case meta.Int96:
		return &arrow.TimestampType{Unit: arrow.Nanosecond}, nil
	}
	if logical.Decimal != nil {
		return decimalType(*logical.Decimal)
	}
	switch e.Type.V {
	case meta.Int32:
		return int32Type(logical), nil
	case meta.Int64:
		return int64Type(logical), nil
	case meta.ByteArray:
		return byteArrayType(logical), nil
	}
	return fixedType(logical, int(e.TypeLength)), nil
}

func decimalType(d meta.DecimalType) (arrow.DataType, error) {
	switch {
	case d.Precision < 1 || d.Scale < 0 || d.Scale > d.Precision:
		return nil, fmt.Errorf("%w: decimal(%d,%d)", errDamaged, d.Precision, d.Scale)
	case d.Precision <= 38:
		return &arrow.Decimal128Type{Precision: d.Precision, Scale: d.Scale}, nil
	case d.Precision <= 76:
		return &arrow.Decimal256Type{Precision: d.Precision, Scale: d.Scale}, nil
	}
	return nil, core.Unsupported("decimals of %d digits are wider than the 76 that rugo reads", d.Precision)
}

func int32Type(l meta.LogicalType) arrow.DataType {
	switch {
	case l.Date != nil:
		return arrow.FixedWidthTypes.Date32
	case l.Time != nil && l.Time.Unit.Millis != nil:
		return arrow.FixedWidthTypes.Time32ms
	case l.Integer == nil:
		return arrow.PrimitiveTypes.Int32
	}
	signed, unsigned := arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Uint32
	switch l.Integer.BitWidth {
	case 8:
		signed, unsigned = arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Uint8
	case 16:
		signed, unsigned = arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Uint16
	}
	if l.Integer.IsSigned {
		return signed
	}
	return unsigned
}

func int64Type(l meta.LogicalType) arrow.DataType {
	switch {
	case l.Integer != nil && !l.Integer.IsSigned:
		return arrow.PrimitiveTypes.Uint64
	case l.Time != nil && l.Time.Unit.Micros != nil:
		return arrow.FixedWidthTypes.Time64us
	case l.Time != nil && l.Time.Unit.Nanos != nil:
		return arrow.FixedWidthTypes.Time64ns
	case l.Timestamp == nil || l.Timestamp.Unit == meta.TimeUnit{}:
		return arrow.PrimitiveTypes.Int64
	}
	t := &arrow.TimestampType{Unit: arrow.Nanosecond}
	if l.Timestamp.Unit.Millis != nil {
		t.Unit = arrow.Millisecond
	} else if l.Timestamp.Unit.Micros != nil {
		t.Unit = arrow.Microsecond
	}
	if l.Timestamp.IsAdjustedToUTC {
		t.TimeZone = "UTC"
	}
	return t
}

func byteArrayType(l meta.LogicalType) arrow.DataType {
	switch {
	case l.Text != nil || l.Enum != nil:
		return arrow.BinaryTypes.String
	case l.JSON != nil:
		return core.JSONType()
	}
	return arrow.BinaryTypes.Binary
}

func fixedType(l meta.LogicalType, width int) arrow.DataType {
	switch {
	case l.UUID != nil && width == 16:
		return core.UUIDType()
	case l.Float16 != nil && width == 2:
		return arrow.FixedWidthTypes.Float16
	}
	return &arrow.FixedSizeBinaryType{ByteWidth: width}
}

// saysMoreThan reports whether an annotation would be lost if only t were kept.
func saysMoreThan(l meta.LogicalType, t arrow.DataType) bool {
	if l.Unknown != nil {
		return !arrow.IsNested(t.ID())
	}
	switch t := t.(type) {
	case *arrow.StringType:
		return l.Enum != nil
	case *arrow.BinaryType:
		return l.BSON != nil || l.Geometry != nil || l.Geography != nil
	case *arrow.FixedSizeBinaryType:
		return l.Interval != nil && t.ByteWidth == 12
	case *arrow.Time32Type, *arrow.Time64Type:
		return l.Time.IsAdjustedToUTC
	case *arrow.StructType:
		return l.Variant != nil
	}
	return false
}

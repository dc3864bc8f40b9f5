package meta

import (
	"encoding/json"
	"reflect"

	"github.com/rugo/rugo/internal/arrays/lower"
)

// Keys under which Arrow metadata carries what Parquet knows.
const (
	// ArrowSchemaKey is the file's entry for its Arrow schema: an IPC message in base64.
	ArrowSchemaKey = "ARROW:schema"
	// FieldIDKey is a field's entry for its id, in decimal.
	FieldIDKey = "PARQUET:field_id"
	// LogicalTypeKey is a field's entry for a [LogicalType], in the form of its
	// String method, that its Arrow type does not imply.
	LogicalTypeKey = lower.AnnotationKey
)

// SchemaElement is a node of the schema, which is listed depth first. A leaf has
// a Type; a group has children.
type SchemaElement struct {
	Type          Optional[Type]          `thrift:"1"`
	TypeLength    int32                   `thrift:"2"`
	Repetition    Optional[Repetition]    `thrift:"3"`
	Name          string                  `thrift:"4,required"`
	NumChildren   Optional[int32]         `thrift:"5"`
	ConvertedType Optional[ConvertedType] `thrift:"6"`
	Scale         Optional[int32]         `thrift:"7"`
	Precision     Optional[int32]         `thrift:"8"`
	FieldID       Optional[int32]         `thrift:"9"`
	LogicalType   *LogicalType            `thrift:"10"`
}

// LogicalType is a union: at most one member is set.
type LogicalType struct {
	Text      *Empty         `thrift:"1" json:"string,omitempty"`
	Map       *Empty         `thrift:"2" json:"map,omitempty"`
	List      *Empty         `thrift:"3" json:"list,omitempty"`
	Enum      *Empty         `thrift:"4" json:"enum,omitempty"`
	Decimal   *DecimalType   `thrift:"5" json:"decimal,omitempty"`
	Date      *Empty         `thrift:"6" json:"date,omitempty"`
	Time      *TimeType      `thrift:"7" json:"time,omitempty"`
	Timestamp *TimeType      `thrift:"8" json:"timestamp,omitempty"`
	Integer   *IntType       `thrift:"10" json:"integer,omitempty"`
	Null      *Empty         `thrift:"11" json:"null,omitempty"`
	JSON      *Empty         `thrift:"12" json:"json,omitempty"`
	BSON      *Empty         `thrift:"13" json:"bson,omitempty"`
	UUID      *Empty         `thrift:"14" json:"uuid,omitempty"`
	Float16   *Empty         `thrift:"15" json:"float16,omitempty"`
	Variant   *VariantType   `thrift:"16" json:"variant,omitempty"`
	Geometry  *GeometryType  `thrift:"17" json:"geometry,omitempty"`
	Geography *GeographyType `thrift:"18" json:"geography,omitempty"`
	// Interval is stored only as a converted type.
	Interval *Empty       `json:"interval,omitempty"`
	Unknown  *UnknownType `json:"unknown,omitempty"`
}

// DecimalType annotates an unscaled integer.
type DecimalType struct {
	Scale     int32 `thrift:"1,required" json:"scale"`
	Precision int32 `thrift:"2,required" json:"precision"`
}

// TimeType annotates a time of day or a timestamp.
type TimeType struct {
	IsAdjustedToUTC bool     `thrift:"1,required" json:"utc"`
	Unit            TimeUnit `thrift:"2,required" json:"unit"`
}

// TimeUnit is a union.
type TimeUnit struct {
	Millis *Empty `thrift:"1" json:"millis,omitempty"`
	Micros *Empty `thrift:"2" json:"micros,omitempty"`
	Nanos  *Empty `thrift:"3" json:"nanos,omitempty"`
}

// IntType annotates an integer.
type IntType struct {
	BitWidth int8 `thrift:"1,required" json:"bits"`
	IsSigned bool `thrift:"2,required" json:"signed"`
}

// VariantType annotates a group that holds semi-structured values.
type VariantType struct {
	SpecificationVersion int8 `thrift:"1" json:"version,omitempty"`
}

// GeometryType annotates well-known binary on a plane.
type GeometryType struct {
	CRS string `thrift:"1" json:"crs,omitempty"`
}

// GeographyType annotates well-known binary on an ellipsoid.
type GeographyType struct {
	CRS       string `thrift:"1" json:"crs,omitempty"`
	Algorithm int32  `thrift:"2" json:"algorithm,omitempty"`
}

// String gives JSON such as {"enum":{}}, which [ParseLogicalType] reads.
func (l LogicalType) String() string {
	text, _ := json.Marshal(l) // Plain data cannot fail.
	return string(text)
}

// ParseLogicalType reads the result of [LogicalType.String].
func ParseLogicalType(text string) (LogicalType, error) {
	var logical LogicalType
	err := json.Unmarshal([]byte(text), &logical)
	return logical, err
}

// ConvertedType is the annotation that logical types replaced.
type ConvertedType int32

// The converted types that stand for no fixed logical type, and how many there are.
const (
	MapKeyValue      ConvertedType = 2
	convertedDecimal ConvertedType = 5
	convertedCount   ConvertedType = 22
)

func (c ConvertedType) logical() LogicalType {
	set := &Empty{}
	millis, micros := TimeUnit{Millis: set}, TimeUnit{Micros: set}
	switch c {
	case 0:
		return LogicalType{Text: set}
	case 1:
		return LogicalType{Map: set}
	case 3:
		return LogicalType{List: set}
	case 4:
		return LogicalType{Enum: set}
	case 6:
		return LogicalType{Date: set}
	case 7:
		return LogicalType{Time: &TimeType{true, millis}}
	case 8:
		return LogicalType{Time: &TimeType{true, micros}}
	case 9:
		return LogicalType{Timestamp: &TimeType{true, millis}}
	case 10:
		return LogicalType{Timestamp: &TimeType{true, micros}}
	case 11, 12, 13, 14:
		return LogicalType{Integer: &IntType{8 << (c - 11), false}}
	case 15, 16, 17, 18:
		return LogicalType{Integer: &IntType{8 << (c - 15), true}}
	case 19:
		return LogicalType{JSON: set}
	case 20:
		return LogicalType{BSON: set}
	case 21:
		return LogicalType{Interval: set}
	}
	return LogicalType{}
}

// Logical returns the element's annotation, in whichever way it was stored.
func (e *SchemaElement) Logical() LogicalType {
	switch {
	case e.LogicalType != nil && e.LogicalType.Unknown == nil:
		return *e.LogicalType
	case e.LogicalType != nil && !e.ConvertedType.Valid:
		unknown := UnknownType{Thrift: e.LogicalType.Unknown.Thrift, Physical: e.Type.V}
		if e.Type.V == FixedLenByteArray {
			unknown.Length = e.TypeLength
		}
		return LogicalType{Unknown: &unknown}
	case !e.ConvertedType.Valid:
		return LogicalType{}
	case e.ConvertedType.V == convertedDecimal:
		return LogicalType{Decimal: &DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}}
	}
	return e.ConvertedType.V.logical()
}

// SetLogical annotates a new element, for old readers too where there is a converted
// type. The specification gives local times the one that stands for UTC.
func (e *SchemaElement) SetLogical(logical LogicalType) {
	if logical == (LogicalType{}) {
		return
	}
	if logical.Interval == nil {
		e.LogicalType = new(logical)
	}
	if logical.Time != nil {
		logical.Time = &TimeType{IsAdjustedToUTC: true, Unit: logical.Time.Unit}
	}
	if logical.Timestamp != nil {
		logical.Timestamp = &TimeType{IsAdjustedToUTC: true, Unit: logical.Timestamp.Unit}
	}
	if decimal := logical.Decimal; decimal != nil {
		e.ConvertedType, e.Scale, e.Precision = Some(convertedDecimal), Some(decimal.Scale), Some(decimal.Precision)
		return
	}
	for converted := range convertedCount {
		if reflect.DeepEqual(converted.logical(), logical) {
			e.ConvertedType = Some(converted)
			return
		}
	}
}

package mosaic

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
)

// Field is a stored column, or a part of one. It keeps the names inside a map,
// which Arrow's own types replace.
type Field struct {
	Name     string
	Type     arrow.DataType
	Nullable bool
	// Entries is the name of a map's entries.
	Entries string
	// Children are an array's item, or a map's key and value.
	Children []Field
}

func (f *Field) arrow() arrow.Field {
	return arrow.Field{Name: f.Name, Type: f.Type, Nullable: f.Nullable}
}

const (
	typeBoolean = iota
	typeTinyint
	typeSmallint
	typeInt
	typeBigint
	typeFloat
	typeDouble
	typeDate
	typeChar
	typeVarchar
	typeString
	typeBinary
	typeVarbinary
	typeBytes
	typeDecimal
	typeTime
	typeTimestamp
	typeZonedTimestamp
	typeArray
	typeMap
)

// bareTypes are the types that have no parameters, by id.
var bareTypes = [...]arrow.DataType{
	typeBoolean:  arrow.FixedWidthTypes.Boolean,
	typeTinyint:  arrow.PrimitiveTypes.Int8,
	typeSmallint: arrow.PrimitiveTypes.Int16,
	typeInt:      arrow.PrimitiveTypes.Int32,
	typeBigint:   arrow.PrimitiveTypes.Int64,
	typeFloat:    arrow.PrimitiveTypes.Float32,
	typeDouble:   arrow.PrimitiveTypes.Float64,
	typeDate:     arrow.PrimitiveTypes.Date32,
	typeString:   arrow.BinaryTypes.String,
	typeBytes:    arrow.BinaryTypes.Binary,
}

var (
	errTooDeep        = fmt.Errorf("types nest more than %d deep: %w", core.MaxDepth, core.ErrLimit)
	errTooManyColumns = fmt.Errorf("there are more than %d columns, or %d nested types: %w", core.MaxColumns, maxFields, core.ErrLimit)
)

// maxFields counts the lists and maps of a schema as well as its leaves.
const maxFields = 5 * core.MaxColumns

// A fieldReader counts what it reads, since a compressed schema can be huge.
type fieldReader struct {
	*cursor
	fields int
}

// field reads the type that follows a name.
func (c *fieldReader) field(name string, depth int) Field {
	if c.fields++; c.fields > maxFields {
		c.fail(errTooManyColumns)
	}
	id := c.byte()
	f := Field{Name: name, Nullable: c.byte() != 0}
	switch {
	case depth > core.MaxDepth:
		c.fail(errTooDeep)
		f.Type = arrow.Null
	case id == typeArray:
		f.Children = []Field{c.field(c.string(), depth+1)}
		f.Type = arrow.ListOfField(f.Children[0].arrow())
	case id == typeMap:
		f.Entries = c.string()
		key := c.field(c.string(), depth+1)
		key.Nullable = false
		value := c.field(c.string(), depth+1)
		f.Children, f.Type = []Field{key, value}, arrow.MapOfFields(key.arrow(), value.arrow())
	default:
		f.Type = parseScalarType(c.cursor, id)
	}
	return f
}

func parseScalarType(c *cursor, id byte) arrow.DataType {
	if int(id) < len(bareTypes) && bareTypes[id] != nil {
		return bareTypes[id]
	}
	switch id {
	case typeChar, typeVarchar:
		c.count()
		return arrow.BinaryTypes.String
	case typeBinary, typeVarbinary:
		c.count()
		return arrow.BinaryTypes.Binary
	case typeTime:
		c.count()
		return arrow.FixedWidthTypes.Time32ms
	case typeTimestamp:
		return &arrow.TimestampType{Unit: unitOf(c.count())}
	case typeZonedTimestamp:
		return &arrow.TimestampType{Unit: unitOf(c.count()), TimeZone: c.string()}
	case typeDecimal:
		t := &arrow.Decimal128Type{Precision: int32(uint8(c.count())), Scale: int32(int8(c.count()))}
		if !holdsDecimal(t) {
			c.fail(fmt.Errorf("%s is not a valid type", t))
		}
		return t
	}
	c.fail(fmt.Errorf("type %d is unknown", id))
	return arrow.Null
}

func unitOf(precision int) arrow.TimeUnit {
	switch {
	case precision <= 3:
		return arrow.Millisecond
	case precision <= 6:
		return arrow.Microsecond
	}
	return arrow.Nanosecond
}

func holdsDecimal(t *arrow.Decimal128Type) bool {
	return t.Precision >= 1 && t.Precision <= 38 && t.Scale >= -128 && t.Scale <= t.Precision
}

// newField describes a lowered field, and refuses what Paimon's reader would.
func newField(from arrow.Field, depth int) (Field, error) {
	f := Field{Name: from.Name, Type: from.Type, Nullable: from.Nullable}
	if depth > core.MaxDepth {
		return f, errTooDeep
	}
	var children []arrow.Field
	switch t := from.Type.(type) {
	case *arrow.ListType:
		children = []arrow.Field{t.ElemField()}
	case *arrow.MapType:
		if kindOf(t.KeyType()) == lengthKind {
			return f, core.Unsupported("Mosaic cannot hold a map whose keys are of type %s", t.KeyType())
		}
		f.Entries, children = "entries", []arrow.Field{t.KeyField(), t.ItemField()}
	case *arrow.Decimal128Type:
		if !holdsDecimal(t) {
			return f, core.Unsupported("Mosaic cannot hold %s", t)
		}
	}
	for _, child := range children {
		part, err := newField(child, depth+1)
		if err != nil {
			return f, err
		}
		f.Children = append(f.Children, part)
	}
	return f, nil
}

func (f *Field) appendType(dst []byte) []byte {
	nullable := byte(arrays.OneIf(f.Nullable))
	switch t := f.Type.(type) {
	case *arrow.ListType:
		dst = append(dst, typeArray, nullable)
	case *arrow.MapType:
		dst = appendSized(append(dst, typeMap, nullable), f.Entries)
	case *arrow.Decimal128Type:
		dst = append(dst, typeDecimal, nullable, byte(t.Precision))
		dst = appendCount(dst, int(uint32(t.Scale)))
	case *arrow.Time32Type:
		dst = append(dst, typeTime, nullable, 3)
	case *arrow.TimestampType:
		precision := 3 * byte(t.Unit-arrow.Second)
		if t.TimeZone == "" {
			return append(dst, typeTimestamp, nullable, precision)
		}
		dst = appendSized(append(dst, typeZonedTimestamp, nullable, precision), t.TimeZone)
	default:
		for id, bare := range bareTypes {
			if bare != nil && bare.ID() == t.ID() {
				dst = append(dst, byte(id), nullable)
			}
		}
	}
	for i := range f.Children {
		dst = f.Children[i].appendType(appendSized(dst, f.Children[i].Name))
	}
	return dst
}

// count includes f itself.
func (f *Field) count() (fields, leaves int) {
	for i := range f.Children {
		childFields, childLeaves := f.Children[i].count()
		fields, leaves = fields+childFields, leaves+childLeaves
	}
	return fields + 1, max(leaves, 1)
}

var errRequired = errors.New("it holds a null where its type allows none")

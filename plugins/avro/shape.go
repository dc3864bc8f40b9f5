package avro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/avro"

	"github.com/rugo/rugo/core"
)

// shape is how the values of one Arrow field are stored.
type shape struct {
	arrow.Field
	// stored is the Avro type, such as "long" or "record".
	stored  string
	logical string
	size    int
	symbols []string
	// children are a record's fields, a union's branches, an array's item or a
	// map's entry.
	children []*shape

	// wrapped says that the value is inside a union, of nothing else but a null.
	// For a wrapped value and for a union, branches counts the null too.
	wrapped    bool
	branches   int
	nullBranch int
}

// plainTypes pairs the Avro types that have no parameters with Arrow's.
func plainTypes() map[[2]string]arrow.DataType {
	types := map[[2]string]arrow.DataType{
		{"null"}:                arrow.Null,
		{"boolean"}:             arrow.FixedWidthTypes.Boolean,
		{"int"}:                 arrow.PrimitiveTypes.Int32,
		{"long"}:                arrow.PrimitiveTypes.Int64,
		{"float"}:               arrow.PrimitiveTypes.Float32,
		{"double"}:              arrow.PrimitiveTypes.Float64,
		{"bytes"}:               arrow.BinaryTypes.Binary,
		{"string"}:              arrow.BinaryTypes.String,
		{"string", "uuid"}:      core.UUIDType(),
		{"int", "date"}:         arrow.FixedWidthTypes.Date32,
		{"int", "time-millis"}:  arrow.FixedWidthTypes.Time32ms,
		{"long", "time-micros"}: arrow.FixedWidthTypes.Time64us,
	}
	for name, unit := range map[string]arrow.TimeUnit{"millis": arrow.Millisecond, "micros": arrow.Microsecond, "nanos": arrow.Nanosecond} {
		types[[2]string{"long", "timestamp-" + name}] = &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}
		types[[2]string{"long", "local-timestamp-" + name}] = &arrow.TimestampType{Unit: unit}
	}
	return types
}

// schemaReader makes shapes from an Avro schema.
type schemaReader struct {
	plain map[[2]string]arrow.DataType
	// named has the types met so far by full name, and nil for one being read.
	named map[string]*shape
	// leaves counts those of each shape, since a named type may be used many times.
	leaves map[arrow.DataType]int
}

// columnsFromAvro takes a record's fields as columns, and any other type as one.
func columnsFromAvro(root *avro.SchemaNode) ([]*shape, error) {
	r := schemaReader{plain: plainTypes(), named: map[string]*shape{}, leaves: map[arrow.DataType]int{}}
	whole, err := r.read(root, "value", "", -1)
	switch {
	case err != nil:
		return nil, err
	case whole.stored == "record" && !whole.wrapped:
		return whole.children, nil
	}
	return []*shape{whole}, nil
}

func (r *schemaReader) read(node *avro.SchemaNode, name, namespace string, depth int) (*shape, error) {
	if depth > core.MaxDepth {
		return nil, fmt.Errorf("the nesting is %w of %d levels", core.ErrLimit, core.MaxDepth)
	}
	s := &shape{Field: arrow.Field{Name: name, Nullable: node.Type == "null"}, stored: node.Type, size: node.Size, symbols: node.Symbols}
	if node.OkLogicalType() {
		s.logical = node.LogicalType
	}
	var err error
	switch node.Type {
	case "record", "error", "enum", "fixed":
		err = r.readNamed(s, node, depth)
	case "array", "map":
		err = r.readCollection(s, node, namespace, depth)
	case "union":
		return r.readUnion(s, node, namespace, depth)
	default:
		s.Type = cmp.Or(decimalType(node), r.plain[[2]string{s.stored, s.logical}], r.plain[[2]string{s.stored}])
		if s.Type == nil {
			return r.lookUp(node.Type, name, namespace)
		}
	}
	if err != nil {
		return nil, err
	}
	return s, r.count(s)
}

func (r *schemaReader) count(s *shape) error {
	leaves := 0
	for _, child := range s.children {
		leaves += max(1, r.leaves[child.Type])
	}
	if r.leaves[s.Type] = leaves; leaves > core.MaxColumns {
		return fmt.Errorf("the number of columns is %w of %d", core.ErrLimit, core.MaxColumns)
	}
	return nil
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (r *schemaReader) lookUp(reference, name, namespace string) (*shape, error) {
	defined, ok := r.named[fullName(reference, namespace)]
	if !ok {
		defined = r.named[strings.TrimPrefix(reference, ".")]
	}
	if defined == nil {
		return nil, core.Unsupported("the Avro type %s is used before its definition ends, and no column can contain itself", reference)
	}
	use := *defined
	use.Name = name
	return &use, nil
}

func (r *schemaReader) readNamed(s *shape, node *avro.SchemaNode, depth int) error {
	full := fullName(node.Name, node.Namespace)
	r.named[full] = nil
	switch {
	case s.stored == "enum":
		s.Type = arrow.BinaryTypes.String
	case s.stored == "fixed" && s.size > core.MaxValueBytes:
		return fmt.Errorf("a value of %d bytes is %w", s.size, core.ErrLimit)
	case s.stored == "fixed":
		logical := map[string]arrow.DataType{"uuid": core.UUIDType(), "duration": arrow.FixedWidthTypes.MonthDayNanoInterval}
		s.Type = cmp.Or[arrow.DataType](decimalType(node), logical[s.logical], &arrow.FixedSizeBinaryType{ByteWidth: s.size})
	default:
		s.stored = "record"
		for i := range node.Fields {
			field, err := r.read(&node.Fields[i].Type, node.Fields[i].Name, full[:max(0, strings.LastIndex(full, "."))], depth+1)
			if err != nil {
				return err
			}
			s.children = append(s.children, field)
		}
		s.Type = arrow.StructOf(fieldsOf(s.children)...)
	}
	r.named[full] = new(*s)
	return nil
}

// decimalType is nil unless the node is a decimal that Arrow can hold.
func decimalType(node *avro.SchemaNode) arrow.DataType {
	switch {
	case node.LogicalType != "decimal" || !node.OkLogicalType() || node.Precision > 76:
		return nil
	case node.Precision > 38:
		return &arrow.Decimal256Type{Precision: int32(node.Precision), Scale: int32(node.Scale)}
	}
	return &arrow.Decimal128Type{Precision: int32(node.Precision), Scale: int32(node.Scale)}
}

func (r *schemaReader) readCollection(s *shape, node *avro.SchemaNode, namespace string, depth int) error {
	inner := node.Items
	if s.stored == "map" {
		inner = node.Values
	}
	item, err := r.read(inner, "item", namespace, depth+1)
	if err != nil {
		return err
	}
	if s.stored == "map" {
		item.Name = "value"
		key := &shape{Field: arrow.Field{Name: "key", Type: arrow.BinaryTypes.String}, stored: "string"}
		item = &shape{stored: "record", children: []*shape{key, item}}
	}
	// Iceberg marks an array of entries in this way, for keys that are not strings.
	isMap := s.stored == "map" || node.LogicalType == "map" && item.stored == "record" && !item.wrapped &&
		len(item.children) == 2 && !item.children[0].Nullable
	s.children = []*shape{item}
	if !isMap {
		s.Type = arrow.ListOfField(item.Field)
		return nil
	}
	entries := arrow.MapOf(item.children[0].Type, item.children[1].Type)
	entries.SetItemNullable(item.children[1].Nullable)
	s.Type, item.Type = entries, entries.Elem()
	return r.count(item)
}

// readUnion makes a struct with a field for each branch, unless there is just one.
func (r *schemaReader) readUnion(s *shape, node *avro.SchemaNode, namespace string, depth int) (*shape, error) {
	null := slices.IndexFunc(node.Branches, func(branch avro.SchemaNode) bool { return branch.Type == "null" })
	for i := range node.Branches {
		if i == null && len(node.Branches) > 1 {
			continue
		}
		branch, err := r.read(&node.Branches[i], s.Name, namespace, depth)
		if err != nil {
			return nil, err
		}
		branch.Name, branch.Nullable = cmp.Or(node.Branches[i].Name, node.Branches[i].Type), true
		s.children = append(s.children, branch)
	}
	if len(s.children) == 1 {
		s.children[0].Name = s.Name
		s = s.children[0]
		s.wrapped = true
	} else {
		s.Type = arrow.StructOf(fieldsOf(s.children)...)
	}
	s.Nullable, s.branches, s.nullBranch = null >= 0, len(node.Branches), null
	return s, r.count(s)
}

func fieldsOf(shapes []*shape) []arrow.Field {
	fields := make([]arrow.Field, len(shapes))
	for i, s := range shapes {
		fields[i] = s.Field
	}
	return fields
}

package avro

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// columnsFromArrow returns the shapes of a schema of held types.
func columnsFromArrow(schema *arrow.Schema) ([]*shape, error) {
	names := map[string][2]string{}
	for name, t := range plainTypes() {
		names[plainKey(t)] = name
	}
	columns := make([]*shape, schema.NumFields())
	for i, field := range schema.Fields() {
		var err error
		if columns[i], err = shapeOf(field, names); err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
	}
	return columns, nil
}

func plainKey(t arrow.DataType) string {
	if stamp, ok := t.(*arrow.TimestampType); ok && stamp.TimeZone != "" {
		return core.TypeKey(t) + " with zone"
	}
	return core.TypeKey(t)
}

func shapeOf(field arrow.Field, names map[string][2]string) (*shape, error) {
	name := names[plainKey(field.Type)]
	s := &shape{Field: field, stored: name[0], logical: name[1]}
	if field.Nullable && s.stored != "null" {
		s.wrapped, s.branches = true, 2
	}
	switch t := field.Type.(type) {
	case arrow.DecimalType:
		if t.GetScale() < 0 || t.GetScale() > t.GetPrecision() {
			return nil, core.Unsupported("Avro has no decimal of %d digits with a scale of %d", t.GetPrecision(), t.GetScale())
		}
		s.stored, s.logical = "bytes", "decimal"
	case *arrow.FixedSizeBinaryType:
		s.stored, s.size = "fixed", t.ByteWidth
	case *arrow.StructType:
		s.stored = "record"
	case *arrow.ListType:
		s.stored = "array"
	case *arrow.MapType:
		if s.stored = "map"; t.KeyType().ID() != arrow.STRING {
			s.stored, s.logical = "array", "map"
		}
	}
	if nested, ok := field.Type.(arrow.NestedType); ok {
		for _, inner := range nested.Fields() {
			inner.Nullable = inner.Nullable && field.Type.ID() != arrow.MAP
			child, err := shapeOf(inner, names)
			if err != nil {
				return nil, err
			}
			s.children = append(s.children, child)
		}
	}
	return s, nil
}

// schemaWriter makes the JSON of an Avro schema.
type schemaWriter struct {
	named int
	// renamed has each name that Avro does not allow, and what it became.
	renamed [][2]string
}

type object = map[string]any

func (w *schemaWriter) write(columns []*shape) string {
	text, _ := json.Marshal(object{"type": "record", "name": "Row", "fields": w.fields(columns)}) // strings and numbers always marshal
	return string(text)
}

func (w *schemaWriter) fields(shapes []*shape) []object {
	// A name that is legal as it stands keeps its spelling, wherever it comes.
	reserved, taken := map[string]bool{}, map[string]bool{}
	for _, s := range shapes {
		reserved[s.Name] = true
	}
	fields := make([]object, len(shapes))
	for i, s := range shapes {
		name := legalName(s.Name)
		for taken[name] || name != s.Name && reserved[name] {
			name = fmt.Sprintf("%s_%d", name, i+1)
		}
		if taken[name] = true; name != s.Name {
			w.renamed = append(w.renamed, [2]string{s.Name, name})
		}
		if fields[i] = (object{"name": name, "type": w.typeOf(s)}); s.wrapped {
			fields[i]["default"] = nil
		}
	}
	return fields
}

// legalName keeps what Avro allows in a name: ASCII letters, digits that are not
// first, and underscores.
func legalName(name string) string {
	if name == "" || name[0] >= '0' && name[0] <= '9' {
		name = "_" + name
	}
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

func (w *schemaWriter) typeOf(s *shape) any {
	full := object{"type": s.stored}
	if s.logical != "" {
		full["logicalType"] = s.logical
	}
	if decimal, ok := s.Type.(arrow.DecimalType); ok {
		full["precision"], full["scale"] = decimal.GetPrecision(), decimal.GetScale()
	}
	switch s.stored {
	case "record":
		w.named++
		full["name"] = fmt.Sprint("Record", w.named)
		full["fields"] = w.fields(s.children)
	case "fixed":
		w.named++
		full["name"], full["size"] = fmt.Sprint("Fixed", w.named), s.size
	case "array":
		full["items"] = w.typeOf(s.children[0])
	case "map":
		full["values"] = w.typeOf(s.children[0].children[1])
	}
	var t any = full
	if len(full) == 1 {
		t = s.stored
	}
	if s.wrapped {
		return []any{"null", t}
	}
	return t
}

package jsonvalue

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// plant gives n, and the nodes below it, stores for the values of a field. Either
// n is stated, or the field's type was inferred from it. The name is its dotted one.
func (w *walker) plant(n *node, field arrow.Field, name string) error {
	s := &store{
		words: column.NewVec[uint64](w.allocator), ends: column.NewVec[int32](w.allocator),
		bytes: column.NewVec[byte](w.allocator), nulls: column.NewNulls(w.allocator),
		length: untouched, form: formOf(field), required: !field.Nullable, dataType: field.Type, width: 1,
	}
	leniency := w.leniencies.Of(name)
	isLooped := s.form == asInt || s.form == asFloat || s.form == asBool
	if isLooped && leniency.HasForm() {
		s.form = asScalar
	}
	n.store, n.form = s, s.form
	w.stores = append(w.stores, s)
	switch s.form {
	case asStruct:
		return w.plantFields(n, column.StorageType(field.Type).(*arrow.StructType).Fields(), name+".")
	case asList, asMap:
		if n.stated() {
			n.element = newStatedNode()
		}
		element := column.StorageType(field.Type).(arrow.ListLikeType).ElemField()
		err := w.plant(n.element, element, name)
		s.children = []*store{n.element.store}
		return err
	case asScalar, asInt, asFloat, asBool:
		var err error
		s.quotesKept = holdsJSON(field.Type)
		if s.scalars, err = text.NewBuilder(field.Type, w.allocator); err != nil {
			return err
		}
		s.scalars.Leniency = leniency
	}
	return nil
}

func (w *walker) plantFields(n *node, fields []arrow.Field, prefix string) error {
	if n.members == nil {
		n.members = newMembers()
	}
	for _, field := range fields {
		child := n.members.byName[field.Name]
		if child == nil {
			child = n.members.add(field.Name, newStatedNode())
		} else if child.store != nil {
			return core.Unsupported("JSON cannot tell apart two fields named %q", field.Name)
		}
		name := prefix + field.Name
		if prefix != "" && w.columns != nil && w.columns.HasField(name) {
			// What is stated for the name is the column's.
			name += "."
		}
		if err := w.plant(child, field, name); err != nil {
			return err
		}
		if child.store.required {
			n.members.required = append(n.members.required, child)
		}
		n.store.children = append(n.store.children, child.store)
		n.store.width += child.store.width
	}
	return nil
}

func formOf(field arrow.Field) form {
	if core.IsSpelled(field) {
		return asSpelled
	}
	switch column.StorageType(field.Type).ID() {
	case arrow.INT64:
		return asInt
	case arrow.FLOAT64:
		return asFloat
	case arrow.BOOL:
		return asBool
	case arrow.STRING:
		switch {
		case !holdsJSON(field.Type):
			return asString
		case field.Nullable:
			return asJSON
		}
		return asSpelled
	case arrow.STRUCT:
		return asStruct
	case arrow.LIST:
		return asList
	case arrow.MAP:
		return asMap
	}
	return asScalar
}

func holdsJSON(t arrow.DataType) bool { return core.TypeKey(arrays.ResolvedType(t)) == core.JSONKey }

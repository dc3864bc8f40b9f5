package jsonvalue

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/lower"
)

// raiser lets stores, which nest only as lists, structs and maps, serve a field
// that nests in other ways. The zero value changes nothing.
type raiser struct{ plan *lower.Plan }

// newRaiser also returns the field that the stores are to hold.
func newRaiser(field arrow.Field) (raiser, arrow.Field, error) {
	if storable(field.Type) {
		return raiser{}, field, nil
	}
	holds := appendLeafKeys(core.TypeSet{"list", "struct", "map"}, field.Type)
	plan, err := lower.NewPlan(arrow.NewSchema([]arrow.Field{field}, nil), holds)
	if err != nil {
		return raiser{}, field, err
	}
	lowered := plan.Schema().Field(0)
	lowered.Name = field.Name
	return raiser{plan}, lowered, nil
}

// parts returns the types directly inside t.
func parts(t arrow.DataType) []arrow.DataType {
	var inside []arrow.DataType
	switch t := column.StorageType(t).(type) {
	case *arrow.DictionaryType:
		inside = append(inside, t.ValueType)
	case *arrow.RunEndEncodedType:
		inside = append(inside, t.Encoded())
	case arrow.NestedType:
		for _, field := range t.Fields() {
			inside = append(inside, field.Type)
		}
	}
	return inside
}

func storable(t arrow.DataType) bool {
	inside := parts(t)
	switch column.StorageType(t).ID() {
	case arrow.LIST, arrow.STRUCT, arrow.MAP:
		return !slices.ContainsFunc(inside, func(t arrow.DataType) bool { return !storable(t) })
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED:
		return len(parts(inside[0])) == 0
	case arrow.SPARSE_UNION, arrow.DENSE_UNION:
		// Text does not say which member a value is of, and planting refuses them.
		return true
	}
	return len(inside) == 0
}

func appendLeafKeys(keys core.TypeSet, t arrow.DataType) core.TypeSet {
	inside := parts(t)
	if len(inside) == 0 {
		return append(keys, core.TypeKey(t))
	}
	for _, part := range inside {
		keys = appendLeafKeys(keys, part)
	}
	return keys
}

// raise takes over the caller's reference to data.
func (r raiser) raise(allocator memory.Allocator, data arrow.ArrayData) (arrow.Array, error) {
	values := column.NewArray(data)
	if r.plan == nil {
		return values, nil
	}
	lowered := column.NewBatch(r.plan.Schema(), []arrow.Array{values}, values.Len())
	defer lowered.Release()
	raised, err := r.plan.Raise(allocator, lowered)
	if err != nil {
		return nil, err
	}
	defer raised.Release()
	raised.Column(0).Retain()
	return raised.Column(0), nil
}

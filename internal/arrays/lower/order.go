package lower

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// categoriesKey is the entry of a recorded field that lists its dictionary in
// order, as a JSON array of base64 strings.
const categoriesKey = "rugo.categories"

// HasCategories reports whether a top-level column of this type can keep its
// order when lowered: it is an ordered dictionary of strings or binary values.
func HasCategories(t arrow.DataType) bool {
	dictionary, ok := t.(*arrow.DictionaryType)
	if !ok || !dictionary.Ordered {
		return false
	}
	_, ok = dictionary.ValueType.(arrow.BinaryDataType)
	return ok
}

// Unordered is a type in which no dictionary claims an order. It suits values that are
// numbered as they first appear.
func Unordered(t arrow.DataType) arrow.DataType {
	return withoutOrders(arrow.Field{Type: t}, func(arrow.DataType) bool { return false }).Type
}

func withoutOrders(field arrow.Field, isSpared func(arrow.DataType) bool) arrow.Field {
	return arrays.MapFields(field, func(inner arrow.Field) arrow.Field {
		if t, ok := inner.Type.(*arrow.DictionaryType); ok && t.Ordered && !isSpared(t) {
			inner.Type = &arrow.DictionaryType{IndexType: t.IndexType, ValueType: t.ValueType}
		}
		return inner
	})
}

// Categories copies the entries of a dictionary that are not null.
func Categories(dictionary arrow.ArrayData) [][]byte {
	validity, value := column.ValidityOf(dictionary), column.Bytes(dictionary)
	categories := make([][]byte, 0, dictionary.Len())
	for row := range dictionary.Len() {
		if !validity.IsNull(row) {
			categories = append(categories, append([]byte{}, value(row)...))
		}
	}
	return categories
}

// WithCategories returns a field for which a [Plan] restores an ordered dictionary
// that starts with the categories.
func WithCategories(field arrow.Field, categories [][]byte) arrow.Field {
	listed, _ := json.Marshal(categories) // Bytes cannot fail.
	field.Metadata = arrow.NewMetadata(
		slices.Concat([]string{categoriesKey}, field.Metadata.Keys()),
		slices.Concat([]string{string(listed)}, field.Metadata.Values()))
	return field
}

// takeCategories undoes WithCategories, and reports whether it had been done.
func takeCategories(field *arrow.Field) (categories [][]byte, found bool) {
	keys, values := field.Metadata.Keys(), field.Metadata.Values()
	if len(keys) == 0 || keys[0] != categoriesKey || !HasCategories(field.Type) || json.Unmarshal([]byte(values[0]), &categories) != nil {
		return nil, false
	}
	field.Metadata = arrow.NewMetadata(keys[1:], values[1:])
	return categories, true
}

// Orders learns the categories of a table's ordered dictionaries from its batches.
// It has them by column, for as long as each dictionary extends or starts the rest.
type Orders map[int][][]byte

// NewOrders follows the columns that have categories.
func NewOrders(schema *arrow.Schema) Orders {
	orders := Orders{}
	for i := range schema.NumFields() {
		if HasCategories(schema.Field(i).Type) {
			orders[i] = nil
		}
	}
	return orders
}

// Observe takes in a batch whose columns have the schema's kinds of type.
func (o Orders) Observe(batch arrow.RecordBatch) {
	for i, known := range o {
		longer := Categories(batch.Column(i).Data().Dictionary())
		if len(longer) < len(known) {
			longer, known = known, longer
		}
		if o[i] = longer; !slices.EqualFunc(known, longer[:len(known)], slices.Equal) {
			delete(o, i)
		}
	}
}

// Record returns the plan's original schema, in which each dictionary whose order
// is known is ordered again and made [WithCategories].
func (o Orders) Record(plan *Plan) *arrow.Schema {
	if len(o) == 0 {
		return plan.Original()
	}
	fields, metadata := plan.Original().Fields(), plan.Original().Metadata()
	for i, categories := range o {
		ordered := *fields[i].Type.(*arrow.DictionaryType)
		ordered.Ordered, fields[i].Type = true, &ordered
		fields[i] = WithCategories(fields[i], categories)
	}
	return arrow.NewSchema(fields, &metadata)
}

// Reorder returns the same values with a dictionary that starts with the
// categories, used or not. The caller releases them.
func Reorder(allocator memory.Allocator, values arrow.ArrayData, categories [][]byte) (arrow.ArrayData, error) {
	c, t := caster{allocator: allocator}, values.DataType().(*arrow.DictionaryType)
	used, indexes := arrays.Entries(values)
	builder := array.NewBinaryBuilder(allocator, arrow.BinaryTypes.Binary)
	defer builder.Release()
	builder.AppendValues(categories, nil)
	builder.AppendValues(Categories(used), nil)
	all := builder.NewArray()
	defer all.Release()

	numbers, firsts := c.number(all.Data())
	for row, index := range indexes {
		if index >= 0 {
			indexes[row] = numbers[len(categories)+int(index)]
		}
	}
	entries, err := arrays.TakeData(allocator, all.Data(), firsts)
	if isText(t) {
		entries, err = then(entries, err, asText)
	}
	entries, err = then(entries, err, c.castTo(t.ValueType))
	return then(entries, err, func(entries arrow.ArrayData) (arrow.ArrayData, error) {
		return arrays.NewDictionary(allocator, t, entries, indexes)
	})
}

func asText(binary arrow.ArrayData) (arrow.ArrayData, error) {
	value := column.Bytes(binary)
	for row := range binary.Len() {
		if !text.ValidUTF8(value(row)) {
			return nil, fmt.Errorf("category %q is not valid UTF-8", value(row))
		}
	}
	return arrays.Relabel(binary, arrow.BinaryTypes.String), nil
}

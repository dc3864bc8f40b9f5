package formattest

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
)

// OrderedBatch has one column, an ordered dictionary of strings in which a negative
// index is a null. It is left to the garbage collector.
func OrderedBatch(categories []string, indexes ...int32) arrow.RecordBatch {
	allocator := memory.NewGoAllocator()
	t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String, Ordered: true}
	entries := array.NewStringBuilder(allocator)
	entries.AppendValues(categories, nil)
	data, _ := arrays.NewDictionary(allocator, t, entries.NewArray().Data(), indexes) // They fit their own type.
	schema := arrow.NewSchema([]arrow.Field{{Name: "grade", Type: t, Nullable: true}}, nil)
	return column.NewBatch(schema, []arrow.Array{column.NewArray(data)}, len(indexes))
}

// checkOrder lets a format give up the order of a dictionary, but not claim another.
func (t *trial) checkOrder() error {
	categories := []string{"low", "unused", "", "high"}
	first := OrderedBatch(categories, 3, -1, 0, 2)
	content, err := t.write(Table{Schema: first.Schema(), Batches: []arrow.RecordBatch{first, OrderedBatch(categories, 2, 3)}})
	if err != nil {
		return during(err, "writing")
	}
	got, err := t.read(sample{content: content}, core.Scan{})
	if err != nil || !lower.HasCategories(got.Schema.Field(0).Type) {
		return during(err, "reading back")
	}
	for _, batch := range got.Batches {
		if order := bytes.Join(lower.Categories(batch.Column(0).Data().Dictionary()), []byte("<")); string(order) != "low<unused<<high" {
			return fmt.Errorf("the categories %q came back as %s", categories, order)
		}
	}
	return nil
}

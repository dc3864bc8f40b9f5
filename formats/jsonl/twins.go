package jsonl

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// withoutTwins leaves out the typed twins of spelled columns, since a decoder builds each key once.
func withoutTwins(schema *arrow.Schema) *arrow.Schema {
	var fields []arrow.Field
	for i, field := range schema.Fields() {
		if first := schema.FieldIndices(field.Name)[0]; first == i || !core.IsSpelled(schema.Field(first)) {
			fields = append(fields, field)
		}
	}
	if len(fields) == schema.NumFields() {
		return schema
	}
	return arrow.NewSchema(fields, nil)
}

// addTwins takes over a batch of the schema without twins, and reads those from the spelled values.
func addTwins(allocator memory.Allocator, built arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	defer built.Release()
	return stream.Build(schema, int(built.NumRows()), func(i int) (arrow.Array, error) {
		field := schema.Field(i)
		index := built.Schema().FieldIndices(field.Name)[0]
		values := built.Column(index)
		if core.IsSpelled(field) == core.IsSpelled(built.Schema().Field(index)) {
			values.Retain()
			return values, nil
		}
		return jsonvalue.Parse(allocator, values.Data(), field.Type)
	})
}

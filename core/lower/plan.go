// Package lower fits a table to the types that a format holds, without loss.
package lower

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
)

// Plan turns batches of one schema into batches that a format holds, and back.
// It may be used concurrently.
type Plan struct{ schema *arrow.Schema }

// NewPlan refuses, by name, a column that cannot be held without loss.
func NewPlan(schema *arrow.Schema, holds core.TypeSet) (*Plan, error) {
	for _, field := range schema.Fields() {
		if !holds.Holds(field.Type) {
			return nil, &core.DataError{Column: field.Name, Err: core.Unsupported("the format cannot hold %s", field.Type)}
		}
	}
	return &Plan{schema}, nil
}

// Original is the schema that the plan was made for.
func (p *Plan) Original() *arrow.Schema { return p.schema }

// Schema is that of lowered batches.
func (p *Plan) Schema() *arrow.Schema { return p.schema }

// Changed reports whether lowering changes any name or type.
func (p *Plan) Changed() bool { return false }

// Lower returns a batch of the lowered schema, which the caller releases.
func (p *Plan) Lower(_ memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	batch.Retain()
	return batch, nil
}

// Raise returns a batch of the original schema, which the caller releases.
func (p *Plan) Raise(_ memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	batch.Retain()
	return batch, nil
}

// Project returns the plan for some of the original columns, in the order given,
// and the indexes in p.Schema() of the lowered columns that it raises them from.
func (p *Plan) Project(columns []int) (*Plan, []int) {
	fields := make([]arrow.Field, len(columns))
	for i, index := range columns {
		fields[i] = p.schema.Field(index)
	}
	metadata := p.schema.Metadata()
	return &Plan{arrow.NewSchema(fields, &metadata)}, columns
}

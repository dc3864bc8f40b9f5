package sdk

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/writing"
)

// Lowering fits a table to the types that a format holds, by the rules of docs/lowering.md,
// and raises it again. It may be used concurrently.
type Lowering struct {
	plan *lower.Plan
	// given is the schema before what cannot be restored, such as an order, was taken out.
	given *arrow.Schema
}

// Lower refuses, by name, a column that the types cannot hold without loss. Nil is every type.
func Lower(original *arrow.Schema, holds core.TypeSet) (Lowering, error) {
	plan, err := lower.NewPlan(original, holds)
	return Lowering{plan: plan, given: original}, err
}

// Restore is [Lower] for the schema that [Lowering.Record] has left in a file.
func Restore(record []byte, holds core.TypeSet) (Lowering, error) {
	original, err := lower.DecodeSchema(record)
	if err != nil {
		return Lowering{}, err
	}
	return Lower(original, holds)
}

// Record returns the original schema as bytes for the file's metadata.
func (l Lowering) Record() ([]byte, error) { return lower.EncodeSchema(l.given) }

// Original is the schema of the table as it is read back.
func (l Lowering) Original() *arrow.Schema { return l.plan.Original() }

// Stored is the schema of the file.
func (l Lowering) Stored() *arrow.Schema { return l.plan.Schema() }

// Project returns the lowering of some original columns, and the stored ones that it needs.
func (l Lowering) Project(columns []int) (_ Lowering, stored []int) {
	plan, stored := l.plan.Project(columns)
	return Lowering{plan: plan, given: plan.Original()}, stored
}

// Raise turns a stored batch into an original one.
func (l Lowering) Raise(allocator memory.Allocator, stored arrow.RecordBatch) (arrow.RecordBatch, error) {
	return l.plan.Raise(allocator, stored)
}

// Encoder is a format whose files are a head, pieces that encode apart, and a foot.
type Encoder[T any] interface {
	// Encode runs concurrently, on a batch of the stored schema. before counts the rows ahead of it.
	Encode(batch arrow.RecordBatch, before int64) (T, error)
	// Emit writes what Encode made, in order.
	Emit(piece T) error
	// End completes the file.
	End() error
}

// NewWriter returns a writer that lowers batches, and gives them to encoder on the env's pool.
func NewWriter[T any](env core.Env, lowering Lowering, encoder Encoder[T]) core.Writer {
	return writing.NewWriter(env.Pool, lowering.given, writing.Encoding[T]{
		Encode: func(piece writing.Piece) (none T, _ error) {
			rows := piece.Rows()
			defer rows.Release()
			stored, err := lowering.plan.Lower(env.Allocator, rows)
			if err != nil {
				return none, err
			}
			defer stored.Release()
			return encoder.Encode(stored, piece.Before)
		},
		Emit: func(_ context.Context, piece T) error { return encoder.Emit(piece) },
		End:  encoder.End,
	})
}

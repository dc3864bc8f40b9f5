package rugo

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/lower"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/internal/stream"
)

// SchemaDiff is how a right schema differs from a left one.
type SchemaDiff struct {
	Added, Removed []string
	Changed        []ColumnChange
	// Reordered says that the columns that both have stand in another order.
	Reordered bool
}

// ColumnChange is a column whose type or nullability differs.
type ColumnChange struct{ Left, Right arrow.Field }

// Identical reports whether there is no difference.
func (d SchemaDiff) Identical() bool {
	return len(d.Added)+len(d.Removed)+len(d.Changed) == 0 && !d.Reordered
}

// DiffSchemas compares the columns of two tables.
func DiffSchemas(ctx context.Context, left, right *Table) (_ SchemaDiff, err error) {
	defer pipeline.Recover(&err)
	leftSchema, err := left.Schema(ctx)
	if err != nil {
		return SchemaDiff{}, err
	}
	rightSchema, err := right.Schema(ctx)
	if err != nil {
		return SchemaDiff{}, err
	}
	return diffSchemas(leftSchema, rightSchema), nil
}

func diffSchemas(left, right *arrow.Schema) (diff SchemaDiff) {
	matched := make([]bool, right.NumFields())
	last := -1
	for i, field := range left.Fields() {
		// Columns that share a name are paired in order.
		nth, others := slices.Index(left.FieldIndices(field.Name), i), right.FieldIndices(field.Name)
		if nth >= len(others) {
			diff.Removed = append(diff.Removed, field.Name)
			continue
		}
		index := others[nth]
		matched[index], diff.Reordered, last = true, diff.Reordered || index < last, index
		if other := right.Field(index); !sameType(field.Type, other.Type) || field.Nullable != other.Nullable {
			diff.Changed = append(diff.Changed, ColumnChange{Left: field, Right: other})
		}
	}
	for i, name := range core.ColumnNames(right) {
		if !matched[i] {
			diff.Added = append(diff.Added, name)
		}
	}
	return diff
}

// sameType ignores what users never see, such as the name of a list's item.
func sameType(a, b arrow.DataType) bool { return text.LogicalName(a) == text.LogicalName(b) }

func sameColumns(a, b *arrow.Schema) bool {
	return slices.EqualFunc(a.Fields(), b.Fields(), func(x, y arrow.Field) bool { return x.Name == y.Name && sameType(x.Type, y.Type) })
}

// cast gives a batch's columns the types of a schema, or fails if a value would change.
func cast(allocator memory.Allocator, batch arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	return stream.Build(schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return lower.Cast(allocator, batch.Column(i), schema.Field(i).Type)
	})
}

package diff

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// Schemas is how a right schema differs from a left one.
type Schemas struct {
	Added, Removed []string
	Changed        []ColumnChange
	// Reordered says that the columns that both have stand in another order.
	Reordered bool
}

// ColumnChange is a column whose type or nullability differs.
type ColumnChange struct{ Left, Right arrow.Field }

// Identical reports whether there is no difference.
func (d Schemas) Identical() bool {
	return len(d.Added)+len(d.Removed)+len(d.Changed) == 0 && !d.Reordered
}

// OfSchemas compares columns.
func OfSchemas(left, right *arrow.Schema) (diff Schemas) {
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
		matched[index] = true
		diff.Reordered = diff.Reordered || index < last
		last = index
		if other := right.Field(index); !text.IsSameType(field.Type, other.Type) || field.Nullable != other.Nullable {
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

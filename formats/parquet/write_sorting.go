package parquet

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/encode"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/nested"
)

// sortingColumns stops at the first key that is not a leaf of the file, as the later
// keys say nothing without it.
func sortingColumns(keys []core.SortKey, plan *lower.Plan, leaves []encode.Leaf) (sorting []meta.SortingColumn) {
	for _, key := range keys {
		given, err := nested.Find(plan.Original(), key.Column)
		if err != nil {
			break
		}
		stored, err := nested.Find(plan.Schema(), key.Column)
		if err != nil {
			break
		}
		storedType := arrays.ValueType(stored.Field.Type)
		if arrow.IsNested(storedType.ID()) || !sameOrder(arrays.ValueType(given.Field.Type), storedType) {
			break
		}
		leaf := slices.IndexFunc(leaves, func(leaf encode.Leaf) bool {
			return leaf.Column == stored.Indexes[0] && strings.Join(leaf.Path, ".") == key.Column
		})
		if leaf < 0 {
			break
		}
		sorting = append(sorting, meta.SortingColumn{ColumnIndex: int32(leaf), Descending: key.Descending})
	}
	return sorting
}

package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/metadata"
)

// dictionaries is what the pages of each top-level column have shown of theirs. It is
// nil unless the file's metadata depends on them.
type dictionaries []struct {
	hash    xxh3.Uint128
	entries int
	differs bool
	// inGroup bounds the distinct values of the open row group, and most those of any.
	inGroup, most int
}

func newDictionaries(schema *arrow.Schema) dictionaries {
	hasNarrowIndexes := func(field arrow.Field) bool { return !arrow.TypeEqual(field.Type, withIndexesFor(field, 1<<16+1).Type) }
	if metadata.HasCategoricals(schema) || slices.ContainsFunc(schema.Fields(), hasNarrowIndexes) {
		return make(dictionaries, schema.NumFields())
	}
	return nil
}

func (all dictionaries) observe(column int, kind meta.PageType, encoding meta.Encoding, values int, stored []byte) {
	if all == nil {
		return
	}
	known := &all[column]
	if kind == meta.DictionaryPage || !encoding.IsIndexed() {
		known.inGroup += values
	}
	switch {
	case known.differs:
	case kind != meta.DictionaryPage:
		known.differs = !encoding.IsIndexed()
	default:
		hash := xxh3.Hash128(stored)
		known.differs = known.entries > 0 && hash != known.hash
		known.hash, known.entries = hash, values
	}
}

func (all dictionaries) endGroup() {
	for i := range all {
		all[i].most = max(all[i].most, all[i].inGroup)
		all[i].inGroup = 0
	}
}

// sharedSize is zero unless all of a column's pages refer to equal dictionaries.
func (all dictionaries) sharedSize(column int) int {
	if all == nil || all[column].differs {
		return 0
	}
	return all[column].entries
}

// fitted widens the indexes that could not count a row group's values, as they must
// in pyarrow and Polars, which read each as one array.
func (all dictionaries) fitted(column int, field arrow.Field) arrow.Field {
	if all == nil {
		return field
	}
	return withIndexesFor(field, all[column].most)
}

func withIndexesFor(field arrow.Field, entries int) arrow.Field {
	return arrays.MapFields(field, func(inner arrow.Field) arrow.Field {
		t, ok := inner.Type.(*arrow.DictionaryType)
		if !ok {
			return inner
		}
		bits := t.IndexType.(arrow.FixedWidthDataType).BitWidth() - arrays.OneIf(arrow.IsSignedInteger(t.IndexType.ID()))
		if bits <= 16 && entries > 1<<bits {
			inner.Type = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: t.ValueType, Ordered: t.Ordered}
		}
		return inner
	})
}

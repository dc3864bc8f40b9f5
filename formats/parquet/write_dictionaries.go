package parquet

import (
	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// dictionaries finds the columns whose pages all refer to equal dictionaries. It has
// one for each top-level column, or is nil and finds none.
type dictionaries []struct {
	hash    xxh3.Uint128
	entries int
	differs bool
}

func (all dictionaries) observe(column int, kind meta.PageType, encoding meta.Encoding, values int, stored []byte) {
	if all == nil || all[column].differs {
		return
	}
	known := &all[column]
	if kind != meta.DictionaryPage {
		known.differs = !encoding.IsIndexed()
		return
	}
	hash := xxh3.Hash128(stored)
	known.differs = known.entries > 0 && hash != known.hash
	known.hash, known.entries = hash, values
}

func (all dictionaries) sharedSize(column int) int {
	if all == nil || all[column].differs {
		return 0
	}
	return all[column].entries
}

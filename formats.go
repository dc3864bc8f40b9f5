package rugo

import (
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/arrow"
	"github.com/rugo/rugo/formats/csv"
	"github.com/rugo/rugo/formats/jsonl"
	"github.com/rugo/rugo/formats/mosaic"
	"github.com/rugo/rugo/formats/parquet"
)

// Builtins returns a registry of the formats that are compiled in.
func Builtins() *core.Registry {
	return core.NewRegistry(
		parquet.Format{},
		csv.Format{},
		csv.Format{Tabs: true},
		csv.Format{Copy: true},
		jsonl.Format{},
		jsonl.Format{Array: true},
		mosaic.Format{},
		arrow.Format{},
		arrow.Format{Stream: true},
	)
}

package rugo

import (
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/jsonl"
	"github.com/rugo/rugo/formats/mosaic"
)

// Builtins returns a registry of the formats that are compiled in.
func Builtins() *core.Registry {
	return core.NewRegistry(
		jsonl.Format{},
		jsonl.Format{Array: true},
		mosaic.Format{},
	)
}

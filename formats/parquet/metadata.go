package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/lower"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

func schemaMetadata(entries []meta.KeyValue, recorded *arrow.Schema) arrow.Metadata {
	var keys, values []string
	for _, entry := range entries {
		keys, values = append(keys, entry.Key), append(values, entry.Value)
	}
	metadata := arrow.NewMetadata(keys, values)
	if recorded != nil {
		metadata = withEntries(metadata, recorded.Metadata())
	}
	return lower.KeepEntries(metadata, func(key, _ string) bool { return key != meta.ArrowSchemaKey })
}

// withEntries adds those of more whose keys are new.
func withEntries(metadata, more arrow.Metadata) arrow.Metadata {
	if more.Len() == 0 {
		return metadata
	}
	known := metadata.ToMap()
	more = lower.KeepEntries(more, func(key, _ string) bool { _, ok := known[key]; return !ok })
	return arrow.NewMetadata(slices.Concat(metadata.Keys(), more.Keys()), slices.Concat(metadata.Values(), more.Values()))
}

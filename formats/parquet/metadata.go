package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays/metadata"
)

func metadataOf(entries []meta.KeyValue) arrow.Metadata {
	var keys, values []string
	for _, entry := range entries {
		keys, values = append(keys, entry.Key), append(values, entry.Value)
	}
	return arrow.NewMetadata(keys, values)
}

// schemaMetadata is that of the footer and of the recorded schema, which may be nil.
func (f *file) schemaMetadata(recorded *arrow.Schema) arrow.Metadata {
	all := metadataOf(f.footer.KeyValueMetadata)
	if recorded != nil {
		all = withEntries(all, recorded.Metadata())
	}
	if slices.ContainsFunc(f.columns, hasInt96) { // To Avro they are twelve bytes, as no copy will be.
		all = metadata.Without(all, metadata.AvroSchemaKey)
	}
	return metadata.Without(all, meta.ArrowSchemaKey)
}

// withEntries adds those of more whose keys are new.
func withEntries(known, more arrow.Metadata) arrow.Metadata {
	if more.Len() == 0 {
		return known
	}
	more = metadata.Without(more, known.Keys()...)
	return arrow.NewMetadata(slices.Concat(known.Keys(), more.Keys()), slices.Concat(known.Values(), more.Values()))
}

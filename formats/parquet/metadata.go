package parquet

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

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
	return keepEntries(metadata, func(key, _ string) bool { return key != meta.ArrowSchemaKey })
}

// withEntries adds those of more whose keys are new.
func withEntries(metadata, more arrow.Metadata) arrow.Metadata {
	if more.Len() == 0 {
		return metadata
	}
	known := metadata.ToMap()
	more = keepEntries(more, func(key, _ string) bool { _, ok := known[key]; return !ok })
	return arrow.NewMetadata(slices.Concat(metadata.Keys(), more.Keys()), slices.Concat(metadata.Values(), more.Values()))
}

func keepEntries(metadata arrow.Metadata, keep func(key, value string) bool) arrow.Metadata {
	var keys, values []string
	for i, key := range metadata.Keys() {
		if value := metadata.Values()[i]; keep(key, value) {
			keys, values = append(keys, key), append(values, value)
		}
	}
	return arrow.NewMetadata(keys, values)
}

// staysTrue reports whether an entry of a file's metadata still holds when only
// the schema's columns are left.
func staysTrue(key, value string, schema *arrow.Schema) bool {
	switch key {
	case "pandas", "r", "huggingface", "iceberg.schema", "avro.schema", "parquet.avro.schema",
		"parquet.proto.descriptor", "org.apache.spark.sql.parquet.row.metadata":
		return false // Each lists every column.
	case "geo":
		return hasGeoColumns(value, schema)
	}
	return true
}

// hasGeoColumns reports whether the schema has each column that GeoParquet
// metadata names: the geometries, and their bounding boxes.
func hasGeoColumns(geo string, schema *arrow.Schema) bool {
	var described struct {
		Columns map[string]struct {
			Covering struct{ BBox map[string][]string }
		}
	}
	if json.Unmarshal([]byte(geo), &described) != nil {
		return false
	}
	for name, geometry := range described.Columns {
		for _, path := range geometry.Covering.BBox {
			if len(path) > 0 && !schema.HasField(path[0]) {
				return false
			}
		}
		if !schema.HasField(name) {
			return false
		}
	}
	return true
}

package lower

import (
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
)

// Narrowed takes a schema that was cut from one of so many columns, and drops the
// metadata that is false without the others.
func Narrowed(schema *arrow.Schema, from int) *arrow.Schema {
	if schema.NumFields() >= from || !schema.HasMetadata() {
		return schema
	}
	metadata := KeepEntries(schema.Metadata(), func(key, value string) bool { return staysTrue(key, value, schema) })
	return arrow.NewSchema(schema.Fields(), &metadata)
}

// KeepEntries filters metadata.
func KeepEntries(metadata arrow.Metadata, keep func(key, value string) bool) arrow.Metadata {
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

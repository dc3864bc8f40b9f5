package parquet

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/lower"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/formats/parquet/internal/tree"
)

// table is some or all of a file's columns, as users see them.
type table struct {
	schema *arrow.Schema
	// columns decode to the schema stored. Plan raises that to schema, and is nil
	// if they are the same.
	columns []*tree.Node
	stored  *arrow.Schema
	plan    *lower.Plan
}

// newTable restores the types of the recorded Arrow schema, for each column that
// matches it. A tool that rewrites a file may leave a stale one behind.
func newTable(columns []*tree.Node, entries []meta.KeyValue, keepInt96 bool) *table {
	recorded := recordedSchema(entries)
	metadata := schemaMetadata(entries, recorded)
	fields := fieldsOf(columns)
	plain := &table{schema: arrow.NewSchema(fields, &metadata), columns: columns}
	plain.stored = plain.schema
	if recorded == nil || recorded.NumFields() != len(columns) {
		return plain
	}
	changed := false
	for i, node := range columns {
		if keepInt96 && slices.ContainsFunc(node.AppendLeaves(nil), isInt96) {
			continue
		}
		if field, ok := match(node, recorded.Field(i)); ok {
			field.Metadata = withEntries(field.Metadata, node.Field.Metadata)
			changed, fields[i] = changed || !field.Equal(node.Field) || len(node.Children) > 0, field
		}
	}
	if changed {
		if restored := restore(columns, arrow.NewSchema(fields, &metadata)); restored != nil {
			return restored
		}
	}
	return plain
}

func isInt96(leaf *tree.Node) bool { return leaf.Element.Type.V == meta.Int96 }

func fieldsOf(columns []*tree.Node) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, node := range columns {
		fields[i] = node.Field
	}
	return fields
}

// match returns the recorded field if writing it would have given the column. A
// timestamp that was written in another unit keeps only its zone.
func match(node *tree.Node, field arrow.Field) (arrow.Field, bool) {
	if field.Name != node.Field.Name {
		return field, false
	}
	if node.As(field) != nil || restore([]*tree.Node{node}, arrow.NewSchema([]arrow.Field{field}, nil)) != nil {
		return field, true
	}
	recorded, wasTimestamp := field.Type.(*arrow.TimestampType)
	stored, isTimestamp := node.Field.Type.(*arrow.TimestampType)
	if !wasTimestamp || !isTimestamp {
		return field, false
	}
	field.Type = &arrow.TimestampType{Unit: stored.Unit, TimeZone: recorded.TimeZone}
	return field, node.As(field) != nil
}

// restore returns nil unless the columns can be read as the schema.
func restore(columns []*tree.Node, schema *arrow.Schema) *table {
	plan, err := lower.NewPlan(schema, directTypes())
	if err != nil || plan.Schema().NumFields() != len(columns) {
		return nil
	}
	t := &table{schema: schema, stored: schema, columns: make([]*tree.Node, len(columns))}
	if plan.Changed() {
		t.schema, t.stored, t.plan = plan.Original(), plan.Schema(), plan
	}
	for i, node := range columns {
		if t.columns[i] = node.As(t.stored.Field(i)); t.columns[i] == nil {
			return nil
		}
	}
	return t
}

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

func (t *table) project(names []string) (*table, error) {
	schema, indexes, err := core.Project(t.schema, names)
	if err != nil {
		return nil, err
	}
	if len(names) < len(t.columns) {
		metadata := keepEntries(schema.Metadata(), func(key, value string) bool { return staysTrue(key, value, schema) })
		schema = arrow.NewSchema(schema.Fields(), &metadata)
	}
	projected := &table{schema: schema, stored: schema}
	for _, index := range indexes {
		projected.columns = append(projected.columns, t.columns[index])
	}
	if t.plan != nil {
		if plan, _ := t.plan.Project(indexes); plan.Changed() {
			projected.plan, projected.stored = plan, plan.Schema()
		}
	}
	return projected, nil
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

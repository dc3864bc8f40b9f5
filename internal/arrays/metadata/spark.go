package metadata

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	sparkSchemaKey      = "org.apache.spark.sql.parquet.row.metadata"
	sparkVersionKey     = "org.apache.spark.version"
	sparkLegacyKey      = "org.apache.spark.legacyDateTime"
	sparkLegacyInt96Key = "org.apache.spark.legacyINT96"
	sparkZoneKey        = "org.apache.spark.timeZone"
)

// Spark is what a file's metadata says of the Spark that wrote it.
type Spark struct {
	// Wrote is true of a copy too, if that has kept the metadata.
	Wrote bool
	// HybridCalendar says that dates and timestamps before 15 October 1582 are Julian,
	// and HybridInt96 says the same of INT96 timestamps.
	HybridCalendar, HybridInt96 bool
	// Zone is that of the session, if it is recorded.
	Zone string

	schema string
}

// Instants names the columns whose timestamps are all instants to Spark, even in a
// copy that stores them with no zone.
func (s Spark) Instants() map[string]bool {
	names := map[string]bool{}
	for _, field := range parse(s.schema).objects("fields") {
		spelled := object{"type": field["type"]}.String()
		names[field.text("name")] = strings.Contains(spelled, `"timestamp"`) && !strings.Contains(spelled, `"timestamp_ntz"`)
	}
	return names
}

// SparkOf is told whether Java wrote the file itself. Spark before 2.4.6 recorded
// no version, and only that tells its files from copies that have lost theirs.
func SparkOf(entries map[string]string, byJava bool) Spark {
	version, hasVersion := entries[sparkVersionKey]
	schema, hasSchema := entries[sparkSchemaKey]
	_, legacy := entries[sparkLegacyKey]
	_, legacyInt96 := entries[sparkLegacyInt96Key]
	known := hasVersion || hasSchema && byJava
	// Spark itself compares versions as text.
	return Spark{
		Wrote:          hasVersion || hasSchema || legacy || legacyInt96,
		HybridCalendar: legacy || known && version < firstGregorianSpark,
		HybridInt96:    legacyInt96 || known && version < "3.1.0",
		Zone:           entries[sparkZoneKey],
		schema:         schema,
	}
}

const firstGregorianSpark = "3.0.0"

// followSparkVersion drops a version that would make Spark shift old dates.
func followSparkVersion(version string, _ *change) (string, bool) {
	return version, version >= firstGregorianSpark
}

// followSpark lists just the table's columns, since Spark reads no others. It is
// worth mending, as it alone marks vectors, intervals and CHAR columns.
func followSpark(entry string, c *change) (string, bool) {
	schema := parse(entry)
	listed := schema.objects("fields")
	if c.none && c.areListedIn(listed) {
		return entry, true
	}
	byName := make(map[string]object, len(listed))
	for _, field := range listed {
		byName[field.text("name")] = field
	}
	fields := make([]object, len(c.fields))
	for i, field := range c.fields {
		if fields[i] = byName[field.Name]; fields[i] != nil && c.kept[field.Name] {
			continue
		}
		name := sparkType(field.Type)
		if name == "" {
			return "", false
		}
		fields[i] = object{"name": field.Name, "type": name, "nullable": true, "metadata": object{}}
	}
	return object{"type": "struct", "fields": fields}.String(), true
}

// sparkType knows the types that Spark gives to a folder's name, and is "" for others.
func sparkType(t arrow.DataType) string {
	if timestamp, ok := t.(*arrow.TimestampType); ok && timestamp.Unit == arrow.Microsecond && timestamp.TimeZone != "" {
		return "timestamp"
	}
	if decimal, ok := t.(*arrow.Decimal128Type); ok && decimal.Scale >= 0 && decimal.Scale <= decimal.Precision {
		return fmt.Sprintf("decimal(%d,%d)", decimal.Precision, decimal.Scale)
	}
	return map[arrow.Type]string{
		arrow.INT8: "byte", arrow.INT16: "short", arrow.FLOAT32: "float", arrow.BINARY: "binary",
		arrow.BOOL: "boolean", arrow.INT32: "integer", arrow.INT64: "long", arrow.FLOAT64: "double",
		arrow.STRING: "string", arrow.DATE32: "date",
	}[t.ID()]
}

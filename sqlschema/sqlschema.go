// Package sqlschema writes a schema as a CREATE TABLE statement, in DuckDB's dialect.
package sqlschema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// CreateTable quotes every identifier. A name that SQL cannot hold, being empty
// or differing from another only in case, gets a number.
func CreateTable(name string, schema *arrow.Schema) (string, error) {
	if schema.NumFields() == 0 {
		return "", errors.New("SQL has no table without columns")
	}
	definitions := define(schema.Fields())
	for i, field := range schema.Fields() {
		if !field.Nullable {
			definitions[i] += " NOT NULL"
		}
	}
	return fmt.Sprintf("CREATE TABLE %s (\n  %s\n);\n", quote(name), strings.Join(definitions, ",\n  ")), nil
}

// quote replaces NUL, which ends a statement in many clients.
func quote(identifier string) string {
	return `"` + strings.NewReplacer(`"`, `""`, "\x00", "\ufffd").Replace(identifier) + `"`
}

func define(fields []arrow.Field) []string {
	definitions := make([]string, len(fields))
	taken := map[string]bool{"": true}
	for i, field := range fields {
		name := field.Name
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s_%d", field.Name, n)
		}
		taken[strings.ToLower(name)] = true
		definitions[i] = quote(name) + " " + typeName(field.Type)
	}
	return definitions
}

func typeName(t arrow.DataType) string {
	t = arrays.ResolvedType(t)
	switch core.TypeKey(t) {
	case core.JSONKey:
		return "JSON"
	case core.UUIDKey:
		return "UUID"
	}
	switch t := column.StorageType(t).(type) {
	case arrow.DecimalType:
		return decimalName(t.GetPrecision(), t.GetScale())
	case *arrow.TimestampType:
		return timestampName(t)
	case *arrow.MapType:
		return fmt.Sprintf("MAP(%s, %s)", typeName(t.KeyType()), typeName(t.ItemType()))
	case arrow.ListLikeType:
		return typeName(t.Elem()) + "[]"
	case arrow.UnionType:
		return composite("UNION", t.Fields())
	case *arrow.StructType:
		return composite("STRUCT", t.Fields())
	default:
		return plainName(t)
	}
}

func composite(kind string, fields []arrow.Field) string {
	if len(fields) == 0 {
		return "JSON"
	}
	return kind + "(" + strings.Join(define(fields), ", ") + ")"
}

// decimalName falls back to text, which keeps every digit, past DuckDB's 38.
func decimalName(precision, scale int32) string {
	if precision, scale = max(precision-min(scale, 0), scale), max(scale, 0); precision > 38 {
		return "VARCHAR"
	}
	return fmt.Sprintf("DECIMAL(%d, %d)", precision, scale)
}

func timestampName(t *arrow.TimestampType) string {
	switch {
	case t.TimeZone != "":
		return "TIMESTAMPTZ"
	case t.Unit == arrow.Nanosecond:
		return "TIMESTAMP_NS"
	}
	return "TIMESTAMP"
}

func plainName(t arrow.DataType) string {
	switch t.ID() {
	case arrow.BOOL:
		return "BOOLEAN"
	case arrow.INT8:
		return "TINYINT"
	case arrow.INT16:
		return "SMALLINT"
	case arrow.INT32:
		return "INTEGER"
	case arrow.INT64:
		return "BIGINT"
	case arrow.UINT8:
		return "UTINYINT"
	case arrow.UINT16:
		return "USMALLINT"
	case arrow.UINT32:
		return "UINTEGER"
	case arrow.UINT64:
		return "UBIGINT"
	case arrow.FLOAT16, arrow.FLOAT32:
		return "FLOAT"
	case arrow.FLOAT64:
		return "DOUBLE"
	case arrow.DATE32, arrow.DATE64:
		return "DATE"
	case arrow.TIME32, arrow.TIME64:
		if t.(arrow.TemporalWithUnit).TimeUnit() == arrow.Nanosecond {
			return "TIME_NS"
		}
		return "TIME"
	case arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		return "INTERVAL"
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return "BLOB"
	}
	return "VARCHAR"
}

// Package orso describes a table in the terms of the Orso schema library.
package orso

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Relation is, as JSON, what Orso's RelationSchema.from_dict loads.
type Relation struct {
	Name    string   `json:"name"`
	Columns []Column `json:"columns"`
	NumRows int64    `json:"row_count_estimate"`
}

// Column is one column of a relation, or of a schema-only list.
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
	// Precision and Scale are set for a DECIMAL, and ElementType for an ARRAY.
	Precision   *int32 `json:"precision,omitempty"`
	Scale       *int32 `json:"scale,omitempty"`
	ElementType string `json:"element_type,omitempty"`
}

// Table is the part of a rugo.Table that a relation needs.
type Table interface {
	Schema(ctx context.Context) (*arrow.Schema, error)
	Count(ctx context.Context) (int64, error)
}

// RelationOf reads only metadata, where the table's format has any. Its types
// are those that Orso loads, which has no BIGINT and no FLOAT.
func RelationOf(ctx context.Context, table Table, name string) (Relation, error) {
	schema, err := table.Schema(ctx)
	if err != nil {
		return Relation{}, err
	}
	relation := Relation{Name: name, Columns: Columns(schema)}
	for i := range relation.Columns {
		c := &relation.Columns[i]
		c.Type, c.ElementType = loadable(c.Type), loadable(c.ElementType)
	}
	relation.NumRows, err = table.Count(ctx)
	return relation, err
}

func loadable(name string) string {
	switch name {
	case "BIGINT":
		return "INTEGER"
	case "FLOAT":
		return "DOUBLE"
	}
	return name
}

// Columns is the schema-only list, which tells BIGINT from INTEGER and FLOAT from DOUBLE.
func Columns(schema *arrow.Schema) []Column {
	columns := make([]Column, schema.NumFields())
	for i, field := range schema.Fields() {
		t := arrays.ResolvedType(field.Type)
		columns[i] = Column{Name: field.Name, Type: typeName(t), Nullable: field.Nullable}
		if decimal, ok := t.(arrow.DecimalType); ok {
			columns[i].Precision, columns[i].Scale = new(decimal.GetPrecision()), new(decimal.GetScale())
		}
		if list, ok := t.(arrow.ListLikeType); ok && t.ID() != arrow.MAP {
			columns[i].ElementType = typeName(arrays.ResolvedType(list.Elem()))
		}
	}
	return columns
}

func typeName(t arrow.DataType) string {
	switch core.TypeKey(t) {
	case core.JSONKey:
		return "STRUCT"
	case core.UUIDKey:
		return "VARCHAR"
	}
	switch column.StorageType(t).ID() {
	case arrow.NULL:
		return "NULL"
	case arrow.BOOL:
		return "BOOLEAN"
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.UINT8, arrow.UINT16:
		return "INTEGER"
	case arrow.INT64, arrow.UINT32, arrow.UINT64:
		return "BIGINT"
	case arrow.FLOAT16, arrow.FLOAT32:
		return "FLOAT"
	case arrow.FLOAT64:
		return "DOUBLE"
	case arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128, arrow.DECIMAL256:
		return "DECIMAL"
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return "VARCHAR"
	case arrow.DATE32, arrow.DATE64:
		return "DATE"
	case arrow.TIME32, arrow.TIME64:
		return "TIME"
	case arrow.TIMESTAMP:
		return "TIMESTAMP"
	case arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		return "INTERVAL"
	case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		return "ARRAY"
	case arrow.STRUCT, arrow.MAP, arrow.SPARSE_UNION, arrow.DENSE_UNION:
		return "STRUCT"
	}
	return "BLOB"
}

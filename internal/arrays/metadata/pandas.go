package metadata

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// pandasKey is worth mending, as it alone keeps pandas from reading integers with
// nulls as floats.
const pandasKey = "pandas"

func storedName(column object) string { return cmp.Or(column.text("field_name"), column.text("name")) }

func pandasColumns(entry object) map[string]object {
	byName := map[string]object{}
	for _, column := range entry.objects("columns") {
		byName[storedName(column)] = column
	}
	return byName
}

func followPandas(entry string, c *change) (string, bool) {
	frame := parse(entry)
	if frame == nil {
		return whileUnchanged(entry, c)
	}
	listed := pandasColumns(frame)
	columns, added := make([]object, len(c.fields)), false
	for i, field := range c.fields {
		if columns[i] = listed[field.Name]; columns[i] == nil || !c.kept[field.Name] {
			columns[i] = pandasColumn(field.Name, field.Type)
			added = true
		}
	}
	if !added && len(columns) == len(listed) {
		return entry, true
	}
	frame["columns"] = columns
	keepIndexes(frame, func(index any) bool {
		name, isColumn := index.(string)
		return !isColumn || c.kept[name]
	})
	// A new name would not pass for a number, or for a tuple of several levels.
	if levels := frame.objects("column_indexes"); added && (len(levels) != 1 || levels[0].text("pandas_type") != "unicode") {
		frame["column_indexes"] = []any{}
	}
	return frame.String(), true
}

// pandasColumn leaves a column to be read as it would be with no metadata.
func pandasColumn(name string, t arrow.DataType) object {
	column := object{"name": name, "field_name": name, "pandas_type": "object", "numpy_type": "object", "metadata": nil}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return pandasColumn(name, t.ValueType)
	case *arrow.TimestampType:
		column["pandas_type"], column["numpy_type"] = "datetime", "datetime64["+t.Unit.String()+"]"
		if t.TimeZone != "" {
			column["pandas_type"], column["metadata"] = "datetimetz", object{"timezone": t.TimeZone}
		}
	case *arrow.DurationType:
		column["numpy_type"] = "timedelta64[" + t.Unit.String() + "]"
	case *arrow.Date32Type:
		column["pandas_type"] = "date"
	default:
		if arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || t.ID() == arrow.BOOL {
			column["pandas_type"], column["numpy_type"] = t.Name(), t.Name()
		}
	}
	return column
}

func keepIndexes(frame object, keep func(index any) bool) {
	kept := []any{}
	for _, index := range frame.list("index_columns") {
		if keep(index) {
			kept = append(kept, index)
		}
	}
	frame["index_columns"] = kept
}

// joinPandas keeps what the two agree on, column by column.
func joinPandas(first, second object) object {
	columns, others := []object{}, pandasColumns(second)
	for _, column := range first.objects("columns") {
		if joined := joinPandasColumn(column, others[storedName(column)]); joined != nil {
			columns = append(columns, joined)
		}
		delete(others, storedName(column))
	}
	for _, column := range second.objects("columns") {
		if others[storedName(column)] != nil {
			columns = append(columns, column)
		}
	}
	first["columns"] = columns
	keepIndexes(first, func(index any) bool {
		name, isColumn := index.(string)
		return isColumn && slices.Contains(second.list("index_columns"), any(name))
	})
	if !reflect.DeepEqual(first["column_indexes"], second["column_indexes"]) {
		first["column_indexes"] = []any{}
	}
	if !reflect.DeepEqual(first["attributes"], second["attributes"]) {
		delete(first, "attributes")
	}
	return first
}

// joinPandasColumn is nil if the two disagree. Of int64 and Int64, the second holds both.
func joinPandasColumn(a, b object) object {
	switch aType, bType := a.text("numpy_type"), b.text("numpy_type"); {
	case b == nil || reflect.DeepEqual(a, b):
		return a
	case aType == bType || !strings.EqualFold(aType, bType):
		return nil
	case aType == strings.ToLower(aType):
		return b
	}
	return a
}

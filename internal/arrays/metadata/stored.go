package metadata

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Layout is how a Parquet file turned out to store a table.
type Layout struct {
	Rows int64
	// Categories is the size of the one dictionary that all of a column's pages
	// refer to, or zero if there is no such dictionary.
	Categories func(column int) int
	// HasNulls has an entry for each column.
	HasNulls []bool
}

// Stored is [Checked] for a file that is complete. fastparquet numbers the rows by
// a range of any length, reads all of a categorical column by one dictionary, and
// fails at a null in a plain integer.
func Stored(schema *arrow.Schema, layout Layout) arrow.Metadata {
	return editPandas(Checked(schema).Metadata(), func(frame object) {
		keepIndexes(frame, func(index any) bool {
			return !isRange(index) || rangeLength(index.(map[string]any)) == layout.Rows
		})
		eachPandasColumn(frame, schema, func(column object, index int) {
			t := schema.Field(index).Type
			if isCategorical(column) {
				fitCategories(column, t, layout.Categories(index))
			}
			if layout.HasNulls[index] {
				allowNulls(column, t)
			}
		})
	})
}

// OfPart is the schema for one of several files that share a table's rows. fastparquet
// reads them all by one dictionary, which only an ordered column is sure to have.
func OfPart(schema *arrow.Schema) *arrow.Schema {
	if schema.Metadata().FindKey(pandasKey) < 0 {
		return schema
	}
	return arrow.NewSchema(schema.Fields(), new(editPandas(Rearranged(schema.Metadata()), func(frame object) {
		eachPandasColumn(frame, schema, func(column object, index int) {
			if isCategorical(column) && column.object("metadata")["ordered"] != true {
				fitCategories(column, schema.Field(index).Type, 0)
			}
		})
	})))
}

// Rearranged is the metadata for rows that have left their places, which a range no longer labels.
func Rearranged(all arrow.Metadata) arrow.Metadata {
	return editPandas(all, func(frame object) {
		keepIndexes(frame, func(index any) bool { return !isRange(index) })
	})
}

// LabelsLeftOut is the note for when [LosesLabels] holds.
const LabelsLeftOut = "left out pandas' range index, which no longer fits the rows; reset_index() in pandas makes a column of it"

// LosesLabels reports whether a range index that said more than 0, 1, 2 has gone.
func LosesLabels(before, after arrow.Metadata) bool { return hasLabels(before) && !hasLabels(after) }

func hasLabels(all arrow.Metadata) bool {
	entry, _ := all.GetValue(pandasKey)
	return entry != "" && slices.ContainsFunc(parse(entry).objects("index_columns"), func(span object) bool {
		return span["start"] != json.Number("0") || span["step"] != json.Number("1")
	})
}

// editPandas leaves the entry as it was spelled, unless it changes.
func editPandas(all arrow.Metadata, edit func(frame object)) arrow.Metadata {
	return rewrite(all, func(key, entry string) (string, bool) {
		if key != pandasKey {
			return entry, true
		}
		frame := parse(entry)
		if frame == nil {
			return entry, true
		}
		before := frame.String()
		edit(frame)
		if after := frame.String(); after != before {
			return after, true
		}
		return entry, true
	})
}

func eachPandasColumn(frame object, schema *arrow.Schema, visit func(column object, index int)) {
	for _, column := range frame.objects("columns") {
		if found := schema.FieldIndices(storedName(column)); len(found) > 0 {
			visit(column, found[0])
		}
	}
}

func isCategorical(column object) bool { return column.text("pandas_type") == "categorical" }

func isRange(index any) bool {
	_, ok := index.(map[string]any)
	return ok
}

// allowNulls turns int64 into Int64, which pandas does not read as floats.
func allowNulls(column object, t arrow.DataType) {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	switch {
	case isCategorical(column) || column.text("numpy_type") != t.Name():
	case t.ID() == arrow.BOOL:
		column["numpy_type"] = "boolean"
	case arrow.IsInteger(t.ID()):
		column["numpy_type"] = strings.NewReplacer("uint", "UInt", "int", "Int").Replace(t.Name())
	}
}

// HasCategoricals reports whether [Stored] may ask for a column's categories.
func HasCategoricals(schema *arrow.Schema) bool {
	entry, _ := schema.Metadata().GetValue(pandasKey)
	return strings.Contains(entry, "categorical")
}

func rangeLength(span object) int64 {
	number := func(key string) int64 {
		spelled, _ := span[key].(json.Number)
		value, _ := spelled.Int64()
		return value
	}
	distance, step := number("stop")-number("start"), number("step")
	if step < 0 {
		distance, step = -distance, -step
	}
	return max(0, distance+step-1) / max(1, step)
}

func fitCategories(column object, t arrow.DataType, count int) {
	details := column.object("metadata")
	dictionary, isDictionary := t.(*arrow.DictionaryType)
	lostOrder := details["ordered"] == true && (!isDictionary || !dictionary.Ordered)
	if count == 0 || details == nil || lostOrder {
		plain := pandasColumn("", t)
		for _, key := range []string{"pandas_type", "numpy_type", "metadata"} {
			column[key] = plain[key]
		}
		return
	}
	details["num_categories"] = count
}

package metadata

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

// fieldsOf makes integer columns, but for text ones whose names end in a quote.
func fieldsOf(names string) (fields []arrow.Field) {
	for name := range strings.FieldsSeq(names) {
		field := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}
		if bare, isText := strings.CutSuffix(name, "'"); isText {
			field = arrow.Field{Name: bare, Type: arrow.BinaryTypes.String}
		}
		fields = append(fields, field)
	}
	return fields
}

func described(names, key, entry string) *arrow.Schema {
	return arrow.NewSchema(fieldsOf(names), new(arrow.MetadataFrom(map[string]string{key: entry})))
}

func TestAnEntrySurvivesOnlyWhileItIsTrue(t *testing.T) {
	const (
		dropped = "dropped"
		spark   = `{"fields": [{"name":"a","type":"interval day"}, {"name":"b","type":"long"}]}`
		newK    = `{"metadata":{},"name":"k","nullable":true,"type":"string"}`
		geo     = `{"primary_column":"a","columns":{"a":{"covering":{"bbox":{"xmin":["b","xmin"]}}},"b":{}}}`
		pandas  = `{"index_columns":["b"],"columns":[{"name":"a","numpy_type":"Int64"},{"name":null,"field_name":"b"}]}`
	)
	for _, c := range []struct{ key, entry, columns, want string }{
		{"owner", "sales", "k", "sales"},
		{"r", "opaque", "a b", "opaque"},
		{"r", "opaque", "b a", dropped},
		{"r", "opaque", "a b k", dropped},
		{"r", "opaque", "a b'", dropped},
		{"iceberg.schema", spark, "a b", spark},
		{"iceberg.schema", `{"fields":[{"name":"a"}]}`, "a b", dropped},
		{sparkSchemaKey, spark, "a b", spark},
		{sparkSchemaKey, spark, "a k'", `{"fields":[{"name":"a","type":"interval day"},` + newK + `],"type":"struct"}`},
		{sparkSchemaKey, spark, "a'", `{"fields":[` + strings.Replace(newK, `"k"`, `"a"`, 1) + `],"type":"struct"}`},
		{sparkLegacyKey, "", "a b", dropped},
		{sparkVersionKey, "2.4.8", "a b", dropped},
		{sparkVersionKey, "3.5.1", "a", "3.5.1"},
		{geoKey, geo, "b a k", geo},
		{geoKey, geo, "a", `{"columns":{"a":{}},"primary_column":"a"}`},
		{geoKey, geo, "b", `{"columns":{"b":{}},"primary_column":"b"}`},
		{geoKey, geo, "k", dropped},
		{pandasKey, pandas, "b a", pandas},
		{pandasKey, pandas, "a", `{"columns":[{"name":"a","numpy_type":"Int64"}],"index_columns":[]}`},
	} {
		got, kept := Follow(described("a b", c.key, c.entry), fieldsOf(c.columns)).Metadata().GetValue(c.key)
		if !kept {
			got = dropped
		}
		if got != c.want {
			t.Errorf("%s for the columns %s:\ngot  %s\nwant %s", c.key, c.columns, got, c.want)
		}
	}
}

func TestPandasEntriesJoinColumnByColumn(t *testing.T) {
	got, holds := Join(pandasKey,
		`{"index_columns":[{"stop":2},"i"],"columns":[{"name":"a","numpy_type":"int64"},{"name":"b","numpy_type":"int8"}]}`,
		`{"index_columns":[{"stop":3},"i"],"columns":[{"name":"a","numpy_type":"Int64"},{"name":"b","numpy_type":"int16"},{"name":"c"}]}`)
	if want := `{"columns":[{"name":"a","numpy_type":"Int64"},{"name":"c"}],"index_columns":["i"]}`; got != want || !holds {
		t.Errorf("got %s", got)
	}
}

func TestPandasIsPromisedOnlyWhatTheFileHolds(t *testing.T) {
	schema := described("a'", pandasKey, `{"index_columns":[{"start":10,"stop":0,"step":-3}],`+
		`"columns":[{"name":"a","pandas_type":"categorical","metadata":{"num_categories":9}}]}`)
	for _, c := range []struct {
		rows       int64
		categories int
		has        []string
	}{
		{4, 2, []string{`"start":10`, `"categorical"`, `"num_categories":2`}},
		{3, 0, []string{`"index_columns":[]`, `"pandas_type":"object"`}},
	} {
		got, _ := Stored(schema, Layout{Rows: c.rows, HasNulls: []bool{false}, Categories: func(int) int { return c.categories }}).GetValue(pandasKey)
		for _, part := range c.has {
			if !strings.Contains(got, part) {
				t.Errorf("%s lacks %s", got, part)
			}
		}
	}
}

func TestIntegersWithNullsAreNullableToPandas(t *testing.T) {
	schema := described("a b", pandasKey, `{"columns":[{"name":"a","numpy_type":"int64"},{"name":"b","numpy_type":"int64"}],"index_columns":[]}`)
	got, _ := Stored(schema, Layout{HasNulls: []bool{true, false}}).GetValue(pandasKey)
	if want := `{"columns":[{"name":"a","numpy_type":"Int64"},{"name":"b","numpy_type":"int64"}],"index_columns":[]}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPartHasNoRangeAndNoCategoriesOfItsOwn(t *testing.T) {
	whole := described("a'", pandasKey, `{"index_columns":[{"start":10,"stop":12,"step":1}],`+
		`"columns":[{"name":"a","pandas_type":"categorical","metadata":{"num_categories":9}}]}`)
	part := OfPart(whole).Metadata()
	if got, _ := part.GetValue(pandasKey); strings.Contains(got, "categorical") || !LosesLabels(whole.Metadata(), part) {
		t.Errorf("got %s", got)
	}
}

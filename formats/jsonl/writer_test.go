package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
)

// writeStrings writes rows of a string for each field, or nil for a null.
func writeStrings(t *testing.T, asArray bool, fields []arrow.Field, rows ...[]any) (string, error) {
	schema := arrow.NewSchema(fields, nil)
	columns := make([]arrow.Array, len(fields))
	for i := range fields {
		builder := array.NewStringBuilder(memory.NewGoAllocator())
		for _, row := range rows {
			if value, ok := row[i].(string); ok {
				builder.Append(value)
			} else {
				builder.AppendNull()
			}
		}
		columns[i] = builder.NewArray()
	}
	var out bytes.Buffer
	w, err := newWriter(&out, schema, core.CreateConfig{}, asArray)
	if err != nil {
		return "", err
	}
	defer w.Close()
	err = errors.Join(w.Write(t.Context(), array.NewRecordBatch(schema, columns, int64(len(rows)))), w.Finish(t.Context()))
	return out.String(), err
}

func stringField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
}

func TestWriterShapes(t *testing.T) {
	a, b, spelled := stringField("a"), stringField("b"), stringField("s")
	spelled.Metadata = arrow.MetadataFrom(map[string]string{core.SpelledKey: ""})
	for name, c := range map[string]struct {
		asArray bool
		fields  []arrow.Field
		rows    [][]any
		want    string
	}{
		"lines":       {fields: []arrow.Field{a, b}, rows: [][]any{{"x", nil}, {"", "é\n"}}, want: `{"a":"x","b":null}` + "\n" + `{"a":"","b":"é\n"}` + "\n"},
		"no lines":    {fields: []arrow.Field{a}},
		"array":       {asArray: true, fields: []arrow.Field{a}, rows: [][]any{{"x"}, {"y"}}, want: "[\n{\"a\":\"x\"},\n{\"a\":\"y\"}\n]\n"},
		"empty array": {asArray: true, fields: []arrow.Field{a}, want: "[\n]\n"},
		"no columns":  {rows: [][]any{{}, {}}, want: "{}\n{}\n"},
		"spelled":     {fields: []arrow.Field{spelled, a}, rows: [][]any{{"1.50", "x"}, {nil, nil}, {"[1,\n 2]", ""}}, want: `{"s":1.50,"a":"x"}` + "\n" + `{"a":null}` + "\n" + `{"s":[1,2],"a":""}` + "\n"},
		"all absent":  {asArray: true, fields: []arrow.Field{spelled}, rows: [][]any{{nil}, {"null"}}, want: "[\n{},\n{\"s\":null}\n]\n"},
	} {
		if got, err := writeStrings(t, c.asArray, c.fields, c.rows...); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
	if _, err := writeStrings(t, false, []arrow.Field{a, a}); err == nil || !strings.Contains(err.Error(), `column "a"`) {
		t.Errorf("a repeated name: got %v", err)
	}
}

func FuzzWriterAgreesWithEncodingJSON(f *testing.F) {
	f.Add("k\"\x00", "a|\\|\x1f\x7f\u2028||"+strings.Repeat("long \"cell\"\t", 20))
	f.Fuzz(func(t *testing.T, key, cells string) {
		var rows [][]any
		for cell := range strings.SplitSeq(cells, "|") {
			rows = append(rows, []any{cell})
		}
		written, err := writeStrings(t, true, []arrow.Field{stringField(key)}, rows...)
		if valid := utf8.ValidString(key) && utf8.ValidString(cells); !valid || err != nil {
			if valid == (err != nil) {
				t.Fatalf("valid UTF-8: %v, but the error is %v", valid, err)
			}
			return
		}
		var got []map[string]any
		if err := json.Unmarshal([]byte(written), &got); err != nil || len(got) != len(rows) {
			t.Fatalf("%q was read as %d rows: %v", written, len(got), err)
		}
		for i, row := range rows {
			if got[i][key] != row[0] {
				t.Errorf("got %q, want %q", got[i][key], row[0])
			}
		}
	})
}

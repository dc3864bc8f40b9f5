package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

const nullCell = "∅"

// writeCells writes rows under columns given as a struct's fields. Names that
// begin with "spelled" are so marked.
func writeCells(t *testing.T, columns string, metadata map[string]string, options core.Options, rows ...[]string) (string, error) {
	t.Helper()
	row, err := text.ParseType("struct<" + columns + ">")
	if err != nil {
		t.Fatal(err)
	}
	fields := row.(*arrow.StructType).Fields()
	arrays := make([]arrow.Array, len(fields))
	for i, field := range fields {
		if strings.HasPrefix(field.Name, "spelled") {
			fields[i].Metadata = arrow.MetadataFrom(map[string]string{core.SpelledKey: ""})
		}
		builder := array.NewBuilder(memory.NewGoAllocator(), field.Type)
		for _, cells := range rows {
			if cells[i] == nullCell {
				builder.AppendNull()
			} else if texts, ok := builder.(*array.StringBuilder); ok {
				texts.Append(cells[i])
			} else if err := builder.AppendValueFromString(cells[i]); err != nil {
				t.Fatal(err)
			}
		}
		arrays[i] = builder.NewArray()
	}
	schemaMetadata := arrow.MetadataFrom(metadata)
	schema := arrow.NewSchema(fields, &schemaMetadata)
	var out bytes.Buffer
	w, err := newWriter(&out, schema, core.CreateConfig{Options: options}, ',')
	if err != nil {
		return "", err
	}
	defer w.Close()
	err = errors.Join(w.Write(t.Context(), array.NewRecordBatch(schema, arrays, int64(len(rows)))), w.Finish(t.Context()))
	return out.String(), err
}

func TestWriterQuotesWhatCouldBeMisread(t *testing.T) {
	for cell, want := range map[string]string{
		nullCell: ``, "": `""`, "plain": `plain`, "a,b": `"a,b"`, `say "hi"`: `"say ""hi"""`, "a\nb": "\"a\nb\"", "a\rb": "\"a\rb\"",
		"NA": `"NA"`, "null ": `"null "`, `\N`: `"\N"`, "N": `N`, "NATO": `NATO`, " a": `" a"`, " ": `" "`, "a;b": `a;b`,
		"\ufeffa": "\"\ufeffa\"", "sep=;": `"sep=;"`, "separate": `separate`, "=1+1": `=1+1`, "'a'": `"'a'"`, "---": `"---"`, "--a": `--a`,
	} {
		got, err := writeCells(t, "a: varchar, b: int8", nil, nil, []string{cell, "1"}, []string{"A", "2"})
		if want := "a,b\n" + want + ",1\nA,2\n"; got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestWriterShapes(t *testing.T) {
	semicolons := map[string]string{delimiterKey: ";"}
	for name, c := range map[string]struct {
		columns  string
		metadata map[string]string
		options  core.Options
		rows     [][]string
		want     string
	}{
		"no rows":       {columns: `"a;b": int8, "": int8, "c ": int8`, want: `"a;b","","c "` + "\n"},
		"no columns":    {},
		"row of nulls":  {columns: "a: varchar, b: date, c: int8", rows: [][]string{{nullCell, nullCell, nullCell}, {nullCell, nullCell, "1"}}, want: "a,b,c\n,,\n,,1\n"},
		"last nulls":    {columns: "a: varchar, b: date", rows: [][]string{{nullCell, nullCell}, {nullCell, nullCell}}, want: "a,b\n,\n,\"\"\n"},
		"empty null":    {columns: "a: int8", options: core.Options{"null": {""}}, rows: [][]string{{"1"}, {nullCell}}, want: "a\n1\n\n"},
		"null text":     {columns: "a: varchar, spelled: varchar", options: core.Options{"null": {"?"}}, rows: [][]string{{"?", "NA"}, {"", "1"}, {nullCell, nullCell}}, want: "a,spelled\n\"?\",?\n\"\",1\n?,?\n"},
		"long":          {columns: "a: int8, b: varchar", options: core.Options{"delimiter": {"~|~"}}, rows: [][]string{{"1", "x~"}}, want: "a~|~b\n1~|~\"x~\"\n"},
		"end of copy":   {columns: `"#a": varchar`, rows: [][]string{{`\.`}}, want: "\"#a\"\n\"\\.\"\n"},
		"one number":    {columns: "a: float64", rows: [][]string{{nullCell}, {"1"}}, want: "a\n\n1.0\n"},
		"one text":      {columns: "a: varchar", rows: [][]string{{"x;y"}, {nullCell}, {""}, {"z"}}, want: "a\n\"x;y\"\n\n\"\"\nz\n"},
		"nested":        {columns: "a: list<varchar>, b: list<int8>", rows: [][]string{{`["x"]`, "[1]"}, {nullCell, "[1,2]"}}, want: "a,b\n\"[\"\"x\"\"]\",[1]\n,\"[1,2]\"\n"},
		"binary":        {columns: "a: binary, b: binary", rows: [][]string{{"", "null"}}, want: "a,b\n\"\",\"null\"\n"},
		"spelled":       {columns: "spelled: varchar, b: varchar", metadata: semicolons, rows: [][]string{{"1,50", "a;b"}, {"NA", "NA"}}, want: "spelled;b\n1,50;\"a;b\"\nNA;\"NA\"\n"},
		"options":       {columns: "a: int8, b: bool", metadata: semicolons, options: core.Options{"delimiter": {"tab"}, "no-header": {"true"}}, rows: [][]string{{"1", "true"}}, want: "1\ttrue\n"},
		"odd delimiter": {columns: "a: int8, b: int8", options: core.Options{"delimiter": {"-"}}, rows: [][]string{{"-1", "1"}}, want: "a-b\n\"-1\"-1\n"},
	} {
		if got, err := writeCells(t, c.columns, c.metadata, c.options, c.rows...); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestWriterRefusesWhatItCannotHold(t *testing.T) {
	if _, err := writeCells(t, "", nil, nil, []string{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("rows without columns: got %v", err)
	}
	if _, err := writeCells(t, "a: int8, b: varchar", nil, nil, []string{"1", "\xff"}); err == nil || !strings.Contains(err.Error(), `column "b"`) {
		t.Errorf("invalid UTF-8: got %v", err)
	}
	if _, err := writeCells(t, "a: int8", nil, core.Options{"null": {"-1"}}, []string{"-1"}); err == nil || !strings.Contains(err.Error(), "--out-null") {
		t.Errorf("a value that is the text for null: got %v", err)
	}
	if _, err := writeCells(t, "a: int8", nil, core.Options{"delimiter": {`"`}}); err == nil || !strings.Contains(err.Error(), "--delimiter") {
		t.Errorf("a quote as delimiter: got %v", err)
	}
}

func FuzzWriterAgreesWithEncodingCSV(f *testing.F) {
	f.Add("a|b,c||\"|NA| x|" + strings.Repeat("long \"cell\"\n", 20))
	f.Fuzz(func(t *testing.T, cells string) {
		// The library turns CRLF into LF even inside quotes.
		if !utf8.ValidString(cells) || strings.Contains(cells, "\r\n") || strings.Contains(cells, nullCell) {
			return
		}
		rows := [][]string{{"a", "b"}}
		for cell := range strings.SplitSeq(cells, "|") {
			rows = append(rows, []string{cell, rows[len(rows)-1][0]})
		}
		written, err := writeCells(t, "a: varchar, b: varchar", nil, nil, rows[1:]...)
		got, readErr := stdcsv.NewReader(strings.NewReader(written)).ReadAll()
		if err != nil || readErr != nil || !slices.EqualFunc(got, rows, slices.Equal) {
			t.Errorf("%q was read as %q: %v, %v", written, got, err, readErr)
		}
	})
}

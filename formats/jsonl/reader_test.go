package jsonl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
)

func lines(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

func (got table) expect(t *testing.T, types, rows string) {
	t.Helper()
	if got.types != types || got.text() != rows {
		t.Errorf("got  %s: %s\nwant %s: %s", got.types, got.text(), types, rows)
	}
}

func TestLayoutsAndEncodingsGiveOneTable(t *testing.T) {
	const clean = "{\"a\":1}\n{\"a\":2}"
	for _, content := range []string{
		clean, "\xef\xbb\xbf" + clean, "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"\r\n{\"a\": 1}\r\n\r\n{ \"a\" : 2 }\r\n", "{\"a\":1}\r{\"a\":2}", `{"a":1}{"\u0061":2}`,
		"{\n\t\"a\": 1\n}\n{\n\t\"a\": 2\n}\n", `[{"a":1},{"a":2}]`, "\xef\xbb\xbf [\n {\"a\":1}\n ,{\"a\":2}\n]\n",
	} {
		setup{}.mustRead(t, content).expect(t, "a int64", `[{"a":1},{"a":2}]`)
	}
	for _, content := range []string{"", " \n", "[]", "[ ]\n"} {
		setup{}.mustRead(t, content).expect(t, "", "null")
	}
	latin := setup{config: core.OpenConfig{Options: core.Options{"encoding": {"windows-1252"}}}}
	latin.mustRead(t, "{\"a\":\"\xe9\"}").expect(t, "a varchar", `[{"a":"é"}]`)
}

func TestALateValueDecidesTheType(t *testing.T) {
	for _, c := range []struct{ early, late, want string }{
		{`1`, `2`, "int64"},
		{`1`, `2.5`, "float64"},
		{`1`, `1e2`, "float64"},
		{`1`, `"NaN"`, "float64"},
		{`"-Infinity"`, `1`, "float64"},
		{`1`, `-Infinity`, "float64"},
		{`"NaN"`, `"Infinity"`, "varchar"},
		{`9007199254740993`, `0.5`, "decimal(38,1)"},
		{`1`, `9223372036854775808`, "decimal(38,0)"},
		{`1`, `1e400`, "varchar"},
		{`null`, `true`, "bool"},
		{`null`, `null`, "varchar"},
		{`1`, `"1"`, "json"},
		{`[1]`, `{}`, "json"},
		{`{}`, `{}`, "json"},
		{`{}`, `{"b":1}`, "struct<b: int64>"},
		{`{"c":1}`, `{"b":1,"c":true}`, "struct<c: json, b: int64>"},
		{`[]`, `[[1]]`, "list<list<int64>>"},
	} {
		early := strings.Repeat(`{"a":`+c.early+"}\n", 20)
		content := early + `{"a":` + c.late + "}\n" + early
		want := setup{}.mustRead(t, content)
		setup{chunk: 30, scan: core.Scan{Guess: true}}.mustRead(t, content).expect(t, "a "+c.want, want.text())
	}
}

func TestRowsBetweenTheSampleAndASurpriseStillCount(t *testing.T) {
	ones := strings.Repeat("{\"a\":1}\n", 20)
	got := setup{chunk: 30, scan: core.Scan{Guess: true}}.mustRead(t, ones+lines(`{"a":9007199254740993}`)+ones+`{"a":0.5}`)
	if got.types != "a decimal(38,1)" || got.passes != 2 {
		t.Errorf("got %s in %d passes", got.types, got.passes)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for bad, want := range map[string]string{
		`{"a":1,"a":2}`:           `line 3: the key "a" appears twice`,
		`{"b":[1,{"c":1,"c":1}]}`: `line 3, column "b": the key "c" appears twice`,
		"{\"b\":\"\xff\"}":        `line 3, column "b": the text is not UTF-8; name its encoding with --encoding`,
		`{"b":"\udc00"}`:          `line 3, column "b": \udc00 is half of a surrogate pair`,
		`{"b":007}`:               `line 3, column "b": invalid JSON: the number 007 has a leading zero`,
		`{"b":'x'}`:               `line 3, column "b": invalid JSON: expected a value`,
		"{\"b\":\"x\n{}":          `line 3, column "b": invalid JSON: the line ends inside a string`,
		"{\"b\":\n{}\n{}":         `line 5: invalid JSON: expected ',' or '}', found '{', in the row that begins on line 3`,
		"{\"b\":\n\n":             `line 3, column "b": the JSON is cut off`,
		`[1]`:                     `line 3: invalid JSON: expected an object as a row`,
		`{"b":1, }`:               `line 3: invalid JSON: expected a key in double quotes, found '}'; JSON allows no comma`,
	} {
		for _, s := range []setup{{}, {chunk: 3, scan: core.Scan{Guess: true, Columns: []string{"a"}}}} {
			_, err := s.read(t, "{\"a\":1}\r\n\r\n"+bad)
			if err == nil || !strings.HasPrefix(err.Error(), "in.jsonl, "+want) {
				t.Errorf("%q: got %v, want %s", bad, err, want)
			}
		}
	}
	for _, bad := range []string{`[`, `[{}`, `[{},`, `[{},]`, `[{} {}]`, `[{}]{}`, `[null]`, `{},{}`} {
		if _, err := (setup{}).read(t, bad); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}

func TestColumnsAreFoundBeyondTheSample(t *testing.T) {
	content := strings.Repeat("{\"a\":1,\"b\":1}\n", 9) + `{"b":"x","c":true}`
	s := setup{chunk: 20, scan: core.Scan{Guess: true, Columns: []string{"a"}}}
	if got := s.mustRead(t, content); got.types != "a int64" || got.passes != 1 {
		t.Errorf("a change in an unread column gave %s in %d passes", got.types, got.passes)
	}
	s.scan.Columns = []string{"c", "a"}
	if got := s.mustRead(t, content); got.types != "c bool, a int64" {
		t.Errorf("got %s", got.types)
	}
	s.scan.Columns = []string{"d"}
	_, err := s.read(t, content)
	if _, ok := errors.AsType[*core.UnknownColumnError](err); !ok {
		t.Errorf("got %v, want an unknown column", err)
	}
}

func TestALimitTypesItsOwnRowsAndReadsNoMore(t *testing.T) {
	content := lines(`{"a":1}`, `{"a":2}`, `{"a":3}`, `{"a":"x"}`, `broken`)
	for chunk := range int64(40) {
		setup{chunk: chunk, scan: core.Scan{Limit: 3}}.mustRead(t, content).expect(t, "a int64", `[{"a":1},{"a":2},{"a":3}]`)
	}
}

func TestSpelledValuesKeepTheirText(t *testing.T) {
	content := lines(`{"a":1.50,"b":null}`, "{\"a\": [\n 1e2, \"\\u00e9 \\\" \"\n]}", `{"b":{"k": 1}}`)
	got := setup{chunk: 8, scan: core.Scan{Guess: true, SpellFor: &core.Destination{Format: "json"}}}.mustRead(t, content)
	got.expect(t, "a varchar, b varchar", `[{"a":"1.50","b":"null"},{"a":"[1e2,\"\\u00e9 \\\" \"]"},{"b":"{\"k\": 1}"}]`)
	if got.passes != 1 {
		t.Error("a change of kind restarted a spelled scan")
	}
}

func stating(stated core.StatedTypes) setup { return setup{config: core.OpenConfig{Stated: stated}} }

func TestStatedTypes(t *testing.T) {
	content := lines(`{"n":1.0,"day":"2024-02-29"}`, `{"n":"2"}`)
	dates := map[string]arrow.DataType{"day": arrow.FixedWidthTypes.Date32}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "day", Type: arrow.BinaryTypes.String, Nullable: true}, {Name: "n", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	stating(core.StatedTypes{AllStrings: true, Columns: dates}).mustRead(t, content).
		expect(t, "n varchar, day date", `[{"day":"2024-02-29","n":"1.0"},{"n":"2"}]`)
	stating(core.StatedTypes{Schema: schema, Columns: dates}).mustRead(t, content).
		expect(t, "day date, n int64", `[{"day":"2024-02-29","n":1},{"n":2}]`)
	for bad, want := range map[string]string{
		`{"n":1.5}`: `line 3, column "n": 1.5 does not fit`, `{}`: `line 3, column "n": a value is null`, `{"n":1,"m":1}`: `line 3: the key "m" is not`,
	} {
		if _, err := stating(core.StatedTypes{Schema: schema}).read(t, content+bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", bad, err, want)
		}
	}
}

func TestANumberCutByAChunkIsNoMisfit(t *testing.T) {
	s := stating(core.StatedTypes{Columns: map[string]arrow.DataType{"n": arrow.PrimitiveTypes.Int64}})
	content := `{}{"n":1.5` + strings.Repeat("0", 100) + `e1}`
	for s.chunk = 1; s.chunk < 70; s.chunk++ {
		s.mustRead(t, content).expect(t, "n int64", `[{},{"n":15}]`)
	}
}

func TestRejectedRowsLeaveNoTrace(t *testing.T) {
	content := lines(
		`{"a":1}`, `{"a":"x","new":1,`, `{"a":2,"n":5}`, `oops`, `{"a":0.5,"n":300}`,
		`{`, `  "a": [`, `    {"a":9}`, `  ],,`, `}`, `{"a":true,"a":1}`, `{"a":3}`, `{"a":`)
	for chunk := range int64(30) {
		var rejected []string
		s := stating(core.StatedTypes{Columns: map[string]arrow.DataType{"n": arrow.PrimitiveTypes.Int8}})
		s.config.Reject = func(row core.RejectedRow) { rejected = append(rejected, fmt.Sprint(row.Line, " ", len(row.Text))) }
		s.chunk, s.scan = chunk, core.Scan{Guess: chunk%2 == 0, Columns: []string{"a"}}
		s.mustRead(t, content).expect(t, "a int64", `[{"a":1},{"a":2},{"a":3}]`)
		if want := []string{"2 17", "4 4", "5 17", "6 30", "11 16", "13 5"}; !slices.Equal(rejected, want) {
			t.Errorf("chunks of %d: rejected %q, want %q", chunk, rejected, want)
		}
	}
}

func TestACutRowIsNotBlamedForTheNext(t *testing.T) {
	var reasons []string
	s := stating(core.StatedTypes{Columns: map[string]arrow.DataType{"a": arrow.PrimitiveTypes.Int64}})
	s.config.Reject = func(row core.RejectedRow) { reasons = append(reasons, row.Reason) }
	s.mustRead(t, lines(`{"a":`, `{"a":3}`)).expect(t, "a int64", `[{"a":3}]`)
	if !slices.Equal(reasons, []string{"the JSON is cut off"}) {
		t.Errorf("got %q", reasons)
	}
}

func evidenceOf(t *testing.T, content string) core.Evidence {
	t.Helper()
	f, err := setup{chunk: 20}.open(t, content)
	if err != nil {
		t.Fatal(err)
	}
	found, err := f.Evidence(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestExplanationNamesTheDecidingLine(t *testing.T) {
	got := evidenceOf(t, strings.Repeat("{\"a\":1,\"b\":1,\"c\":1}\n", 1200)+lines(`{"b":[]}`, `{"a":19.75,"d":null}`)).Explain().Reasons
	want := []string{"line 1,202 holds 19.75", "line 1,201 holds an array, and the values differ in kind", "every value is an integer", "it has no values"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesAreInferredTogether(t *testing.T) {
	const first, second = `{"a":null,"o":{"x":1}}`, `{"a":2,"o":{"y":true,"x":0.5}}`
	joint := infer.Together([]core.Evidence{evidenceOf(t, first), evidenceOf(t, second)})
	setup{scan: core.Scan{Evidence: joint[0]}}.mustRead(t, first).expect(t, "a int64, o struct<x: float64, y: bool>", `[{"o":{"x":1}}]`)
}

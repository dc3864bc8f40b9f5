package jsonvalue_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// build reads cells, of which an empty one is null.
func build(t *testing.T, dataType arrow.DataType, cells ...string) (arrow.Array, error) {
	t.Helper()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { allocator.AssertSize(t, 0) })
	b, err := jsonvalue.NewBuilder(allocator, dataType)
	if err != nil {
		return nil, err
	}
	defer b.Release()
	for _, cell := range cells {
		if cell == "" {
			b.AppendNull()
		} else if err := b.Append([]byte(cell)); err != nil {
			return nil, err
		}
	}
	data, err := b.Finish()
	if err != nil {
		return nil, err
	}
	values := column.NewArray(data)
	t.Cleanup(values.Release)
	return values, nil
}

func parseType(t *testing.T, name string) arrow.DataType {
	t.Helper()
	dataType, err := text.ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return dataType
}

func TestBuilderAgreesWithArrow(t *testing.T) {
	for _, c := range []struct {
		dataType string
		cells    []string
		want     string
	}{
		{"list<int64>", []string{` [ 1, null,"3" ] `, "", "null", "[]"}, `[[1,null,3],null,null,[]]`},
		{"list<list<bool>>", []string{`[[true,false,null],null,[]]`}, `[[[true,false,null],null,[]]]`},
		{"struct<a: date, b: varchar>", []string{`{"b":1.50}`, "", `{"a":"2024-02-29","b":"\u00e9"}`}, `[{"b":"1.50"},null,{"a":"2024-02-29","b":"é"}]`},
		{"map<varchar, binary>", []string{`{"k":"AAE=","k":null}`, `{}`}, `[[{"key":"k","value":"AAE="},{"key":"k"}],[]]`},
		{"map<int32, decimal(5,2)>", []string{`[{"key":1,"value":2.5}]`, `{"7":0}`}, `[[{"key":1,"value":"2.50"}],[{"key":7,"value":"0"}]]`},
	} {
		dataType := parseType(t, c.dataType)
		want, _, err := array.FromJSON(memory.NewGoAllocator(), dataType, strings.NewReader(c.want))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := build(t, dataType, c.cells...); err != nil || !array.Equal(got, want) {
			t.Errorf("%s of %q: got %v, %v; want %v", c.dataType, c.cells, got, err, want)
		}
	}
}

func TestBuilderRefusesWhatItWouldChange(t *testing.T) {
	for _, c := range []struct{ dataType, cell, want string }{
		{"list<int64>", `[1.5]`, "1.5 does not fit"},
		{"list<int64>", `[9223372036854775808]`, "does not fit"},
		{"list<float64>", `[9007199254740993]`, "does not fit"},
		{"list<int8>", `[128]`, "does not fit"},
		{"list<bool>", `[1]`, "does not fit"},
		{"list<int64>", `{}`, "does not fit"},
		{"list<int64>", `[1] 2`, "nothing after"},
		{"list<int64>", `[1`, "cut off"},
		{"struct<a: bool>", `{"b":true}`, `"b" is not in the stated type`},
		{"struct<a: bool>", `{"a":null,"\u0061":true}`, "twice"},
		{"map<int32, bool>", `[{"value":true}]`, "null or absent"},
		{"map<int32, bool>", `[null]`, "null or absent"},
	} {
		if _, err := build(t, parseType(t, c.dataType), c.cell); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %s: got %v, want %q", c.dataType, c.cell, err, c.want)
		}
	}
}

// FuzzGrammar checks that exactly the standard library's JSON is accepted, but for
// the stated differences, and that strings decode alike.
func FuzzGrammar(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,{}],"b":"\"\\\/\b\f\n\r\t\u00e9"}`, `"\ud83c\udf1e é"`, `"\ud83c"`,
		`01`, `1.`, `-`, `1e`, `[1,]`, `{"a":1,}`, `{"a" 1}`, "\"\t\"", "\"\xff\"", `tru`, `fals`, `nul`, "[\n]\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, in string) {
		if in == "" || strings.Contains(in, "NaN") || strings.Contains(in, "Infinity") {
			return
		}
		got, err := build(t, arrow.BinaryTypes.String, in)
		valid := json.Valid([]byte(in)) && utf8.ValidString(in)
		if err != nil {
			stricter := errors.Is(err, core.ErrLimit) || strings.Contains(err.Error(), "twice") || strings.Contains(err.Error(), "surrogate")
			if valid && !stricter {
				t.Errorf("%q is refused: %v", in, err)
			}
			return
		}
		if !valid {
			t.Fatalf("%q is accepted", in)
		}
		var want string
		if json.Unmarshal([]byte(in), &want) == nil && got.(*array.String).Value(0) != want {
			t.Errorf("%q reads as %v, want %q", in, got, want)
		}
	})
}

package text

import (
	"errors"
	"strings"
	"testing"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Each text that fits is written back as it is, or as what follows its arrow.
var statedTypes = []struct {
	name          string
	fits, misfits []string
}{
	{"null", nil, []string{"x"}},
	{"bool", []string{"true", "FALSE -> false", "true"}, []string{"1", ""}},
	{"int8", []string{"-128", "007 -> 7", "1.0 -> 1"}, []string{"128", "1.5", "NaN", ""}},
	{"uint16", []string{"65535", "-0 -> 0"}, []string{"-1", "65536"}},
	{"float16", []string{"NaN", "65504 -> 65500.0", "-inf -> -Infinity"}, []string{"70000", "2049", "1e-9"}},
	{"float32", []string{"0.1", "NaN"}, []string{"16777217", "1e39"}},
	{"float64", []string{"1e+16", "3 -> 3.0"}, []string{"9007199254740993", "1e999"}},
	{"decimal(4,2)", []string{"1.5 -> 1.50", "-99.99"}, []string{"100", "0.001", "inf"}},
	{"decimal64(18,0)", []string{"999999999999999999"}, []string{"1e18"}},
	{"date", []string{"31 Jan 2024 -> 2024-01-31", "2024-01-31 00:00 -> 2024-01-31"}, []string{"2024-01-31 00:01", "01/02/2024", "+9999999-01-01"}},
	{"date64", []string{"2024-01-31"}, []string{"10:00:00"}},
	{"time[ms]", []string{"24:00:00", "1:05 pm -> 13:05:00", "10:00:00.5 -> 10:00:00.500"}, []string{"10:00:00.0001", "2024-01-31"}},
	{"timestamp[s]", []string{"2024-01-31 -> 2024-01-31T00:00:00"}, []string{"2024-01-31T00:00:00Z", "2024-01-31T00:00:00.5"}},
	{`timestamp[s, "+01:00"]`, []string{"2024-01-31 -> 2024-01-30T23:00:00Z"}, nil},
	{"timestamp[s, Europe/Berlin]", []string{"2024-03-31 03:00 -> 2024-03-31T01:00:00Z"}, []string{"2024-03-31 02:30", "2024-10-27 02:30"}},
	{"timestamp[s, No/Where]", []string{"2024-01-31T00:00:00Z"}, []string{"2024-01-31"}},
	{"duration[ms]", []string{"-PT1.5S", "P1DT1H1M -> PT90060S", "250 -> PT0.25S"}, []string{"P1M", "PT0.0001S", "P", "PT", "PT1S1H", "PT1.5M"}},
	{"month_interval", []string{"P1Y2M -> P14M", "P0D"}, []string{"P1D"}},
	{"interval", []string{"P1M-2DT-0.000000003S", "-P1W -> P-7D"}, []string{"P3000000000D"}},
	{"varchar", []string{"", " a ", "é"}, nil},
	{"large_varchar", []string{"a", ""}, nil},
	{"binary_view", []string{"AAE=", "AAAAAAAAAAAAAAAAAAAAAAAB", ""}, []string{"AAE", "AA\nE=", "é"}},
	{"binary(2)", []string{"AAE="}, []string{"AA==", ""}},
	{"uuid", []string{"123e4567-e89b-12d3-a456-426614174000"}, []string{"", "123e4567"}},
	{"json", []string{`{"a": [1]}`}, []string{"", "{"}},
	{"dictionary<uint8, date>", []string{"2024-01-31", "2024-02-01", "2024-01-31"}, []string{"x"}},
	{"run_end_encoded<int32, int8>", []string{"1", "1", "2"}, []string{"x"}},
}

func TestBuilderKeepsWhatFitsAndRefusesTheRest(t *testing.T) {
	for _, c := range statedTypes {
		t.Run(c.name, func(t *testing.T) {
			allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
			defer allocator.AssertSize(t, 0)
			b, err := NewBuilder(mustType(t, c.name), allocator)
			if err != nil {
				t.Fatal(err)
			}
			defer b.Release()
			for range 2 {
				checkBuilder(t, b, c.fits, c.misfits)
			}
			b.AppendNull()
		})
	}
}

func checkBuilder(t *testing.T, b *Builder, fits, misfits []string) {
	b.AppendNull()
	for _, text := range misfits {
		if b.Append([]byte(text)) == nil {
			t.Fatalf("%q was accepted", text)
		}
	}
	want := []string{""}
	for _, text := range fits {
		text, written, differs := strings.Cut(text, " -> ")
		if err := b.Append([]byte(text)); err != nil {
			t.Fatal(err)
		}
		if !differs {
			written = text
		}
		want = append(want, written)
	}
	values := column.NewArray(b.Finish())
	defer values.Release()
	if err := array.ValidateFull(values); err != nil || values.Len() != len(want) {
		t.Fatalf("%d rows, %v", values.Len(), err)
	}
	plain, _ := Plain(values)
	for row := range want {
		if got := string(plain(nil, row)); got != want[row] {
			t.Errorf("got %q, want %q", got, want[row])
		}
	}
	if asJSON, _ := JSON(values); string(asJSON(nil, 0)) != "null" {
		t.Errorf("a null was written as %s", asJSON(nil, 0))
	}
}

// FuzzStatedTypes checks that whatever is accepted is written in a form that means the same.
func FuzzStatedTypes(f *testing.F) {
	for i, c := range statedTypes {
		for _, text := range c.fits {
			text, _, _ = strings.Cut(text, " -> ")
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		dataType := mustType(t, statedTypes[int(kind)%len(statedTypes)].name)
		value, err := ParseValue(dataType, text)
		if err != nil {
			return
		}
		plain, _ := Plain(value)
		again, err := ParseValue(dataType, string(plain(nil, 0)))
		if err != nil || string(arrays.Identity(value.Data())(nil, 0)) != string(arrays.Identity(again.Data())(nil, 0)) {
			t.Errorf("%q was written as %q, and read back as %v, %v", text, plain(nil, 0), again, err)
		}
	})
}

var typeNames = []string{
	"list<int64 not null>", "large_list<json>", "list_view<uuid>", "large_list_view<null>", "fixed_size_list<float32, 3>",
	`struct<a: varchar, "b c": struct<> not null, "": date, "\x1b": bool>`, "map<varchar, list<time[ns]>>", "sorted_map<int8, binary not null>",
	"ordered_dictionary<int16, varchar_view>", "dense_union<a: int8 = 1, b: decimal256(76,-2) = 0>", "sparse_union<>", "day_time_interval",
}

func TestEveryPrintedTypeNameParses(t *testing.T) {
	names := typeNames
	for _, c := range statedTypes {
		names = append(names, c.name)
	}
	for _, simple := range simpleTypes() {
		names = append(names, simple.name)
	}
	for _, name := range names {
		if got := TypeName(mustType(t, name)); got != name {
			t.Errorf("got %s, want %s", got, name)
		}
	}
	for alias, name := range map[string]string{
		"STRING": "varchar", " int ": "int64", "double": "float64", "timestamp": "timestamp[us]", "timestamptz": "timestamp[us, UTC]",
		"timestamp[ns, tz=UTC]": "timestamp[ns, UTC]", "NUMERIC( 9 )": "decimal(9,0)", "array<text>": "list<varchar>",
	} {
		if got := TypeName(mustType(t, alias)); got != name {
			t.Errorf("%s: got %s, want %s", alias, got, name)
		}
	}
}

func TestBadTypeNamesSayWhatIsWrong(t *testing.T) {
	for name, want := range map[string]string{
		"flaot": `did you mean "float"`, "decimal": "decimal(9,2)", "decimal(39,0)": "from 1 to 38", "list<int64": `">" is missing`,
		"time[h]": "s, ms, us or ns", "int64 x": "expected the end", "": "a type is missing", "dictionary<bool, int8>": "integer",
	} {
		if _, err := ParseType(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", name, err, want)
		}
	}
	if _, err := ParseType(strings.Repeat("list<", 1000)); !errors.Is(err, core.ErrLimit) {
		t.Errorf("got %v, want the limit", err)
	}
}

func FuzzParseType(f *testing.F) {
	for _, name := range typeNames {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if parsed, err := ParseType(name); err == nil && !arrow.TypeEqual(parsed, mustType(t, TypeName(parsed))) {
			t.Errorf("%q is printed as %s, which is another type", name, TypeName(parsed))
		}
	})
}

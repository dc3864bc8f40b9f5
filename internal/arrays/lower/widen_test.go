package lower_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
)

func arrayOf(t arrow.DataType, value string) arrow.Array {
	return batchOf(schemaOf(optional("c", t)), `[{"c": `+value+`}]`).Column(0)
}

func TestWidenAndCast(t *testing.T) {
	number, fixed := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	decimal := func(precision, scale int32) arrow.DataType {
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	}
	naive := &arrow.TimestampType{Unit: arrow.Microsecond}
	words := &arrow.DictionaryType{IndexType: i32, ValueType: utf8}
	for _, test := range []struct {
		a, b, want arrow.DataType
		// A value of a, and the same as a value of want, or "" if that cannot hold it.
		value, cast string
	}{
		{i32, number.Int64, number.Int64, "-7", "-7"},
		{number.Uint8, number.Int8, number.Int16, "255", "255"},
		{number.Uint8, number.Uint32, number.Uint32, "255", "255"},
		{i32, number.Float32, number.Float64, "16777217", "16777217"},
		{number.Int16, number.Float32, number.Float32, "-32768", "-32768"},
		{number.Int64, number.Float64, number.Float64, "9007199254740993", ""},
		{number.Int64, number.Uint64, decimal(20, 0), "-9223372036854775808", `"-9223372036854775808"`},
		{decimal(5, 1), decimal(4, 3), decimal(7, 3), `"-9999.9"`, `"-9999.900"`},
		{i32, decimal(4, 3), decimal(13, 3), "12", `"12.000"`},
		{decimal(38, 0), decimal(2, 2), &arrow.Decimal256Type{Precision: 40, Scale: 2}, `"5"`, `"5.00"`},
		{fixed.Time32s, fixed.Time64us, fixed.Time64us, "3", "3000000"},
		{fixed.Date32, naive, naive, `"1969-12-31"`, `"1969-12-31T00:00:00"`},
		{fixed.Timestamp_s, fixed.Timestamp_ns, fixed.Timestamp_ns, `"9999-01-01T00:00:00Z"`, ""},
		{arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView, utf8, `"x"`, `"x"`},
		{&arrow.DictionaryType{IndexType: i32, ValueType: utf8, Ordered: true}, words, words, `"x"`, `"x"`},
		{arrow.Null, arrow.ListOf(i32), arrow.ListOf(i32), "null", "null"},
		{arrow.LargeListOf(i32), arrow.ListOf(number.Int64), arrow.ListOf(number.Int64), "[1, null]", "[1, null]"},
		{
			arrow.StructOf(optional("a", i32), optional("b", utf8)), arrow.StructOf(optional("z", utf8), optional("a", number.Int64)),
			arrow.StructOf(optional("a", number.Int64), optional("b", utf8), optional("z", utf8)), `{"a": 1, "b": "x"}`, `{"a": 1, "b": "x"}`,
		},
		{a: i32, b: utf8},
		{a: decimal(5, 1), b: number.Float64},
		{a: naive, b: fixed.Timestamp_us},
		{a: fixed.Date32, b: fixed.Timestamp_us},
		{a: fixed.Duration_s, b: number.Int64},
		{a: fixed.Boolean, b: i32},
	} {
		got, ok := lower.Widen(test.a, test.b)
		if ok != (test.want != nil) || ok && !arrow.TypeEqual(got, test.want) {
			t.Errorf("%s and %s widen to %v, want %v", test.a, test.b, got, test.want)
		} else if ok {
			cast, err := lower.Cast(memory.NewGoAllocator(), arrayOf(test.a, test.value), got)
			if (err != nil) != (test.cast == "") || err == nil && !array.Equal(cast, arrayOf(got, test.cast)) {
				t.Errorf("%s as %s is %v (error %v), want %q", test.value, got, cast, err, test.cast)
			}
		}
	}
}

func TestEveryWideningCanBeCast(t *testing.T) {
	generator, allocator := formattest.NewGenerator(1), memory.NewCheckedAllocator(memory.NewGoAllocator())
	generator.Mild = true
	for _, a := range formattest.Types() {
		values := generator.Array(optional("c", a), 20)
		for _, b := range formattest.Types() {
			widened, ok := lower.Widen(a, b)
			if _, reversed := lower.Widen(b, a); ok != reversed {
				t.Errorf("%s and %s widen in one order only", a, b)
			}
			if !ok {
				continue
			}
			if cast, err := lower.Cast(allocator, values, widened); err != nil {
				t.Errorf("%s to %s: %v", a, widened, err)
			} else {
				cast.Release()
			}
		}
	}
	allocator.AssertSize(t, 0)
}

func TestFloatCastsAgreeWithTheProcessor(t *testing.T) {
	random, allocator := rand.New(rand.NewPCG(1, 2)), memory.NewGoAllocator()
	words := make([]uint32, 20_000)
	for i := range words {
		words[i] = random.Uint32() >> (i % 2 * random.IntN(32))
	}
	narrow := column.NewArray(column.NewData(arrow.PrimitiveTypes.Float32, len(words), 0, []*memory.Buffer{nil, arrays.Copy(allocator, words)}))
	widened := must(lower.Cast(allocator, narrow, arrow.PrimitiveTypes.Float64))
	back := column.Values[uint32](must(lower.Cast(allocator, widened, narrow.DataType())).Data())
	for i, got := range column.Values[float64](widened.Data()) {
		if want := float64(math.Float32frombits(words[i])); got != want && !math.IsNaN(want) || back[i] != words[i] {
			t.Fatalf("%#x widens to %v and comes back as %#x, want %v", words[i], got, back[i], want)
		}
	}
	for _, value := range []string{"0.1", "1e39", "1e-46"} {
		if _, err := lower.Cast(allocator, arrayOf(arrow.PrimitiveTypes.Float64, value), narrow.DataType()); err == nil {
			t.Errorf("%s was rounded to 32 bits", value)
		}
	}
}

package text

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

func mustType(t testing.TB, name string) arrow.DataType {
	t.Helper()
	dataType, err := ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return dataType
}

func fixedArray[T any](t testing.TB, typeName string, values []T) arrow.Array {
	buffers := []*memory.Buffer{nil, arrays.Copy(memory.NewGoAllocator(), values)}
	return column.NewArray(column.NewData(mustType(t, typeName), len(values), 0, buffers))
}

// checkColumn writes values as one column, compares each with want if that is
// given, and reads them back.
func checkColumn[T comparable](t *testing.T, typeName string, values []T, want func(T) string) {
	t.Helper()
	source := fixedArray(t, typeName, values)
	encode, err := style{}.encoder(source.DataType())
	if err != nil {
		t.Fatal(err)
	}
	c, err := encode(&scratch{allocator: memory.NewGoAllocator(), limit: rowLimit}, source.Data(), 0, len(values))
	if err != nil {
		t.Fatal(err)
	}
	builder, _ := NewBuilder(source.DataType(), memory.NewGoAllocator())
	for i, value := range values {
		if want != nil && string(c.row(i)) != want(value) {
			t.Fatalf("%s %v: got %q, want %q", typeName, value, c.row(i), want(value))
		}
		if err := builder.Append(c.row(i)); err != nil {
			t.Fatal(err)
		}
	}
	for i, got := range column.Values[T](builder.Finish()) {
		if got != values[i] {
			t.Fatalf("%s %v: %q was read back as %v", typeName, values[i], c.row(i), got)
		}
	}
}

// randomIntegers have every length, and both extremes.
func randomIntegers[T integer](n int) []T {
	random, values := seeded(), []T{0}
	for shift := range 64 {
		values = append(values, T(1)<<shift, T(1)<<shift-1, T(tens[shift%20]), T(tens[shift%20]-1))
	}
	for range n {
		values = append(values, T(int64(random.Uint64())>>random.IntN(64)))
	}
	return values
}

func TestIntegersAgreeWithStrconv(t *testing.T) {
	signed := func(value int64) string { return strconv.FormatInt(value, 10) }
	values := randomIntegers[int64](5000)
	checkColumn(t, "int64", values, signed)
	checkColumn(t, "int64", slices.DeleteFunc(values, func(v int64) bool { return uint64(v) >= 1<<26 }), signed)
	checkColumn(t, "uint64", randomIntegers[uint64](5000), func(value uint64) string { return strconv.FormatUint(value, 10) })
	checkColumn(t, "int8", randomIntegers[int8](500), func(value int8) string { return signed(int64(value)) })
	checkColumn(t, "uint32", randomIntegers[uint32](500), func(value uint32) string { return signed(int64(value)) })
}

func floatText(value float64, size int) string {
	if magnitude := math.Abs(value); value != 0 && (magnitude < smallestPlain || magnitude >= largestPlain) {
		return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(strconv.FormatFloat(value, 'e', -1, size))
	}
	text := strconv.FormatFloat(value, 'f', -1, size)
	if size == 32 && math.Abs(value) == 0x1p-12 {
		// Two texts are as short and as near, and here alone strconv takes the odd one.
		text = strconv.FormatFloat(value, 'f', 11, size)
	}
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func checkFloats(t *testing.T, values []float64) {
	var wide []uint64
	var narrow []uint32
	for _, value := range slices.DeleteFunc(values, math.IsNaN) {
		wide, narrow = append(wide, math.Float64bits(value)), append(narrow, math.Float32bits(float32(value)))
	}
	checkColumn(t, "float64", wide, func(raw uint64) string { return floatText(math.Float64frombits(raw), 64) })
	checkColumn(t, "float32", narrow, func(raw uint32) string { return floatText(float64(math.Float32frombits(raw)), 32) })
}

func TestFloatsAgreeWithStrconv(t *testing.T) {
	random := seeded()
	values := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 5e-324, math.MaxFloat64, 1e-5, -9999999.99999999, 1e7, 1e16}
	for range 100_000 {
		values = append(values, randomFloat(random))
	}
	checkFloats(t, values)
}

func FuzzFloat(f *testing.F) {
	f.Add(uint64(4603123), int8(-2))
	f.Fuzz(func(t *testing.T, raw uint64, exponent int8) {
		checkFloats(t, []float64{0, math.Float64frombits(raw), math.Ldexp(float64(raw), int(exponent)), float64(raw) / math.Pow10(-int(exponent%20))})
	})
}

func TestEveryFloat16ReadsBack(t *testing.T) {
	var halves []uint16
	for half := range uint16(halfInfinity + 1) {
		halves = append(halves, half|half<<15)
	}
	checkColumn(t, "float16", halves, nil)
	known := map[uint16]string{0x3c00: "1.0", 0x2e66: "0.1", 0x7bff: "65500.0", 1: "6e-08", 0xc248: "-3.14"}
	checkColumn(t, "float16", []uint16{0x3c00, 0x2e66, 0x7bff, 1, 0xc248}, func(half uint16) string { return known[half] })
}

func TestDecimalsAgreeWithMathBig(t *testing.T) {
	random := seeded()
	for _, scale := range []int{-3, 0, 2, 17, 18, 19, 40, 80} {
		want := func(words [4]uint64) string {
			return new(big.Rat).Quo(new(big.Rat).SetInt(bigOf(words)), powerOfTen(scale)).FloatString(max(scale, 0))
		}
		var wide [][4]uint64
		var middle [][2]uint64
		for _, value := range randomIntegers[int64](300) {
			middle = append(middle, [2]uint64{uint64(value), uint64(value >> 63)}, [2]uint64{random.Uint64(), uint64(value >> 2)})
			wide = append(wide, words(widenInteger(&value)), [4]uint64{random.Uint64(), 0, random.Uint64(), uint64(value >> 4)})
		}
		suffix := "," + strconv.Itoa(scale) + ")"
		checkColumn(t, "decimal256(76"+suffix, wide, want)
		checkColumn(t, "decimal(38"+suffix, middle, func(value [2]uint64) string { return want(words(widen128(&value))) })
		checkColumn(t, "decimal32(9"+suffix, []int32{0, -5, 999999999}, func(value int32) string { return want(words(widenInteger(&value))) })
	}
}

func isoText(moment time.Time, layout string) string {
	if moment.Year() > 9999 {
		return "+" + moment.Format(layout)
	}
	return moment.Format(layout)
}

func TestDatesAndTimestampsAgreeWithPackageTime(t *testing.T) {
	days := randomIntegers[int32](2000)
	for day := range int32(daysPerEra) {
		days = append(days, day)
	}
	days = append(days, firstPlainDay-1, firstPlainDay, firstPlainDay+plainDayCount-1, firstPlainDay+plainDayCount)
	checkColumn(t, "date", days, func(day int32) string { return isoText(time.Unix(int64(day)*secondsPerDay, 0).UTC(), time.DateOnly) })

	want := func(moment time.Time) string {
		fraction := ""
		for step := 1_000_000_000; moment.Nanosecond()%step != 0; step /= 1000 {
			fraction = "." + strings.TrimPrefix(fraction, ".") + "000"
		}
		return isoText(moment.UTC(), "2006-01-02T15:04:05"+fraction)
	}
	counts := randomIntegers[int64](5000)
	checkColumn(t, "timestamp[ns, Asia/Tokyo]", counts, func(count int64) string { return want(time.Unix(0, count)) + "Z" })
	checkColumn(t, "timestamp[us]", counts, func(count int64) string { return want(time.UnixMicro(count)) })
	checkColumn(t, "timestamp[ms, UTC]", counts, func(count int64) string { return want(time.UnixMilli(count)) + "Z" })
	for _, name := range []string{"timestamp[s, UTC]", "date64", "duration[s]", "duration[ms]", "duration[ns]", "day_time_interval"} {
		checkColumn(t, name, counts, nil)
	}
	for i, count := range counts {
		counts[i] = int64(uint64(count) % nanosPerDay)
	}
	checkColumn(t, "time[ns]", counts, func(count int64) string { return want(time.Unix(0, count))[len("1970-01-01T"):] })
	checkColumn(t, "interval", []arrow.MonthDayNanoInterval{{}, {Months: math.MinInt32, Days: math.MinInt32, Nanoseconds: math.MinInt64}}, nil)
}

func TestNestedAndEncodedValuesAsJSON(t *testing.T) {
	for _, c := range []struct{ typeName, source, want string }{
		{"null", `[null,null]`, ""},
		{"list<int64>", `[[1],[],null,[1,null,-3],[]]`, ""},
		{"list<list<varchar>>", `[[["x"]],[[],null,["a\"b",null,""]],[]]`, ""},
		{"large_list<float64>", `[[1.5],["NaN","-Infinity",2.0]]`, ""},
		{"list_view<bool>", `[[true],[],[false,null],null]`, ""},
		{"fixed_size_list<date, 2>", `[["2024-01-31",null],null,["0001-01-01","1970-01-01"]]`, ""},
		{`struct<a: int8, "b\"": struct<>, c: null>`, `[null,{"a":1,"b\"":{},"c":null},{"a":null,"b\"":null,"c":null}]`, ""},
		{"map<varchar, int32>", `[[],[{"key":"a\n","value":1},{"key":"b","value":null}],null]`, `[{},{"a\n":1,"b":null},null]`},
		{"map<int32, binary>", `[[],[{"key":1,"value":"AAE="},{"key":2,"value":""}]]`, ""},
		{"dictionary<int8, varchar>", `["a",null,"b\\","a"]`, ""},
		{"list<dictionary<int8, int64>>", `[[5],[7,null,5,5,7]]`, ""},
		{"run_end_encoded<int32, varchar>", `["a","a",null,"b"]`, ""},
		{"dense_union<i: int32 = 3, s: varchar = 5>", `[[3,1],[5,"x"],[3,null],[5,"y"]]`, `[1,"x",null,"y"]`},
		{"sparse_union<i: int32 = 0, s: varchar = 1>", `[[0,1],[1,"x"],[0,2]]`, `[1,"x",2]`},
		{"varchar_view", `["short",null,"longer than twelve bytes\t"]`, ""},
		{"json", `["1","{\"a\": 1}","[1,\r\n 2]",null,"{oops",""]`, `[1,{"a": 1},[1,2],null,"{oops",""]`},
	} {
		dataType := mustType(t, c.typeName)
		stored, _, err := array.FromJSON(memory.NewGoAllocator(), column.StorageType(dataType), strings.NewReader(c.source))
		if err != nil {
			t.Fatal(c.typeName, err)
		}
		var want []json.RawMessage
		if c.want == "" {
			c.want = c.source
		}
		if err := json.Unmarshal([]byte(c.want), &want); err != nil {
			t.Fatal(err)
		}
		for from := range want {
			checkJSON(t, array.NewSlice(column.NewArray(arrays.Relabel(stored.Data(), dataType)), int64(from), int64(len(want))), want[from:])
		}
	}
}

func checkJSON(t *testing.T, values arrow.Array, want []json.RawMessage) {
	t.Helper()
	add, err := JSON(values)
	if err != nil {
		t.Fatal(err)
	}
	encode, _ := jsonStyle().encoder(values.DataType())
	all, err := encode(&scratch{allocator: memory.NewGoAllocator(), limit: rowLimit}, values.Data(), 0, len(want))
	if err != nil {
		t.Fatal(err)
	}
	for row := range want {
		if got := add(nil, row); !bytes.Equal(got, want[row]) || !bytes.Equal(all.row(row), want[row]) {
			t.Errorf("%s: got %s alone and %s in a column, want %s", TypeName(values.DataType()), got, all.row(row), want[row])
		}
	}
}

func TestColumnGivesEveryCellOrAnError(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	values := randomIntegers[int64](1000)
	offsets, text, err := Column(allocator, fixedArray(t, "int64", values).Data())
	if err != nil {
		t.Fatal(err)
	}
	written := column.NewArray(column.NewData(arrow.BinaryTypes.String, len(values), 0, []*memory.Buffer{nil, offsets, text}))
	defer written.Release()
	for i, value := range values {
		if got := written.(*array.String).Value(i); got != strconv.FormatInt(value, 10) {
			t.Fatalf("got %q, want %d", got, value)
		}
	}

	plain := memory.NewGoAllocator()
	invalid := column.NewData(arrow.BinaryTypes.String, 1, 0, []*memory.Buffer{nil, arrays.Copy(plain, []int32{1, 0}), arrays.Copy(plain, []byte("a"))})
	if _, _, err := Column(allocator, invalid); err == nil {
		t.Error("offsets that fall gave no error")
	}
}

func words(w0, w1, w2, w3 uint64) [4]uint64 { return [4]uint64{w0, w1, w2, w3} }

package parquet

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
)

func spelled[T any](value T) string { return string(column.Cast[byte]([]T{value})) }

// statisticsOf writes values once, which leaves them plain, or so often that they
// get a dictionary.
func statisticsOf(t *testing.T, values arrow.Array, times int) meta.Statistics {
	t.Helper()
	table := tableOf(values)
	for range times - 1 {
		table.Batches = append(table.Batches, table.Batches[0])
	}
	return chunksOf(t, mustWrite(t, table, nil), 0)[0].Statistics
}

func TestBounds(t *testing.T) {
	number, text, binary := arrow.PrimitiveTypes, arrow.BinaryTypes.String, arrow.BinaryTypes.Binary
	nan, negativeZero, a := math.NaN(), math.Copysign(0, -1), strings.Repeat("a", 62)
	const none = "none"
	for name, test := range map[string]struct {
		values          arrow.Array
		least, greatest string
		nulls           int64
		cut             bool
	}{
		"signed":        {values: fromJSON(t, number.Int8, `[3, null, -128]`), least: spelled[int32](-128), greatest: spelled[int32](3), nulls: 1},
		"unsigned":      {values: fixedOf[uint32](number.Uint32, 1<<31, 7), least: spelled[uint32](7), greatest: spelled[uint32](1 << 31)},
		"wide unsigned": {values: fixedOf[uint64](number.Uint64, 1<<63, 7), least: spelled[uint64](7), greatest: spelled[uint64](1 << 63)},
		"NaN":           {values: fixedOf(number.Float64, nan, 2, nan, math.Inf(-1)), least: none, greatest: none},
		"infinity":      {values: fixedOf(number.Float64, 2, math.Inf(-1)), least: spelled(math.Inf(-1)), greatest: spelled(2.0)},
		"only NaN":      {values: fixedOf(number.Float64, nan), least: none, greatest: none},
		"zero":          {values: fixedOf[float32](number.Float32, 0), least: spelled(float32(negativeZero)), greatest: spelled[float32](0)},
		"negative zero": {values: fixedOf(number.Float64, negativeZero), least: spelled(negativeZero), greatest: spelled(0.0)},
		"float16":       {values: fixedOf[uint16](arrow.FixedWidthTypes.Float16, 0x8000, 0xbc00, 0xc000), least: "\x00\xc0", greatest: "\x00\x00"},
		"booleans":      {values: fromJSON(t, arrow.FixedWidthTypes.Boolean, `[null, true]`), least: "\x01", greatest: "\x01", nulls: 1},
		"only nulls":    {values: fromJSON(t, text, `[null, null]`), least: none, greatest: none, nulls: 2},
		"small decimal": {values: fromJSON(t, &arrow.Decimal128Type{Precision: 9, Scale: 2}, `["1.5", "-0.01"]`), least: spelled[int32](-1), greatest: spelled[int32](150)},
		"large decimal": {
			values: fromJSON(t, &arrow.Decimal128Type{Precision: 19}, `["1", "-2", "-1", "256"]`),
			least:  "\xff\xff\xff\xff\xff\xff\xff\xff\xfe", greatest: "\x00\x00\x00\x00\x00\x00\x00\x01\x00",
		},
		"in a list":     {values: fromJSON(t, arrow.ListOf(number.Int32), `[[4, null], [], null, [9]]`), least: spelled[int32](4), greatest: spelled[int32](9), nulls: 3},
		"text":          {values: stringsOf(text, "zebra", "", "é", "apple"), least: "", greatest: "é"},
		"shared prefix": {values: stringsOf(text, "https://b", "https://c", "https://a", "https://", "https://ba"), least: "https://", greatest: "https://c"},
		"zero bytes":    {values: stringsOf(binary, "a\x00", "a", "a\x00\x00", "a\x00", "a\x00", "a\x00", "a\x00"), least: "a", greatest: "a\x00\x00"},
		"long text":     {values: stringsOf(text, a+"bcd"), least: a + "bc", greatest: a + "bd", cut: true},
		"cut character": {values: stringsOf(text, a+"b東"), least: a + "b", greatest: a + "c", cut: true},
		"last character": {
			values: stringsOf(text, a[2:]+"\U0010ffff!"), least: a[2:] + "\U0010ffff", greatest: a[3:] + "b", cut: true,
		},
		"long bytes":    {values: stringsOf(binary, a+"\x07\xff\x00"), least: a + "\x07\xff", greatest: a + "\x08", cut: true},
		"nothing above": {values: stringsOf(binary, "a", strings.Repeat("\xff", 65)), least: none, greatest: none},
		"long JSON": {
			values: column.NewArray(arrays.Relabel(stringsOf(text, `"`+a+`abc"`).Data(), core.JSONType())), least: none, greatest: none,
		},
	} {
		for _, times := range []int{1, 40} {
			got := statisticsOf(t, test.values, times)
			least, greatest := none, none
			if got.MinValue != nil || got.MaxValue != nil {
				least, greatest = string(got.MinValue), string(got.MaxValue)
				if got.MinValue == nil || *got.IsMinValueExact == test.cut || *got.IsMaxValueExact == test.cut {
					t.Errorf("%s: a bound is missing, or wrongly marked as exact or cut", name)
				}
			}
			if least != test.least || greatest != test.greatest || got.NullCount != meta.Some(test.nulls*int64(times)) {
				t.Errorf("%s, %d times: got %q to %q with %d nulls, want %q to %q", name, times, least, greatest, got.NullCount.V, test.least, test.greatest)
			}
		}
	}
}

func TestBoundsAreThoseOfTheirOwnRowGroup(t *testing.T) {
	table := tableOf(fixedOf[int32](arrow.PrimitiveTypes.Int32, 1, 9, 4, 5), stringsOf(arrow.BinaryTypes.String, "a", "z", "m", "n"))
	chunks := chunksOf(t, mustWrite(t, table, core.Options{"row-group-size": {"2"}}), 1)
	got := ""
	for _, chunk := range chunks {
		got += string(chunk.Statistics.MinValue) + string(chunk.Statistics.MaxValue)
	}
	if want := spelled[int32](4) + spelled[int32](5) + "mn"; got != want {
		t.Errorf("got the bounds %q, want %q", got, want)
	}
}

// parquet.thrift: "The nan_count field must be set for floating point types, even if it is zero."
func TestEveryChunkOfFloatsCountsItsNaNs(t *testing.T) {
	nan := math.NaN()
	for want, all := range map[meta.Optional[int64]][]arrow.Array{
		{}:                  {fixedOf[int64](arrow.PrimitiveTypes.Int64, -1)},
		meta.Some[int64](0): {fixedOf(arrow.PrimitiveTypes.Float64, 1, math.Inf(1))},
		meta.Some[int64](80): {
			fixedOf(arrow.PrimitiveTypes.Float64, 1, nan, 2, -nan),
			fixedOf(arrow.PrimitiveTypes.Float32, 1, float32(nan), float32(nan)),
			fixedOf[uint16](arrow.FixedWidthTypes.Float16, 0x7c00, 0x7e00, 0xfc01),
		},
	} {
		for _, values := range all {
			if got := statisticsOf(t, values, 40); got.NaNCount != want || (got.MaxValue == nil) != (want.V > 0) {
				t.Errorf("%s: got %+v, want %v NaNs", values, got, want)
			}
		}
	}
}

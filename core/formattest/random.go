package formattest

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Generator makes seeded random data, which is left to the garbage collector.
type Generator struct {
	// Mild leaves out edge values: extremes, NaN, and empty or awkward text.
	Mild bool

	random    *rand.Rand
	allocator memory.Allocator
}

// NewGenerator returns a generator whose output depends on the seed alone.
func NewGenerator(seed uint64) *Generator {
	return &Generator{random: rand.New(rand.NewPCG(seed, 1)), allocator: memory.NewGoAllocator()}
}

// Table returns a batch of each size. Most are slices of larger ones.
func (g *Generator) Table(schema *arrow.Schema, sizes ...int) Table {
	table := Table{Schema: schema}
	for _, rows := range sizes {
		columns := make([]arrow.Array, schema.NumFields())
		for i := range columns {
			columns[i] = g.Array(schema.Field(i), rows)
		}
		table.Batches = append(table.Batches, column.NewBatch(schema, columns, rows))
	}
	return table
}

// Array returns so many values of the field, with nulls if it allows them.
func (g *Generator) Array(field arrow.Field, rows int) arrow.Array {
	return column.NewArray(g.data(field, rows))
}

func (g *Generator) data(field arrow.Field, rows int) arrow.ArrayData {
	before := g.random.IntN(4) * 3
	return arrays.Slice(g.whole(field, before+rows+before/2), before, before+rows)
}

// must is for the errors of arrays that are far too small to overflow.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// picks returns indexes below count, in runs, and negative ones if nullable.
func (g *Generator) picks(rows, count int, nullable bool) []int32 {
	indexes := make([]int32, rows)
	for row := range indexes {
		switch roll := g.random.IntN(8); {
		case roll < 3 && row > 0:
			indexes[row] = indexes[row-1]
		case roll == 7 && nullable:
			indexes[row] = -1
		default:
			indexes[row] = int32(g.random.IntN(count))
		}
	}
	return indexes
}

func (g *Generator) whole(field arrow.Field, rows int) arrow.ArrayData {
	const entries = 6
	switch t := column.StorageType(field.Type).(type) {
	case *arrow.NullType:
		return column.NewData(t, rows, rows, []*memory.Buffer{nil})
	case *arrow.DictionaryType:
		values := g.distinct(arrow.Field{Type: t.ValueType}, entries)
		return must(arrays.NewDictionary(g.allocator, field.Type, values, g.picks(rows, values.Len(), field.Nullable)))
	case *arrow.RunEndEncodedType:
		values := g.data(arrow.Field{Type: t.Encoded()}, entries)
		return must(arrays.NewRuns(g.allocator, field.Type, values, g.picks(rows, entries, field.Nullable)))
	case arrow.UnionType:
		children := g.children(t.Fields(), rows)
		return must(arrays.NewUnion(g.allocator, field.Type, children, rows, func(row int) (int, int) {
			return g.random.IntN(len(children)), row
		}))
	}
	nulls := column.NewNulls(g.allocator)
	if field.Nullable && g.random.IntN(5) > 0 {
		for row := range rows {
			if g.random.IntN(5) == 0 {
				nulls.Set(row)
			}
		}
	}
	bitmap, count := nulls.Finish(rows)
	buffers, children := g.values(field.Type, rows)
	return array.NewData(field.Type, rows, append([]*memory.Buffer{bitmap}, buffers...), children, count, 0)
}

func (g *Generator) children(fields []arrow.Field, rows int) []arrow.ArrayData {
	children := make([]arrow.ArrayData, len(fields))
	for i, field := range fields {
		children[i] = g.data(field, rows)
	}
	return children
}

// distinct returns at most so many values, no two of them equal.
func (g *Generator) distinct(field arrow.Field, rows int) arrow.ArrayData {
	values := g.data(field, rows)
	_, firsts := new(arrays.Distinct).Add(values)
	return must(arrays.TakeData(g.allocator, values, firsts))
}

// values fills every row, so that there is something hidden under each null.
func (g *Generator) values(logical arrow.DataType, rows int) ([]*memory.Buffer, []arrow.ArrayData) {
	switch t := column.StorageType(logical).(type) {
	case *arrow.StructType:
		return nil, g.children(t.Fields(), rows)
	case *arrow.FixedSizeListType:
		return nil, g.children(t.Fields(), rows*int(t.Len()))
	case arrow.ListLikeType:
		return g.lists(t, rows)
	case arrow.BinaryDataType:
		return g.strings(t, core.TypeKey(logical) == core.JSONKey, rows), nil
	}
	t := column.StorageType(logical).(arrow.FixedWidthDataType)
	bytes := make([]byte, 0, rows*t.Bytes())
	for range rows {
		bytes = append(bytes, g.fixed(t)[:t.Bytes()]...)
	}
	return []*memory.Buffer{arrays.Copy(g.allocator, bytes)}, nil
}

func (g *Generator) lists(t arrow.ListLikeType, rows int) ([]*memory.Buffer, []arrow.ArrayData) {
	longest := 3
	var keys arrow.ArrayData
	if t, ok := t.(*arrow.MapType); ok {
		keys = g.distinct(t.KeyField(), 9)
		longest = min(longest, keys.Len())
	}
	offsets := make([]int32, rows+1)
	for row := range rows {
		offsets[row+1] = offsets[row] + int32(g.random.IntN(longest+1))
	}
	buffers, total := arrays.ListBuffers(g.allocator, t, offsets), int(offsets[rows])
	if keys == nil {
		return buffers, []arrow.ArrayData{g.data(t.ElemField(), total)}
	}
	cycle := make([]int32, total)
	for i := range cycle {
		cycle[i] = int32(i % keys.Len())
	}
	entries := column.NewData(t.Elem(), total, 0, []*memory.Buffer{nil},
		must(arrays.TakeData(g.allocator, keys, cycle)), g.data(t.(*arrow.MapType).ItemField(), total))
	return buffers, []arrow.ArrayData{entries}
}

func (g *Generator) strings(t arrow.BinaryDataType, isJSON bool, rows int) []*memory.Buffer {
	var bytes []byte
	offsets, large := make([]int32, rows+1), make([]int64, rows+1)
	for row := range rows {
		switch {
		case isJSON:
			bytes = append(bytes, pick(g, `{"a":[1,null]}`, `"text"`, `12.50`, `[]`, `true`)...)
		case t.IsUtf8():
			bytes = append(bytes, g.text()...)
		default:
			bytes = append(bytes, g.text()+pick(g, "", "\x00", "\xff\xfe")...)
		}
		offsets[row+1], large[row+1] = int32(len(bytes)), int64(len(bytes))
	}
	buffers := []*memory.Buffer{arrays.Copy(g.allocator, offsets), arrays.Copy(g.allocator, bytes)}
	switch t.ID() {
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		buffers[0] = arrays.Copy(g.allocator, large)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		plain := array.NewData(arrow.BinaryTypes.Binary, rows, append([]*memory.Buffer{nil}, buffers...), nil, 0, 0)
		return must(arrays.ViewBuffers(g.allocator, plain))
	}
	return buffers
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *Generator) wantsEdge() bool { return !g.Mild && g.random.IntN(4) == 0 }

func (g *Generator) text() string {
	if g.wantsEdge() {
		return pick(g, "", " ", " padded ", "NA", "null", "007", "1.50", "true", "2024-01-31", `"`, `a "b", c`, `back\slash`,
			"two\nlines", "cr\r\nlf", "tab\t", "\x00\x1f", "naïve", "日本語", "😀", "\ufeffmark", "\u2028", "=1+1", "{}", strings.Repeat("long ", 70))
	}
	return fmt.Sprintf("%s%d", pick(g, "ash", "birch", "a rather tall cedar "), g.random.IntN(1000))
}

// between returns a value from low to high, or from the mild range if edges are left out.
func (g *Generator) between(low, high, mildLow, mildHigh int64) int64 {
	switch {
	case g.wantsEdge():
		return pick(g, low, high, 0, max(low, -1), 1)
	case g.Mild || g.random.IntN(2) == 0:
		low, high = mildLow, mildHigh
	}
	return low + int64(g.random.Uint64N(uint64(high-low)))
}

// fixed returns at least the bytes of one value.
func (g *Generator) fixed(t arrow.FixedWidthDataType) []byte {
	switch t := t.(type) {
	case arrow.DecimalType:
		return g.decimal(t)
	case *arrow.BooleanType, *arrow.FixedSizeBinaryType, *arrow.MonthDayNanoIntervalType:
		var bytes []byte
		for len(bytes) < t.Bytes() {
			bytes = binary.LittleEndian.AppendUint64(bytes, g.random.Uint64())
		}
		return bytes
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(g.word(t)))
}

func (g *Generator) word(t arrow.FixedWidthDataType) int64 {
	const firstDay, lastDay, day = -719162, 2932896, 86400 // the years 1 to 9999
	perSecond := int64(1)
	if t, ok := t.(arrow.TemporalWithUnit); ok {
		perSecond = 1e9 / int64(t.TimeUnit().Multiplier())
	}
	switch t.ID() {
	case arrow.FLOAT16, arrow.FLOAT32, arrow.FLOAT64:
		return g.float(t.BitWidth())
	case arrow.DATE32:
		return g.between(firstDay, lastDay, 0, 25000)
	case arrow.DATE64:
		return g.between(firstDay, lastDay, 0, 25000) * day * 1000
	case arrow.TIME32, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		switch {
		case t.ID() == arrow.TIME32 || t.ID() == arrow.TIME64:
			return g.moment(0, day*perSecond-1, day, perSecond)
		case perSecond == 1e9:
			return g.moment(math.MinInt64+1, math.MaxInt64, 25000*day, perSecond)
		}
		return g.moment(firstDay*day*perSecond, (lastDay+1)*day*perSecond-1, 25000*day, perSecond)
	}
	low := int64(-1) << (t.BitWidth() - 1)
	return g.between(low, ^low, 0, 100)
}

// moment keeps mild values to whole seconds.
func (g *Generator) moment(low, high, mildSeconds, perSecond int64) int64 {
	if g.Mild {
		return g.random.Int64N(mildSeconds) * perSecond
	}
	return g.between(low, high, 0, mildSeconds*perSecond)
}

func (g *Generator) float(bits int) int64 {
	value := float64(g.random.IntN(2000)-1000) / 4
	if !g.Mild && g.random.IntN(2) == 0 {
		value = g.random.NormFloat64() * 100
	}
	word := map[int]uint64{
		16: uint64(float16.New(float32(value)).Uint16()), 32: uint64(math.Float32bits(float32(value))), 64: math.Float64bits(value),
	}[bits]
	if g.wantsEdge() {
		fraction := map[int]int{16: 10, 32: 23, 64: 52}[bits]
		sign := uint64(1) << (bits - 1)
		infinity := sign - 1<<fraction
		quietNaN, largest, smallest := infinity|1<<(fraction-1), infinity-1, uint64(1)
		word = pick(g, 0, sign, infinity, sign|infinity, quietNaN, largest, sign|largest, smallest)
	}
	return int64(word)
}

func (g *Generator) decimal(t arrow.DecimalType) []byte {
	digits := make([]byte, 1+g.random.IntN(int(t.GetPrecision())))
	for i := range digits {
		digits[i] = '0' + byte(g.random.IntN(10))
	}
	switch {
	case g.Mild:
		digits = digits[:min(len(digits), 9)]
	case g.wantsEdge():
		digits = slices.Repeat([]byte{'9'}, int(t.GetPrecision()))
	}
	value, _ := new(big.Int).SetString(pick(g, "", "-")+string(digits), 10)
	bytes := value.Mod(value, new(big.Int).Lsh(big.NewInt(1), 256)).FillBytes(make([]byte, 32))
	slices.Reverse(bytes)
	return bytes
}

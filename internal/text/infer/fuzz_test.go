package infer

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// cellsOf puts one value on each line from the given one, with digits between
// them to catch a loop that reads beyond a cell.
func cellsOf(firstLine int, values ...string) Cells {
	cells := Cells{Line: func(row int) int64 { return int64(firstLine + row) }}
	for _, value := range values {
		start := len(cells.Text)
		cells.Text = append(cells.Text, value+"0-"[len(value)%2:]...)
		cells.Spans = append(cells.Spans, Span{uint32(start), uint32(start + len(value))})
	}
	cells.Text = append(cells.Text, make([]byte, column.Slack)...)
	return cells
}

func newTable(t *testing.T, delimiter byte, names ...string) *Table {
	table, err := NewTable(Header{Names: names}, Rules{Delimiter: delimiter}, core.StatedTypes{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func randomValue(random *rand.Rand, kind, size int) string {
	digits := func(most int) string {
		return strconv.FormatUint(random.Uint64()%tens[1+random.IntN(min(most, wordDigits))], 10)
	}
	sign := []string{"", "", "-"}[random.IntN(3)]
	moment := time.Unix(random.Int64N(int64(size)*5e8)-int64(size)*2e8, random.Int64N(1e9)).UTC()
	layouts := []string{
		time.DateOnly, "02.01.2006", "01/02/2006", "1/2/2006", "2006/01/02", "02 Jan 2006", time.DateTime, time.RFC3339, "15:04:05.999",
		"2006-01-02T15:04:05.000", "2006-01-02 15:04:05.000000Z", "02/01/2006 15:04", "1/2/2006 15:04:05", "2006-01-02T15:04:05.999999999",
		"1/2/2006 3:04 PM", "01/02/2006 03:04:05 PM", "2.1.2006 3:04:05",
	}
	switch kind %= 4 + len(layouts); kind {
	case 0:
		return sign + digits(size) + strings.Repeat(digits(4), size/19)
	case 1, 2:
		return sign + digits(size*2/3+1) + ".,"[kind-1:kind] + "0"[random.IntN(2):] + digits(size*2/3+1)
	case 3:
		return strconv.FormatFloat(random.NormFloat64(), 'g', -1, 64)
	}
	return moment.Format(layouts[kind-4])
}

func addColumns(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	oddities := []string{"", "", "", "NA", "0", "-0", "-", ".", "5.", ".5", "1.250", "1,250", "01", " 7", "1e5", "2023-02-29", "2024-02-29"}
	for seed := range 1800 {
		size, values := 1+random.IntN(20), make([]string, random.IntN(40))
		for i := range values {
			if values[i] = randomValue(random, seed%31%21, size); random.IntN(12) == 0 {
				values[i] = oddities[random.IntN(1+seed%len(oddities))]
			} else if seed%5 == 0 && random.IntN(30) == 0 {
				damaged := []byte(values[i])
				damaged[random.IntN(len(damaged))] = "0369-./: x"[random.IntN(10)]
				values[i] = string(damaged)
			}
		}
		f.Add(strings.Join(values, "\n"), uint8(random.IntN(256)))
	}
}

// The fast loops, and any cutting into chunks, must give the evidence and the
// values that reading each cell on its own gives.
func FuzzLoopsEqualSingleCells(f *testing.F) {
	addColumns(f)
	f.Fuzz(func(t *testing.T, lines string, choice uint8) {
		if !utf8.ValidString(lines) {
			return
		}
		values, delimiter := strings.Split(lines, "\n"), ",\t"[choice&1]
		plain, chunked := newTable(t, delimiter, "v"), newTable(t, delimiter, "v")
		all := cellsOf(1, values...)
		for row := range values {
			var v value
			if plain.Rules.read(&v, all.At(row)); values[row] != "" {
				plain.Columns[0].add(&v, &all, row)
			}
		}
		for from, size := 0, 1+int(choice>>1); from < len(values); from += size {
			cells := cellsOf(1, values[from:min(from+size, len(values))]...)
			var seen Column
			seen.Observe(&cells, &chunked.Rules)
			chunked.Columns[0].Merge(&seen, int64(from))
		}
		got, want := chunked.Settle(), plain.Settle()
		if !got.Plans[0].Equal(&want.Plans[0]) || got.Explain().Reasons[0] != want.Explain().Reasons[0] {
			t.Fatalf("got %s, %q; want %s, %q", got.Plans[0].Field.Type, got.Explain().Reasons, want.Plans[0].Field.Type, want.Explain().Reasons)
		}
		for _, stated := range []bool{false, true} {
			plan := want.Plans[0]
			plan.Stated = stated
			checkValues(t, &plan, &plain.Rules, values)
		}
	})
}

func checkValues(t *testing.T, plan *Plan, rules *Rules, values []string) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	data, err := Convert(allocator, plan, rules, cellsOf(1, values...))
	if err != nil {
		t.Fatal(err)
	}
	built := column.NewArray(data)
	defer built.Release()
	for row, value := range values {
		if !plan.IsText() {
			value = strings.Trim(value, " \t")
		}
		null := value == "" || !plan.IsText() && text.IsNullWord([]byte(value))
		if built.IsNull(row) != null || !null && !holds(built, row, plan, value) {
			t.Fatalf("%q became the %s %s", value, built.DataType(), built.ValueStr(row))
		}
	}
}

// holds asks the standard library about numbers, and package text about the rest.
func holds(built arrow.Array, row int, plan *Plan, value string) bool {
	number := strings.NewReplacer(string(text.MarksOf(plan.mark).Thousands), "", ",", ".", " ", "", "'", "", "\u00a0", "", "\u202f", "").Replace(value)
	switch built := built.(type) {
	case *array.String:
		return built.Value(row) == value
	case *array.Float64:
		want, err := strconv.ParseFloat(number, 64)
		return err != nil && built.Value(row) != built.Value(row) || fmt.Sprint(want) == fmt.Sprint(built.Value(row))
	case *array.Int64:
		want, err := strconv.ParseInt(number, 10, 64)
		return err == nil && built.Value(row) == want
	case *array.Decimal128:
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(plan.Field.Type.(*arrow.Decimal128Type).Scale)), nil)
		want, ok := new(big.Rat).SetString(number)
		return !ok && built.Value(row).Sign() == 0 || ok && want.Cmp(new(big.Rat).SetFrac(built.Value(row).BigInt(), scale)) == 0
	}
	builder, _ := text.NewBuilder(plan.Field.Type, memory.NewGoAllocator())
	builder.Order = plan.order
	return builder.Append([]byte(value)) == nil && array.SliceEqual(built, int64(row), int64(row+1), column.NewArray(builder.Finish()), 0, 1)
}

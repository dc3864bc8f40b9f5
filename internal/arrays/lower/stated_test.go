package lower_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/text"
)

func TestAValueFitsAStatedTypeIfItsTextDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 1))
	number := func() string {
		edges := []string{"NaN", "9223372036854775807", "-9223372036854775808", "18446744073709551615", "9007199254740993", "0.30000000000000004"}
		if random.IntN(10) == 0 {
			return edges[random.IntN(len(edges))]
		}
		return fmt.Sprintf("%de%d", random.Int64()>>random.IntN(64)*int64(1-2*random.IntN(2)), random.IntN(9)-6)
	}
	moment := func() string {
		step := []time.Duration{1, time.Millisecond, time.Second, 24 * time.Hour}[random.IntN(4)]
		return time.Unix(0, random.Int64()-math.MaxInt64/2).UTC().Truncate(step).Format("2006-01-02T15:04:05.999999999")
	}
	compareCasts(t, number, "int8", "int32", "int64", "uint16", "uint64", "float64",
		"decimal(5,2)", "decimal(18,0)", "decimal(38,6)", "decimal32(9,3)", "decimal64(18,4)", "decimal256(50,20)")
	compareCasts(t, moment, "date", "timestamp[s]", "timestamp[ns]", "timestamp[ms, UTC]", "timestamp[us, Europe/Berlin]")
}

func compareCasts(t *testing.T, next func() string, typeNames ...string) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	leniencies, _ := text.NewLeniencies(core.StatedTypes{}, "", nil)
	statement := lower.Statement{Leniencies: leniencies, Columns: arrow.NewSchema(nil, nil)}
	for i := range 6000 {
		from, _ := text.ParseType(typeNames[i%len(typeNames)])
		for _, name := range typeNames {
			to, _ := text.ParseType(name)
			values, err := text.ParseValue(from, next())
			if err != nil {
				continue
			}
			spell, _ := text.Plain(values)
			spelled := string(spell(nil, 0))
			want, wantErr := text.ParseValue(to, spelled)
			got, err := statement.Cast(allocator, values, arrow.Field{Type: to}, func(int) int64 { return 0 })
			if (err == nil) != (wantErr == nil) || err == nil && !array.ApproxEqual(got, want, array.WithNaNsEqual(true), array.WithAbsTolerance(0)) {
				t.Fatalf("%s from %s to %s: got %v, %v; want %v, %v", spelled, from, to, got, err, want, wantErr)
			}
			if err == nil {
				got.Release()
			}
		}
	}
}

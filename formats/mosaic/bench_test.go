package mosaic

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
)

// benchmarkShapes runs a narrow and a wide table, of numbers and strings that
// repeat little or much.
func benchmarkShapes(b *testing.B, run func(b *testing.B, table formattest.Table, env core.Env)) {
	for _, shape := range []struct{ columns, rows int }{{16, 200_000}, {2000, 4000}} {
		b.Run(fmt.Sprint(shape.columns, " columns"), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 1))
			columns := make([]arrow.Array, shape.columns)
			for i := range columns {
				distinct := []int{10, 2000, 1 << 20}[i%3]
				if i%4 == 0 {
					columns[i] = texts(shape.rows, func(int) string { return fmt.Sprint("item ", random.IntN(distinct)) })
				} else {
					columns[i] = integers(shape.rows, func(int) int { return random.IntN(distinct) })
				}
			}
			table := tableOf(columns...)
			b.SetBytes(column.BatchSize(table.Batches[0]))
			run(b, table, core.Env{Allocator: new(column.Recycler)})
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	benchmarkShapes(b, func(b *testing.B, table formattest.Table, env core.Env) {
		for b.Loop() {
			w, err := Format{}.Create(b.Context(), io.Discard, table.Schema, core.CreateConfig{Env: env})
			must(b, err)
			must(b, w.Write(b.Context(), table.Batches[0]))
			must(b, w.Finish(b.Context()))
			must(b, w.Close())
		}
	})
}

func BenchmarkRead(b *testing.B) {
	benchmarkShapes(b, func(b *testing.B, table formattest.Table, env core.Env) {
		f, err := Open(source.Bytes("bench.mosaic", write(b, table, nil)), core.OpenConfig{Env: env})
		must(b, err)
		for b.Loop() {
			r, err := f.Scan(b.Context(), core.Scan{})
			must(b, err)
			for _, err := range core.Batches(b.Context(), r) {
				must(b, err)
			}
			must(b, r.Close())
		}
	})
}

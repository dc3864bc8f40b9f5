package arrange_test

import (
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/arrays/arrange"
)

// splitMix64 is the generator as its authors give it.
type splitMix64 uint64

func (s *splitMix64) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb
	return z ^ (z >> 31)
}

// samplePlainly holds every ticket. It also pins which rows a seed gives.
func samplePlainly(table formattest.Table, size int, seed uint64) (winners []row) {
	var (
		starts splitMix64
		state  uint64
	)
	for range seed + 1 {
		state = starts.next()
	}
	generator, rows := splitMix64(state), rowsOf(table)
	tickets := make([]uint64, len(rows))
	for i := range tickets {
		tickets[i] = generator.next()
	}
	highest := slices.Sorted(slices.Values(tickets))[min(size, len(rows))-1]
	for i, r := range rows {
		if tickets[i] <= highest {
			winners = append(winners, r)
		}
	}
	return winners
}

// counting has the numbers from zero, so many to a batch.
func counting(rows, perBatch int) formattest.Table {
	table := formattest.Table{Schema: formattest.SchemaOf(arrow.PrimitiveTypes.Int64)}
	builder := array.NewRecordBuilder(memory.NewGoAllocator(), table.Schema)
	for number := range rows {
		builder.Field(0).(*array.Int64Builder).Append(int64(number))
		if (number+1)%perBatch == 0 || number+1 == rows {
			table.Batches = append(table.Batches, builder.NewRecordBatch())
		}
	}
	return table
}

func TestSampleIsTheSameHoweverBatchesAreCut(t *testing.T) {
	const rows = 150_000
	for _, size := range []int{1, 1000, 20_000} {
		want := samplePlainly(counting(rows, rows), size, 42)
		for _, perBatch := range []int{777, rows} {
			check(t, "sample", counting(rows, perBatch), sampling(int64(size), 42), want)
		}
	}
	few := counting(10, 3)
	for _, size := range []int{9, 10, 11} {
		check(t, "nearly all", few, sampling(int64(size), 5), samplePlainly(few, size, 5))
	}
}

func TestSampleIsEven(t *testing.T) {
	const rows, size, seeds = 20, 5, 1000
	table, env := counting(rows, 7), core.Env{}.WithDefaults()
	var wins [rows]float64
	for seed := range uint64(seeds) {
		r := arrange.Sample(env, inputOf(table, io.EOF), size, seed)
		for batch, err := range core.Batches(t.Context(), r) {
			for _, number := range must(batch, err).Column(0).(*array.Int64).Int64Values() {
				wins[number]++
			}
		}
		r.Close()
	}
	const expected = seeds * size / rows
	chiSquared := 0.0
	for _, count := range wins {
		chiSquared += (count - expected) * (count - expected) / expected
	}
	// With 19 degrees of freedom, chance passes this less than once in a thousand.
	if chiSquared > 44 {
		t.Errorf("the rows won %v times", wins)
	}
}

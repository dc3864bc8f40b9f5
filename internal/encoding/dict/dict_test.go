package dict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// numberPlainly is what a dictionary of at most limit entries should do.
func numberPlainly[T comparable](values []T, limit int) (indexes []uint32, entries []T) {
	seen := map[T]uint32{}
	for _, value := range values {
		if _, ok := seen[value]; !ok {
			if len(entries) == limit {
				break
			}
			seen[value] = uint32(len(entries))
			entries = append(entries, value)
		}
		indexes = append(indexes, seen[value])
	}
	return indexes, entries
}

// inBatches cuts count values at random, and returns the indexes that insert gave.
func inBatches(random *rand.Rand, count int, insert func(indexes []uint32, from, to int) int) []uint32 {
	indexes := make([]uint32, count)
	for from := 0; from < count; {
		to := min(count, from+random.IntN(700))
		if done := from + insert(indexes[from:to], from, to); done < to {
			return indexes[:done]
		}
		from = to
	}
	return indexes
}

func checkNumbers[T Number](t *testing.T, largest T) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	d := NewNumbers[T](allocator)
	defer d.Release()
	shapes := []func(i int) T{
		func(int) T { return T(random.IntN(7) - 3) },
		func(i int) T { return T(i / 2) },
		func(i int) T { return T(-i * 3) },
		func(int) T { return T(random.Uint64()) },
		func(int) T { return T(random.IntN(3000)) << 20 },
		func(int) T { return largest - 20 + T(random.IntN(40)) },
		func(int) T { return largest - T(random.IntN(40)) },
		func(i int) T { return T(random.IntN(900) + i/9000*1e9) },
	}
	for round := range 100 {
		shape, limit := shapes[random.IntN(len(shapes))], []int{0, 5, 255, math.MaxInt}[round%4]
		values := make([]T, 12_000)
		for i := range values {
			values[i] = shape(i)
		}
		got := inBatches(random, len(values), func(indexes []uint32, from, to int) int {
			return d.Insert(indexes, values[from:to], limit)
		})
		if want, entries := numberPlainly(values, limit); !slices.Equal(got, want) || !slices.Equal(d.Entries(), entries) {
			t.Fatalf("round %d: got %d indexes and %d entries, want %d and %d", round, len(got), d.Len(), len(want), len(entries))
		}
		if d.Reset(); round%3 == 0 {
			d.Release()
		}
	}
}

func TestNumbersMatchAMap(t *testing.T) {
	checkNumbers[int32](t, math.MaxInt32)
	checkNumbers[int64](t, math.MaxInt64)
}

func layOut(values []string) (offsets []int32, data []byte) {
	offsets = []int32{0}
	for _, value := range values {
		data = append(data, value...)
		offsets = append(offsets, int32(len(data)))
	}
	return offsets, data
}

func TestStringsMatchAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	d := NewStrings(allocator)
	defer d.Release()
	for round := range 40 {
		limit, kinds := []int{0, 9, 255, math.MaxInt}[round%4], 1+random.IntN(300)
		values := make([]string, 5000)
		for i := range values {
			// Zero bytes tell a key that holds its length from one that does not.
			values[i] = fmt.Sprint(random.IntN(kinds))[1:] + strings.Repeat("\x00", random.IntN(20))
		}
		offsets, data := layOut(values)
		got := inBatches(random, len(values), func(indexes []uint32, from, to int) int {
			return d.Insert(indexes, offsets[from:to+1], data, limit, math.MaxInt)
		})
		want, entries := numberPlainly(values, limit)
		wantOffsets, wantData := layOut(entries)
		gotOffsets, gotData := d.Entries()
		if !slices.Equal(got, want) || !slices.Equal(gotOffsets, wantOffsets) || !slices.Equal(gotData, wantData) {
			t.Fatalf("round %d: got %d indexes and %d entries, want %d and %d", round, len(got), d.Len(), len(want), len(entries))
		}
		d.Reset()
	}
}

func TestStringsStopAtTheByteLimit(t *testing.T) {
	d := NewStrings(memory.NewGoAllocator())
	offsets, data := layOut([]string{"abc", "de", "abc", "f", "de"})
	if got := d.Insert(make([]uint32, 5), offsets, data, 100, 5); got != 3 || d.Len() != 2 {
		t.Errorf("indexed %d values with %d entries, want 3 with 2", got, d.Len())
	}
}

func BenchmarkInsert(b *testing.B) {
	const count = 1 << 19
	random := rand.New(rand.NewPCG(1, 2))
	near, far, words := make([]int64, count), make([]int64, count), make([]string, count)
	for i := range count {
		near[i] = random.Int64N(2500)
		far[i] = int64(math.Float64bits(float64(near[i]) / 100))
		words[i] = []string{"AIR", "RAIL", "SHIP", "TRUCK", "LEAVE OUTSIDE"}[near[i]%5]
	}
	indexes := make([]uint32, count)
	for name, values := range map[string][]int64{"direct": near, "hashed": far} {
		b.Run(name, func(b *testing.B) {
			d := NewNumbers[int64](memory.NewGoAllocator())
			for b.Loop() {
				d.Insert(indexes, values, count)
			}
		})
	}
	b.Run("strings", func(b *testing.B) {
		d := NewStrings(memory.NewGoAllocator())
		offsets, data := layOut(words)
		for b.Loop() {
			d.Insert(indexes, offsets, data, count, count)
		}
	})
}

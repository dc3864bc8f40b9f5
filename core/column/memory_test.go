package column

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestSizeClassesHoldTheirSizesAndWasteLittle(t *testing.T) {
	capacities := map[int]int{}
	for size := 1; size <= 1<<largestShift; size += 1 + size/37 {
		class, capacity := sizeClass(size)
		if capacity < size || size > 256 && capacity > size+size/4 || class >= classCount {
			t.Fatalf("size %d has class %d and capacity %d", size, class, capacity)
		}
		if known, ok := capacities[class]; ok && known != capacity {
			t.Fatalf("class %d has capacities %d and %d", class, known, capacity)
		}
		capacities[class] = capacity
	}
}

func TestRecycledMemoryIsZeroedForArrow(t *testing.T) {
	var recycler Recycler
	dirty := recycler.Allocate(1000)
	copy(dirty[:cap(dirty)], bytes.Repeat([]byte{0xff}, 2000))
	recycler.Free(dirty)
	again := recycler.Reallocate(1020, recycler.Allocate(900))
	if &again[0] != &dirty[0] || !bytes.Equal(again, make([]byte, 1020)) {
		t.Error("the buffer was not reused, or not cleared")
	}
}

func FuzzVecHoldsWhatASliceDoes(f *testing.F) {
	f.Add(uint64(1), uint8(40))
	f.Add(uint64(2), uint8(0))
	f.Fuzz(func(t *testing.T, seed uint64, steps uint8) {
		allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
		defer allocator.AssertSize(t, 0)
		random := rand.New(rand.NewPCG(seed, 0))
		vec := NewVec[[3]uint32](allocator)
		var want [][3]uint32
		for range steps {
			added := slices.Repeat([][3]uint32{{random.Uint32(), 1, 2}}, random.IntN(100))
			vec.Append(added...)
			if want = append(want, added...); (cap(vec.Values)-len(vec.Values))*12 < Slack {
				t.Fatal("no slack is left")
			}
		}
		buffer := vec.Finish()
		defer buffer.Release()
		if got := Cast[[3]uint32](buffer.Bytes()); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

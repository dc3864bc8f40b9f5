package ipcbatch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRisesAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		offsets := make([]int32, 1+random.IntN(11))
		for i := range offsets {
			offsets[i] = int32(i)
		}
		offsets[random.IntN(len(offsets))] = []int32{math.MinInt32, -1, 0, 3, 7, math.MaxInt32}[random.IntN(6)]
		if want := offsets[0] >= 0 && slices.IsSorted(offsets); rises(offsets) != want {
			t.Fatalf("%v: want %v", offsets, want)
		}
	}
}

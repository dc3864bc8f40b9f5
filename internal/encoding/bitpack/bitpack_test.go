package bitpack

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func packBitByBit[T Word](values []T, width int) []byte {
	packed := make([]byte, Size(len(values), width))
	for i, value := range values {
		for bit := range width {
			at := i*width + bit
			packed[at/8] |= byte(value>>bit&1) << (at % 8)
		}
	}
	return packed
}

func checkEveryWidth[T Word](t *testing.T, widest int) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	guard := bytes.Repeat([]byte{0xa5}, 64)
	for width := range widest + 1 {
		for _, count := range []int{0, 1, 7, 8, 9, 31, 32, 33, 64, 100, 257, 1000} {
			values := make([]T, count)
			for i := range values {
				values[i] = T(random.Uint64() >> (64 - width))
			}
			want := packBitByBit(values, width)
			got := append(bytes.Repeat([]byte{0xff}, len(want)), guard...)
			Pack(got, values, width)
			if !bytes.Equal(got, slices.Concat(want, guard)) {
				t.Fatalf("packing %d values of %d bits: got %x, want %x", count, width, got, want)
			}
			for _, src := range [][]byte{want, got} {
				unpacked := slices.Repeat([]T{1}, count+8)
				Unpack(unpacked[:count], src, width)
				if !slices.Equal(unpacked, slices.Concat(values, slices.Repeat([]T{1}, 8))) {
					t.Fatalf("unpacking %d values of %d bits: got %v, want %v", count, width, unpacked, values)
				}
			}
		}
	}
}

func TestEveryWidthMatchesAPlainLoop(t *testing.T) {
	checkEveryWidth[uint32](t, 32)
	checkEveryWidth[int64](t, 64)
}

func TestIndexWidth(t *testing.T) {
	for entries, want := range map[int]int{0: 0, 1: 0, 2: 1, 3: 2, 4: 2, 256: 8, 257: 9} {
		if got := IndexWidth(entries); got != want {
			t.Errorf("IndexWidth(%d) = %d, want %d", entries, got, want)
		}
	}
}

func BenchmarkPack(b *testing.B) {
	values := make([]uint32, 8192)
	packed := make([]byte, 4*len(values))
	for _, width := range []int{1, 3, 12, 17} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			for b.Loop() {
				Pack(packed, values, width)
			}
		})
	}
}

func TestPackingInTwoPartsGivesTheSameBytes(t *testing.T) {
	for width := range 33 {
		values := make([]uint32, 21)
		for i := range values {
			values[i] = uint32(i+1) * 0x9e3779b9 >> (32 - width)
		}
		want := make([]byte, Size(len(values), width))
		Pack(want, values, width)
		for cut := range len(values) + 1 {
			got := slices.Repeat([]byte{0xff}, len(want))
			PackAfter(got, 0, values[:cut], width)
			PackAfter(got, cut, values[cut:], width)
			if !slices.Equal(got, want) {
				t.Fatalf("width %d, cut at %d: got %x, want %x", width, cut, got, want)
			}
		}
	}
}
